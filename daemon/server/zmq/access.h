/* The allow-list: which client keys may do what. */
#pragma once

#include "daemon/engine/rights.h"
#include "proto/base/dict.h"
#include "proto/curve/key.h"

/* Fills an empty dict from each key's text to its rights. On failure it stays empty. */
bool access_read(const char *path, dict *allowed, fault *f);
unsigned access_rights(const dict *allowed, span key);
