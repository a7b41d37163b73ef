/* Something that has gone wrong with a model or its examples, in words for a person. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/limits.h"

typedef enum {
    ALARM_BASELINE,
    ALARM_ERROR,
    ALARM_MISSING,
    ALARM_UNKNOWN,
    ALARM_TYPE,
    ALARM_UNIT,
    ALARM_CATEGORIES,
    ALARM_KEYS,
    ALARM_KINDS
} alarm_kind;

enum {
    FIELD_NAME_BYTES = 64,
    /* A change that lasts for so many learned examples is the new normal, and its alarm ends. */
    ALARM_ADOPTED_EXAMPLES = 10000,
};

typedef struct {
    alarm_kind kind;
    uint64_t since;                   /* about how many examples had been learned when the trouble began */
    char field[FIELD_NAME_BYTES + 1]; /* or empty */
    char message[512];
    char restore_point[MAX_NAME_BYTES + 1]; /* the engine fills this in, if there is one */
    bool is_of_predictions;                 /* so the model has learned none of what is wrong */
} model_alarm;

static inline const char *alarm_kind_name(alarm_kind kind) {
    static const char *const names[ALARM_KINDS] = {"baseline", "error", "missing",    "unknown",
                                                   "type",     "unit",  "categories", "keys"};
    return names[kind];
}
