/* The settings that every model has, whatever its learner. */
#pragma once

#include "proto/features/settings.h"

/* The values of setting_task. */
typedef enum { TASK_CLASSIFY, TASK_REGRESS, TASK_CHOOSE } task_kind;

extern const setting setting_task, setting_interval, setting_algorithm, setting_lambda, setting_classes,
    setting_window, setting_key_seconds, setting_key_bytes, setting_expired_label, setting_max_fed_bytes,
    setting_shadows, setting_default_reward, setting_seed;
/* `configure` changes these on a live model. */
extern const setting setting_threshold, setting_abstain_below, setting_min_precision, setting_max_features,
    setting_feature_names;

/* Those, with the settings of features among them, and then NULL. */
extern const setting *const common_settings[];
