/* The allow list: which client keys, and which tokens, may do what. */
#pragma once

#include "daemon/engine/jobs/rights.h"
#include "proto/base/dict.h"

/* A zeroed one is for a daemon that has no list. */
typedef struct {
    const char *path;
    dict grants; /* by a key's text, or a token's digest */
    size_t key_count;
    bool takes_only_tokens; /* set it for a daemon that has no key of its own, and so could check no others */
    bool has_limited_reader; /* a key that may subscribe, but not to all models */
    bool has_other_readers;  /* the last reload changed who may read, so subscribers are checked again */
    uint64_t refused;
    int64_t next_log_ms;
} allow_list;

/* Reads the file, or reads it again. The path is borrowed. On failure the list stays as it was. */
bool allow_list_read(allow_list *list, const char *path, fault *f);
void allow_list_fini(allow_list *list);
/* An unknown client's grant has no rights. It is valid until the list is read again. */
const grant *allow_list_grant(const allow_list *list, span key_or_digest);
/* Whether some key may subscribe to a shadow's topics, and not to those of the model that it shadows. */
bool allow_list_splits(const allow_list *list, span shadow, span shadowed);
/* Counts a refused client, and returns whether it is time to log one. */
bool allow_list_note_refusal(allow_list *list);
