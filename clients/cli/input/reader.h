/* Reads examples from a file or a pipe in any of the formats, in constant memory. */
#pragma once

#include "clients/cli/input/columns.h"
#include "clients/cli/input/decision_line.h"
#include "clients/cli/input/lines.h"

typedef struct reader reader;

typedef struct {
    const char *name;
    const char *const *extensions;
    /* Formats of features give an example for each line that is not blank. */
    read_status (*parse)(reader *r, span line, fault *f);
    /* Formats of columns give cells, which the columns turn into an example. */
    read_status (*cells)(reader *r, fault *f);
    /* Optional: looks at the first rows. */
    bool (*begin)(reader *r, fault *f);
    bool is_delimited; /* CSV or TSV */
} format;

/* What the user is told once about a file. */
typedef enum {
    REMARK_BASE,
    REMARK_SCALED_CATEGORY,
    REMARK_UNNAMED_CELL,
    REMARK_TOTALS,
    REMARK_WEIGHTLESS,
    REMARK_LOOSE_CONTEXT,
    REMARK_LOOSE_KEYS
} remark;

/* The last two are for a model that chooses. */
typedef enum { HOLDS_EXAMPLES, HOLDS_OFFERS, HOLDS_DECISIONS } file_contents;

typedef struct {
    const char *path;
    const format *format; /* NULL: from the path */
    const char *encoding; /* NULL: UTF-8 */
    char delimiter;       /* 0: from the first rows */
    bool no_header;
    file_contents holds;
    column_options columns;
} reader_options;

struct reader {
    reader_options options;
    const format *format;
    lines lines;
    size_t row_number; /* the line on which the last row began */
    example example;
    bool labels_only; /* the formats may skip the rest */
    bool is_sampling; /* a table's rows may be passed over: see reader_skips_row() */
    columns columns;
    buffer cells;
    buffer scratch;
    buffer remarks; /* lines for the user, which the caller takes away */
    unsigned remarks_made;
    bool is_final;             /* the surveys are over */
    struct table_state *table; /* of CSV and TSV */
    json_t *json;              /* of JSON Lines */
    buffer attributes;         /* of ARFF */
    size_t data_line;          /* where its header ends */
    decision_line decision;    /* in place of the example, for a model that chooses */
};

void reader_rewind(reader *r, extent how_far);
/* Fills `r->example`. The message of a fault starts with the file and the line. */
read_status reader_next(reader *r, fault *f);
/* Puts the file and the last row's line before the fault's message. Always returns false. */
bool reader_blame(const reader *r, fault *f);
const char *reader_name(const reader *r);
/* Notes `words` about the last row, unless there has been a remark of that kind. */
void reader_remark(reader *r, remark kind, const char *words);

/* Fills `r->cells` instead, for a format of columns. */
read_status reader_next_cells(reader *r, fault *f);
/* For the formats: the next line that is not blank. */
read_status reader_next_line(reader *r, span *line, fault *f);

static inline bool reader_has_remarked(const reader *r, remark kind) {
    return r->remarks_made & 1U << kind;
}

/* Whether the row at hand is left out of the sample, which has one row in 64. A hash of the line's number
 * picks them, so that a periodic file cannot bias the sample. */
static inline bool reader_skips_row(const reader *r) {
    if (!r->is_sampling)
        return false;
    uint64_t hash = r->row_number * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> 58 != 0;
}

/* Takes the next word of a line, which is empty at its end. */
static inline span take_word(span *rest) {
    const char *at = rest->data;
    const char *end = at + rest->size;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    const char *start = at;
    while (at < end && *at != ' ' && *at != '\t')
        at++;
    *rest = (span){at, (size_t)(end - at)};
    return (span){start, (size_t)(at - start)};
}

/* The first word of a LIBSVM or Vowpal Wabbit line. */
bool read_leading_label(reader *r, span word, fault *f);
