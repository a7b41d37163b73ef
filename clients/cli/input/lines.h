/* An input as numbered lines of UTF-8. Its start can be read several times, even from a pipe. */
#pragma once

#include "clients/cli/input/json_text.h"
#include "clients/cli/input/source.h"

#include <iconv.h>

typedef enum {
    EXTENT_SAMPLE, /* the first rows */
    EXTENT_SURVEY, /* all of a file, or the first rows of a pipe */
    EXTENT_FINAL,  /* everything; after this a pipe cannot be rewound */
} extent;

typedef struct {
    source source;
    const char *encoding;
    iconv_t converter; /* NULL for UTF-8 */
    buffer undecoded;
    buffer text;
    size_t next;       /* in the text */
    size_t mark;       /* where lines_back() returns to; the text before it may be discarded */
    size_t plain_from; /* the text from here on is known to be ASCII */
    size_t number;
    size_t mark_number;
    size_t last_number; /* of the extent */
    size_t sample_lines;
    bool holding; /* all text is kept, since the source cannot be rewound */
    bool after_return;
    array_splitter array; /* each item of a JSON array counts as a line */

    size_t first_bad_number;
    read_status ending; /* READ_OK until the source has ended or failed */
    fault failure;
    int64_t deadline_ms;
} lines;

/* With no `encoding` the input is UTF-8. On a slow pipe it waits for `least_lines` that are not blank. Call
 * lines_close() even if it fails. */
bool lines_open(lines *l, const char *path, const char *encoding, size_t least_lines, fault *f);
void lines_close(lines *l);
void lines_rewind(lines *l, extent how_far);
/* The line has no line end, but a '\n' follows it in memory. It lasts until the next call. */
read_status lines_next(lines *l, span *line, fault *f);
/* Begins a row: lines_back() will return to this point. */
void lines_mark(lines *l);
void lines_back(lines *l);
/* Whether the rest of a file holds nothing but white space and `filler`. The last line is no longer valid
 * afterwards, but lines_back() returns to it. */
bool lines_are_over(lines *l, char filler);
/* Says that a line is not in the encoding. Always returns false. */
bool lines_refuse_bytes(const lines *l, fault *f);
