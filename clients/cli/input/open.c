/* Opening a reader: choosing the file's format, and surveying its columns. */
#include "clients/cli/input/formats.h"

#include "clients/cli/input/rows.h"

static const format *const formats[] = {&format_libsvm, &format_vw,   &format_csv,     &format_tsv,
                                        &format_jsonl,  &format_arff, &format_fasttext};

const format *format_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i]->name) == 0)
            return formats[i];
    return strcmp(name, "json") == 0 ? &format_jsonl : NULL;
}

static span take_extension(span *path) {
    const char *dot = memrchr(path->data, '.', path->size);
    span extension = span_after(*path, dot ? (size_t)(dot - path->data) + 1 : path->size);
    path->size -= extension.size + (dot != NULL);
    return extension;
}

/* NULL if its ending names none. */
static const format *format_of_path(span path) {
    span extension = take_extension(&path);
    if (is_one_of(extension, (const char *const[]){"gz", NULL}))
        extension = take_extension(&path);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (is_one_of(extension, formats[i]->extensions))
            return formats[i];
    return NULL;
}

/* Bad rows are passed over here, and reported when their turn comes. */
static void survey(reader *r, extent how_far) {
    fault ignored;
    reader_rewind(r, how_far);
    columns_begin_survey(&r->columns);
    for (read_status status; (status = reader_next_cells(r, &ignored)) == READ_OK || status == READ_BAD;) {
        example_clear(&r->example);
        if (status == READ_OK)
            columns_survey(&r->columns, &r->cells);
    }
    r->row_number = 0;
}

/* A sample from all over a table settles most columns. Only the others are surveyed in every row. In JSON
 * Lines any row may bring a new column, so all are read. */
static void survey_file(reader *r) {
    if (r->table != NULL) {
        columns_begin_sample(&r->columns);
        r->is_sampling = true;
        survey(r, EXTENT_SURVEY);
        r->is_sampling = false;
        if (columns_end_sample(&r->columns))
            return;
    }
    survey(r, EXTENT_SURVEY);
}

static bool prepare_columns(reader *r, fault *f) {
    r->columns.can_survey_all = r->lines.source.seekable;
    if (r->format->begin != NULL && !r->format->begin(r, f))
        return false;
    survey(r, EXTENT_SAMPLE);
    if (r->columns.rows == 0 && r->lines.first_bad_number > 0) {
        r->row_number = r->lines.first_bad_number;
        return lines_refuse_bytes(&r->lines, f);
    }
    if (!columns_assign(&r->columns, f))
        return false;
    if (columns_undecided(&r->columns) && r->lines.source.seekable)
        survey_file(r);
    return columns_decide(&r->columns, f);
}

static bool refuse_column_flags(const reader *r, fault *f) {
    const reader_options *o = &r->options;
    return (o->columns.choice_count == 0 && o->columns.key == NULL && !o->columns.is_feedback &&
            o->delimiter == 0 && !o->no_header) ||
           refuse(f, "the format is %s, which has no columns; give --format csv, tsv or jsonl",
                  r->format->name);
}

/* For a file whose name does not say. fastText's files are mostly called .txt, and start with its mark for a
 * label, unless they are to be predicted. */
static const format *format_of_content(reader *r, const json_t *notes) {
    const char *noted = json_string_value(json_object_get(notes, "format"));
    span first = {"", 0};
    reader_rewind(r, EXTENT_SAMPLE);
    reader_next_line(r, &first, &(fault){0});
    r->row_number = 0;
    if (fasttext_has_label(take_word(&first)) || (noted != NULL && strcmp(noted, format_fasttext.name) == 0))
        return &format_fasttext;
    return &format_libsvm;
}

bool reader_open(reader *r, const reader_options *options, model_columns model, fault *f) {
    *r = (reader){.options = *options};
    const format *named = options->format ? options->format : format_of_path(span_of(options->path));
    bool is_delimited = named != NULL && named->is_delimited;
    r->options.no_header |= is_delimited && json_is_false(json_object_get(model.notes, "header"));
    r->options.columns.by_column = is_delimited;
    r->lines.array.is_possible = named == &format_jsonl;
    size_t least_lines = is_delimited && !r->options.no_header ? 2 : 1;
    if (!lines_open(&r->lines, options->path, options->encoding, least_lines, f))
        return reader_blame(r, f);
    r->format = named ? named : format_of_content(r, model.notes);
    if (r->format->cells == NULL) {
        r->columns.changed = r->format == &format_fasttext;
        return refuse_column_flags(r, f) || reader_blame(r, f);
    }
    return (columns_init(&r->columns, &r->options.columns, model, f) && prepare_columns(r, f)) ||
           reader_blame(r, f);
}

bool reader_open_decisions(reader *r, const reader_options *options, const json_t *roles, fault *f) {
    *r = (reader){.options = *options, .format = &format_decisions, .lines.array.is_possible = true};
    const format *named = options->format ? options->format : format_of_path(span_of(options->path));
    if (!lines_open(&r->lines, options->path, options->encoding, 1, f))
        return reader_blame(r, f);
    if (named != NULL && named->is_delimited)
        return refuse(f, "%s: a model that chooses reads JSON Lines, with a list of actions in each line",
                      reader_name(r));
    return decision_line_begin(&r->decision, roles, f);
}

void reader_annotate(reader *r, json_t *notes, json_t *request) {
    if (r->format == &format_fasttext) {
        json_object_set_new(notes, "format", json_string(format_fasttext.name));
        return;
    }
    columns_annotate(&r->columns, notes, request);
    if (!r->columns.model_lists_columns)
        json_object_set_new(notes, "header", json_boolean(!r->options.no_header));
    if (r->options.delimiter != 0)
        json_object_set_new(notes, "delimiter", json_stringn(&r->options.delimiter, 1));
}

void reader_close(reader *r) {
    json_decref(r->json);
    decision_line_fini(&r->decision);
    table_state_destroy(r->table);
    attributes_fini(&r->attributes);
    BUFFERS_DO(buffer_fini, &r->remarks, &r->scratch, &r->cells);
    columns_fini(&r->columns);
    example_fini(&r->example);
    lines_close(&r->lines);
}
