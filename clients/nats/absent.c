/* The publisher of a build without NATS. */
#include "clients/nats/publisher.h"

publisher *publisher_create(const char *, const char *, int, fault *f) {
    return no_object(fail(f, FAULT_SYSTEM, "this percept was built without NATS"));
}

void publisher_destroy(publisher *) {
}

size_t publisher_limit(const publisher *) {
    return 0;
}

bool publisher_send(publisher *, span, uint64_t *, fault *f) {
    return fail(f, FAULT_SYSTEM, "this percept was built without NATS");
}
