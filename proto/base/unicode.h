/* Unicode 15.0, whatever later version the host's utf8proc knows.
 *
 * Names and words are hashed into stored models, so every build must fold and split text alike. Unicode does
 * not change how a character folds once it is assigned, so it is enough to treat later ones as unassigned. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool unicode_is_assigned(int32_t character);
