/* The allow-list: which client keys may do what. */
#pragma once

#include "proto/base/dict.h"
#include "proto/curve/key.h"

typedef enum { RIGHT_READ = 1, RIGHT_WRITE = 2, RIGHT_ADMIN = 4, ALL_RIGHTS = 7 } right;

/* Fills an empty dict from each key's text to its rights. On failure it stays empty. */
bool access_read(const char *path, dict *allowed, fault *f);
unsigned access_rights(const dict *allowed, span key);
/* Refuses, naming a right that is needed and not held. */
bool access_check(unsigned held, unsigned needed, const char *what, fault *f);
