#include "daemon/server/options.h"

#include "daemon/models/settings.h"
#include "proto/wire/limits.h"

#include <getopt.h>
#include <stdio.h>
#include <uv.h>

enum {
    DEFAULT_PUBLISH_INTERVAL_MS = 500,
    DEFAULT_DELTA_INTERVAL_MS = 5,
    LEAST_MEMORY_BYTES = 1 << 20,
    HELP = 'h',
    VERSION = 'V',
    FIRST_FLAG = 256
};

static bool set_listen(options *o, const char *value, fault *f) {
    return address_parse(value, &o->listen, f);
}

static bool set_state_dir(options *o, const char *value, fault *f) {
    int size = snprintf(o->folder_text, sizeof o->folder_text, "%s", value);
    return (size > 0 && size < (int)sizeof o->folder_text - 32) || refuse(f, "the path is empty or too long");
}

static bool set_in_memory(options *o, const char *value, fault *f) {
    (void)value, (void)f;
    o->in_memory = true;
    return true;
}

static bool set_algorithm(options *o, const char *value, fault *f) {
    snprintf(o->algorithm, sizeof o->algorithm, "%s", value);
    return value[0] != '\0' || refuse(f, "the name is empty");
}

static bool set_lambda(options *o, const char *value, fault *f) {
    char *end = NULL;
    o->lambda = strtod(value, &end);
    o->has_lambda = true;
    return (end != value && *end == '\0') || refuse(f, "%s is not a number", QUOTE(span_of(value)));
}

static bool read_interval(const char *value, uint64_t *ms, fault *f) {
    char *end = NULL;
    *ms = strtoull(value, &end, 10);
    return (*end == '\0' && *ms >= 1 && *ms <= INT32_MAX) ||
           refuse(f, "%s is not a whole number of milliseconds, 1 or more", QUOTE(span_of(value)));
}

static bool set_publish_interval(options *o, const char *value, fault *f) {
    return read_interval(value, &o->publish_interval_ms, f);
}

static bool set_delta_interval(options *o, const char *value, fault *f) {
    return read_interval(value, &o->delta_interval_ms, f);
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

static const struct {
    const char *name;
    const char *value;
    bool (*set)(options *, const char *, fault *);
    const char *help;
} flags[] = {
    {"listen", "ADDRESS", set_listen,
     "tcp://HOST:PORT, with the next two ports, or ipc://FOLDER (" DEFAULT_ADDRESS ")"},
    {"state-dir", "DIR", set_state_dir, "where the models are kept ($XDG_STATE_HOME/perceptd)"},
    {"in-memory", NULL, set_in_memory, "keep nothing on disk"},
    {"algorithm", "NAME", set_algorithm, "of the model \"default\" (average)"},
    {"lambda", "L", set_lambda, "regularisation of the model \"default\", 0 to 10 (0.0001)"},
    {"publish-interval", "MS", set_publish_interval, "between snapshots of a model that is changing (500)"},
    {"delta-interval", "MS", set_delta_interval, "between deltas of a model that is changing (5)"},
    {"max-memory", "SIZE", set_max_memory,
     "for all models together, such as 512M or 4G (a quarter of the memory)"},
};

static void print_help(void) {
    puts("Usage: perceptd [OPTION]...\n"
         "Learns linear models from a stream of examples, answers predictions, and publishes the models.\n\n"
         "Options, with their defaults:");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        printf("  --%s %-*s %s\n", flags[i].name, 20 - (int)strlen(flags[i].name),
               flags[i].value ? flags[i].value : "", flags[i].help);
    puts("  --help\n  --version\n\nAlgorithms, with the settings of their own that \"percept create\" can "
         "give:");
    for (const learner *const *l = learners; *l != NULL; l++) {
        printf("  %-11s %s\n", (*l)->name, (*l)->help);
        for (size_t i = 0; i < learner_parameter_count(*l); i++)
            printf("    %-12s %s\n", (*l)->parameters[i].name, (*l)->parameters[i].help);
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

static bool check_default_settings(options *o, fault *f) {
    fields map = fields_open(&o->packed_settings);
    if (o->algorithm[0] != '\0')
        pack_text(field(&map, "algorithm"), span_of(o->algorithm));
    if (o->has_lambda)
        pack_double(field(&map, "lambda"), o->lambda);
    settings checked;
    if (!unpack_map(&o->unpacker, buffer_span(&o->packed_settings), MAX_ITEMS, &o->default_settings, f) ||
        !settings_merge(&checked, NULL, &o->default_settings, f))
        return false;
    settings_fini(&checked);
    return true;
}

/* A snapshot or export of a model briefly takes about three times its memory again. */
static size_t default_max_memory(void) {
    uint64_t total = uv_get_total_memory();
    uint64_t allowed = uv_get_constrained_memory();
    return (allowed > 0 && allowed < total ? allowed : total) / 4;
}

static bool take_flag(options *o, int flag, const char *word, fault *f) {
    if (flag < FIRST_FLAG)
        return refuse(f, flag == ':' ? "%s needs a value" : "unknown option %s", QUOTE(span_of(word)));
    return flags[flag - FIRST_FLAG].set(o, optarg, f) || fail_at(f, "--%s: ", flags[flag - FIRST_FLAG].name);
}

options_outcome options_parse(options *o, int argc, char **argv, fault *f) {
    *o = (options){.publish_interval_ms = DEFAULT_PUBLISH_INTERVAL_MS,
                   .delta_interval_ms = DEFAULT_DELTA_INTERVAL_MS,
                   .max_memory_bytes = default_max_memory()};
    struct option known[COUNT_OF(flags) + 3] = {{"help", 0, NULL, HELP}, {"version", 0, NULL, VERSION}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        known[i + 2] = (struct option){flags[i].name, flags[i].value != NULL, NULL, FIRST_FLAG + (int)i};
    bool ok = set_listen(o, DEFAULT_ADDRESS, f);
    for (int flag; ok && (flag = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (flag == HELP)
            print_help();
        if (flag == VERSION)
            puts("perceptd " PERCEPT_VERSION);
        if (flag == HELP || flag == VERSION)
            return OPTIONS_DONE;
        ok = take_flag(o, flag, argv[optind - 1], f);
    }
    ok = ok && (optind == argc || refuse(f, "unexpected argument %s", QUOTE(span_of(argv[optind]))));
    return ok && choose_state_folder(o, f) && check_default_settings(o, f) ? OPTIONS_RUN : OPTIONS_WRONG;
}

void options_fini(options *o) {
    unpacker_fini(&o->unpacker);
    buffer_fini(&o->packed_settings);
}
