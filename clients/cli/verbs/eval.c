#include "clients/cli/eval/eval.h"
#include "clients/cli/verbs/verbs.h"

bool verb_eval(command *c, fault *f) {
    SCOPED(stream_close) stream s = {0};
    bool ok = stream_open(&s, c, false, true, f);
    if (ok && stream_has_decisions(&s))
        ok = eval_decisions(&s, f);
    else if (ok)
        ok = (stream_has_targets(&s) ? eval_numbers : eval_classes)(&s, f);
    return ok;
}
