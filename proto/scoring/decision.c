#include "proto/scoring/decision.h"

#include "proto/examples/common_settings.h"

void decision_pack(const decision *d, fields *map) {
    if (d->threshold > 0)
        setting_pack(&setting_threshold, d->threshold, map);
    if (d->abstain_below > 0)
        setting_pack(&setting_abstain_below, d->abstain_below, map);
}

bool decision_read(decision *d, const object *map, fault *f) {
    return setting_read(&setting_threshold, map, &d->threshold, f) &&
           setting_read(&setting_abstain_below, map, &d->abstain_below, f);
}
