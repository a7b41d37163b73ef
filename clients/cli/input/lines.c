#include "clients/cli/input/lines.h"

#include "proto/base/clock.h"
#include "proto/base/cpu.h"
#include "proto/base/text.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define BAD_BYTE '\xFF' /* stands in the text for what could not be decoded; UTF-8 never has it */

enum { SAMPLE_LINES = 1000, SAMPLE_BYTES = 8 << 20, SAMPLE_WAIT_MS = 300, MAX_ROW_BYTES = 15 << 20 };

/* Whether all bytes are ASCII, and none is a NUL or a carriage return. Most files are so. */
INLINE bool scan_for_plain(span text) {
    unsigned char odd = 0;
    for (size_t i = 0; i < text.size; i++)
        odd |= (unsigned char)((signed char)text.data[i] <= 0) | (unsigned char)(text.data[i] == '\r');
    return odd == 0;
}

FOR_AVX2 static bool scan_for_plain_with_avx2(span text) {
    return scan_for_plain(text);
}

static bool is_plain(span text) {
    return cpu_has_avx2() ? scan_for_plain_with_avx2(text) : scan_for_plain(text);
}

/* Makes every line end a '\n'. A NUL is no text either: it is what UTF-16 looks like when read as UTF-8. */
static void tidy(lines *l, size_t start) {
    span added = span_after(buffer_span(&l->text), start);
    if (!l->after_return && is_plain(added))
        return;
    l->plain_from = l->text.size;
    if (!l->after_return && !span_has(added, '\r') && !span_has(added, '\0'))
        return;
    l->text.size = start;
    for (size_t i = 0; i < added.size; i++) {
        char c = added.data[i];
        if (c != '\n' || !l->after_return)
            l->text.data[l->text.size++] = (char)(c == '\r' ? '\n' : c == '\0' ? BAD_BYTE : c);

        l->after_return = c == '\r';
    }
    l->plain_from = l->text.size;
}

static void decode(lines *l, bool at_end) {
    char *in = l->undecoded.data;
    size_t left = l->undecoded.size;
    while (left > 0 && buffer_reserve(&l->text, 4 * left + 16)) {
        char *out = l->text.data + l->text.size;
        size_t room = l->text.capacity - l->text.size - 1;
        bool stopped = iconv(l->converter, &in, &left, &out, &room) == (size_t)-1 && errno != E2BIG;
        l->text.size = (size_t)(out - l->text.data);
        if (stopped && errno == EINVAL && !at_end)
            break; /* the rest of a character is yet to come */
        if (stopped) {
            l->text.data[l->text.size++] = BAD_BYTE;

            in++, left--;
        }
    }
    if (left > 0)
        memmove(l->undecoded.data, in, left);
    l->undecoded.size = left;
}

static void discard_read_text(lines *l) {
    if (l->holding || l->mark == 0)
        return;
    memmove(l->text.data, l->text.data + l->mark, l->text.size - l->mark);
    l->text.size -= l->mark;
    l->next -= l->mark;
    l->plain_from -= size_min(l->plain_from, l->mark);
    l->mark = 0;
}

static read_status read_more(lines *l) {
    discard_read_text(l);
    size_t start = l->text.size;
    read_status status =
        source_read(&l->source, l->deadline_ms, l->converter ? &l->undecoded : &l->text, &l->failure);
    if (status == READ_IDLE)
        return status;
    decode(l, status == READ_END);
    tidy(l, start);
    if (l->text.size > start)
        array_split(&l->array, l->text.data + start, l->text.size - start);
    if (status == READ_END && l->text.size > 0 && l->text.data[l->text.size - 1] != '\n')
        buffer_append(&l->text, "\n", 1);
    if (l->text.failed)
        status = read_as(READ_FAILED, fail_memory(&l->failure));
    else if (status == READ_END && l->array.depth > 0)
        status = read_as(READ_FAILED, refuse(&l->failure, "the JSON array is cut short"));
    else if (l->text.size - l->next > MAX_ROW_BYTES &&
             !span_has(span_after(buffer_span(&l->text), l->next), '\n'))
        status = read_as(READ_FAILED,
                         refuse(&l->failure, "a line is over the limit of %d MiB", MAX_ROW_BYTES >> 20));
    l->ending = status;
    return READ_OK;
}

bool lines_refuse_bytes(const lines *l, fault *f) {
    return refuse(
        f,
        "this line is not %s text; name the file's encoding with --encoding, such as windows-1252 or UTF-16",
        l->encoding);
}

read_status lines_next(lines *l, span *line, fault *f) {
    if (l->number >= l->last_number)
        return READ_END;
    const char *end = NULL;
    for (size_t searched = 0;;) {
        span rest = span_after(buffer_span(&l->text), l->next);
        if ((end = memchr(rest.data + searched, '\n', rest.size - searched)) != NULL)
            break;
        searched = rest.size;
        if (l->ending == READ_FAILED)
            *f = l->failure;
        if (l->ending != READ_OK)
            return l->ending;
        if (read_more(l) == READ_IDLE)
            return READ_IDLE;
    }
    const char *start = buffer_span(&l->text).data + l->next;
    *line = (span){start, (size_t)(end - start)};
    bool is_ascii = l->next >= l->plain_from;
    l->next += line->size + 1;
    l->number++;
    if (is_ascii)
        return READ_OK;
    if (span_starts(*line, span_of(BYTE_ORDER_MARK))) /* on any line, since files get joined */
        *line = span_after(*line, strlen(BYTE_ORDER_MARK));
    if (text_is_valid(*line))
        return READ_OK;
    l->first_bad_number = l->first_bad_number ? l->first_bad_number : l->number;
    return read_as(READ_BAD, lines_refuse_bytes(l, f));
}

bool lines_are_over(lines *l, char filler) {
    for (size_t seen = 0; l->source.seekable && seen < SOURCE_CHUNK_BYTES;) {
        span rest = span_after(buffer_span(&l->text), l->next);
        for (; seen < rest.size; seen++)
            if (rest.data[seen] != filler && strchr(" \t\n", rest.data[seen]) == NULL)
                return false;
        if (l->ending != READ_OK)
            return l->ending == READ_END;
        read_more(l);
    }
    return false;
}

void lines_mark(lines *l) {
    l->mark = l->next;
    l->mark_number = l->number;
}

void lines_back(lines *l) {
    l->next = l->mark;
    l->number = l->mark_number;
}

void lines_rewind(lines *l, extent how_far) {
    l->next = l->mark = l->number = l->mark_number = 0;
    l->deadline_ms = NO_DEADLINE;
    l->holding = !l->source.seekable && how_far != EXTENT_FINAL;
    l->last_number = how_far == EXTENT_SAMPLE || l->holding ? l->sample_lines : SIZE_MAX;
    if (!l->source.seekable)
        return;
    source_rewind(&l->source);
    if (l->converter != NULL)
        iconv(l->converter, NULL, NULL, NULL, NULL);
    buffer_clear(&l->undecoded);
    buffer_clear(&l->text);
    l->plain_from = 0;
    l->after_return = false;
    array_rewind(&l->array);
    l->ending = READ_OK;
}

static bool take_sample(lines *l, size_t least_lines, fault *f) {
    l->sample_lines = SAMPLE_LINES;
    lines_rewind(l, EXTENT_SAMPLE);
    read_status status = READ_OK;
    for (size_t filled = 0; (status == READ_OK || status == READ_BAD) && l->next < SAMPLE_BYTES;) {
        span line = {"", 0};
        status = lines_next(l, &line, f);
        if (text_trim(line).size > 0 && ++filled == least_lines)
            l->deadline_ms = clock_ms() + SAMPLE_WAIT_MS;
    }
    l->sample_lines = l->number;
    return status != READ_FAILED || l->number > 0;
}

bool lines_open(lines *l, const char *path, const char *encoding, size_t least_lines, fault *f) {
    l->encoding = encoding ? encoding : "UTF-8";
    iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if ((intptr_t)converter == -1)
        return refuse(f,
                      "--encoding %s is not known; try latin1, windows-1252, UTF-16 or UTF-8 (which may "
                      "start with a byte-order mark), or see \"iconv -l\"",
                      QUOTE(span_of(encoding)));
    l->converter = converter;
    return source_open(&l->source, path, f) && take_sample(l, least_lines, f);
}

void lines_close(lines *l) {
    source_close(&l->source);
    if (l->converter != NULL)
        iconv_close(l->converter);
    BUFFERS_DO(buffer_fini, &l->text, &l->undecoded);
}
