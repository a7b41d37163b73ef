#include "clients/cli/eval/eval.h"
#include "clients/cli/verbs/verbs.h"

bool verb_eval(command *c, fault *f) {
    SCOPED(stream_close) stream s = {0};
    if (!stream_open(&s, c, false, true, f))
        return false;
    return (stream_has_decisions(&s) ? eval_decisions
            : stream_has_targets(&s) ? eval_numbers
                                     : eval_classes)(&s, f);
}
