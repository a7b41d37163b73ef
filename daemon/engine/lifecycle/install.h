/* The steps by which a model takes another's place in an entry. Creating, replacing and dropping share them.
 */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Refuses a model that the entry's shadows could not follow. */
bool install_check_shadows(const call *c, const model *m);
/* Grows the entry's account to what `m` takes, or refuses. */
bool install_take_memory(call *c, const model *m);
/* Makes `m` the entry's model, with the keys and producers of any other, which is destroyed. Its memory must
 * have been taken. Takes `m` over, even if it fails. */
bool install_alone(call *c, model *m);
/* The same, and then links a new shadow to its model, and restarts the comparisons that `m` is part of. */
bool install_model(call *c, model *m);

/* A step for for_each_shadow(): begins the shadow's comparison anew, after the model that it shadows has been
 * replaced. If that has other classes, the shadow starts again from nothing. */
bool install_realign_shadow(call *c, void *context);
/* Realigns each of the entry's shadows, and forgets any promotion among them. */
void install_realign_shadows(call *c);

/* Declines on the loop, if freeing the entry's model would take long. */
bool install_allows_destroying(call *c);
/* Frees a model that is in no entry, or NULL. Reads go on meanwhile, since a large one takes a while. */
void install_destroy_model(call *c, model *m);
