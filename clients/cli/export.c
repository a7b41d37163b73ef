/* Writing a model to a file, which appears whole or not at all. */
#include "clients/cli/command.h"
#include "clients/cli/show.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_heading(FILE *file, const percept_value *snapshot, size_t width) {
    const percept_value *classes = percept_get(snapshot, "classes");
    bool binary = width == 1 && percept_count(classes) == 2;
    buffer line = {0};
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
    buffer_fini(&line);
}

static bool write_weights(command *c, FILE *file, fault *f) {
    percept_error error;
    percept_value *snapshot = percept_request(c->client, "snapshot", c->model, NULL, &error);
    if (snapshot == NULL)
        return fault_from(f, &error);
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
    percept_free(snapshot);
    return true;
}

static bool fail_to_write(const command *c, fault *f) {
    return fail(f, FAULT_SYSTEM, "cannot write %s: %s", c->operand, strerror(errno));
}

static bool write_model(command *c, FILE *file, fault *f) {
    percept_error error;
    bool ok = c->weights ? write_weights(c, file, f)
                         : percept_export(c->client, c->model, fileno(file), &error) || fault_from(f, &error);
    return ok && ((fflush(file) == 0 && !ferror(file)) || fail_to_write(c, f));
}

static bool sync_folder(char *path_inside) {
    int fd = open(dirname(path_inside), O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool write_atomically(command *c, const char *path, fault *f) {
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%s.%d.part", path, getpid());
    FILE *file = fopen(temporary, "wxe");
    if (file == NULL)
        return fail_to_write(c, f);
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(fileno(file), old.st_mode & 0777);
    bool ok = write_model(c, file, f) &&
              ((fsync(fileno(file)) == 0 && rename(temporary, path) == 0) || fail_to_write(c, f));
    fclose(file);
    if (!ok)
        unlink(temporary);
    return ok && (sync_folder(temporary) || fail_to_write(c, f));
}

/* A device or a named pipe must not be replaced by a file. */
static bool write_through(command *c, fault *f) {
    FILE *file = fopen(c->operand, "we");
    bool ok = file ? write_model(c, file, f) : fail_to_write(c, f);
    if (file != NULL)
        fclose(file);
    return ok;
}

bool verb_export(command *c, fault *f) {
    if (strcmp(c->operand, "-") == 0)
        return c->weights || !isatty(STDOUT_FILENO)
                   ? write_model(c, stdout, f)
                   : refuse(f, "an export is binary; send it to a file or a pipe");
    struct stat old;
    char resolved[PATH_MAX]; /* a link stays, and its target is replaced */
    bool special = stat(c->operand, &old) == 0 && !S_ISREG(old.st_mode);
    if (!(special ? write_through(c, f)
                  : write_atomically(c, realpath(c->operand, resolved) ? resolved : c->operand, f)))
        return false;
    json_t *summary = json_pack("{ssss?}", "model", command_model(c), "file",
                                text_is_valid(span_of(c->operand)) ? c->operand : NULL);
    if (c->json)
        print_json(summary);
    else
        say("exported %s to %s", command_model(c), c->operand);
    json_decref(summary);
    return true;
}
