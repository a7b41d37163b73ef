/* The settings that may change while a model learns. With 0, a number is not in force. */
#pragma once

#include "proto/scoring/decision.h"
#include "proto/wire/setting.h"

/* A zeroed one has the defaults. */
typedef struct {
    decision decision; /* under min_precision, the task keeps moving one of its two numbers */
    double min_precision;
    uint64_t max_features;
    bool hides_names;
} live_settings;

#define LIVE_SETTING_KEYS "threshold", "abstain_below", "min_precision", "max_features", "feature_names"

bool setting_is_live(const setting *s);

/* Takes those that `given` has, of which nil lifts one, and keeps the others. Giving the number that
 * min_precision moves ends min_precision. */
bool live_settings_change(live_settings *s, const object *given, bool binary, fault *f);
/* Reads back what live_settings_pack() wrote, which is only those that are not at their defaults. */
bool live_settings_restore(live_settings *s, const object *stored, fault *f);
void live_settings_pack(const live_settings *s, fields *map);
/* Adds all of them, with nil for one that is not in force. */
void live_settings_report(const live_settings *s, fields *map);

static inline bool live_settings_decide(const live_settings *s) {
    return s->decision.threshold > 0 || s->decision.abstain_below > 0 || s->min_precision > 0;
}

/* The number that min_precision moves. */
static inline double *live_settings_cutoff(live_settings *s, bool binary) {
    return binary ? &s->decision.threshold : &s->decision.abstain_below;
}
