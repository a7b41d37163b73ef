/* The verbs that write what the daemon holds to a file: export and backup. */
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"

enum { BACKUP_TIMEOUT_MS = 3600 * 1000 };

static void write_heading(FILE *file, const percept_value *snapshot, size_t width) {
    const percept_value *classes = percept_get(snapshot, "classes");
    bool binary = width == 1 && percept_count(classes) != 1; /* or it predicts numbers */
    scoped_buffer line = {0};
    buffer_printf(&line, "index%s", binary ? "\tweight" : "");
    for (size_t k = 0; !binary && k < width; k++) {
        buffer_append(&line, "\t", 1);
        add_label(&line, percept_at(classes, k));
    }
    buffer_printf(&line, "\nbias");
    for (size_t k = 0; k < width; k++)
        buffer_printf(&line, "\t%s",
                      exact(percept_number(percept_at(percept_get(snapshot, "bias"), k))).text);
    fprintf(file, "%s\n", buffer_text(&line));
}

static bool write_weights(command *c, FILE *file, fault *f) {
    scoped_value *snapshot = call_daemon_raw(c, "snapshot", NULL, f);
    if (snapshot == NULL)
        return false;
    size_t width = percept_count(percept_get(snapshot, "bias"));
    size_t index_bytes = 0;
    const u32le *indices = (const u32le *)percept_bytes(percept_get(snapshot, "indices"), &index_bytes);
    const f64le *weights = (const f64le *)percept_bytes(percept_get(snapshot, "weights"), &(size_t){0});
    write_heading(file, snapshot, width);
    for (size_t i = 0; i < index_bytes / sizeof *indices; i++) {
        fprintf(file, "%u", indices[i]);
        for (size_t k = 0; k < width; k++)
            fprintf(file, "\t%s", exact(weights[i * width + k]).text);
        fputc('\n', file);
    }
    return true;
}

/* Releases `fields`, which are those of the first request. */
static bool write_chunks(command *c, const char *op, json_t *fields, FILE *file, fault *f) {
    for (json_int_t offset = 0;;) {
        scoped_value *reply = call_daemon_raw(c, op, fields, f);
        if (reply == NULL)
            return false;
        size_t size = 0;
        const char *data = percept_bytes(percept_get(reply, "data"), &size);
        offset += (json_int_t)fwrite(data, 1, size, file);
        const percept_value *transfer = percept_get(reply, "transfer");
        if (transfer == NULL || ferror(file))
            return true;
        fields = json_pack("{sIsI}", "transfer", (json_int_t)percept_integer(transfer), "offset", offset);
    }
}

static bool write_export(command *c, FILE *file, fault *f) {
    if (c->with_names)
        return write_chunks(c, "export", json_pack("{sb}", "names", true), file, f);
    percept_error error;
    return percept_export(c->client, c->model, fileno(file), &error) || fault_from(f, &error);
}

static void print_written(const command *c, const char *model) {
    if (strcmp(c->operand, "-") == 0)
        return;
    json_auto_t *summary =
        json_pack("{ss*ss?}", "model", model, "file", text_is_valid(span_of(c->operand)) ? c->operand : NULL);
    if (c->json)
        print_json(summary);
    else if (model != NULL)
        say("exported %s to %s", model, c->operand);
    else
        say("backed up every model to %s", c->operand);
}

bool verb_export(command *c, fault *f) {
    if (c->weights && c->with_names)
        return refuse(f, "--names is for a whole export; percept features prints weights by name");
    if (!output_file_write(
            c, (output_file){c->weights ? write_weights : write_export, .is_binary = !c->weights}, f))
        return false;
    print_written(c, command_model(c));
    return true;
}

static bool write_backup(command *c, FILE *file, fault *f) {
    return write_chunks(c, "backup", NULL, file, f);
}

/* The daemon is silent while it makes the copy, which may take longer than any other request. */
bool verb_backup(command *c, fault *f) {
    if (c->model != NULL)
        return refuse(f, "a backup holds every model; for one, use percept export");
    if (c->timeout_s == 0)
        percept_set_timeout(c->client, BACKUP_TIMEOUT_MS);
    if (!output_file_write(c, (output_file){write_backup, .is_binary = true, .is_private = true}, f))
        return false;
    print_written(c, NULL);
    return true;
}
