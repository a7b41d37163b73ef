/* Rows, labels and predictions in few bytes, for the log and for waiting keys. docs/formats.md has the
 * layout.
 *
 * A put_ function writes where there must be room, and returns the end. A take_ function takes something off
 * the front of `rest`, and is false if that is damaged or there is no memory. */
#pragma once

#include "daemon/tasks/task.h"

enum { LONGEST_VARINT = 10, MOST_LABEL_BYTES = LONGEST_VARINT + MAX_LABEL_BYTES };

/* Seven bits a byte, lowest first. The top bit says that another follows. */
static inline char *put_varint(char *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

static inline char *put_bytes(char *out, const void *bytes, size_t size) {
    if (size > 0)
        memcpy(out, bytes, size);
    return out + size;
}

static inline bool take_varint(span *rest, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        uint8_t byte = (uint8_t)rest->data[0];
        *rest = span_after(*rest, 1);
        *number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline bool take_bytes(span *rest, uint64_t size, span *bytes) {
    if (size > rest->size)
        return false;
    *bytes = (span){rest->data, size};
    *rest = span_after(*rest, size);
    return true;
}

/* Bytes that follow their size as a varint. */
static inline bool take_piece(span *rest, span *piece) {
    uint64_t size = 0;
    return take_varint(rest, &size) && take_bytes(rest, size, piece);
}

/* Small numbers of either sign become small: twice the size, less 1 if it is negative. */
static inline uint64_t zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

static inline int64_t unzigzag(uint64_t code) {
    return (int64_t)(code >> 1 ^ -(code & 1));
}

char *put_label(char *out, label y);
/* The label borrows its text. */
bool take_label(span *rest, label *y);

/* The room that put_row() needs. Without `served`, only the features are written. `before`
 * is any row that will be read just before this one. */
size_t row_most_bytes(const row *x, const prediction *served);
char *put_row(char *out, const row *x, const row *before, const prediction *served);

/* Rows that have been read back, each as a prediction. Zero it, and reuse it. */
typedef struct {
    buffer predictions;
    buffer indices;
    buffer values;
    buffer numbers;
    buffer scores; /* and memos, which are read as aligned numbers too */
} decoded_rows;

void decoded_rows_recycle(decoded_rows *d);
void decoded_rows_fini(decoded_rows *d);
bool take_row(span *rest, bool has_prediction, decoded_rows *d);
/* Call it after the last row, since the buffers move while they grow. */
prediction *decoded_rows_end(decoded_rows *d);
/* Says why take_row() was false. */
bool decoded_rows_blame(const decoded_rows *d, const char *what, fault *f);
