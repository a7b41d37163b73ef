/* The settings that every model has, whatever its learner. */
#pragma once

#include "proto/features/settings.h"

extern const setting setting_algorithm, setting_lambda, setting_classes, setting_window, setting_key_seconds,
    setting_key_bytes, setting_expired_label, setting_max_fed_bytes, setting_shadows;
/* `configure` changes these on a live model. */
extern const setting setting_threshold, setting_abstain_below, setting_min_precision, setting_max_features,
    setting_feature_names;
