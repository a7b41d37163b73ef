/* Version 9 gave `chains` three more columns. Zeros in them leave a row's checksum as it was. Records name
 * their own format, so they stay as they are. */
#include "daemon/migrations/migrations.h"

const store_upgrade store_upgrade_from_earlier = {
    .version = 9,
    /* A temporary view hides the table of its name. */
    .for_reading =
        "PRAGMA temp_store = MEMORY;"
        "CREATE TEMP VIEW chains AS SELECT *, 0 AS branch, 0 AS edition, 0 AS marks FROM main.chains",
    .for_writing = "ALTER TABLE chains ADD COLUMN branch INTEGER NOT NULL DEFAULT 0;"
                   "ALTER TABLE chains ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;"
                   "ALTER TABLE chains ADD COLUMN marks INTEGER NOT NULL DEFAULT 0",
    .needs_erasing = true, /* those versions left what they dropped in the file */
};

/* Old points may be from any history, so each gets a branch of its own. */
void migrate_lineage(lineage *l, uint64_t name_hash, const point *p) {
    uint64_t root = lineage_number(name_hash);
    if (l->root == 0)
        lineage_begin(l, root,
                      p == NULL              ? root
                      : p->place.branch != 0 ? p->place.branch
                                             : root ^ p->last << 1);
}
