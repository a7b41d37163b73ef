/* Brings the tables of a state folder that an earlier release wrote up to date. */
#pragma once

#include "daemon/store/store.h"

/* For versions 1 to 8, which all have the same tables. */
extern const store_upgrade store_upgrade_from_earlier;
