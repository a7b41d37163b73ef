#include "daemon/base/discard.h"
#include "daemon/server/server.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_JOBS = 256,
    MAX_COPIES = 2,
    JOB_NICENESS = 10,
    SMALL_DIRECT_CELLS = 1 << 17,
    SMALL_COMPACT_CELLS = 1 << 13
};

job *job_create(server *s, span name, void (*done)(job *), fault *f) {
    if (s->jobs.count == MAX_JOBS) {
        fault_set(f, FAULT_BUSY, "the limit of %d snapshots, exports and imports are under way", MAX_JOBS);
        return NULL;
    }
    job *j = calloc(1, sizeof *j);
    if (j == NULL) {
        (void)fail_memory(f);
        return NULL;
    }
    *j = (job){.server = s, .done = done, .room = NO_MEMORY_LIMIT, .work.data = j};
    memcpy(j->name, name.data, name.size);
    s->jobs.count++;
    return j;
}

void job_destroy(job *j) {
    j->server->jobs.count--;
    model_destroy(j->built);
    discard(j->output.data);
    discard(j->input.run.data);
    free(j);
}

static void finish(job *j) {
    j->done(j);
    job_destroy(j);
}

model *build_from_run(span run, resources limits, fault *f) {
    replay r = {.resources = limits};
    return replay_finish(&r, replay_run(&r, run, f), f);
}

static void work(uv_work_t *request) {
    job *j = request->data;
    setpriority(PRIO_PROCESS, (id_t)gettid(), JOB_NICENESS); /* where cores are few, the loop comes first */
    budget room;
    budget_init(&room, j->room);
    account memory = account_for_model(&room);
    j->built = j->build(buffer_span(&j->input.run), (resources){&memory}, &j->input.fault);
    buffer_fini(&j->input.run);
    j->input.ok = j->built != NULL && (j->render == NULL || j->render(j, j->built));
    if (j->render != NULL) {
        model_destroy(j->built);
        j->built = NULL;
    }
}

static void after_work(uv_work_t *request, int status) {
    (void)status;
    job *j = request->data;
    j->server->jobs.working--;
    if (j->server->closing)
        job_destroy(j);
    else
        finish(j);
}

void job_build(job *j) {
    j->server->jobs.working++;
    uv_queue_work(&j->server->loop, &j->work, work, after_work);
}

void job_render(job *j, entry *e) {
    const table *t = &e->model->estimator.table;
    if (table_used(t) * table_stride(t) > (t->direct ? SMALL_DIRECT_CELLS : SMALL_COMPACT_CELLS)) {
        j->build = build_from_run;
        TAILQ_INSERT_TAIL(&j->server->jobs.copying, j, link);
        return;
    }
    if (j->before_copy != NULL)
        j->before_copy(j->server, e);
    j->epoch = e->epoch;
    j->version = e->model->version;
    j->input.ok = j->render(j, e->model);
    finish(j);
}

static bool copy_slice(server *s, job *j, bool *complete) {
    entry *e = catalog_find(s, span_of(j->name), &j->input.fault);
    if (e == NULL)
        return false;
    if (j->before_copy != NULL)
        j->before_copy(s, e);
    if (j->log.model == NULL) {
        j->epoch = e->epoch;
        change_log_attach(&j->log, e->model);
        change_log_start_sweep(&j->log);
    }
    record_batch taken;
    if (!change_log_take(&j->log, NULL, &taken))
        return fail_memory(&j->input.fault);
    if (taken.begins)
        buffer_clear(&j->input.run);
    bool ok = buffer_append(&j->input.run, taken.run.data, taken.run.size);
    buffer_fini(&taken.run);
    *complete = taken.completes;
    j->version = j->log.model->version;
    return ok || fail_memory(&j->input.fault);
}

static void stop_copying(server *s, job *j) {
    TAILQ_REMOVE(&s->jobs.copying, j, link);
    change_log_detach(&j->log);
}

bool jobs_turn(server *s) {
    job *j = TAILQ_FIRST(&s->jobs.copying);
    if (j == NULL || (j->log.model == NULL && s->jobs.working >= MAX_COPIES))
        return false;
    bool complete = false;
    if (!copy_slice(s, j, &complete)) {
        stop_copying(s, j);
        finish(j);
    } else if (complete) {
        stop_copying(s, j);
        job_build(j);
    }
    return true;
}

void jobs_release(server *s, const model *m) {
    job *j = TAILQ_FIRST(&s->jobs.copying);
    if (j != NULL && j->log.model == m)
        change_log_detach(&j->log);
}

void jobs_cancel(server *s) {
    for (job *j = TAILQ_FIRST(&s->jobs.copying), *next; j != NULL; j = next) {
        next = TAILQ_NEXT(j, link);
        stop_copying(s, j);
        fault_set(&j->input.fault, FAULT_BUSY, "the daemon is stopping");
        finish(j);
    }
}
