#include "daemon/engine/jobs/rights.h"

#include "proto/base/text.h"
#include "proto/wire/unpack.h"

const grant grant_of_everything = {ALL_RIGHTS};

bool grant_limit(grant *g, span pattern, fault *f) {
    span stem = pattern;
    g->is_whole_name = stem.size == 0 || stem.data[stem.size - 1] != '*';
    stem.size -= !g->is_whole_name;
    if (!span_is(pattern, "*") && !check_name(stem, "model", f))
        return refuse(f, "a pattern is a model's name, or the start of one and a *, not %s", QUOTE(pattern));
    g->stem_size = (uint8_t)stem.size;
    memcpy(g->stem, stem.data, stem.size);
    return true;
}

const char *rights_first_name(unsigned rights) {
    static const char *const names[] = {"read", "write", "admin"};
    return names[__builtin_ctz(rights)];
}

bool grant_check_rights(const grant *g, unsigned needed, const char *what, fault *f) {
    unsigned lacking = needed & ~g->rights;
    if (g->rights == 0)
        return fail(f, FAULT_FORBIDDEN, "this key is no longer allowed");
    if (lacking == 0)
        return true;
    return fail(f, FAULT_FORBIDDEN, "%s needs the right \"%s\", which this key lacks", what,
                rights_first_name(lacking));
}

bool grant_refuse(const grant *g, const char *what, fault *f) {
    return fail(f, FAULT_FORBIDDEN, "this key is limited to %.*s%s, which leaves out %s", (int)g->stem_size,
                g->stem, g->is_whole_name ? "" : "*", what);
}

bool grant_check_model(const grant *g, span model, fault *f) {
    return grant_covers(g, model) || grant_refuse(g, QUOTE(model), f);
}
