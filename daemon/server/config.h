/* The configuration file: the flags' names at the top, and then a section for each model that it declares. */
#pragma once

#include "daemon/server/options.h"

typedef bool flag_setter(options *o, const char *name, const char *value, size_t line, fault *f);

bool config_read(options *o, const char *path, flag_setter *set_flag, fault *f);
