#include "daemon/engine/jobs/summary.h"

#include "daemon/engine/jobs/reply.h"

static void pack_if_known(fields *map, const char *key, double figure) {
    if (!isnan(figure))
        pack_double(field(map, key), figure);
}

void summary_pack_heartbeat(const summary *s, span model, fields *map) {
    pack_model_mark(map, model, s->epoch, s->version);
    pack_uint(field(map, "examples"), s->examples);
    pack_uint(field(map, "mistakes"), s->mistakes);
    pack_if_known(map, "recent_error", s->recent.error);
    pack_if_known(map, "recent_baseline", s->recent.baseline);
    pack_if_known(map, "recent_log_loss", s->recent.log_loss);
    pack_if_known(map, "recent_weighted_log_loss", s->recent.weighted_log_loss);
    pack_if_known(map, "recent_auc", s->recent.auc);
    pack_if_known(map, "recent_rmse", s->recent.rmse);
    pack_if_known(map, "recent_baseline_rmse", s->recent.baseline_rmse);
    pack_if_known(map, "recent_coverage", s->recent.coverage);
    pack_if_known(map, "recent_mean_reward", s->recent.mean_reward);
    pack_uint(field(map, "memory_bytes"), s->bytes);
}
