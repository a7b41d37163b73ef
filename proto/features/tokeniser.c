#include "proto/features/tokeniser.h"

#include "proto/base/text.h"
#include "proto/base/unicode.h"

#include <utf8proc.h>

typedef enum { GAP, LETTER, MARK, UNSPACED, PICTOGRAPH } character_kind;

static bool is_unspaced(int32_t c) {
    static const int32_t ranges[][2] = {
        {0x0E00, 0x0FFF},   /* Thai, Lao, Tibetan */
        {0x1000, 0x109F},   /* Myanmar */
        {0x1780, 0x17FF},   /* Khmer */
        {0x3005, 0x30FF},   /* ideographic marks, Hiragana, Katakana */
        {0x3400, 0x9FFF},   /* Han */
        {0xF900, 0xFAFF},   /* Han */
        {0x20000, 0x3FFFF}, /* Han */
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && c >= ranges[i][0]; i++)
        if (c <= ranges[i][1])
            return true;
    return false;
}

static character_kind kind_of(int32_t c) {
    if (c < 0x80)
        return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ? LETTER : GAP;
    if (!unicode_is_assigned(c))
        return GAP;
    utf8proc_category_t category = utf8proc_category(c);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
        return is_unspaced(c) ? UNSPACED : LETTER;
    if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME)
        return MARK;
    if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO)
        return LETTER;
    return category == UTF8PROC_CATEGORY_SO ? PICTOGRAPH : GAP;
}

static void take_rest_of_word(tokeniser *t, character_kind first) {
    for (span rest = t->rest; rest.size > 0; t->rest = rest) {
        character_kind next = kind_of(text_next(&rest));
        if (next != MARK && !(next == LETTER && first == LETTER))
            break;
    }
}

bool tokeniser_next_slowly(tokeniser *t, word *w) {
    while (t->rest.size > 0) {
        const char *start = t->rest.data;
        character_kind kind = kind_of(text_next(&t->rest));
        if (kind == GAP || kind == MARK)
            continue;
        take_rest_of_word(t, kind);
        *w = (word){.text = {start, (size_t)(t->rest.data - start)}};
        if (kind == UNSPACED && t->unspaced.size > 0 && t->unspaced.data + t->unspaced.size == start)
            w->pair = (span){t->unspaced.data, t->unspaced.size + w->text.size};
        t->unspaced = kind == UNSPACED ? w->text : (span){0};
        return true;
    }
    return false;
}
