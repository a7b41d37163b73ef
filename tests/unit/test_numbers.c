#include "tests/unit/support.h"

#include "proto/base/number.h"
#include "proto/base/sort.h"

#include <stdio.h>

TEST(the_quick_parser_gives_the_bits_of_strtod) {
    uint64_t seed = 4;
    for (int round = 0; round < 100000; round++) {
        char text[400];
        double value = random_real(&seed) * pow(10, 30 * random_real(&seed));
        snprintf(text, sizeof text, round % 2 ? "%.*g" : "%.*f", round % 20, value);
        double expected = strtod(text, NULL);
        assert_true(number_parse(span_of(text), &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
}

TEST(what_is_not_a_decimal_number_is_refused) {
    const char *wrong[] = {"",   "-",     ".",   "1e",       "0x10", "nan",    "inf",
                           "1 ", "1.2.3", "3-4", "80e26c9b", "1,23", "0,123.5"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(number_parse_cell(span_of(wrong[i]), '.', &(double){0}));
}

TEST(cells_are_read_as_spreadsheets_write_them) {
    const struct {
        const char *text;
        char point;
        double value;
    } cases[] = {{"1,234.5", '.', 1234.5}, {"1.234,5", ',', 1234.5}, {"1\u00a0234\u00a0567", ',', 1234567},
                 {"\u22122,5", ',', -2.5}, {"1,5E+03", ',', 1500},   {"TRUE", '.', 1},
                 {"false", ',', 0},        {"+.5", '.', 0.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value = NAN;
        assert_true(number_parse_cell(span_of(cases[i].text), cases[i].point, &value));
        assert_near(value, cases[i].value, 0);
    }
    assert_false(number_parse_cell(span_of("1.5"), ',', &(double){0}));
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(keys_sort_as_by_qsort_at_every_count_and_with_equal_halves) {
    uint64_t seed = 2;
    for (size_t round = 0; round < 3000; round++) {
        uint64_t keys[150];
        uint64_t expected[COUNT_OF(keys)];
        size_t count = round % COUNT_OF(keys);
        uint64_t uppers = round % 7 == 0 ? 200 : UINT32_MAX;
        for (size_t i = 0; i < count; i++)
            expected[i] = keys[i] = random_bits(&seed) % uppers << 32 | (uint32_t)random_bits(&seed);
        qsort(expected, count, sizeof *keys, compare_keys);
        sort_keys(keys, count);
        assert_memory_equal(keys, expected, count * sizeof *keys);
    }
}

RUN(T(the_quick_parser_gives_the_bits_of_strtod), T(what_is_not_a_decimal_number_is_refused),
    T(cells_are_read_as_spreadsheets_write_them),
    T(keys_sort_as_by_qsort_at_every_count_and_with_equal_halves))
