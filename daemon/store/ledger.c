#include "daemon/store/ledger.h"

enum { SLACK_BYTES = 32 << 10, ROW_OVERHEAD_BYTES = 64 };

bool ledger_needs_sweep(const ledger *l, size_t model_bytes) {
    return l->bytes > size_min(l->base_bytes, model_bytes + model_bytes / 4) + model_bytes + SLACK_BYTES;
}

bool ledger_is_overgrown(const ledger *l, size_t model_bytes) {
    return l->bytes > 3 * model_bytes + SLACK_BYTES;
}

void ledger_append(ledger *l, journal *j, change *c, bool begins_sweep, bool completes_sweep) {
    c->number = l->last + 1;
    if (begins_sweep) {
        l->sweep_first = c->number;
        l->sweep_bytes = 0;
    }
    span run = buffer_span(&c->run);
    for (span record; span_take_sized(&run, &record); l->last++) {
        l->bytes += record.size + ROW_OVERHEAD_BYTES;
        l->sweep_bytes += record.size + ROW_OVERHEAD_BYTES;
    }
    if (completes_sweep) {
        l->first = l->sweep_first;
        l->bytes = l->base_bytes = l->sweep_bytes;
    }
    c->chain.first = l->first;
    c->chain.last = l->last;
    c->collect = completes_sweep;
    c->needless = l->has_log ? l->log_last : 0;
    l->has_log = false;
    journal_submit(j, &l->holdback, c);
}

void ledger_log(ledger *l, journal *j, change *c) {
    c->number = ++l->log_last;
    l->has_log = true;
    journal_submit(j, &l->holdback, c);
}

bool ledger_save(ledger *l, journal *j, span model, span tag, point saved, fault *f) {
    change *c = change_create(CHANGE_SAVE, model, tag, f);
    point *p = c ? dict_ensure(&l->points, tag, sizeof *p) : NULL;
    if (p == NULL) {
        change_destroy(c);
        return fail_memory(f);
    }
    c->collect = p->last != 0;
    *p = saved;
    c->chain = (chain){NULL, NULL, p->first, p->last, p->time_s, p->place, p->marks};
    journal_submit(j, &l->holdback, c);
    return true;
}

bool ledger_unsave(ledger *l, journal *j, span model, point *p, fault *f) {
    change *c = change_create(CHANGE_UNSAVE, model, dict_key(p), f);
    if (c == NULL)
        return false;
    c->collect = true;
    journal_submit(j, &l->holdback, c);
    dict_remove(&l->points, p);
    return true;
}

bool ledger_drop(ledger *l, journal *j, span model, fault *f) {
    change *c = change_create(CHANGE_DROP, model, span_of(""), f);
    if (c == NULL)
        return false;
    journal_submit(j, &l->holdback, c);
    dict_fini(&l->points);
    l->first = l->last = 0;
    l->bytes = l->base_bytes = 0;
    l->has_log = false;
    return true;
}
