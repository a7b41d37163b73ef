/* Scoring from a replica. */
#include "clients/c/batch.h"
#include "clients/c/client.h"

static percept_replica_state state_of(const mirror *m) {
    return (percept_replica_state){m->epoch, m->version, m->examples, m->shape.outputs};
}

percept_replica_state percept_replica_status(percept_replica *replica) {
    pthread_rwlock_rdlock(&replica->lock);
    percept_replica_state state = state_of(replica->mirror);
    pthread_rwlock_unlock(&replica->lock);
    return state;
}

static row row_at(const percept_rows *rows, size_t i) {
    if (rows->columns > 0)
        return (row){NULL, rows->values + i * rows->columns, rows->columns};
    size_t start = rows->indptr[i];
    return (row){rows->indices + start, rows->values ? rows->values + start : NULL,
                 rows->indptr[i + 1] - start};
}

/* Memory that most rows do not need. */
typedef struct {
    buffer without_zeros;
    completed_rows completed;
} scoring_room;

/* The daemon drops zeros before it scores, and a sum's last bits depend on where each product stands. */
static bool score_without_zeros(const mirror *m, const row *x, scoring_room *room, double *scores) {
    if (!buffer_reserve(&room->without_zeros, x->count * (sizeof(uint32_t) + sizeof(float))))
        return false;
    uint32_t *indices = BUFFER_ITEMS(&room->without_zeros, uint32_t);
    f32le *values = (f32le *)(indices + x->count);
    size_t kept = 0;
    for (size_t i = 0; i < x->count; i++) {
        indices[kept] = row_index(x, i);
        values[kept] = x->values[i];
        kept += x->values[i] != 0;
    }
    return mirror_score(m, &(row){indices, values, kept}, &room->completed, scores);
}

/* False for a row that needs the daemon's own reading: one to be sorted, or refused. */
static bool score_row(const mirror *m, row x, scoring_room *room, double *scores) {
    if (x.count > 0 && x.indices != NULL) {
        if (x.indices[x.count - 1] >= INDEX_LIMIT || count_descents(x.indices, x.count) > 0)
            return false;
    }
    value_checks found = x.values ? check_values(x.values, x.count) : (value_checks){.all_finite = true};
    if (!found.all_finite)
        return false;
    if (x.values != NULL && found.any_zero)
        return score_without_zeros(m, &x, room, scores);
    return mirror_score(m, &x, &room->completed, scores);
}

static bool score_in_place(const mirror *m, percept_rows rows, double *scores) {
    scoring_room room = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < rows.count; i++)
        ok = score_row(m, row_at(&rows, i), &room, scores + i * m->shape.outputs);
    if (room.without_zeros.data != NULL ||
        m->usual.size > 0) { /* even the calls show in the time of one row */
        buffer_fini(&room.without_zeros);
        completed_rows_fini(&room.completed);
    }
    return ok;
}

static bool write_request(const percept_batch *examples, buffer *request, percept_error *error) {
    fields map = fields_open(request);
    return batch_write(examples, false, &map, error) && (!request->failed || error_memory(error));
}

static bool score_batch(const mirror *m, const percept_batch *examples, double *scores,
                        percept_error *error) {
    if (m->task->targets.has_offers)
        return error_fail(error, "bad_request",
                          "the model's task is choose, so its replica answers only percept_replica_choose()");
    if (!examples->needs_maps && !batch_failed(examples) &&
        score_in_place(m, batch_indexed_rows(examples), scores))
        return true;
    scoped_buffer request = {0};
    scoped_unpacker u = {0};
    scored_request made = {0};
    object map;
    fault f;
    bool ok = write_request(examples, &request, error) &&
              ((unpack_map(&u, buffer_span(&request), MAX_ITEMS, &map, &f) &&
                predict_from_mirror(m, &map, &made, &f)) ||
               error_from(error, &f));
    if (ok && made.scores.size > 0)
        memcpy(scores, made.scores.data, made.scores.size);
    buffer_fini(&made.scores);
    return ok;
}

bool percept_replica_score(percept_replica *replica, const percept_batch *examples, double *scores,
                           size_t room, percept_replica_state *state, percept_error *error) {
    pthread_rwlock_rdlock(&replica->lock);
    const mirror *m = replica->mirror;
    size_t needed = percept_batch_count(examples) * m->shape.outputs;
    if (state != NULL)
        *state = state_of(m);
    bool ok = needed <= room
                  ? score_batch(m, examples, scores, error)
                  : error_fail(error, "too_large", "there are %zu scores, and room for %zu", needed, room);
    pthread_rwlock_unlock(&replica->lock);
    return ok;
}

char *percept_replica_answer(percept_replica *replica, const char *request, size_t size, size_t *reply_size,
                             percept_error *error) {
    buffer reply = {0};
    fields map = fields_open(&reply);
    scoped_unpacker u = {0};
    object asked;
    fault f;
    pthread_rwlock_rdlock(&replica->lock);
    const mirror *m = replica->mirror;
    bool ok = (unpack_map(&u, (span){request, size}, MAX_ITEMS, &asked, &f) &&
               m->task->answer(m, &asked, &map, &f)) ||
              error_from(error, &f);
    pack_uint(field(&map, "version"), m->version);
    pthread_rwlock_unlock(&replica->lock);
    if (!ok || (reply.failed && !error_memory(error)))
        buffer_fini(&reply);
    *reply_size = reply.size;
    return reply.data;
}

/* Releases the request. */
static percept_value *answer_as_value(percept_replica *replica, buffer *request, bool is_written,
                                      percept_error *error) {
    buffer reply = {0};
    if (is_written && (!request->failed || error_memory(error)))
        reply.data = percept_replica_answer(replica, request->data, request->size, &reply.size, error);
    buffer_fini(request);
    zmq_msg_t frame;
    if (reply.data == NULL || !message_adopt(&frame, &reply, NULL, error))
        return NULL;
    percept_value *value = value_from_frame(&frame, error);
    zmq_msg_close(&frame);
    return value;
}

percept_value *percept_replica_predict(percept_replica *replica, const percept_batch *examples,
                                       percept_error *error) {
    buffer request = {0};
    return answer_as_value(replica, &request, write_request(examples, &request, error), error);
}

percept_value *percept_replica_choose(percept_replica *replica, const percept_batch *context,
                                      const percept_batch *actions, percept_error *error) {
    buffer request = {0};
    fields map = fields_open(&request);
    return answer_as_value(replica, &request, offer_write(context, actions, true, &map, error), error);
}
