#include "daemon/engine/jobs/summary.h"

#include "daemon/engine/jobs/reply.h"

void summary_pack_heartbeat(const summary *s, span model, fields *map) {
    pack_model_mark(map, model, s->epoch, s->version);
    pack_uint(field(map, "examples"), s->examples);
    pack_uint(field(map, "mistakes"), s->mistakes);
    for (size_t i = 0; s->recent.task != NULL && s->recent.task->figures[i].name != NULL; i++)
        if (!isnan(s->recent.values[i]))
            pack_double(field(map, s->recent.task->figures[i].name), s->recent.values[i]);
    pack_uint(field(map, "memory_bytes"), s->bytes);
}
