/* Which models a replicated stream feeds, and where in it they stand. */
#pragma once

#include "daemon/engine/jobs.h"

/* In both, `e` may be NULL. The second refuses to change a model that a stream feeds. */
bool replication_feeds(const entry *e, const char *stream);
bool replication_check_direct(const server *s, span name, const entry *e, fault *f);

/* Up to where a model, present or not, has had its messages; and up to where all have. */
stream_position replication_position(const server *s, const char *stream, span name);
stream_position replication_position_of_all(const server *s, const char *stream);
/* The furthest that any model has got, which an import may put ahead of `position`. */
stream_position replication_furthest(const server *s, const char *stream, stream_position position);

/* Brings the origin of such a model up to date, for an export. */
void replication_stamp(server *s, entry *e);
/* Adds `stream` to the stats of such a model. */
void replication_report(const server *s, const entry *e, fields *out);
