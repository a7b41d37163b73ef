/* The file formats, each of which has a file here. */
#pragma once

#include "clients/cli/input/reader.h"

extern const format format_libsvm, format_vw, format_csv, format_tsv, format_jsonl, format_arff,
    format_fasttext, format_decisions;

/* NULL if the line is not one JSON object. */
json_t *jsonl_load_object(reader *r, span line, fault *f);
bool fasttext_has_label(span word);
void attributes_fini(buffer *attributes);

#define FORMAT_NAMES "libsvm, vw, fasttext, csv, tsv, jsonl, json or arff"

const format *format_find(const char *name);

/* Call reader_close() even if it fails. That is harmless on a zeroed reader. */
bool reader_open(reader *r, const reader_options *options, model_columns model, fault *f);
/* The same for a file of offers or decisions. `roles` is a JSON object. */
bool reader_open_decisions(reader *r, const reader_options *options, const json_t *roles, fault *f);
/* Adds to a model's notes how this file is read, and to the other fields of an `annotate` request the new
 * roles. */
void reader_annotate(reader *r, json_t *notes, json_t *request);
void reader_close(reader *r);
