/* A SQLite VFS that is the default one, except that it buffers writes to the write-ahead log.
 *
 * Small pages keep a small commit small, but SQLite makes two system calls for each page that it logs. When
 * the daemon learns sparse rows in batches of 1,000, buffering saves over half of its writes and a tenth to
 * an eighth of its processor time. */
#pragma once

#include <sqlite3.h>

typedef struct {
    sqlite3_vfs vfs; /* first, so that its functions can find the rest */
    sqlite3_vfs *usual;
    char name[32];
} buffered_wal;

/* Open a database with its `name`, and only with synchronous=FULL. It must stay where it is meanwhile. */
int buffered_wal_register(buffered_wal *b);
/* Harmless on a zeroed one. */
void buffered_wal_unregister(buffered_wal *b);
