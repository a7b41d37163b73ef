/* Beginning and committing, each with what a full disk calls for. */
#include "daemon/store/database.h"

bool store_begin(store *s, fault *f) {
    s->has_run_out = false;
    return database_prepare(s, f) && database_write(s, database_statement(s, SQL_BEGIN, NULL, f), f);
}

bool store_commit(store *s, fault *f) {
    return room_allocate_database(s, f) && database_write(s, database_statement(s, SQL_COMMIT, NULL, f), f);
}
