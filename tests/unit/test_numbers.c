#include "tests/unit/support.h"

#include "clients/cli/input/number.h"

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

RUN(T(the_quick_parser_gives_the_bits_of_strtod), T(what_is_not_a_decimal_number_is_refused),
    T(cells_are_read_as_spreadsheets_write_them))
