/* Brings the settings of a model that an earlier release stored or exported up to date. */
#pragma once

#include "daemon/models/model.h"

/* For a model that is whole, with any log replayed. */
bool migrate_settings(model *m, fault *f);
/* The same for the model `default`, which every daemon stores whether anyone uses it or not. While it has
 * learned nothing, its algorithm goes on following the default. */
bool migrate_settings_of_default(model *m, fault *f);
