#include "proto/base/text.h"
#include "proto/features/tokeniser.h"
#include "tests/unit/support.h"

#include <utf8proc.h>
#include <xxhash.h>

/* The example's features as "name:value", in the order in which they were made. */
static void assert_features(const char *settings_json, const char *example_json, const char *expected) {
    model *m = model_from(settings_json);
    message *request = message_create(example_json);
    batch b = {0};
    assert_true(
        batch_read(&b, &request->map, (batch_options){&m->settings.features, .named = true}, &(fault){0}));
    buffer list = {0};
    const named_feature *all = BUFFER_ITEMS(&b.maker.named_features, named_feature);
    size_t count = BUFFER_COUNT(&b.maker.named_features, named_feature);
    size_t nonzeros = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&list, "%s%.*s:%g", i ? "," : "", (int)all[i].name_size,
                      b.maker.names.data + all[i].name_start, (double)all[i].value);
        nonzeros += all[i].value != 0;
    }
    assert_string_equal(buffer_text(&list), expected);
    assert_true(m->settings.features.word_counts || b.rows[0].count == nonzeros);
    buffer_fini(&list);
    batch_fini(&b);
    message_destroy(request);
    model_destroy(m);
}

TEST(words_are_folded_and_count_once) {
    assert_features("{}", "{'text': 'Free, FREE money2go!'}", "free:1,money2go:1");
    assert_features("{}", "{'text': 'ПРИВЕТ, привет — Мир'}", "привет:1,мир:1");
    assert_features("{}", "{'text': 'CAFÉ cafe\\u0301 Straße STRASSE ｆｕｌｌ'}", "café:1,strasse:1,full:1");
    assert_features("{}", "{'text': 'हिन्दी भाषा 👍'}", "हिन्दी:1,भाषा:1,👍:1");
    assert_features("{}", "{'text': ' ... '}", "");
}

TEST(scripts_without_spaces_give_characters_and_pairs) {
    assert_features("{}", "{'text': '東京都。ok京'}", "東:1,東京:1,京:1,京都:1,都:1,ok:1");
}

/* `./dev unicode` runs these two on a later utf8proc, where each of these characters would make a difference.
 */
TEST(characters_from_after_unicode_15_are_gaps) {
    assert_features("{}", "{'text': 'so tired \U0001FAE9'}", "so:1,tired:1"); /* a pictograph of 16.0 */
    assert_features("{}", "{'text': 'a\U0002EBF0b'}", "a:1,b:1");             /* a Han character of 15.1 */
    assert_features("{}", "{'text': 'a\U00010D50b'}", "a:1,b:1");             /* a capital letter of 16.0 */
    assert_features("{}", "{'text': 'a\U0001CCD6b'}", "a:1,b:1");             /* an outlined A of 16.0 */
    assert_features("{}", "{'text': 'a\U00016EA0b'}", "a:1,b:1");             /* a capital letter of 17.0 */
    assert_features("{}", "{'x': {'É\uA7CB': 2}}", "é\uA7CB:2");              /* 16.0 folds it to ɤ */
}

TEST(words_found_eight_bytes_at_a_time_are_those_found_by_character) {
    static const char *const pieces[] = {"a", "z", "0", "9",    "abcdefg", " ",  "/",
                                         ":", "`", "{", "....", "é",       "東", "👍"};
    uint64_t seed = 1;
    buffer text = {0};
    for (int round = 0; round < 20000; round++) {
        buffer_clear(&text);
        for (uint64_t left = random_bits(&seed) % 12; left > 0; left--)
            buffer_printf(&text, "%s", pieces[random_bits(&seed) % COUNT_OF(pieces)]);
        size_t size = text.size;
        assert_true(buffer_append(&text, &(uint64_t){0}, sizeof(uint64_t)));
        tokeniser quick = {{text.data, size}};
        tokeniser slow = quick;
        word found;
        for (word expected; tokeniser_next_slowly(&slow, &expected);) {
            assert_true(tokeniser_next(&quick, &found));
            assert_ptr_equal(found.text.data, expected.text.data);
            assert_int_equal(found.text.size, expected.text.size);
            assert_int_equal(found.pair.size, expected.pair.size);
        }
        assert_false(tokeniser_next(&quick, &found));
    }
    buffer_fini(&text);
}

/* Chains the hashes of the folded text and of each of its words onto `digest`. */
static uint64_t digest_words(span text, buffer *folded, uint64_t digest) {
    assert_true(text_fold(text, folded));
    digest = XXH3_64bits_withSeed(folded->data, folded->size, digest + text_trim(text).size);
    size_t size = folded->size;
    assert_true(buffer_append(folded, &(uint64_t){0}, sizeof(uint64_t)));
    tokeniser t = {{folded->data, size}};
    for (word w; tokeniser_next(&t, &w);)
        digest = XXH3_64bits_withSeed(w.text.data, w.text.size, digest + w.pair.size);
    return digest;
}

/* Each character comes alone, inside a word, between combining marks, and after a Hangul syllable. */
TEST(every_character_is_folded_and_split_as_by_unicode_15) {
    static const char *const settings[][2] = {
        {"", ""}, {"a", "b"}, {"e\u0301", "\u0323"}, {"\uAC00", "\u11A8"}};
    buffer text = {0};
    buffer folded = {0};
    uint64_t digest = 0;
    for (int32_t character = 1; character <= 0x10FFFF; character++) {
        char bytes[5] = {0};
        utf8proc_encode_char(character, (uint8_t *)bytes);
        for (size_t i = 0; utf8proc_codepoint_valid(character) && i < COUNT_OF(settings); i++) {
            buffer_clear(&text);
            buffer_printf(&text, "%s%s%s", settings[i][0], bytes, settings[i][1]);
            digest = digest_words(buffer_span(&text), &folded, digest);
        }
    }
    buffer_fini(&folded);
    buffer_fini(&text);
    assert_int_equal(digest, 0x551967F1AADCF9B9U); /* as from the first release, on utf8proc 2.8 */
}

TEST(settings_add_ngrams_counts_and_crosses) {
    assert_features("{'ngrams': 3}", "{'text': 'a b c'}", "a:1,b:1,a b:1,c:1,b c:1,a b c:1");
    assert_features("{'word_counts': true}", "{'text': 'a b a'}", "a:1,b:1,a:1");
    assert_features("{'crosses': [['Age', 'tags']]}", "{'x': {'age': 3, 'tags': ['x', 'y'], 'other': 2}}",
                    "age:3,tags=x:1,tags=y:1,other:2,age * tags=x:3,age * tags=y:3");
    assert_features("{'crosses': [['a', 'a']]}", "{'x': {'a': 3}}", "a:3,a * a:9");
}

TEST(names_are_folded_and_categories_are_exact) {
    assert_features("{}", "{'x': {' Size ': 2, 'OK': true, 'no': false, 'City': ['Oslo', 'oslo']}}",
                    "size:2,ok:1,no:0,city=Oslo:1,city=oslo:1");
}

TEST(data_is_never_read_as_syntax) {
    assert_features(
        "{}", "{'x': {'a': 'b=c', 'a=b': 'c', 'a=b=c': 1, 'url:x|y z': 1, '3': 1, '#3': 1}, 'text': '3'}",
        "a=b=c:1,a=b=c:1,a=b=c:1,url:x|y z:1,3:1,:1,3:1");
}

RUN(T(words_are_folded_and_count_once), T(scripts_without_spaces_give_characters_and_pairs),
    T(characters_from_after_unicode_15_are_gaps),
    T(words_found_eight_bytes_at_a_time_are_those_found_by_character),
    T(every_character_is_folded_and_split_as_by_unicode_15), T(settings_add_ngrams_counts_and_crosses),
    T(names_are_folded_and_categories_are_exact), T(data_is_never_read_as_syntax))
