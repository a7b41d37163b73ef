#include "daemon/engine/ops/handlers.h"
#include "daemon/engine/ops/loop_parts.h"

bool op_relay(call *c, const loop_parts *parts) {
    if (parts->follower == NULL)
        return refuse(c->fault, "this engine follows no stream");
    return call_check_disk(c) && parts->follower->relay(parts->follower, c);
}
