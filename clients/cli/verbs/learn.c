#include "clients/cli/command.h"
#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"
#include "clients/cli/stream.h"
#include "clients/cli/verbs/verbs.h"
#include "proto/base/clock.h"

#include <unistd.h>

enum { PROGRESS_MS = 100, FEWEST_FOR_FOREST = 100, WIDEST_FOR_FOREST = 100 };

typedef struct {
    bool created;
    bool on_terminal;
    size_t printed_classes;
    int64_t start_ms;
    int64_t shown_ms; /* 0 while no progress is on the screen */
    buffer stored;    /* all rows, when they cannot be read again in the order wanted */
    buffer order;     /* of held_row */
} load;

typedef struct {
    size_t offset;
    const known_label *label;
} held_row;

static double seconds_spent(const load *l) {
    return fmax((double)(clock_ms() - l->start_ms), 1) / 1000;
}

static void show_progress(const stream *s, bool idle) {
    load *l = s->context;
    if (!l->on_terminal || (!idle && clock_ms() - (l->shown_ms ? l->shown_ms : l->start_ms) < PROGRESS_MS))
        return;
    l->shown_ms = clock_ms();
    percept_progress p = sink_progress(s->command);
    /* The cursor returns to the start, so that a message takes the line's place. */
    fprintf(stderr, "%s examples  %s/s", grouped((double)p.examples).text,
            grouped((double)p.examples / seconds_spent(l)).text);
    if (!stream_has_decisions(s))
        fprintf(stderr, "  %s %s", percent((double)p.mistakes, (double)p.judged).text,
                stream_has_targets(s) ? "outside their intervals" : "wrong");
    fputs("\033[K\r", stderr);
}

/* The model is created only now, so that a file with no good row leaves nothing behind. */
static bool send_batch(stream *s, bool idle, fault *f) {
    load *l = s->context;
    if (!(l->created || (l->created = setup_create(s, f))) || !setup_annotate(s, f))
        return false;
    if (!sink_learn(s->command, s->batch, f) || (idle && !sink_flush(s->command, f)))
        return false;
    print_new_classes(&s->labels, l->printed_classes);
    l->printed_classes = labels_count(&s->labels);
    show_progress(s, idle);
    return true;
}

static bool hold_row(stream *s, const example *e, const known_label *y, fault *f) {
    load *l = s->context;
    buffer_append(&l->order, &(held_row){l->stored.size, y}, sizeof(held_row));
    example_store(e, &l->stored);
    return !(l->stored.failed || l->order.failed) ||
           fail(f, FAULT_OUT_OF_MEMORY,
                "the rows do not fit in memory, as --shuffle, or --epochs on a pipe, needs");
}

/* SplitMix64, so that a seed gives the same order everywhere. */
static uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static bool send_held(stream *s, uint64_t *random, fault *f) {
    load *l = s->context;
    held_row *order = BUFFER_ITEMS(&l->order, held_row);
    size_t count = BUFFER_COUNT(&l->order, held_row);
    for (size_t i = 0; i < count; i++) {
        size_t other = s->command->shuffle ? i + next_random(random) % (count - i) : i;
        held_row chosen = order[other];
        order[other] = order[i];
        order[i] = chosen;
        example e = example_view(l->stored.data + chosen.offset);
        if (!stream_check_signals(f) || !stream_add(s, &e, chosen.label, f))
            return false;
    }
    return true;
}

static bool run_epochs(stream *s, fault *f) {
    const command *c = s->command;
    bool held = c->shuffle || (c->epochs > 1 && !s->reader.lines.source.seekable);
    s->take = held ? hold_row : stream_add;
    if (!stream_run(s, f))
        return false;
    if (s->rows == 0)
        return refuse(f, "%s has no examples%s", reader_name(&s->reader),
                      s->skipped ? " that could be read" : "");
    s->repeating = true;
    uint64_t random = c->seed;
    for (uint64_t epoch = held ? 0 : 1; epoch < c->epochs; epoch++)
        if (!(held ? send_held(s, &random, f) : stream_run(s, f)))
            return false;
    return stream_send(s, true, f);
}

static const char *done_word(const stream *s) {
    return s->command->nats ? "published" : "learned";
}

/* A new model's lifetime is just this load. NULL unless it predicts numbers. */
static const json_t *errors_in(const stream *s, const json_t *stats) {
    if (!predicts_numbers(stats))
        return NULL;
    return json_object_get(stats, number_at(s->stats, "examples") == 0 ? "lifetime" : "recent");
}

static void add_errors(const stream *s, const json_t *errors, buffer *out) {
    buffer_printf(
        out, ", %sRMSE %s before learning, where the running mean gets %s; %s within their intervals",
        number_at(s->stats, "examples") == 0 ? "" : "recent ", amount(figure_at(errors, "rmse")).text,
        amount(figure_at(errors, "baseline_rmse")).text, percent(number_at(errors, "coverage"), 1).text);
}

static void summarise(const stream *s, const json_t *errors) {
    const command *c = s->command;
    percept_progress p = sink_progress(c);
    double seconds = seconds_spent(s->context);
    double examples = (double)p.examples;
    if (c->json) {
        json_auto_t *summary =
            json_pack("{sssIso*sIsf}", "model", command_model(c), done_word(s), (json_int_t)p.examples,
                      "mistakes", c->nats ? NULL : json_integer((json_int_t)p.mistakes), "skipped",
                      (json_int_t)s->skipped, "seconds", seconds);
        for (const char *const *key = (const char *const[]){"rmse", "mae", "baseline_rmse", "coverage", NULL};
             errors && *key; key++)
            json_object_set(summary, *key, json_object_get(errors, *key));
        print_json(summary);
        return;
    }
    scoped_buffer more = {0};
    if (errors != NULL)
        add_errors(s, errors, &more);
    else if (c->nats == NULL && !stream_has_targets(s) && !stream_has_decisions(s))
        buffer_printf(&more, ", %s wrong before learning",
                      percent((double)p.mistakes, (double)p.judged).text);
    if (s->skipped > 0)
        buffer_printf(&more, ", skipped %s", counted((double)s->skipped, "bad row").text);
    say("%s%s %s %s in %.2f s (%s/s)%s", command_model(c), c->nats ? ":" : "", done_word(s),
        counted(examples, "example").text, seconds, grouped(examples / seconds).text, buffer_text(&more));
}

static void warn_of_epochs(const stream *s, const json_t *stats) {
    if (json_object_get(stats, "forest") != NULL && s->command->epochs > 1)
        say("warning: a forest remembers rows, so further passes flatter these figures and make it too sure "
            "of itself; leave out --epochs");
}

/* Only for a new model that has learned a narrow table without text. */
static void suggest_forest(const stream *s, const json_t *stats) {
    if (stats == NULL || strcmp(text_at(stats, "algorithm"), "auto") != 0)
        return;
    if (number_at(s->stats, "examples") > 0 || s->rows < FEWEST_FOR_FOREST)
        return;
    if (json_array_size(json_object_get(stats, "held_classes")) > 0)
        return; /* the labels need a look first */
    size_t count = 0;
    DICT_EACH (file_column, col, &s->reader.columns.by_name) {
        if (col->role == ROLE_TEXT)
            return;
        count += role_makes_features(col->role);
    }
    if (count > 0 && count <= WIDEST_FOR_FOREST)
        say("on a table of %s, a new model with --algorithm forest is often more accurate",
            counted((double)count, "column").text);
}

static bool load_file(stream *s, fault *f) {
    load *l = s->context;
    l->printed_classes = labels_count(&s->labels);
    stream_catch_signals();
    bool ok = run_epochs(s, f);
    ok = sink_flush(s->command, f) && ok;
    if (l->shown_ms != 0)
        fputs("\033[K", stderr);
    if (ok) {
        /* The load has succeeded, so a daemon that does not answer now is no failure. */
        json_auto_t *stats = s->command->nats ? NULL : call_daemon(s->command, "stats", NULL, &(fault){0});
        warn_of_epochs(s, stats);
        suggest_forest(s, stats);
        summarise(s, errors_in(s, stats));
        print_warnings(stats);
        return true;
    }
    fault cause = *f;
    uint64_t learned = sink_progress(s->command).examples;
    return fail(f, cause.code, "%s; %s row%s %s%s", cause.message, grouped((double)learned).text,
                learned == 1 ? " was" : "s were", done_word(s),
                s->stopped_at_bad_row && s->rows > 0 ? ", and --skip-bad would go on past it" : "");
}

bool verb_learn(command *c, fault *f) {
    load l = {.on_terminal = isatty(STDERR_FILENO), .start_ms = clock_ms()};
    SCOPED(stream_close) stream s = {.send = send_batch, .context = &l};
    bool ok = stream_open(&s, c, true, true, f) && setup_plan(&s, f) && load_file(&s, f);
    BUFFERS_DO(buffer_fini, &l.order, &l.stored);
    return ok;
}
