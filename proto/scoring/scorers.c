/* proto/meson.build defines EACH_SCORER. */
#include "proto/scoring/scorer.h"

#define DECLARE(name) extern const scorer scorer_##name;
#define LIST(name) &scorer_##name,

EACH_SCORER(DECLARE)

const scorer *const scorers[] = {EACH_SCORER(LIST) NULL};
