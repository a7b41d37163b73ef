/* Who may use HTTP. A daemon with an allow list goes by bearer tokens. One without trusts whoever can
 * connect, and that includes any web page that its user visits, so it turns away what a browser sends for
 * such a page. */
#pragma once

#include "proto/base/fault.h"
#include "proto/curve/token.h"

/* The names by which clients may know this daemon, besides those of loopback. */
typedef struct {
    const char *host; /* as --http gives it */
    bool is_remote;   /* it listens beyond loopback */
} own_names;

/* Takes the headers Host and Origin. The first's data, or the second, is NULL if the request lacks it. */
bool check_not_foreign(const own_names *names, span host, const char *origin, fault *f);
/* From the header Authorization, which may be NULL. False if it has no bearer token. */
bool read_bearer(const char *authorization, token_digest *digest);
