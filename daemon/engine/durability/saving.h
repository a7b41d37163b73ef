/* Saving, deleting and reading a model's restore points. These run between messages. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Saves the model and its shadows as they are now, in place of any point of that tag. It adds to `marks`
 * those that the model's state calls for. */
bool saving_save(call *c, span tag, int64_t now_s, uint64_t marks);
/* Deletes the point, and those that the shadows got with it. */
bool saving_delete(call *c, point *p);
/* Deletes only the shadows' points. */
bool saving_delete_shadow_points(call *c, const point *p);
/* Call this before a model learns. It saves an automatic point if one is due, and fails only if the pace
 * declines. `begins_load` says that the examples are a producer's first. */
bool saving_save_if_due(call *c, int64_t now_s, bool begins_load);
/* Builds the model of a restore point, in the job's temporary memory. */
model *saving_restore(call *c, const point *p);
