/* The allow list: which client keys, and which tokens, may do what. */
#pragma once

#include "daemon/engine/rights.h"
#include "proto/base/dict.h"

/* A zeroed one is for a daemon that has no list. */
typedef struct {
    const char *path;
    dict rights; /* by a key's text, or a token's digest */
    size_t key_count;
    bool takes_only_tokens; /* set it for a daemon that has no key of its own, and so could check no others */
    bool has_lost_reading_key; /* when it was last read */
    uint64_t refused;
    int64_t next_log_ms;
} allow_list;

/* Reads the file, or reads it again. The path is borrowed. On failure the list stays as it was. */
bool allow_list_read(allow_list *list, const char *path, fault *f);
void allow_list_fini(allow_list *list);
/* None for a stranger. */
unsigned allow_list_rights(const allow_list *list, span key_or_digest);
/* Counts a stranger, and says whether it is time to log one. */
bool allow_list_note_refusal(allow_list *list);
