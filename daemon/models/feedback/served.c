#include "daemon/models/feedback/served.h"

enum { WORK_PER_PART = 64 };

typedef struct __attribute__((packed, may_alias)) {
    uint32_t serial;
    uint8_t bits;
} part_head;

/* The size is known only afterwards, so the part is written further on, and then moved up to it. */
void served_write(const model *m, const prediction *p, buffer *out) {
    part_head head = {m->serial, (uint8_t)m->settings.features.bits};
    if (!buffer_reserve(out, LONGEST_VARINT + sizeof head + row_most_bytes(&p->x, p)))
        return;
    char *part = out->data + out->size + LONGEST_VARINT;
    size_t size = (size_t)(put_row(put_bytes(part, &head, sizeof head), &p->x, NULL, p) - part);
    char *start = put_varint(out->data + out->size, size);
    memmove(start, part, size);
    out->size = (size_t)(start + size - out->data);
}

bool served_write_batch(const model *m, const batch *b, workspace *w, buffer *out, fault *f) {
    const estimator *e = &m->estimator;
    size_t columns = model_outputs(m);
    buffer_clear(&w->memo);
    if (!buffer_grow_zeroed(&w->memo, e->task->memo_bytes(e)))
        return fail_memory(f);
    for (size_t i = 0; i < b->count; i++) {
        if (w->memo.size > 0)
            e->task->write_memo(e, &w->placement.rows[i], w->memo.data);
        prediction p = {b->rows[i], BUFFER_ITEMS(&w->scores, double) + i * columns, columns,
                        buffer_span(&w->memo)};
        served_write(m, &p, out);
        pace_spend(w->resources.pace, WORK_PER_PART + p.x.count + columns);
    }
    return !out->failed || fail_memory(f);
}

span served_take_part(span *rest) {
    span all = *rest;
    return take_piece(rest, &(span){0}) ? (span){all.data, all.size - rest->size} : span_of("");
}

served_by served_find(const model *m, span parts, span *found) {
    served_by best = SERVED_UNREADABLE;
    for (span part, start; take_piece(&parts, &part) && take_bytes(&part, sizeof(part_head), &start);) {
        const part_head *head = (const part_head *)start.data;
        served_by by = head->serial == m->serial ? SERVED_BY_ITSELF : SERVED_BY_ANOTHER;
        if (head->bits == m->settings.features.bits && by > best) {
            best = by;
            *found = part;
        }
    }
    return best;
}

span served_first(span parts) {
    span part;
    return take_piece(&parts, &part) && take_bytes(&part, sizeof(part_head), &(span){0}) ? part : span_of("");
}
