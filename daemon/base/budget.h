/* The daemon's max-memory, which all threads share. Memory is taken from it before it is used.
 *
 * A model's account holds what the model keeps. It is refused more once the models together are at the limit.
 *
 * A temporary account holds what work in flight needs, such as the second model of a rollback. It waits while
 * the models and the other temporary accounts leave no room. The oldest never waits, even if it passes the
 * limit, so that a full daemon can still be exported and rolled back, one model at a time. */
#pragma once

#include "proto/base/pace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#define NO_MEMORY_LIMIT (SIZE_MAX / 4)

typedef struct account account;

typedef struct {
    size_t limit_bytes;
    atomic_size_t kept_bytes;
    atomic_size_t temporary_bytes;
    pthread_mutex_t lock;              /* over the list */
    TAILQ_HEAD(, account) temporaries; /* that hold or want anything, oldest first */
} budget;

struct account {
    budget *budget;
    size_t bytes;
    bool is_temporary;
    size_t most_bytes; /* these three are for a temporary account */
    bool is_listed;
    TAILQ_ENTRY(account) link;
};

/* What work may use. With a NULL account, memory has no limit. */
typedef struct {
    account *memory;
    pace *pace;
} resources;

void budget_init(budget *b, size_t limit_bytes);
void budget_fini(budget *b);
/* What the models leave. */
size_t budget_room(const budget *b);
/* Whether so many more bytes fit beside the models and all temporary memory. */
bool budget_has_room(const budget *b, size_t bytes);
/* For memory that is held for a client, which no temporary account should wait for. */
void budget_hold(budget *b, size_t bytes);
void budget_release(budget *b, size_t bytes);

account account_for_model(budget *b);
/* It must stay where it is while it holds anything. */
account account_temporary(budget *b);
/* By how much the account could grow now. */
size_t account_room(const account *a);
/* Makes the account hold that much, whatever the limit. With 0, a temporary account is closed. */
void account_set(account *a, size_t bytes);

/* Adds to the account, or refuses. A temporary account may wait, through the pace. */
bool resources_take(resources r, size_t bytes, fault *f);
void resources_give_back(resources r, size_t bytes);
