/* What the engine needs of whoever follows a replicated stream. It knows nothing else of streams. */
#pragma once

#include "daemon/models/origin.h"

/* The store keeps the follower's record under this name, which no model can have. */
#define FOLLOWER_RECORDS "*"

/* One model's place in the stream when a job joined its queue. Zeroed if no cursor covers the model. */
typedef struct {
    const char *name;
    stream_position position;
    uint64_t pending;
    uint64_t skipped;
    bool covers_all;
    uint64_t other_names_hash; /* of the stream's other models, if it was asked for: see origin.h */
} stream_view;

struct call;

/* Its functions run on the loop. */
typedef struct follower {
    bool (*load)(struct follower *, uint64_t number, span record, fault *f);
    /* Before the state folder is loaded again. */
    void (*forget)(struct follower *);
    stream_view (*view)(const struct follower *, span model, bool with_names_hash);
    /* Handles the operation `relay`. */
    bool (*relay)(struct follower *, struct call *);
} follower;
