/* The settings that every model has, whatever its learner. */
#pragma once

#include "proto/features/settings.h"

extern const setting setting_algorithm, setting_lambda, setting_classes, setting_window, setting_key_seconds,
    setting_key_bytes, setting_expired_label, setting_max_fed_bytes;

/* Those, with the settings of features among them, and then NULL. */
extern const setting *const common_settings[];
