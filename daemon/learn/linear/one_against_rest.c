#include "daemon/learn/linear/columns.h"

const predictor_methods one_against_rest = {ONE_AGAINST_REST_METHODS};
