/* The daemon's command line. */
#include "daemon/server/startup.h"

#include "daemon/base/log.h"
#include "daemon/models/settings/settings.h"
#include "daemon/server/access/allow_list.h"
#include "daemon/server/http/connections.h"

#include <getopt.h>
#include <stdio.h>

enum {
    DEFAULT_PUBLISH_INTERVAL_MS = 500,
    DEFAULT_DELTA_INTERVAL_MS = 5,
    LEAST_MEMORY_BYTES = 1 << 20,
    MOST_THREADS = 1024,
    HELP = 'h',
    VERSION = 'V',
    FIRST_FLAG = 256
};

static bool set_listen(options *o, const char *value, fault *f) {
    return address_parse(value, &o->listen, f);
}

static bool read_host_and_port(const char *value, void *a, fault *f) {
    char text[ADDRESS_BYTES];
    snprintf(text, sizeof text, "tcp://%s", value);
    return (!strchr(value, '/') && address_parse(text, a, f)) ||
           refuse(f, "%s is not HOST:PORT", QUOTE(span_of(value)));
}

static bool read_path(const char *value, void *path, fault *f) {
    int size = snprintf(path, PATH_MAX, "%s", value);
    return (size > 0 && size < PATH_MAX - 32) || refuse(f, "the path is empty or too long");
}

/* A flag that is a switch has no value. */
static bool read_switch(const char *value, void *out, fault *f) {
    bool *on = out;
    *on = value == NULL || strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0;
    return *on || strcasecmp(value, "false") == 0 || strcasecmp(value, "no") == 0 ||
           refuse(f, "%s is not true or false", QUOTE(span_of(value)));
}

static bool set_key(options *o, const char *value, fault *f) {
    return key_read(value, true, &o->key, f);
}

static bool set_allow(options *o, const char *value, fault *f) {
    SCOPED(allow_list_fini) allow_list list = {0};
    bool ok = read_path(value, o->allow_path, f) && allow_list_read(&list, value, f);
    o->allows_keys = list.key_count > 0;

    return ok;
}

static bool set_algorithm(options *o, const char *value, fault *f) {
    return options_declare(o, span_of(DEFAULT_MODEL), "algorithm", value, f);
}

static bool set_lambda(options *o, const char *value, fault *f) {
    return options_declare(o, span_of(DEFAULT_MODEL), "lambda", value, f);
}

static bool read_interval(const char *value, void *out, fault *f) {
    uint64_t *ms = out;
    char *end = NULL;
    *ms = strtoull(value, &end, 10);
    return (*end == '\0' && *ms >= 1 && *ms <= INT32_MAX) ||
           refuse(f, "%s is not a whole number of milliseconds, 1 or more", QUOTE(span_of(value)));
}

static bool set_threads(options *o, const char *value, fault *f) {
    char *end = NULL;
    o->threads = strtoull(value, &end, 10);
    return (*end == '\0' && o->threads >= 1 && o->threads <= MOST_THREADS) ||
           refuse(f, "%s is not a whole number from 1 to %d", QUOTE(span_of(value)), MOST_THREADS);
}

static bool set_max_memory(options *o, const char *value, fault *f) {
    static const char units[] = "KkMmGgTt";
    char *end = NULL;
    double bytes = strtod(value, &end);
    const char *unit = *end != '\0' ? strchr(units, *end) : NULL;
    if (unit != NULL) {
        bytes *= (double)((uint64_t)1 << (10 + (unit - units) / 2 * 10));
        end += strcmp(end + 1, "iB") == 0 || strcmp(end + 1, "B") == 0 ? strlen(end) : 1;
    }
    if (*end != '\0' || !(bytes >= LEAST_MEMORY_BYTES && bytes <= 0x1p56))
        return refuse(f, "%s is not a size of 1M or more, such as 512M or 4G", QUOTE(span_of(value)));
    o->max_memory_bytes = (size_t)bytes;
    return true;
}

/* A flag has a function of its own, or one that reads a value of its type into a member of the options. */
typedef struct {
    bool (*set)(options *, const char *, fault *);
    bool (*read)(const char *, void *, fault *);
    size_t offset;
} flag_action;

#define INTO(member, reader)                                                                                 \
    { NULL, reader, offsetof(options, member) }

static bool act(flag_action a, options *o, const char *value, fault *f) {
    return a.set ? a.set(o, value, f) : a.read == NULL || a.read(value, (char *)o + a.offset, f);
}

static const struct {
    const char *name;
    const char *value;
    flag_action action;
    const char *help;
} flags[] = {
    {"listen",
     "ADDRESS",
     {set_listen},
     "tcp://HOST:PORT, with the next two ports, or ipc://FOLDER (" DEFAULT_ADDRESS ")"},
    {"http", "HOST:PORT", INTO(http, read_host_and_port),
     "serve the page and the JSON API, as on 127.0.0.1:7418"},
    {"state-dir", "DIR", INTO(folder_text, read_path),
     "where the models are kept ($XDG_STATE_HOME/perceptd)"},
    {"in-memory", NULL, INTO(in_memory, read_switch), "keep nothing on disk"},
    {"algorithm", "NAME", {set_algorithm}, "of the model \"default\" (auto)"},
    {"lambda", "L", {set_lambda}, "regularisation of the model \"default\", 0 to 10 (0.0001)"},
    {"publish-interval", "MS", INTO(publish_interval_ms, read_interval),
     "between snapshots of a model that is changing (500)"},
    {"delta-interval", "MS", INTO(delta_interval_ms, read_interval),
     "between deltas of a model that is changing (5)"},
    {"max-memory",
     "SIZE",
     {set_max_memory},
     "for all models and work in flight, such as 512M or 4G (a quarter of the machine's or cgroup's)"},
    {"threads",
     "N",
     {set_threads},
     "how many models may do long work at once (one for each core that it may use)"},
    {"key",
     "FILE",
     {set_key},
     "the daemon's secret key, from \"percept keygen\"; clients then need keys too"},
    {"allow",
     "FILE",
     {set_allow},
     "the clients' public keys and tokens, with their rights; SIGHUP reads it again"},
    {"tls-cert", "FILE", INTO(tls_certificate_path, read_path),
     "the certificate chain with which --http serves HTTPS, in PEM"},
    {"tls-key", "FILE", INTO(tls_key_path, read_path), "that certificate's private key, in PEM"},
    {"insecure", NULL, INTO(insecure, read_switch), "listen beyond loopback without keys, tokens or TLS"},
    {"metrics", "HOST:PORT", INTO(metrics, read_host_and_port), "serve /metrics and /healthz over HTTP"},
    {"config", "FILE", {NULL}, "read these names, and models to declare, from a file; flags override it"},
    {"check-config", NULL, {NULL}, "check the file and the flags, and exit"},
};

static bool set_from_file(options *o, const char *name, const char *value, size_t line, fault *f) {
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if ((flags[i].action.set == NULL && flags[i].action.read == NULL) || strcmp(flags[i].name, name) != 0)
            continue;
        size_t *noted = dict_ensure(&o->lines, span_of(name), sizeof *noted);
        if (noted == NULL)
            return fail_memory(f);
        *noted = line;
        bool is_path =
            flags[i].value && (strcmp(flags[i].value, "FILE") == 0 || strcmp(flags[i].value, "DIR") == 0);
        if (is_path && strspn(value, "\"'~") > 0)
            return refuse(f, "a path takes no quotes and no ~");
        return act(flags[i].action, o, value, f);
    }
    return refuse(f, "there is no such key; perceptd --help lists them");
}

static void print_help(void) {
    puts("Usage: perceptd [OPTION]...\n"
         "Learns from a stream of examples to classify, predict numbers or choose, and publishes the "
         "models.\n\n"
         "Options, with their defaults:");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        printf("  --%s %-*s %s\n", flags[i].name, 20 - (int)strlen(flags[i].name),
               flags[i].value ? flags[i].value : "", flags[i].help);
    puts("  --help\n  --version\n\nSettings of every model, for \"percept create\" and the configuration "
         "file:");
    setting_walk walk = {0};
    for (const setting *s; (s = settings_next(&walk)) != NULL && settings_find_common(span_of(s->name));)
        printf("  %-14s %s\n", s->name, setting_describe(s).text);
    puts("\nAlgorithms, with the settings of their own:");
    for (const algorithm *const *a = algorithms; *a != NULL; a++) {
        printf("  %-11s %s", (*a)->name, (*a)->help);
        size_t others = 0;
        for (const task *const *t = tasks + 1; *t != NULL; t++)
            if (algorithm_for(*a, (*t)->objective) != NULL)
                printf("%s%s", others++ == 0 ? "; also for " : " and ", (*t)->form->name);
        putchar('\n');
        const algorithm *fullest = algorithm_fullest(*a);
        for (size_t i = 0; i < algorithm_parameter_count(fullest); i++)
            printf("    %-12s %s\n", fullest->parameters[i].name,
                   setting_describe(&fullest->parameters[i]).text);
    }
}

static bool choose_state_folder(options *o, fault *f) {
    if (o->in_memory)
        return o->folder_text[0] == '\0' || refuse(f, "--in-memory and --state-dir cannot go together");
    o->state_folder = o->folder_text;
    if (o->folder_text[0] != '\0')
        return true;
    const char *state_home = getenv("XDG_STATE_HOME");
    char home[PATH_MAX / 2];
    if (state_home != NULL && state_home[0] == '/')
        snprintf(o->folder_text, sizeof o->folder_text, "%s/perceptd", state_home);
    else if (uv_os_homedir(home, &(size_t){sizeof home}) == 0)
        snprintf(o->folder_text, sizeof o->folder_text, "%s/.local/state/perceptd", home);
    return o->folder_text[0] != '\0' || refuse(f, "there is no home folder; give --state-dir or --in-memory");
}

/* What the command line gave for each flag. */
typedef struct {
    bool given[COUNT_OF(flags)];
    const char *values[COUNT_OF(flags)];
} call_flags;

static size_t flag_index(const char *name) {
    size_t index = 0;
    while (strcmp(flags[index].name, name) != 0)
        index++;
    return index;
}

static options_outcome read_flags(int argc, char **argv, call_flags *out, fault *f) {
    struct option known[COUNT_OF(flags) + 3] = {{"help", 0, NULL, HELP}, {"version", 0, NULL, VERSION}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        known[i + 2] = (struct option){flags[i].name, flags[i].value != NULL, NULL, FIRST_FLAG + (int)i};
    for (int flag; (flag = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (flag == HELP)
            print_help();
        if (flag == VERSION)
            puts("perceptd " PERCEPT_VERSION);
        if (flag == HELP || flag == VERSION)
            return OPTIONS_DONE;
        if (flag < FIRST_FLAG) {
            fault_set(f, FAULT_BAD_REQUEST, flag == ':' ? "%s needs a value" : "unknown option %s",
                      QUOTE(span_of(argv[optind - 1])));
            return OPTIONS_WRONG;
        }
        out->given[flag - FIRST_FLAG] = true;
        out->values[flag - FIRST_FLAG] = optarg;
    }
    if (optind < argc && out->given[flag_index("check-config")] && !out->given[flag_index("config")])
        out->values[flag_index("config")] = argv[optind++];
    return optind == argc || refuse(f, "unexpected argument %s", QUOTE(span_of(argv[optind])))
               ? OPTIONS_RUN
               : OPTIONS_WRONG;
}

static bool apply(options *o, const call_flags *call, fault *f) {
    const char *config = call->values[flag_index("config")];
    if (!set_listen(o, DEFAULT_ADDRESS, f) || !options_declare(o, span_of(DEFAULT_MODEL), NULL, NULL, f) ||
        (config != NULL && !config_read(o, config, set_from_file, f)))
        return false;
    if (call->given[flag_index("in-memory")] || call->given[flag_index("state-dir")]) {
        o->in_memory = false;
        o->folder_text[0] = '\0';
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (call->given[i] && !act(flags[i].action, o, call->values[i], f))
            return fail_at(f, "--%s: ", flags[i].name);
    return true;
}

/* Puts the line that gave a key before the fault's message, if the file did, and returns false. */
static bool fail_at_line(const options *o, const call_flags *call, const char *name, fault *f) {
    const size_t *line = dict_find(&o->lines, span_of(name));
    if (line != NULL && !call->given[flag_index(name)])
        fault_prefix(f, "%s:%zu: \"%s\": ", call->values[flag_index("config")], *line, name);
    return false;
}

static bool check_port(const options *o, const address *own, const char *flag, fault *f) {
    for (int role = 0; role < SOCKET_ROLES; role++)
        if (strcmp(own->text, o->listen.endpoints[role]) == 0)
            return refuse(f, "the port of --%s is one of the three that --listen takes", flag);
    return true;
}

static bool check_metrics(const options *o, fault *f) {
    if (o->metrics.text[0] == '\0')
        return true;
    return check_port(o, &o->metrics, "metrics", f) &&
           listen_find_metrics(o, &(struct sockaddr_storage){0}, f);
}

static bool check_http(const options *o, fault *f) {
    if (o->http.text[0] == '\0')
        return true;
    if (strcmp(o->http.text, o->metrics.text) == 0)
        return refuse(f, "--http serves /metrics too, so --metrics needs another port or can go");
    return check_port(o, &o->http, "http", f) && listen_find_http(o, &(http_address){0}, f);
}

static bool check_tls(const options *o, fault *f) {
    bool has_certificate = o->tls_certificate_path[0] != '\0';
    if (has_certificate != (o->tls_key_path[0] != '\0'))
        return refuse(f, "--tls-cert and --tls-key must go together");
    if (!has_certificate)
        return true;
    if (o->http.text[0] == '\0')
        return refuse(f, "--tls-cert is for --http, which is not given");
    SCOPED(tls_fini) tls_identity tls = {0};
    return tls_read(&tls, o->tls_certificate_path, o->tls_key_path, f);
}

/* Without the daemon's own key, nothing checks the clients' keys. */
static bool check_keys_are_used(const options *o, fault *f) {
    bool has_key = o->key.text[0] != '\0';
    bool has_list = o->allow_path[0] != '\0';
    bool is_for_tokens = o->http.text[0] != '\0' && !o->allows_keys;
    if (has_key == has_list || (has_list && is_for_tokens))
        return true;
    return refuse(f, "--key and --allow must go together, unless the list holds only tokens for --http");
}

static bool check_whole(options *o, const call_flags *call, fault *f) {
    if (!choose_state_folder(o, f))
        return fail_at_line(o, call, "in-memory", f);
    if (!declaration_check(dict_find(&o->declarations, span_of(DEFAULT_MODEL)), f))
        return false;
    if (!check_keys_are_used(o, f))
        return fail_at_line(o, call, o->key.text[0] != '\0' ? "key" : "allow", f);
    if (!listen_find(o, &(listeners){0}, f))
        return fail_at_line(o, call, "listen", f);
    if (!check_tls(o, f))
        return fail_at_line(o, call, o->tls_certificate_path[0] != '\0' ? "tls-cert" : "tls-key", f);
    if (!check_http(o, f))
        return fail_at_line(o, call, "http", f);
    return check_metrics(o, f) || fail_at_line(o, call, "metrics", f);
}

options_outcome flags_parse(options *o, int argc, char **argv, fault *f) {
    /* One snapshot or export may pass max-memory, and takes up to about three times its model. */
    *o = (options){.publish_interval_ms = DEFAULT_PUBLISH_INTERVAL_MS,
                   .delta_interval_ms = DEFAULT_DELTA_INTERVAL_MS,
                   .max_memory_bytes = memory_limit_bytes() / 4,
                   .threads = size_min(usable_cores(), MOST_THREADS)};
    call_flags call = {0};
    options_outcome outcome = read_flags(argc, argv, &call, f);
    if (outcome != OPTIONS_RUN)
        return outcome;
    if (!apply(o, &call, f) || !check_whole(o, &call, f))
        return OPTIONS_WRONG;
    if (!call.given[flag_index("check-config")])
        return OPTIONS_RUN;
    const char *config = call.values[flag_index("config")];
    if (config != NULL)
        log_line(LOG_NEWS, "%s is in order", config);
    else
        log_line(LOG_NEWS, "the flags are in order; no --config was given");
    return OPTIONS_DONE;
}
