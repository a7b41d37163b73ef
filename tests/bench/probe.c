/* Single messages to the daemon at $PERCEPT_ADDRESS, and the bare receivers that it is compared with. Times
 * are printed in seconds.
 *
 *     probe sink | echo       stands in for a daemon: acknowledges, or echoes, and does nothing else
 *     probe push FILE         pushes each row as a message of its own, until the daemon has learned all
 *     probe trips FILE        median, 99th percentile and longest round trip of a prediction, until its
 *                             input ends
 *     probe keyed FILE        the same three for a plain prediction, for a keyed one that does not wait for
 *                             the disk, and for one that does
 *     probe repeat FILE       the same three for the one prediction that the file has, as a message
 *     probe turns FILE...     the same three for each file of requests, of which each follows its size
 *     probe replica FILE      a replica's time for a row; and the same three for an example to show in it
 */
#include "proto/wire/address.h"
#include "proto/wire/pack.h"
#include "tests/bench/common.h"

#include <malloc.h>
#include <poll.h>
#include <unistd.h>
#include <zmq.h>

enum { TRIP_ROWS = 10000, FRESHNESS_SAMPLES = 2000, HOT_ROWS = 1000, RUN = 500, MOST_FILES = 8 };

static void *open_socket(int type, socket_role role) {
    address a;
    fault f;
    require(getenv("PERCEPT_ADDRESS") != NULL && address_parse(getenv("PERCEPT_ADDRESS"), &a, &f),
            "no address");
    void *socket = zmq_socket(zmq_ctx_new(), type);
    require((type == ZMQ_ROUTER ? zmq_bind : zmq_connect)(socket, a.endpoints[role]) == 0,
            "cannot open a socket");
    return socket;
}

static void stand_in(bool echoes) {
    static const char acknowledgement[] = "\x81\xA2ok\xC3";
    void *socket = open_socket(ZMQ_ROUTER, SOCKET_RPC);
    mallopt(M_MMAP_THRESHOLD, 8 << 20); /* as the daemon does */
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    puts("ready");
    fflush(stdout);
    while (zmq_msg_recv(&frame, socket, 0) >= 0) {
        if (echoes || zmq_msg_more(&frame))
            zmq_msg_send(&frame, socket, zmq_msg_more(&frame) ? ZMQ_SNDMORE : 0);
        else
            zmq_send(socket, acknowledgement, strlen(acknowledgement), 0);
    }
}

static void pack_x(const percept_rows *all, size_t i, fields *map) {
    pack_map(field(map, "x"), all->indptr[i + 1] - all->indptr[i]);
    for (size_t at = all->indptr[i]; at < all->indptr[i + 1]; at++) {
        pack_uint(map->out, all->indices[at]);
        pack_float(map->out, all->values ? all->values[at] : 1);
    }
}

/* Each is a map of index to value, as a plain producer sends it, and follows its size. */
static buffer encode(const percept_rows *all, size_t count, bool labelled) {
    buffer run = {0};
    for (size_t i = 0; i < count; i++) {
        size_t start = run.size;
        buffer_extend(&run, sizeof(uint32_t));
        fields map = fields_open(&run);
        pack_text(field(&map, "op"), span_of(labelled ? "learn" : "predict"));
        pack_x(all, i, &map);
        if (labelled)
            pack_int(field(&map, "y"), all->labels[i]);
        require(!run.failed, "out of memory");
        *(u32le *)(run.data + start) = (uint32_t)(run.size - start - sizeof(uint32_t));
    }
    return run;
}

static int64_t ask_count(percept_client *client, const char *key) {
    percept_error error;
    percept_value *stats = percept_request(client, "stats", NULL, NULL, &error);
    require(stats != NULL, error.message);
    int64_t count = percept_integer(percept_get(stats, key));
    percept_free(stats);
    return count;
}

static void push(const percept_rows *all) {
    buffer run = encode(all, all->count, true);
    void *socket = open_socket(ZMQ_PUSH, SOCKET_INGEST);
    percept_client *client = percept_connect(NULL, NULL);
    int64_t goal = ask_count(client, "examples") + (int64_t)all->count;
    double start_s = now_s();
    for (span rest = buffer_span(&run), message; span_take_sized(&rest, &message);)
        zmq_send(socket, message.data, message.size, 0);
    while (ask_count(client, "examples") < goal)
        usleep(1000);
    printf("%.9f\n", now_s() - start_s);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(buffer *times) {
    double *all = BUFFER_ITEMS(times, double);
    size_t count = BUFFER_COUNT(times, double);
    require(count > 0, "nothing was measured");
    qsort(all, count, sizeof *all, compare);
    printf("%.9f %.9f %.9f\n", all[count / 2], all[count * 99 / 100], all[count - 1]);
}

/* The reply must hold `sign`. */
static double time_request(void *socket, span request, const char *sign) {
    char reply[256];
    double start_s = now_s();
    zmq_send(socket, request.data, request.size, 0);
    int size = zmq_recv(socket, reply, sizeof reply, 0);
    double spent_s = now_s() - start_s;
    require(size > 0 && memmem(reply, size_min((size_t)size, sizeof reply), sign, strlen(sign)), "a refusal");
    return spent_s;
}

static void repeated_trips(const char *path) {
    span request = map_file(path);
    void *socket = open_socket(ZMQ_DEALER, SOCKET_RPC);
    buffer times = {0};
    for (size_t i = 0; i < 3 * (size_t)TRIP_ROWS; i++)
        buffer_append(&times, &(double){time_request(socket, request, "scores")}, sizeof(double));
    print_spread(&times);
}

typedef enum { PLAIN, KEYED_AT_ONCE, KEYED_ON_DISK, PREDICTION_KINDS } prediction_kind;

static double time_prediction(void *socket, const percept_rows *all, size_t i, prediction_kind kind) {
    buffer request = {0};
    fields map = fields_open(&request);
    pack_text(field(&map, "op"), span_of("predict"));
    pack_x(all, i, &map);
    if (kind != PLAIN) {
        pack_uint(field(&map, "key"), i * PREDICTION_KINDS + kind);
        pack_bool(field(&map, "wait"), kind == KEYED_ON_DISK);
    }
    double spent_s = time_request(socket, buffer_span(&request), kind == PLAIN ? "scores" : "remembered");
    buffer_fini(&request);
    return spent_s;
}

/* The kinds take turns in runs, so that all meet the same moods of the machine. */
static void keyed_trips(const char *path) {
    percept_rows all = rows_of((const uint32_t *)map_file(path).data, &(size_t){0});
    void *socket = open_socket(ZMQ_DEALER, SOCKET_RPC);
    buffer times[PREDICTION_KINDS] = {0};
    for (size_t i = 0; i < size_min(all.count, PREDICTION_KINDS * (size_t)TRIP_ROWS); i++) {
        prediction_kind kind = i / RUN % PREDICTION_KINDS;
        buffer_append(&times[kind], &(double){time_prediction(socket, &all, i, kind)}, sizeof(double));
    }
    for (size_t kind = 0; kind < PREDICTION_KINDS; kind++)
        print_spread(&times[kind]);
}

/* The files take turns as those kinds do, until the first is used up. */
static void trips_in_turn(char **paths, size_t count) {
    span rests[MOST_FILES];
    buffer times[MOST_FILES] = {0};
    require(count <= MOST_FILES, "too many files");
    for (size_t k = 0; k < count; k++)
        rests[k] = map_file(paths[k]);
    void *socket = open_socket(ZMQ_DEALER, SOCKET_RPC);
    span request;
    for (size_t i = 0; span_take_sized(&rests[i / RUN % count], &request); i++)
        buffer_append(&times[i / RUN % count], &(double){time_request(socket, request, "\xA2ok\xC3")},
                      sizeof(double));
    for (size_t k = 0; k < count; k++)
        print_spread(&times[k]);
}

static void trips(const char *path) {
    /* Not load(): the memory that it frees stalls a virtual machine, which would count as a pause. */
    percept_rows all = rows_of((const uint32_t *)map_file(path).data, &(size_t){0});
    buffer run = encode(&all, size_min(all.count, TRIP_ROWS), false);
    buffer times = {0};
    void *socket = open_socket(ZMQ_DEALER, SOCKET_RPC);
    span rest = {0};
    for (bool first = true; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0; first = false) {
        span message;
        while (!span_take_sized(&rest, &message))
            rest = buffer_span(&run);
        double start_s = now_s();
        require(zmq_send(socket, message.data, message.size, 0) >= 0 &&
                    zmq_recv(socket, &(char){0}, 1, 0) >= 0,
                "no reply");
        if (first)
            require(puts("ready") >= 0 && fflush(stdout) == 0, "cannot write");
        else
            buffer_append(&times, &(double){now_s() - start_s}, sizeof(double));
    }
    print_spread(&times);
}

/* A row at a call, as an application has them: just made, and so in the cache. */
static double time_scoring(percept_replica *replica, const percept_rows *all, percept_batch *batch) {
    double start_s = now_s();
    for (size_t i = 0; i < all->count; i++) {
        percept_rows one = rows_at(all, i % size_min(all->count, HOT_ROWS), 1);
        percept_batch_borrow(batch, &one);
        require(percept_replica_score(replica, batch, &(double){0}, 1, NULL, NULL), "cannot score");
    }
    return (now_s() - start_s) / (double)all->count;
}

static void replica_times(const percept_rows *all) {
    percept_error error;
    percept_client *client = percept_connect(NULL, NULL);
    percept_replica *replica = percept_replica_create(client, NULL, &error);
    percept_batch *batch = percept_batch_create();
    require(replica != NULL, error.message);
    printf("%.12f ", time_scoring(replica, all, batch));
    buffer times = {0};
    for (size_t i = 0; i < FRESHNESS_SAMPLES; i++) {
        percept_rows one = rows_at(all, i % all->count, 1);
        percept_batch_borrow(batch, &one);
        uint64_t before = percept_replica_status(replica).examples;
        double start_s = now_s();
        require(percept_learn(client, NULL, batch, &error), error.message);
        while (percept_replica_status(replica).examples == before)
            usleep(50);
        buffer_append(&times, &(double){now_s() - start_s}, sizeof(double));
    }
    print_spread(&times);
}

int main(int argc, char **argv) {
    require(argc >= 2, "usage: probe sink|echo, or probe push|trips|keyed|repeat|turns|replica FILE");
    if (argc == 2) {
        stand_in(strcmp(argv[1], "echo") == 0);
    } else if (strcmp(argv[1], "trips") == 0) {
        trips(argv[2]);
    } else if (strcmp(argv[1], "keyed") == 0) {
        keyed_trips(argv[2]);
    } else if (strcmp(argv[1], "turns") == 0) {
        trips_in_turn(argv + 2, (size_t)argc - 2);
    } else if (strcmp(argv[1], "repeat") == 0) {
        repeated_trips(argv[2]);
    } else {
        percept_rows all = load(argv[2], &(size_t){0});
        (strcmp(argv[1], "push") == 0 ? push : replica_times)(&all);
    }
    return 0;
}
