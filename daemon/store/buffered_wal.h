/* A SQLite VFS that is the usual one, but for gathering the writes to the write-ahead log.
 *
 * Small pages keep a small commit small. But SQLite makes two system calls for each page that it logs, and in
 * a large commit those took a quarter of the writer's time. */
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
