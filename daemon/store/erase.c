/* Erasing deleted data from the folder's files.
 *
 * SQLite leaves deleted bytes in three places: in free pages, in its log, and in the unused parts of pages
 * that are in use. Its secure_delete covers only what is deleted while that is on, and keeping it on would
 * write each of a model's outdated records twice more. VACUUM needs room for two further copies of the
 * database. So the free pages are cut off, the log is emptied, and then the unused parts are zeroed in the
 * file itself. Nothing reads those, so a crash in the middle does no harm.
 * https://sqlite.org/fileformat2.html has the layout. */
#include "daemon/store/database.h"

#include <stdio.h>
#include <unistd.h>

enum { FILE_HEADER_BYTES = 100, LEAF_HEADER_BYTES = 8, INNER_HEADER_BYTES = 12, FREE_BLOCK_HEADER_BYTES = 4 };

/* Moving a page also changes its parent, a map and the list of free pages. */
enum { LOGGED_PAGES_PER_MOVE = 4 };

enum { LARGEST_PAGE_BYTES = 1 << 16 };

typedef struct {
    unsigned char bytes[LARGEST_PAGE_BYTES];
    size_t size;
    bool has_changed;
} page;

bool store_needs_erasing(const store *s) {
    return s->needs_erasing;
}

static void zero(page *p, size_t from, size_t to) {
    for (size_t i = from; i < size_min(to, p->size); i++) {
        p->has_changed |= p->bytes[i] != 0;
        p->bytes[i] = 0;
    }
}

static size_t number_at(const page *p, size_t offset) {
    return (size_t)p->bytes[offset] << 8 | p->bytes[offset + 1];
}

/* A page of a tree has a gap between its list of cells and the cells, and free blocks chained among those. */
static void zero_gaps(page *p, size_t header, bool is_leaf) {
    size_t list_end =
        header + (is_leaf ? LEAF_HEADER_BYTES : INNER_HEADER_BYTES) + 2 * number_at(p, header + 3);
    zero(p, list_end, number_at(p, header + 5));
    for (size_t before = list_end - 1, block = number_at(p, header + 1);
         block > before && block + FREE_BLOCK_HEADER_BYTES <= p->size;
         before = block, block = number_at(p, block))
        zero(p, block + FREE_BLOCK_HEADER_BYTES, block + number_at(p, block + 2));
}

/* The query is at a row of a page's number, its type and its unused bytes. */
static bool scrub_page(const store *s, sqlite3_stmt *query, page *p) {
    ssize_t size = (ssize_t)p->size;
    off_t offset = (sqlite3_column_int64(query, 0) - 1) * size;
    span type = span_of((const char *)sqlite3_column_text(query, 1));
    p->has_changed = false;
    if (pread(s->file_fd, p->bytes, p->size, offset) != size)
        return false;
    if (span_is(type, "overflow"))
        zero(p, p->size - (size_t)sqlite3_column_int(query, 2), p->size);
    else
        zero_gaps(p, offset == 0 ? FILE_HEADER_BYTES : 0, span_is(type, "leaf"));
    return !p->has_changed || pwrite(s->file_fd, p->bytes, p->size, offset) == size;
}

static bool fail_to_scrub(store *s, fault *f) {
    s->has_run_out = is_lack_of_room(errno);
    return fail(f, FAULT_SYSTEM, "%s: cannot erase: %s", s->path, strerror(errno));
}

/* The log must be empty. SQLite's cache has the pages as they were, and would write them again, so it is
 * emptied. */
static bool scrub_pages(store *s, fault *f) {
    static const char sql[] = "SELECT pageno, pagetype, unused FROM dbstat"
                              " WHERE unused > 0 AND pagetype IN ('internal', 'leaf', 'overflow')";
    page p = {.size = s->page_bytes};
    sqlite3_stmt *query = NULL;
    int status = sqlite3_prepare_v2(s->db, sql, -1, &query, NULL);
    bool ok = status == SQLITE_OK || database_fail(s, "erase", f);
    while (ok && (status = sqlite3_step(query)) != SQLITE_DONE)
        ok = status == SQLITE_ROW ? scrub_page(s, query, &p) || fail_to_scrub(s, f)
                                  : database_fail(s, "erase", f);
    sqlite3_finalize(query);
    sqlite3_db_release_memory(s->db);
    return ok && (fdatasync(s->file_fd) == 0 || fail_to_scrub(s, f));
}

static bool empty_log(store *s, fault *f) {
    return sqlite3_wal_checkpoint_v2(s->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) == SQLITE_OK ||
           database_fail(s, "erase", f);
}

/* In steps, so that the log never needs more room than the reserve has left it. */
static bool cut_free_pages(store *s, fault *f) {
    int step_pages = (int)(room_wanted_in_reserve(s) / s->page_bytes / LOGGED_PAGES_PER_MOVE);
    int free_pages = 0;
    char step[64];
    snprintf(step, sizeof step, "PRAGMA incremental_vacuum(%d)", step_pages);
    bool ok = empty_log(s, f) && database_read_number(s, "PRAGMA freelist_count", &free_pages, f);
    for (; ok && free_pages > 0; free_pages -= step_pages)
        ok = database_run(s, step, "erase", f) && empty_log(s, f);
    return ok;
}

bool store_erase(store *s, fault *f) {
    if (s->folder_fd < 0) {
        s->needs_erasing = false;
        return database_run(s, "PRAGMA incremental_vacuum", "erase", f);
    }
    if (!database_prepare(s, f))
        return store_has_run_out(s);
    sqlite3_busy_timeout(s->db, BRIEF_BUSY_MS);
    bool ok = cut_free_pages(s, f) && scrub_pages(s, f) && store_remove_chain(s, "", ERASE_TAG, f);
    bool must_wait = !ok && (store_has_run_out(s) || sqlite3_errcode(s->db) == SQLITE_BUSY);
    sqlite3_busy_timeout(s->db, BUSY_MS);
    s->needs_erasing = !ok;
    return ok || must_wait;
}
