/* Restore points, and replacing a model whole. */
#include "daemon/base/log.h"
#include "daemon/engine/call.h"

#include <inttypes.h>
#include <time.h>

static point *find_point(call *c, span tag) {
    point *p = dict_find(&c->entry->journal.points, tag);
    if (p == NULL)
        fault_set(c->fault, FAULT_NOT_FOUND, "the model %s has no restore point %s; stats lists them",
                  QUOTE(c->name), QUOTE(tag));
    return p;
}

static bool check_new_tag(const call *c, span tag) {
    const dict *points = &c->entry->journal.points;
    if (span_starts(tag, span_of(AUTOMATIC_PREFIX)))
        return refuse(c->fault,
                      "a tag that starts with \"" AUTOMATIC_PREFIX "\" is for automatic restore points");
    return dict_find(points, tag) != NULL || points_count_manual(points) < MAX_RESTORE_POINTS ||
           fail(c->fault, FAULT_TOO_LARGE, "the model has the limit of %d restore points; delete one",
                MAX_RESTORE_POINTS);
}

bool op_save(call *c) {
    journal *log = &c->server->journal;
    const object *given = call_get(c, "delete");
    bool deleting = false;
    span tag;
    if (!read_name(call_get(c, "tag"), "tag", &tag, c->fault) ||
        (given != NULL && !read_bool(given, "delete", &deleting, c->fault)))
        return false;
    point *doomed = deleting ? find_point(c, tag) : NULL;
    if (deleting ? doomed == NULL || !journal_unsave(log, c->entry, doomed, c->fault)
                 : !check_new_tag(c, tag) || !journal_save(log, c->entry, tag, time(NULL), c->fault))
        return false;
    pack_uint(field(c->out, "examples"), c->entry->model->estimator.examples);
    points_pack(&c->entry->journal.points, field(c->out, "restore_points"));
    return true;
}

static bool put_in_place(job *j, const char *undo_tag) {
    server *s = j->server;
    fault *f = &j->input.fault;
    entry *e = dict_find(&s->catalog.entries, span_of(j->name));
    bool undoable = e != NULL && e->model->estimator.examples > 0;
    if (!replication_check_direct(s, span_of(j->name), NULL, f) ||
        !catalog_check_room(s, e, model_bytes(j->built), f) ||
        (undoable && !journal_save(&s->journal, e, span_of(undo_tag), time(NULL), f)))
        return false;
    e = catalog_install(s, span_of(j->name), j->built, f);
    j->built = NULL;
    if (e == NULL)
        return false;
    pack_model_mark(&j->reply->fields, dict_key(e), e->epoch, e->model->version);
    pack_uint(field(&j->reply->fields, "examples"), e->model->estimator.examples);
    if (undoable)
        pack_text(field(&j->reply->fields, "undo"), span_of(undo_tag));
    log_line(LOG_NEWS, "replaced the model %s with one of %" PRIu64 " examples", j->name,
             e->model->estimator.examples);
    return true;
}

void replace_model(job *j, const char *undo_tag) {
    j->input.ok = j->input.ok && put_in_place(j, undo_tag);
    reply_resume(j, true);
}

static void rollback_built(job *j) {
    const entry *e = dict_find(&j->server->catalog.entries, span_of(j->name));
    if (j->input.ok && (e == NULL || e->epoch != j->epoch))
        j->input.ok =
            fail(&j->input.fault, FAULT_BUSY, "the model was dropped or replaced during the rollback");
    replace_model(j, "before-rollback");
}

static void rollback_read(reading *input) {
    job *j = (job *)input;
    if (input->ok && !j->server->closing) {
        job_build(j);
        return;
    }
    input->ok = false;
    reply_resume(j, false);
    job_destroy(j);
}

bool op_rollback(call *c) {
    span tag;
    const point *p = read_name(call_get(c, "tag"), "tag", &tag, c->fault) ? find_point(c, tag) : NULL;
    job *j = p ? call_defer(c, rollback_built) : NULL;
    if (j == NULL)
        return false;
    j->epoch = c->entry->epoch;
    j->build = build_from_run;
    j->input.done = rollback_read;
    if (!journal_read(&c->server->journal, c->entry, p, &j->input, &j->input.fault))
        rollback_read(&j->input);
    return true;
}
