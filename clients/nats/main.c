/* percept-nats: a thread for each subject that it follows, until a signal comes or one of them halts. */
#include "clients/nats/bridge.h"
#include "proto/base/descriptors.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Once the connection is closed. */
void follower_fini(follower *w);

static bool begin(follower *w, consumer *c) {
    if (!daemon_ask_position(w) || !stream_check(w, &(position){0}) || !stream_check_history(w) ||
        !consumer_open(w, c))
        return false;
    w->pending = c->info->NumPending;
    return daemon_send_queue(w);
}

/* Returns when the bridge stops, or the follower halts. */
static void follower_run(follower *w) {
    snprintf(w->subject, sizeof w->subject, SUBJECT_PREFIX "%s", w->model ? w->model : ">");
    w->daemon->rpc.cancelled = &w->bridge->stopping;
    for (fault logged = {0}; !w->halted && !w->bridge->stopping; nats_Sleep(NATS_RETRY_MS)) {
        consumer c = {0};
        if (begin(w, &c)) {
            fprintf(stderr, "percept-nats: following %s in %s after message %" PRIu64 "\n", w->subject,
                    w->bridge->stream, w->applied.seq);
            logged = (fault){0};
            while (!w->bridge->stopping && consumer_pull(w, &c)) {
            }
        }
        consumer_close(w, &c);
        if (!w->halted && !w->bridge->stopping && strcmp(logged.message, w->fault.message) != 0)
            fprintf(stderr, "percept-nats: warning: %s; trying again\n", w->fault.message);
        logged = w->fault;
    }
}

void follower_fini(follower *w) {
    natsSubscription_Destroy(w->subscription);
    natsInbox_Destroy(w->inbox);
    buffer_fini(&w->messages);
}

enum {
    SERVER,
    STREAM,
    ADDRESS,
    MODELS,
    REPLICAS,
    ADOPT,
    SKIP,
    CREDS,
    TLS_CA,
    TLS_CERT,
    TLS_KEY,
    KEY,
    DAEMON_KEY,
    HELP,
    VERSION,
    FLAGS
};
enum { MOST_MODELS = 256, MOST_REPLICAS = 5 };

static const struct {
    const char *name;
    const char *value;
    const char *variable;
    const char *help;
} flags[FLAGS] = {
    [SERVER] = {"server", "URL", "NATS_URL", "of NATS, or several with commas ($NATS_URL)"},
    [STREAM] = {"stream", "NAME", NULL, "which is created if it is absent"},
    [ADDRESS] = {"address", "ADDRESS", NULL, "of the daemon ($PERCEPT_ADDRESS, else tcp://127.0.0.1:7410)"},
    [MODELS] = {"models", "LIST", NULL, "follow only these, with commas between (all)"},
    [REPLICAS] = {"replicas", "N", NULL,
                  "copies of a stream that it creates (3 with three servers given, else 1)"},
    [ADOPT] = {"adopt", NULL, NULL,
               "on a first run, take the daemon's models as all that came before the stream"},
    [SKIP] = {"skip", "LIST", NULL, "pass over the messages of these numbers; give it alike on every node"},
    [CREDS] = {"creds", "FILE", NULL, "NATS credentials ($NATS_CREDS)"},
    [TLS_CA] = {"tls-ca", "FILE", NULL, "the authority of the servers' certificates ($NATS_CA)"},
    [TLS_CERT] = {"tls-cert", "FILE", NULL, "this client's certificate ($NATS_CERT)"},
    [TLS_KEY] = {"tls-key", "FILE", NULL, "that certificate's key ($NATS_KEY)"},
    [KEY] = {"key", "FILE", "PERCEPT_KEY", "a secret key that may administer the daemon ($PERCEPT_KEY)"},
    [DAEMON_KEY] = {"daemon-key", "FILE", "PERCEPT_DAEMON_KEY",
                    "the daemon's public key ($PERCEPT_DAEMON_KEY)"},
    [HELP] = {"help", NULL, NULL, "this text"},
    [VERSION] = {"version", NULL, NULL, "the version"},
};

typedef struct {
    char *given[FLAGS];
    bridge bridge;
    follower followers[MOST_MODELS];
    size_t count;
} program;

static void print_help(void) {
    puts("Usage: percept-nats --server URL --stream NAME [FLAG]...\n"
         "Applies the requests that are published to percept.MODEL to a daemon, once each and in the "
         "stream's order.\n\n"
         "Flags, with their defaults:");
    for (size_t i = 0; i < FLAGS; i++)
        printf("  --%s %-*s %s\n", flags[i].name, 16 - (int)strlen(flags[i].name),
               flags[i].value ? flags[i].value : "", flags[i].help);
}

static bool read_flags(int argc, char **argv, char **given, fault *f) {
    struct option known[FLAGS + 1] = {0};
    for (int i = 0; i < FLAGS; i++) {
        known[i] = (struct option){flags[i].name, flags[i].value != NULL, NULL, i};
        char *usual = flags[i].variable ? getenv(flags[i].variable) : NULL;
        given[i] = usual && usual[0] ? usual : NULL;
    }
    for (int code; (code = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (code == ':' || code == '?')
            return refuse(f, code == ':' ? "%s needs a value" : "unknown flag %s",
                          QUOTE(span_of(argv[optind - 1])));
        given[code == 'h' ? HELP : code] = optarg ? optarg : argv[0];
    }
    return optind == argc || refuse(f, "unexpected argument %s", QUOTE(span_of(argv[optind])));
}

static bool add_follower(program *p, const char *model, fault *f) {
    if (p->count == MOST_MODELS)
        return refuse(f, "--models has more than the limit of %d", MOST_MODELS);
    percept_error error;
    follower *w = &p->followers[p->count++];
    *w = (follower){
        .bridge = &p->bridge, .model = model, .daemon = percept_connect(p->given[ADDRESS], &error)};
    if (w->daemon == NULL || !percept_set_keys(w->daemon, p->given[KEY], p->given[DAEMON_KEY], &error))
        return refuse(f, "%s", error.message);
    return (w->daemon->to.count == 1 || refuse(f, "a bridge feeds one daemon, so it takes one address")) &&
           (model == NULL || check_name(span_of(model), "each of --models", f));
}

static bool read_skips(bridge *b, char *list, fault *f) {
    while (list != NULL) {
        char *number = strsep(&list, ",");
        char *end = NULL;
        if (b->skip_count == MOST_SKIPS)
            return refuse(f, "--skip has more than the limit of %d", MOST_SKIPS);
        b->skips[b->skip_count++] = strtoull(number, &end, 10);
        if (number[0] < '1' || number[0] > '9' || *end != '\0')
            return refuse(f, "--skip takes the numbers of messages, with commas between, not %s",
                          QUOTE(span_of(number)));
    }
    return true;
}

static bool prepare(program *p, fault *f) {
    char **given = p->given;
    if (given[SERVER] == NULL || given[STREAM] == NULL)
        return refuse(f, "--server and --stream are needed");
    const char *replicas = given[REPLICAS];
    if (replicas != NULL && (strlen(replicas) != 1 || replicas[0] < '1' || replicas[0] > '0' + MOST_REPLICAS))
        return refuse(f, "--replicas must be from 1 to %d", MOST_REPLICAS);
    p->bridge.replicas = replicas ? replicas[0] - '0' : 0;
    p->bridge.stream = given[STREAM];
    p->bridge.adopts = given[ADOPT] != NULL;
    bool ok = check_name(span_of(given[STREAM]), "--stream", f) && read_skips(&p->bridge, given[SKIP], f);
    char *rest = given[MODELS];
    do
        ok = ok && add_follower(p, strsep(&rest, ","), f);
    while (ok && rest != NULL);
    return ok;
}

static void *run_follower(void *context) {
    follower *w = context;
    follower_run(w);
    if (w->halted)
        kill(getpid(), SIGTERM);
    return NULL;
}

static bool run(program *p, fault *f) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    char **given = p->given;
    bool ok = nats_link_open(
        &p->bridge.nats,
        &(nats_options){given[SERVER], given[CREDS], given[TLS_CA], given[TLS_CERT], given[TLS_KEY]}, f);
    if (p->bridge.replicas == 0)
        p->bridge.replicas = p->bridge.nats.server_count >= 3 ? 3 : 1;
    if (ok)
        bridge_share_pulls(&p->bridge, p->count);
    size_t started = 0;
    for (; ok && started < p->count; started += ok)
        ok = pthread_create(&p->followers[started].thread, NULL, run_follower, &p->followers[started]) == 0 ||
             fail(f, FAULT_SYSTEM, "cannot start a thread");
    if (ok)
        sigwait(&signals, &(int){0});
    p->bridge.stopping = true;
    for (size_t i = 0; i < started; i++) {
        pthread_join(p->followers[i].thread, NULL);
        if (ok && p->followers[i].halted)
            ok = fail(f, FAULT_SYSTEM, "stopped: %s", p->followers[i].fault.message);
    }
    natsConnection_Close(p->bridge.nats.connection);
    for (size_t i = 0; i < started; i++)
        follower_fini(&p->followers[i]);
    nats_link_close(&p->bridge.nats);
    return ok;
}

int main(int argc, char **argv) {
    program p = {0};
    raise_descriptor_limit(); /* each follower takes about ten */
    fault f;
    int status = read_flags(argc, argv, p.given, &f) ? 0 : 2;
    if (status == 0 && p.given[HELP] != NULL)
        print_help();
    else if (status == 0 && p.given[VERSION] != NULL)
        printf("percept-nats %s\n", percept_version());
    else if (status == 0)
        status = !prepare(&p, &f) ? 2 : !run(&p, &f);
    if (status != 0)
        fprintf(stderr, "percept-nats: %s%s\n", f.message, status == 2 ? " (see percept-nats --help)" : "");
    for (size_t i = 0; i < p.count; i++)
        percept_disconnect(p.followers[i].daemon);
    return status;
}
