#include "proto/base/text.h"

#include "proto/base/unicode.h"

#include <stdio.h>
#include <utf8proc.h>

enum { ESCAPE_BYTES = 12 };

int32_t text_next(span *text) {
    int32_t character = (unsigned char)text->data[0];
    utf8proc_ssize_t size = 1;
    if (character >= 0x80)
        size = utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &character);
    *text = span_after(*text, size < 0 ? 1 : (size_t)size);
    return size < 0 ? -1 : character;
}

static bool is_ascii(span text) {
    uint64_t bits = 0;
    for (size_t i = 0; i < text.size / 8; i++)
        bits |= ((const u64le *)text.data)[i];
    if (text.size >= 8) /* the last eight overlap the others */
        bits |= *(const u64le *)(text.data + text.size - 8);
    for (size_t i = 0; text.size < 8 && i < text.size; i++)
        bits |= (unsigned char)text.data[i];
    return (bits & 0x8080808080808080U) == 0;
}

size_t text_valid_size(span text) {
    enum { PIECE_BYTES = 64 };
    span rest = text;
    while (rest.size > 0) {
        span after = span_after(rest, size_min(rest.size, PIECE_BYTES));
        if (is_ascii((span){rest.data, rest.size - after.size}))
            rest = after;
        for (span next = rest; rest.size > after.size; rest = next)
            if (text_next(&next) < 0)
                return text.size - rest.size;
    }
    return text.size;
}

static bool is_space(int32_t character) {
    if (character < 0x80)
        return character == ' ' || (character >= '\t' && character <= '\r');
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ZS && unicode_is_assigned(character);
}

span text_trim(span text) {
    for (span rest = text; rest.size > 0 && is_space(text_next(&rest));)
        text = rest;
    while (text.size > 0) {
        size_t start = text.size - 1;
        while (start > 0 && ((unsigned char)text.data[start] & 0xC0) == 0x80)
            start--;
        span last = span_after(text, start);
        if (!is_space(text_next(&last)) || last.size > 0)
            break;
        text.size = start;
    }
    return text;
}

static bool fold_ascii(span text, buffer *out) {
    char *folded = buffer_extend(out, text.size);
    for (size_t i = 0; folded != NULL && i < text.size; i++)
        folded[i] = (char)(text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] + 32 : text.data[i]);
    return folded != NULL;
}

/* How much of the text can go to utf8proc in one piece. A piece ends before an unassigned character, which
 * nothing combines with. It also ends within a long run of combining marks, since utf8proc orders those in
 * quadratic time. No language stacks that many. */
static size_t foldable_size(span text) {
    enum { LONGEST_MARK_RUN = 30 };
    size_t marks = 0;
    for (span rest = text; rest.size > 0;) {
        size_t size = text.size - rest.size;
        int32_t character = text_next(&rest);
        if (!unicode_is_assigned(character))
            return size;
        const utf8proc_property_t *property = utf8proc_get_property(character);
        bool stacks = property->boundclass == UTF8PROC_BOUNDCLASS_EXTEND || property->combining_class != 0 ||
                      property->ignorable;
        marks = stacks ? marks + 1 : 0;
        if (marks > LONGEST_MARK_RUN)
            return size;
    }
    return text.size;
}

/* utf8proc 2.8 swallows U+11A7 after a Hangul consonant and vowel, and later versions do not. Stored models
 * were hashed the first way. Returns the new count. */
static size_t drop_hangul_11a7(int32_t *characters, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (characters[i] == 0x11A7 && kept >= 2) {
            bool after_consonant = characters[kept - 2] >= 0x1100 && characters[kept - 2] <= 0x1112;
            bool after_vowel = characters[kept - 1] >= 0x1161 && characters[kept - 1] <= 0x1175;
            if (after_consonant && after_vowel)
                continue;
        }
        characters[kept++] = characters[i];
    }
    return kept;
}

/* What utf8proc_NFKC_Casefold does, into memory that is reused. `wide` starts on a 4-byte boundary. */
static bool fold_piece(span text, buffer *out) {
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    size_t start = (out->size + 3) & ~(size_t)3;
    for (size_t room = text.size; buffer_reserve(out, 4 * (room + 2));) {
        int32_t *wide = (int32_t *)(void *)(out->data + start);
        utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                                                    wide, (utf8proc_ssize_t)room, options);
        if (count < 0)
            return false;
        if ((size_t)count <= room) {
            count = (utf8proc_ssize_t)drop_hangul_11a7(wide, (size_t)count);
            size_t size = (size_t)utf8proc_reencode(wide, count, options);
            memmove(out->data + out->size, wide, size);
            out->size += size;
            return true;
        }
        room = (size_t)count;
    }
    return false;
}

bool text_fold(span text, buffer *out) {
    buffer_clear(out);
    if (is_ascii(text))
        return fold_ascii(text, out);
    while (text.size > 0) {
        size_t size = foldable_size(text);
        span rest = span_after(text, size);
        if (size == 0)
            text_next(&rest);
        span piece = {text.data, text.size - rest.size};
        bool ok = size == 0 ? buffer_append(out, piece.data, piece.size) : fold_piece(piece, out);
        if (!ok)
            return false;
        text = rest;
    }
    return true;
}

static bool steers_terminal(int32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Takes one character off `text`, writes it or its escape, and returns the bytes written. */
static size_t escape_next(span *text, char out[ESCAPE_BYTES]) {
    const char *start = text->data;
    int32_t c = text_next(text);
    if (c == '\t' || c == '\n' || c == '\r')
        return (size_t)snprintf(out, ESCAPE_BYTES, "\\%c", c == '\t' ? 't' : c == '\n' ? 'n' : 'r');
    if (steers_terminal(c) && c < 0x80)
        return (size_t)snprintf(out, ESCAPE_BYTES, "\\x%02x", (unsigned char)*start);
    if (steers_terminal(c))
        return (size_t)snprintf(out, ESCAPE_BYTES, "\\u%04x", (unsigned)c);
    memcpy(out, start, (size_t)(text->data - start));
    return (size_t)(text->data - start);
}

void text_escape(span text, buffer *out) {
    char piece[ESCAPE_BYTES];
    while (text.size > 0)
        buffer_append(out, piece, escape_next(&text, piece));
}

size_t text_width(span text) {
    size_t width = 0;
    while (text.size > 0)
        width += (size_t)utf8proc_charwidth(text_next(&text));
    return width;
}

quotation text_quote(span text) {
    quotation q = {"\""};
    size_t size = 1;
    while (text.size > 0 && size + ESCAPE_BYTES + sizeof "...\"" < sizeof q.text)
        size += escape_next(&text, q.text + size);
    snprintf(q.text + size, sizeof q.text - size, "%s\"", text.size > 0 ? "..." : "");
    return q;
}
