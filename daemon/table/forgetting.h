/* Keeping a table within its limit on features. forgetting.c says which ones go. */
#pragma once

#include "daemon/table/table.h"

/* Counts a use of each feature of a row that has been learned, and marks them. */
void forgetting_note_row(table *t, const row *positions);
/* Blanks the least used features. Positions stay as they are, and it cannot fail. */
void forgetting_run(table *t, pace *p);
/* Roughly the work that so many more features may bring. */
size_t forgetting_work(const table *t, size_t added);

static inline bool forgetting_is_due(const table *t) {
    return t->usage.features > t->usage.most_features;
}
