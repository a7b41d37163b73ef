/* The file formats, each of which has a file here. */
#pragma once

#include "clients/cli/input/reader.h"

extern const format format_libsvm, format_vw, format_csv, format_tsv, format_jsonl, format_arff,
    format_fasttext, format_decisions;

/* NULL if the line is not one JSON object. */
json_t *jsonl_load_object(reader *r, span line, fault *f);
bool fasttext_has_label(span word);
void attributes_fini(buffer *attributes);
