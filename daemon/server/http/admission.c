/* A page can reach a daemon in two ways. It can post to it, and then the browser names the page in Origin. Or
 * its owner can point the page's own name at the daemon's address (DNS rebinding), and then the origin is the
 * same, but Host has that name. So a Host passes only if nobody outside can have chosen where it leads. */
#include "daemon/server/http/routes.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { HOST_BYTES = 256 };

static span without_port(span host) {
    const char *colon = memrchr(host.data, ':', host.size);
    if (colon == NULL)
        return host;
    span port = span_after(host, (size_t)(colon + 1 - host.data));
    if (span_count_within(port, '0', '9') == port.size)
        host.size -= port.size + 1;
    return host;
}

/* False if the name is no IP address. */
static bool read_address(span name, bool *is_loopback) {
    char text[HOST_BYTES];
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']') {
        struct in6_addr six = {0};
        snprintf(text, sizeof text, "%.*s", (int)name.size - 2, name.data + 1);
        bool ok = inet_pton(AF_INET6, text, &six) == 1;
        *is_loopback = IN6_IS_ADDR_LOOPBACK(&six);
        return ok;
    }
    struct in_addr four = {0};
    snprintf(text, sizeof text, "%.*s", (int)name.size, name.data);
    bool ok = inet_pton(AF_INET, text, &four) == 1;
    *is_loopback = ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
    return ok;
}

static bool is_named(span name, const char *wanted) {
    return name.size == strlen(wanted) && strncasecmp(name.data, wanted, name.size) == 0;
}

/* Beyond loopback, clients come by any of the machine's addresses, by its name, or by a container's. That has
 * no dot, and so cannot be registered. */
static bool is_own(const own_names *names, span name) {
    bool is_loopback = false;
    if (is_named(name, "localhost") || is_named(name, names->host))
        return true;
    if (read_address(name, &is_loopback))
        return is_loopback || names->is_remote;
    if (!names->is_remote)
        return false;
    char machine[HOST_NAME_MAX + 1] = "";
    return !span_has(name, '.') || (gethostname(machine, sizeof machine) == 0 && is_named(name, machine));
}

static bool is_origin_of(span host, const char *origin) {
    const char *after_scheme = strstr(origin, "://");
    return host.data != NULL && after_scheme != NULL && is_named(host, after_scheme + strlen("://"));
}

bool check_not_foreign(const own_names *names, span host, const char *origin, fault *f) {
    if (host.data != NULL && !is_own(names, without_port(host)))
        return fail(f, FAULT_FORBIDDEN,
                    "the Host %s is not this daemon's own; use its address, or give it tokens with --allow",
                    QUOTE(host));
    if (origin != NULL && !is_origin_of(host, origin))
        return fail(f, FAULT_FORBIDDEN,
                    "a page from the Origin %s may not use this daemon; behind a proxy, give it tokens with "
                    "--allow, or have the proxy pass on the Host header",
                    QUOTE(span_of(origin)));
    return true;
}

bool read_bearer(const char *authorization, token_digest *digest) {
    if (authorization == NULL)
        return false;
    span rest = span_of(authorization);
    if (!is_named(span_take_until(&rest, ' '), "Bearer") || text_trim(rest).size == 0)
        return false;
    *digest = token_digest_of(text_trim(rest));
    return true;
}
