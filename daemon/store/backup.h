/* A copy of the state folder's database as of one commit, made beside the store's own work. */
#pragma once

#include "proto/base/pace.h"

/* Maps a new copy, which takes room in the folder until it is unmapped. One thread at a time may call it for
 * a folder. It gives up once the pace is abandoned. */
bool backup_map(const char *folder, pace *p, span *copy, fault *f);
/* Deletes what a crash has left of a copy in the making. */
void backup_clear(int folder_fd);
