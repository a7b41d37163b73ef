/* Writing the file that a command names, so that it appears whole or not at all. */
#include "clients/cli/verbs/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const command *c, fault *f) {
    return fail(f, FAULT_SYSTEM, "cannot write %s: %s", c->operand, strerror(errno));
}

static bool fill(command *c, output_file what, FILE *file, fault *f) {
    return what.write(c, file, f) && ((fflush(file) == 0 && !ferror(file)) || fail_to_write(c, f));
}

static bool sync_folder(char *path_inside) {
    int fd = open(dirname(path_inside), O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool write_atomically(command *c, output_file what, const char *path, fault *f) {
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%s.%d.part", path, getpid());
    if (what.is_private)
        umask(S_IRWXG | S_IRWXO);
    FILE *file = fopen(temporary, "wxe");
    if (file == NULL)
        return fail_to_write(c, f);
    struct stat old;
    if (!what.is_private && stat(path, &old) == 0)
        fchmod(fileno(file), old.st_mode & 0777);
    bool ok = fill(c, what, file, f) &&
              ((fsync(fileno(file)) == 0 && rename(temporary, path) == 0) || fail_to_write(c, f));
    fclose(file);
    if (!ok)
        unlink(temporary);
    return ok && (sync_folder(temporary) || fail_to_write(c, f));
}

/* A device or a named pipe must not be replaced by a file. */
static bool write_through(command *c, output_file what, fault *f) {
    FILE *file = fopen(c->operand, "we");
    bool ok = file ? fill(c, what, file, f) : fail_to_write(c, f);
    if (file != NULL)
        fclose(file);
    return ok;
}

bool output_file_write(command *c, output_file what, fault *f) {
    if (strcmp(c->operand, "-") == 0) {
        if (what.is_binary && isatty(STDOUT_FILENO))
            return refuse(f, "what %s writes is binary; send it to a file or a pipe", c->verb->name);
        return fill(c, what, stdout, f);
    }
    struct stat old;
    if (stat(c->operand, &old) == 0 && !S_ISREG(old.st_mode))
        return write_through(c, what, f);
    char resolved[PATH_MAX]; /* a link stays, and its target is replaced */
    return write_atomically(c, what, realpath(c->operand, resolved) ? resolved : c->operand, f);
}
