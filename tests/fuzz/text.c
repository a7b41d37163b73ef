/* The file readers. The first byte picks the format and some flags. */
#include "clients/cli/input/formats.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns what a model would keep of the columns. */
static json_t *read_all(const reader_options *options, const json_t *kept) {
    reader r;
    fault f;
    percept_batch *batch = percept_batch_create();
    bool opened = reader_open(
        &r, options,
        (model_columns){json_object_get(kept, "notes"), json_object_get(kept, "roles"), NULL, kept != NULL},
        &f);
    if (opened)
        reader_rewind(&r, EXTENT_FINAL);
    for (read_status status; opened && ((status = reader_next(&r, &f)) == READ_OK || status == READ_BAD);) {
        if (status == READ_OK && !text_is_valid(r.example.label.text))
            abort();
        if (status == READ_OK)
            example_put(&r.example, batch);
    }
    json_t *request = json_pack("{s{}}", "notes");
    if (opened && r.columns.changed)
        reader_annotate(&r, json_object_get(request, "notes"), request);
    reader_close(&r);
    percept_batch_destroy(batch);
    return request;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const format *const formats[] = {&format_libsvm, &format_vw,   &format_csv,     &format_tsv,
                                            &format_jsonl,  &format_arff, &format_fasttext};
    static const column_choice choices[] = {{ROLE_LABEL, "1"}, {ROLE_TEXT, "2"}};
    if (size == 0)
        return 0;
    int fd = memfd_create("input", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (write(fd, data + 1, size - 1) < 0)
        abort();
    reader_options options = {
        .path = path,
        .format = formats[data[0] % 8 % COUNT_OF(formats)],
        .encoding = data[0] & 128 ? "UTF-16" : NULL,
        .no_header = data[0] & 8,
        .columns = {choices, data[0] & 64 ? 2 : 0, .learning = true, .needs_label = true}};
    json_t *kept = read_all(&options, NULL);
    options.columns = (column_options){0};
    json_decref(read_all(&options, kept));
    json_decref(kept);
    close(fd);
    return 0;
}
