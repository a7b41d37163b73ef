#include "daemon/learn/linear/columns.h"

const predictor_methods one_against_rest = {COLUMN_METHODS, WHOLE_PREDICTOR_METHODS};
