/* From the command line to a running daemon. */
#pragma once

#include "daemon/server/options.h"

#include <stdint.h>
#include <sys/socket.h>

typedef enum { OPTIONS_RUN, OPTIONS_DONE, OPTIONS_WRONG } options_outcome;

/* Prints the help or the version if they are asked for. Call options_fini() whatever the outcome. */
options_outcome flags_parse(options *o, int argc, char **argv, fault *f);

typedef bool flag_setter(options *o, const char *name, const char *value, size_t line, fault *f);

bool config_read(options *o, const char *path, flag_setter *set_flag, fault *f);

typedef struct {
    address address; /* with any host name resolved */
    bool activated;  /* the descriptors from 3 on are the sockets, in the order of their roles */
} listeners;

/* Refuses a place beyond loopback that has no keys, unless the options say that this is meant. */
bool listen_find(const options *o, listeners *p, fault *f);
bool listen_find_metrics(const options *o, struct sockaddr_storage *found, fault *f);

typedef struct {
    struct sockaddr_storage socket;
    bool is_local;
} http_address;

/* Beyond loopback, HTTP needs tokens and TLS, unless the options say otherwise. */
bool listen_find_http(const options *o, http_address *found, fault *f);

/* Serves until a signal or a failed commit stops it. */
bool server_run(const options *o, fault *f);

/* Each is the machine's, or the lowest limit of the process's cgroup and those above it. */
uint64_t memory_limit_bytes(void);
uint64_t usable_cores(void);

typedef struct {
    uint64_t memory_bytes;
    uint64_t cores; /* the quota of processor time, rounded up */
} cgroup_limits;

/* By the file that lists the process's cgroups and the folder where they are mounted. Where there is no
 * limit, it is UINT64_MAX. */
cgroup_limits cgroups_read(const char *listing, const char *mounted);
