#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sorts rising. Quick for the few dozen keys of one example. */
void sort_keys(uint64_t *keys, size_t count);
