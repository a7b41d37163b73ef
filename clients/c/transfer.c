/* Export and import, a chunk at a time. */
#include "clients/c/client.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first request of a transfer has no `last` reply. */
static void continue_transfer(request *r, const percept_value *last, size_t offset) {
    if (last == NULL)
        return;
    pack_int(field(&r->fields, "transfer"), percept_integer(percept_get(last, "transfer")));
    pack_uint(field(&r->fields, "offset"), offset);
}

static bool write_all(int fd, span data, percept_error *error) {
    while (data.size > 0) {
        ssize_t written = write(fd, data.data, data.size);
        if (written < 0 && errno != EINTR)
            return error_fail(error, "system", "cannot write the export: %s", strerror(errno));
        data = span_after(data, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

bool percept_export(percept_client *client, const char *model, int fd, percept_error *error) {
    scoped_value *reply = NULL;
    size_t offset = 0;
    bool ok = true;
    do {
        REQUEST(r, client, "export", model);
        continue_transfer(&r, reply, offset);
        percept_free(reply);
        reply = request_call(client, &r, true, error);
        span data = value_span(percept_get(reply, "data"));
        ok = reply != NULL && write_all(fd, data, error);
        offset += data.size;
    } while (ok && percept_get(reply, "transfer") != NULL);
    return ok;
}

static percept_value *send_chunk(percept_client *c, request *r, int fd, size_t offset, size_t size,
                                 percept_error *error) {
    void *room = pack_bin_room(field(&r->fields, "data"), size);
    ssize_t got = room ? pread(fd, room, size, (off_t)offset) : 0;
    if (room == NULL || (size_t)got == size)
        return request_call(c, r, false, error);
    return no_object(error_fail(error, "system", "cannot read the export: %s",
                                got < 0 ? strerror(errno) : "it has shrunk"));
}

percept_value *percept_import(percept_client *client, const char *model, int fd, percept_error *error) {
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return no_object(error_fail(error, "system", "an import must come from a regular file"));
    percept_value *reply = NULL;
    size_t offset = 0;
    do {
        size_t size = size_min((size_t)file.st_size - offset, TRANSFER_CHUNK_BYTES);
        REQUEST(r, client, "import", model);
        continue_transfer(&r, reply, offset);
        if (reply == NULL)
            pack_int(field(&r.fields, "size"), file.st_size);
        percept_free(reply);
        reply = send_chunk(client, &r, fd, offset, size, error);
        offset += size;
    } while (percept_get(reply, "transfer") != NULL);
    return reply;
}
