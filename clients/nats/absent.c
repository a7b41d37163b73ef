/* The publisher of a build without NATS. */
#include "clients/nats/publisher.h"

publisher *publisher_create(const char *servers, const char *model, int timeout_ms, fault *f) {
    (void)servers, (void)model, (void)timeout_ms;
    fault_set(f, FAULT_SYSTEM, "this percept was built without NATS");
    return NULL;
}

void publisher_destroy(publisher *p) {
    (void)p;
}

size_t publisher_limit(const publisher *p) {
    (void)p;
    return 0;
}

bool publisher_send(publisher *p, span request, uint64_t *seq, fault *f) {
    (void)p, (void)request, (void)seq;
    return fail(f, FAULT_SYSTEM, "this percept was built without NATS");
}
