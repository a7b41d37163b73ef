#pragma once

#include "proto/base/fault.h"

#include <sys/types.h>

/* Creates the folder and its parents if need be, and locks its file `lock_name`, or with NULL the folder
 * itself, for as long as `fd` stays open. The fault's message starts with the folder's path. */
bool folder_lock(const char *path, mode_t mode, const char *lock_name, int *fd, fault *f);
