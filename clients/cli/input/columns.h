/* What each column of a table or key of JSON Lines is for, and how its cells become an example. A role is
 * decided once for the whole column, and is kept with the model. */
#pragma once

#include "clients/cli/input/example.h"
#include "proto/base/dict.h"

#include <jansson.h>

typedef enum { ROLE_UNDECIDED, ROLE_NUMBER, ROLE_CATEGORY, ROLE_TEXT, ROLE_LABEL, ROLE_IGNORED, ROLES } role;

enum { MAX_COLUMN_CHOICES = 1024, MAX_COLUMNS = 50000 };

/* One of the flags --label, --text, --categorical, --numeric and --ignore. */
typedef struct {
    role role;
    const char *column;
} column_choice;

typedef struct {
    const column_choice *choices;
    size_t choice_count;
    char point;    /* the decimal mark, or 0 to take it from the cells */
    bool learning; /* new columns join the model, rather than being ignored */
    bool needs_label;
    bool by_column; /* an example gets cells, and not names. Only for CSV and TSV. */
} column_options;

/* What a survey saw in a column.  */
typedef struct {
    size_t filled;
    size_t numbers;
    size_t only_with[2]; /* numbers with a decimal point only, and with a decimal comma only */
    size_t codes;        /* cells of hexadecimal digits, all of `code_size` */
    size_t code_size;
    size_t prose;
    size_t rises;
    double last_number;
    char ambiguous[24]; /* a cell that is a different number with each mark */
} column_survey;

/* A value in a dict, whose key is the folded name. */
typedef struct {
    role role;
    bool kept;       /* the model knew it */
    size_t position; /* in this file, from 1; 0 if it is absent */
    column_survey seen;
    bool may_count_rows;
    bool is_clear; /* from a sample, so that the survey of every row can pass it over */
    span text;     /* of the row being converted */
} column;

typedef enum { CELL_RAW, CELL_STRING, CELL_NUMBER, CELL_NESTED } cell_kind;

typedef struct {
    column *column;
    cell_kind kind; /* a table's cells are raw, and JSON's have types */
    span text;
    double number;
} cell;

typedef struct {
    column_options options;
    dict by_name;
    size_t present;
    bool has_kept;
    bool changed; /* since it was last given to the model */
    size_t rows;  /* in the last survey */
    char point;
    char usual_point; /* for when the cells do not tell: it goes with the delimiter */
    buffer text_columns;
    buffer folded;
} columns;

bool columns_init(columns *c, const column_options *options, const json_t *kept, fault *f);
void columns_fini(columns *c);
/* The column of that name, or NULL. */
column *columns_find(columns *c, span name);
/* The same, noted as present in this file, and added if need be. */
column *columns_meet(columns *c, span name, fault *f);
/* Whether a header would be expected to hold this name. */
bool columns_expect(columns *c, span name);
/* Gives out the roles that the flags name, and finds the label. */
bool columns_assign(columns *c, fault *f);
/* The list of names and roles to keep with the model. */
json_t *columns_to_json(const columns *c);
const char *role_name(role r);

void columns_begin_survey(columns *c);
void columns_survey(columns *c, const buffer *cells);
bool columns_undecided(const columns *c);
/* Call these before and after a survey of rows from all over the file. The second says whether that left no
 * doubt about any column, so that the other rows need not be looked at. */
void columns_begin_sample(columns *c);
bool columns_end_sample(columns *c);
/* Settles the decimal mark, and the role of each surveyed column. */
bool columns_decide(columns *c, fault *f);
/* Decides a column that was empty in the survey by its first cell. */
void column_decide_late(columns *c, const cell *first);
bool text_means_missing(const cell *x, role r);

/* No word for a missing value is long, or ends in a digit. */
static inline bool cell_is_missing(const cell *x, role r) {
    enum { LONGEST_WORD = 4 };
    if (x->kind == CELL_NUMBER || x->kind == CELL_NESTED)
        return false;
    if (x->text.size == 0)
        return true;
    return x->text.size <= LONGEST_WORD && !is_digit(x->text.data[x->text.size - 1]) &&
           text_means_missing(x, r);
}

bool columns_convert(columns *c, const buffer *cells, bool label_only, example *e, fault *f);
