#pragma once

#include "daemon/engine/catalog/catalog.h"

/* Opens the store, and fills the catalog from it. The budget does not apply, since a daemon never refuses its
 * own state. `stream` may be NULL. */
store *recover(const char *folder, catalog *models, shared_state *shared, follower *stream, fault *f);
