#include "daemon/models/lineage.h"

#include <math.h>
#include <string.h>

/* A damaged record may hold any number. */
static uint64_t whole_number(double stored) {
    return (uint64_t)fmin(stored, 0x1p63);
}

static bool is_at_fork(const lineage *l, uint64_t examples) {
    return l->forks[0].branch != 0 && l->forks[0].examples == (double)examples;
}

void lineage_begin(lineage *l, uint64_t root, uint64_t branch) {
    *l = (lineage){.root = (double)root, .branch = (double)branch};
}

/* A branch on which nothing was learned takes up no fork. */
void lineage_fork(lineage *l, uint64_t examples, uint64_t branch, arrival how) {
    if (!is_at_fork(l, examples)) {
        memmove(l->forks + 1, l->forks, sizeof l->forks - sizeof l->forks[0]);
        l->forks[0].branch = l->branch;
        l->forks[0].examples = (double)examples;
    }
    l->branch = (double)branch;
    l->arrival = how;
}

history_place lineage_place(const lineage *l, uint64_t examples) {
    double branch = is_at_fork(l, examples) ? l->forks[0].branch : l->branch;
    return (history_place){whole_number(branch), examples, whole_number(l->edition)};
}

bool lineage_descends_from(const lineage *l, uint64_t examples, history_place earlier) {
    if (earlier.branch == 0)
        return false;
    for (int i = 0; i < MAX_FORKS; i++)
        if (l->forks[i].branch == (double)earlier.branch)
            return (double)earlier.examples <= l->forks[i].examples;
    return l->branch == (double)earlier.branch && earlier.examples <= examples;
}

bool lineage_has_just_arrived(const lineage *l, uint64_t examples, arrival how) {
    return l->arrival == (double)how && is_at_fork(l, examples);
}

bool lineage_is_as_exported(const lineage *l, uint64_t examples) {
    return l->is_from_export != 0 && is_at_fork(l, examples) && l->forks[0].branch == l->root &&
           l->edition == 0;
}
