/* A name in the catalog, with its queue and any model. Each part belongs to one thread at a time. */
#pragma once

#include "daemon/engine/jobs/workers.h"
#include "daemon/models/feedback/feedback.h"
#include "daemon/models/records/change_log.h"
#include "daemon/models/serving/delta.h"
#include "daemon/store/ledger.h"

typedef struct {
    changes changes;
    uint64_t epoch; /* these four are of the last delta */
    uint64_t version;
    size_t outputs;
    term_set terms;
} delta_log;

/* A value in the catalog's dict, whose key is the name. */
struct entry {
    /* These belong to the thread that runs the entry's job. */
    model *model; /* NULL if there is none of that name */
    uint64_t epoch;
    account memory;
    feedback *feedback; /* NULL until it has had a key. A shadow uses that of the model that it shadows. */
    account key_memory;
    uint64_t
        rows_commit; /* once this commit is done, the keys' rows before `submitted_rows` can be read back */
    uint64_t submitted_rows;
    size_t logged_classes;
    ledger ledger;
    change_log log;
    bool unrecorded;
    bool may_store_names;    /* of features, in some record */
    bool is_overdue;         /* it was too slow to load: see recording_is_overdue() */
    uint64_t replay_ns;      /* time spent learning since the last checkpoint */
    commit_wait *waits;      /* for the changes that are unrecorded */
    int64_t point_period;    /* the last ten minutes in which an automatic point was considered */
    uint64_t saved_examples; /* the count at the latest restore point that saving.c has seen */
    uint64_t saved_ns;       /* when it came to this entry, or last got an automatic point */
    uint64_t edition_edits;  /* the model's edits when it got its edition */
    delta_log *deltas;       /* NULL unless they have a subscriber */
    stream_position last_streamed;
    entry *shadowed; /* see shadow_group.h */
    entry *shadows[MAX_SHADOWS];
    size_t shadow_count;
    uint64_t alarm_review; /* changes when the task's alarms should be looked at again */
    unsigned task_alarms;  /* a bit for each kind that it then had */
    bool may_have_alarms;  /* the loop may know of some */
    uint64_t figures_ns;   /* when a worker last worked out the recent figures */

    /* Any thread may use these. */
    queue queue;
    _Atomic uint64_t rejected;
    _Atomic delta_mode delta_mode;
    atomic_bool alarms_changed;

    /* The rest are the loop's. */
    summary summary;
    size_t references;
    entry *queue_owner;   /* whose queue it uses in place of its own, or NULL */
    size_t queue_sharers; /* other entries that use its queue */
    size_t at_workers;    /* its jobs on workers. At 0 the loop may use the model. */
    LIST_HEAD(, sender_queue) sender_queues;
    bool is_recording; /* a job for that is on its way */
    bool is_listed_unrecorded;
    TAILQ_ENTRY(entry) unrecorded_link;
    bool is_listed_with_log; /* these five are for checkpoints.c */
    TAILQ_ENTRY(entry) log_link;
    int64_t log_began_ms;
    uint64_t checkpoint_before_log;
    uint64_t counted_replay_ns;
    buffer alarms; /* of model_alarm. These three are for alarm_checks.c. */
    uint64_t alarms_raised;
    bool is_listing_alarms;
    bool is_expiring;
    size_t heap_slot; /* counting from 1, or 0 */
    int64_t heap_time_ms;
};

/* What all threads share. */
typedef struct {
    budget budget;
    journal journal;
    const char *state_folder;
    bool durable; /* if not, the store holds restore points only */
    const object *default_settings;
    entry *default_entry;
    atomic_size_t model_count;
    _Atomic uint64_t dropped_replies;
    atomic_bool abandons_requests;
    bool has_failed; /* these two are the loop's: why it cannot go on, if the journal has not failed */
    fault failure;
} shared_state;

/* These are for the thread that has the entry. Call the first after every change to its model. */
void entry_changed(entry *e, const shared_state *shared);
/* Makes a model the entry's. Unless it came from the store, all of it will be written. */
void entry_attach_model(entry *e, const shared_state *shared, model *m, bool stored);
/* Takes the model away, for the caller to destroy. */
model *entry_detach_model(entry *e);
/* Starts or stops the log of deltas, as `delta_mode` says. Call it before anything changes the model. */
void entry_apply_delta_mode(entry *e);
/* Makes its table of keys, if it has none. */
bool entry_ensure_keys(entry *e, const shared_state *shared, fault *f);
/* Deletes that table. Its records must have been dropped. */
void entry_drop_keys(entry *e);
/* Sets the entry's memory accounts to the present size of its model and its keys. */
void entry_settle_accounts(entry *e);
/* Fills an empty buffer with a model_alarm for each. */
void entry_list_alarms(const entry *e, buffer *alarms);
/* Checks the alarms again, after a change other than learning. */
void entry_review_alarms(entry *e);
summary entry_summarise(const entry *e, bool with_recent);

/* A random number that a float64 holds exactly. */
uint64_t random_id(void);
uint64_t name_hash(span name);

static inline entry *entry_queue_owner(entry *e) {
    while (e->queue_owner != NULL)
        e = e->queue_owner;
    return e;
}

static inline bool entry_is_in_shadow_group(const entry *e) {
    return e->shadowed != NULL || e->shadow_count > 0;
}

static inline size_t entry_bytes(const entry *e) {
    return e->memory.bytes + e->key_memory.bytes;
}

static inline span entry_name(const entry *e) {
    return dict_key(e);
}
