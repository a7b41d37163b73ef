/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "daemon/models/feedback/feedback.h"
#include "daemon/models/records/change_log.h"
#include "daemon/models/records/export.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(...)                                                                                             \
    int main(void) {                                                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                    \
    }
#define T cmocka_unit_test

typedef struct {
    buffer bytes;
    unpacker unpacker;
    object map;
} message;

/* From JSON with single quotes. A key such as '#3' becomes the integer 3. */
message *message_create(const char *json);
void message_destroy(message *m);

model *model_from(const char *settings_json);
bool try_learning(model *m, const char *request_json, size_t room, fault *f);
void teach(model *m, const char *request_json);
/* Teaches `count` seeded examples of 12 features below `width`, with labels from 0 to `classes` - 1. */
void teach_noise(model *m, uint64_t *seed, size_t count, uint32_t width, int classes);
void assert_same_state(model *a, model *b);
void assert_near(double actual, double expected, double tolerance);
void assert_mentions(const fault *f, const char *words);

uint64_t random_bits(uint64_t *seed);
/* From -1 to 1. */
double random_real(uint64_t *seed);
