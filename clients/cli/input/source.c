#include "clients/cli/input/source.h"

#include "proto/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* No text starts with this control character. */
enum { GZIP_FIRST_BYTE = 0x1F, GZIP_WINDOW = 16 + MAX_WBITS };

bool source_open(source *s, const char *path, fault *f) {
    *s = (source){.fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat file;
    if (s->fd < 0 || fstat(s->fd, &file) != 0)
        return fail(f, FAULT_SYSTEM, "%s", strerror(errno));
    s->seekable = S_ISREG(file.st_mode);
    s->start = s->seekable ? lseek(s->fd, 0, SEEK_CUR) : 0;
    return inflateInit2(&s->gzip, GZIP_WINDOW) == Z_OK || fail_memory(f);
}

void source_close(source *s) {
    inflateEnd(&s->gzip);
    if (s->fd > STDIN_FILENO)
        close(s->fd);
}

void source_rewind(source *s) {
    lseek(s->fd, s->start, SEEK_SET);
    inflateReset(&s->gzip);
    s->gzip.avail_in = 0;
    s->inside_member = false;
}

static read_status read_into(source *s, void *room, int64_t deadline_ms, size_t *size, fault *f) {
    int64_t wait_ms = deadline_ms - clock_ms();
    wait_ms = deadline_ms == NO_DEADLINE ? -1 : wait_ms < 0 ? 0 : wait_ms;
    if (!s->seekable && poll(&(struct pollfd){s->fd, POLLIN, 0}, 1, (int)wait_ms) <= 0)
        return READ_IDLE;
    ssize_t got = read(s->fd, room, SOURCE_CHUNK_BYTES);
    if (got < 0)
        return errno == EINTR ? READ_IDLE
                              : read_as(READ_FAILED, fail(f, FAULT_SYSTEM, "%s", strerror(errno)));
    if (got == 0)
        return s->inside_member ? read_as(READ_FAILED, refuse(f, "the gzip data is cut short")) : READ_END;
    *size = (size_t)got;
    return READ_OK;
}

static read_status read_raw(source *s, int64_t deadline_ms, fault *f) {
    size_t size = 0;
    read_status status = read_into(s, s->raw, deadline_ms, &size, f);
    if (status != READ_OK)
        return status;
    s->gzip.next_in = s->raw;
    s->gzip.avail_in = (unsigned)size;
    if (s->kind == SOURCE_UNKNOWN)
        s->kind = s->raw[0] == GZIP_FIRST_BYTE ? SOURCE_GZIP : SOURCE_PLAIN;
    return READ_OK;
}

static read_status read_plain(source *s, int64_t deadline_ms, buffer *out, fault *f) {
    size_t size = 0;
    if (!buffer_reserve(out, SOURCE_CHUNK_BYTES))
        return read_as(READ_FAILED, fail_memory(f));
    read_status status = read_into(s, out->data + out->size, deadline_ms, &size, f);
    out->size += size;
    return status;
}

static bool gunzip(source *s, buffer *out, fault *f) {
    if (!buffer_reserve(out, SOURCE_CHUNK_BYTES))
        return fail_memory(f);
    s->gzip.next_out = (unsigned char *)out->data + out->size;
    s->gzip.avail_out = SOURCE_CHUNK_BYTES;
    int status = inflate(&s->gzip, Z_NO_FLUSH);
    out->size += SOURCE_CHUNK_BYTES - s->gzip.avail_out;
    s->inside_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(&s->gzip); /* another member may follow */
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR ||
           refuse(f, "the gzip data is damaged: %s", s->gzip.msg ? s->gzip.msg : zError(status));
}

read_status source_read(source *s, int64_t deadline_ms, buffer *out, fault *f) {
    if (s->kind == SOURCE_PLAIN)
        return read_plain(s, deadline_ms, out, f);
    bool has_more = s->gzip.avail_in > 0 || (s->inside_member && s->gzip.avail_out == 0);
    read_status status = has_more ? READ_OK : read_raw(s, deadline_ms, f);
    if (status != READ_OK)
        return status;
    if (s->kind == SOURCE_GZIP)
        return read_as(READ_FAILED, gunzip(s, out, f));
    size_t size = s->gzip.avail_in;
    s->gzip.avail_in = 0;
    return read_as(READ_FAILED, buffer_append(out, s->raw, size) || fail_memory(f));
}
