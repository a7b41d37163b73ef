/* What each column of a table or key of JSON Lines is for, and how its cells become an example. A role is
 * decided once for the whole column, and is stored with the model. */
#pragma once

#include "clients/cli/input/example.h"
#include "proto/roles/roles.h"

#include <jansson.h>

/* To the model the last three are all "ignored", since none makes features. */
typedef enum {
    ROLE_UNDECIDED,
    ROLE_NUMBER,
    ROLE_CATEGORY,
    ROLE_TEXT,
    ROLE_DATE,
    ROLE_LABEL,
    ROLE_WEIGHT,
    ROLE_IGNORED,
    ROLES
} role;

enum { MAX_COLUMN_CHOICES = 1024, MAX_COLUMNS = 50000 };

/* One of the flags --label, --text, --categorical, --numeric, --date, --weight and --ignore. */
typedef struct {
    role role;
    const char *column;
} column_choice;

typedef struct {
    const column_choice *choices;
    size_t choice_count;
    const char *key; /* the column of keys, or NULL */
    absent_words absent;
    date_order order;
    char decimal_mark; /* the decimal mark, or 0 to take it from the cells */
    bool learning;     /* new columns join the model, rather than being ignored */
    bool needs_label;
    bool has_targets; /* the labels are numbers to predict */
    bool has_rewards; /* and those are rewards */
    bool is_feedback; /* only keys, labels and weights are read */
    bool by_column;   /* an example gets cells, and not names. reader_open() sets it for CSV and TSV. */
} column_options;

/* What the model says of its columns. Each is borrowed from its stats, and may be NULL. */
typedef struct {
    const json_t *notes;
    const json_t *roles;
    const json_t *absent;
    bool has_learned;
} model_columns;

enum { WORDS_NOTED = 8 };

static const char decimal_marks[2] = {'.', ','};

/* What a survey saw in a column. */
typedef struct {
    size_t filled;
    size_t numbers;
    size_t only_with[2]; /* numbers with a decimal point only, and with a decimal comma only */
    size_t codes;        /* cells of hexadecimal digits, all of `code_size` */
    size_t code_size;
    size_t digit_runs; /* cells of decimal digits, all of `digit_run_size` */
    size_t digit_run_size;
    bool has_leading_zero;
    size_t prose;
    size_t capitals;
    size_t nas; /* cells that are "NA", which are not among the filled */
    size_t dates[DATE_ORDERS];
    uint64_t words[WORDS_NOTED]; /* hashes of the first few cells that are no numbers */
    bool repeats_a_word;
    bool has_quoted_number;
    size_t rises;
    double last_number;
    char ambiguous[24]; /* a cell that is a different number with each mark */

    /* For ids.c. */
    size_t wholes;
    size_t long_wholes;
    size_t spaceless; /* words */
    size_t repeats;   /* of the cells in `first_cells` */
    dict first_cells;
} column_survey;

/* Whether each cell after the first was a rise, as in a column that counts the rows. */
static inline bool rises_throughout(const column_survey *seen) {
    return seen->rises + 1 >= seen->filled;
}

/* A value in a dict, whose key is the folded name. */
typedef struct {
    role role;
    field_role full_role; /* in full, for a column that makes features */
    bool takes_words;     /* a column of numbers, in which a word is a category and no mistake */
    bool is_learned;      /* the model has learned with it */
    bool model_has_role;  /* the model need not be sent this role */
    bool is_id;           /* it holds ids, and is ignored for that reason */
    bool is_chosen;       /* a flag gave the role */
    role declared;        /* by the file itself, if it says */
    date_order order;     /* in this file */
    size_t position;      /* in this file, from 1; 0 if it is absent */
    column_survey seen;
    bool may_count_rows;
    bool is_settled; /* a sample has settled its role, so the survey of all rows skips it */
    buffer text;     /* of the row being converted: its text, or its date as the model reads it */
} file_column;

/* A raw cell may hold a number or a date, and a string is never taken for one. */
typedef enum { CELL_RAW, CELL_STRING, CELL_NUMERIC, CELL_NESTED } cell_form;

typedef struct {
    file_column *column;
    cell_form kind;
    bool is_quoted; /* a string of JSON */
    span text;
    double number;
} cell;

typedef struct {
    column_options options;
    model_columns model;
    absent_words model_absent;
    const absent_words *absent; /* the flags' or the model's */
    dict by_name;
    file_column *key;
    file_column *usual_label; /* the file's own choice, or NULL */
    size_t present;
    bool model_lists_columns;
    /* The model has learned only from programs, so a string must stay the exact category that they sent. */
    bool keeps_strings_exact;
    bool can_survey_all; /* the survey can read the whole input */
    bool changed;        /* since it was last given to the model */
    size_t rows;         /* in the last survey */
    char decimal_mark;
    char mark_to_note; /* for the model's notes, since another file might not show it; or 0 */
    char usual_mark;   /* used if the cells do not show one; it depends on the delimiter */
    buffer text_columns;
    buffer folded;
} columns;

/* Starts with the columns of the model's notes. */
bool columns_init(columns *c, const column_options *options, model_columns model, fault *f);
void columns_fini(columns *c);
/* The column of that name, or NULL. */
file_column *columns_find(columns *c, span name);
/* The same, noted as present in this file, and added if need be. */
file_column *columns_ensure(columns *c, span name, fault *f);
/* Whether a flag or the model says to ignore that name. */
bool columns_leave_out(columns *c, span name);
/* Whether a header would be expected to hold this name. */
bool columns_expect(columns *c, span name);
/* Gives out the roles that the flags name, and finds the label. */
bool columns_assign(columns *c, fault *f);
const char *role_name(role r);
void column_set_role(file_column *col, role r);

static inline bool role_makes_features(role r) {
    return r < ROLE_LABEL;
}

/* Whether the column's cells show the file's decimal mark. */
static inline bool column_holds_quantities(const columns *c, const file_column *col) {
    return col->role == ROLE_NUMBER || (col->role == ROLE_LABEL && c->options.has_targets);
}

/* Gives the column the role that the model has for it, if any. */
void column_restore_role(const columns *c, file_column *col);
/* Adds what the model does not have yet to `notes`, and to the other fields of an `annotate` request. */
void columns_annotate(columns *c, json_t *notes, json_t *request);

void ids_note_cell(file_column *col, span text, bool is_number);
/* Whether the column holds a different id in each row, as far as the survey can tell. */
bool ids_fill_column(const columns *c, const file_column *col);
/* Whether other rows than the surveyed ones could change that answer. */
bool ids_are_possible(const file_column *col);

void columns_begin_survey(columns *c);
void column_survey_cell(const columns *c, const cell *x);
void columns_survey(columns *c, const buffer *cells);
bool columns_undecided(const columns *c);
/* Call these before and after a survey of rows from all over the file. The second says whether that left no
 * doubt about any column, so that the other rows need not be looked at. */
void columns_begin_sample(columns *c);
bool columns_end_sample(columns *c);
/* Settles the decimal mark, and the role of each surveyed column. */
bool columns_decide(columns *c, fault *f);
/* Whether most cells are dates, of which none shows if the day or the month comes first. */
bool column_has_unclear_dates(const file_column *col);
/* Decides a column that was empty in the survey by its first cell. */
void column_decide_late(columns *c, const cell *first);

/* No word for a missing value is long, or ends in a digit, unless the user has listed it. */
static inline bool cell_is_missing(const columns *c, const cell *x, const field_role *full_role) {
    if (x->kind == CELL_NUMERIC)
        return absent_has_number(c->absent, x->number);
    if (x->kind == CELL_NESTED)
        return false;
    if (x->text.size == 0)
        return true;
    return (c->absent->is_given || absent_may_have(c->absent, x->text)) &&
           role_finds_absent(full_role, c->absent, x->text);
}

bool columns_convert(columns *c, const buffer *cells, bool label_only, example *e, fault *f);
