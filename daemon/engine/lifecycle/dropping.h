/* Dropping the model of an entry, with its keys and restore points. */
#pragma once

#include "daemon/engine/catalog/call.h"

bool drop_model(call *c);
