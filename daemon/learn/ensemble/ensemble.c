#include "daemon/learn/ensemble/ensemble.h"

#include "daemon/learn/ensemble/update.h"

_Static_assert(sizeof(memo) == ENSEMBLE_MEMO_BYTES, "the header has its size");

void ensemble_write_memo(const predictor *p, const row *positions, void *out) {
    column c = column_of(p, 0);
    delay_write_memo(ensemble_of(&c), positions, out);
}

static void report(const predictor *p, size_t, double unit, fields *out) {
    const member_table *members =
        p->objective == OBJECTIVE_NUMBERS ? &ensemble_regressors : &ensemble_choosers;
    const contest *own = &((const state *)column_of(p, 0).state)->contest;
    double examples = own->examples > 0 ? own->examples : 1;
    pack_array(field(out, "standings"), MEMBERS);
    for (size_t k = 0; k < MEMBERS; k++) {
        fields map = fields_open(out->out);
        pack_text(field(&map, "member"), span_of(members->names[k]));
        pack_double(field(&map, "loss"), unit * unit * (own->losses[k] / examples));
        pack_double(field(&map, "error"), unit * (own->errors[k] / examples));
        pack_double(field(&map, "share"), k == contest_leader(own));
        pack_uint(field(&map, "serves"), k == contest_leader(own));
    }
}

const predictor_methods ensemble_methods = {ENSEMBLE_CELL_METHODS, WHOLE_PREDICTOR_METHODS, .report = report};
