#include "proto/roles/absent.h"

#include "proto/base/text.h"

enum { MAX_ABSENT_WORDS = 64 };

const setting setting_absent = {"absent", "the words for no value, in fields that have a role", SETTING_NAMES,
                                .default_text = "NA, N/A, NULL, NaN and the like"};

static const char *const usual[] = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"};

bool absent_add(absent_words *a, span word, fault *f) {
    a->is_given = true;
    word = text_trim(word);
    if (word.size == 0 || dict_find(&a->words, word) != NULL)
        return true;
    if (dict_count(&a->words) == MAX_ABSENT_WORDS || word.size > MAX_LABEL_BYTES)
        return fail(f, FAULT_TOO_LARGE, "absent is over the limit of %d words of %d bytes", MAX_ABSENT_WORDS,
                    MAX_LABEL_BYTES);
    double value = 0;
    if (number_parse(word, &value) && fits_float(value))
        buffer_append(&a->numbers, &(float){(float)value}, sizeof(float));
    a->longest = size_max(a->longest, word.size);
    return (dict_add(&a->words, word, 1) != NULL && !a->numbers.failed) || fail_memory(f);
}

static bool is_usual(const absent_words *a) {
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (dict_find(&a->words, span_of(usual[i])) == NULL)
            return false;
    return dict_count(&a->words) == COUNT_OF(usual);
}

bool absent_read(absent_words *a, const object *list, fault *f) {
    if (list == NULL)
        return true;
    if (!read_type(list, setting_absent.name, MSGPACK_OBJECT_ARRAY, f))
        return false;
    a->is_given = true;
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        span word;
        if (!read_text(&list->via.array.ptr[i], "a word in absent", &word, f) || !absent_add(a, word, f))
            return false;
    }
    if (is_usual(a)) /* as it is in most stored models, which then take no memory for it */
        absent_fini(a);
    return true;
}

void absent_pack(const absent_words *a, buffer *out) {
    pack_array(out, a->is_given ? dict_count(&a->words) : COUNT_OF(usual));
    for (size_t i = 0; !a->is_given && i < COUNT_OF(usual); i++)
        pack_text(out, span_of(usual[i]));
    DICT_EACH (char, word, &a->words)
        pack_text(out, dict_key(word));
}

void absent_fini(absent_words *a) {
    dict_fini(&a->words);
    buffer_fini(&a->numbers);
    *a = (absent_words){0};
}

bool absent_has(const absent_words *a, span cell) {
    if (!absent_may_have(a, cell))
        return false;
    if (a->is_given)
        return dict_find(&a->words, cell) != NULL;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (cell.data[0] == usual[i][0] && span_is(cell, usual[i]))
            return true;
    return false;
}

bool absent_has_number(const absent_words *a, double value) {
    for (size_t i = 0; i < BUFFER_COUNT(&a->numbers, float); i++)
        if (fits_float(value) && BUFFER_ITEMS(&a->numbers, float)[i] == (float)value)
            return true;
    return false;
}

bool absent_among_numbers(span cell) {
    static const char *const words[] = {"na",  "n/a", "#n/a", "<na>", "nan", "nat", "null", "none",
                                        "nil", "\\n", "?",    "-",    "--",  ".",   NULL};
    return cell.size <= strlen("null") && !is_digit(cell.data[cell.size - 1]) && is_one_of(cell, words);
}
