#include "daemon/server/http/metrics.h"

#include "daemon/server/http/responses.h"
#include "proto/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum { PIECE_BYTES = 16 << 10 };

static void declare(buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_single(buffer *out, const char *name, const char *type, const char *help, uint64_t value) {
    declare(out, name, type, help);
    buffer_printf(out, "%s %" PRIu64 "\n", name, value);
}

/* `label` is empty, or a whole one such as op="learn". */
static void write_histogram(buffer *out, const char *name, const char *label, const histogram *h) {
    const char *comma = label[0] ? "," : "";
    uint64_t count = 0;
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++) {
        count += h->counts[i];
        buffer_printf(out, "%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", name, label, comma,
                      ldexp(HISTOGRAM_FIRST_NS / 1e9, (int)i), count);
    }
    count += h->counts[HISTOGRAM_BOUNDS];
    buffer_printf(out, "%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, label, comma, count);
    buffer_printf(out, label[0] ? "%s_sum{%s} %.9f\n" : "%s_sum%s %.9f\n", name, label,
                  (double)h->sum_ns / 1e9);
    buffer_printf(out, label[0] ? "%s_count{%s} %" PRIu64 "\n" : "%s_count%s %" PRIu64 "\n", name, label,
                  count);
}

static void write_traffic(const engine_counters *m, buffer *out) {
    const operation_counters *end = m->operations + MOST_OPERATIONS;
    declare(out, "perceptd_request_seconds", "histogram",
            "From reading a request to sending its reply, with any commit.");
    for (const operation_counters *op = m->operations; op < end; op++) {
        char label[48];
        if (op->name != NULL && snprintf(label, sizeof label, "op=\"%s\"", op->name) > 0)
            write_histogram(out, "perceptd_request_seconds", label, &op->latency);
    }
    declare(out, "perceptd_pushes_total", "counter",
            "Messages that came on the ingest socket or from a stream.");
    for (const operation_counters *op = m->operations; op < end; op++)
        if (op->pushed > 0)
            buffer_printf(out, "perceptd_pushes_total{op=\"%s\"} %" PRIu64 "\n", op->name, op->pushed);
    declare(out, "perceptd_refusals_total", "counter", "Refused messages.");
    for (fault_code code = 0; code < FAULT_CODES; code++)
        buffer_printf(out, "perceptd_refusals_total{code=\"%s\"} %" PRIu64 "\n", fault_name(code),
                      m->refusals[code]);
    declare(out, "perceptd_commit_seconds", "histogram", "Writing and syncing one transaction.");
    write_histogram(out, "perceptd_commit_seconds", "", m->commits);
}

/* A member of a model's summary: a double, or an unsigned integer of any width. */
typedef struct {
    size_t offset;
    size_t size;
    bool is_double;
} figure;

#define IS_DOUBLE(value) __builtin_types_compatible_p(__typeof__(value), double)
#define FIGURE(member)                                                                                       \
    { offsetof(summary, member), sizeof((summary){0}.member), IS_DOUBLE((summary){0}.member) }

static double read_figure(const summary *s, figure which) {
    union {
        uint64_t count;
        double number;
    } value = {0};
    memcpy(&value, (const char *)s + which.offset, which.size);
    return which.is_double ? value.number : (double)value.count;
}

typedef struct {
    const char *name;
    const char *type;
    figure value; /* zeroed for the two about alarms, which no summary has */
    const char *help;
    figure only_if;   /* optional: models in which this is 0 are left out */
    const task *task; /* optional: so are those of any other task */
} model_metric;

#define ALARM_METRIC "perceptd_model_alarm"

static const model_metric model_metrics[] = {
    {"perceptd_model_examples_total", "counter", FIGURE(examples_here),
     "Examples learned since the daemon started."},
    {"perceptd_model_mistakes_total", "counter", FIGURE(mistakes_here),
     "Those of them that were predicted wrongly before they were learned, or for numbers lay outside their "
     "intervals."},
    {"perceptd_model_worse_than_baseline", "gauge", FIGURE(recent.worse_than_baseline),
     "1 while stats has the baseline alarm, and otherwise 0."},
    {"perceptd_model_memory_bytes", "gauge", FIGURE(bytes), "What the model takes of max-memory."},
    {"perceptd_model_classes", "gauge", FIGURE(classes), "How many classes the model has."},
    {"perceptd_model_waiting_keys", "gauge", FIGURE(waiting_keys),
     "Keyed predictions that wait for their labels."},
    {"perceptd_model_held_labels", "gauge", FIGURE(held_labels),
     "Labels that have come, and wait for their turns to be learned."},
    {"perceptd_model_refused_keys_total", "counter", FIGURE(refused_keys_here),
     "Keys that were refused for want of room since the daemon started."},
    {"perceptd_model_threshold", "gauge", FIGURE(decision.threshold),
     "The threshold in force, which min_precision may move.", FIGURE(decision.threshold)},
    {"perceptd_model_abstain_below", "gauge", FIGURE(decision.abstain_below), "The same for abstain_below.",
     FIGURE(decision.abstain_below)},
    {"perceptd_model_features", "gauge", FIGURE(features),
     "Features in use, in a model that has max_features.", FIGURE(most_features)},
    {"perceptd_model_forgotten_features_total", "counter", FIGURE(forgotten_here),
     "Those that it has forgotten since the daemon started.", FIGURE(most_features)},
    {"perceptd_shadow_difference", "gauge", FIGURE(comparison.difference),
     "A shadow's loss less that of the model that it shadows.", FIGURE(is_shadow)},
    {"perceptd_shadow_difference_lower", "gauge", FIGURE(comparison.lower),
     "The lower end of its interval. Above 0, the shadow is worse.", FIGURE(is_shadow)},
    {"perceptd_shadow_difference_upper", "gauge", FIGURE(comparison.upper),
     "The upper end. Below 0, the shadow is better.", FIGURE(is_shadow)},
    {ALARM_METRIC, "gauge", {0}, "1 for each alarm that stands."},
    {"perceptd_model_alarms_total",
     "counter",
     {0},
     "Alarms that have begun, of which some end between two scrapes."},
};

/* The tasks' figures follow the list. False past the last. */
static bool find_metric(size_t index, model_metric *found) {
    size_t count = COUNT_OF(model_metrics);
    if (index < count)
        *found = model_metrics[index];
    for (const task *const *t = tasks; *t != NULL; t++) {
        for (size_t i = 0; (*t)->figures[i].name != NULL; i++) {
            figure value = FIGURE(recent.values[0]);
            value.offset += i * sizeof(double);
            if (count++ == index)
                *found = (model_metric){(*t)->figures[i].metric, "gauge", value, (*t)->figures[i].help,
                                        .task = *t};
        }
    }
    return index < count;
}

/* A field's name is its sender's text, so it is escaped. */
static void write_label_value(const char *text, buffer *out) {
    for (; *text != '\0'; text++) {
        if (*text == '\\' || *text == '"' || *text == '\n')
            buffer_append(out, "\\", 1);
        buffer_append(out, *text == '\n' ? "n" : text, 1);
    }
}

static void write_standing_alarms(span model, span list, buffer *out) {
    const model_alarm *all = (const model_alarm *)(const void *)list.data;
    for (size_t i = 0; i < list.size / sizeof *all; i++) {
        buffer_printf(out, ALARM_METRIC "{model=\"%s\",kind=\"%s\",field=\"", model.data,
                      alarm_kind_name(all[i].kind));
        write_label_value(all[i].field, out);
        buffer_printf(out, "\"} 1\n");
    }
}

/* A figure that is NaN for a model is left out. */
static void write_model(const engine *e, const model_metric *metric, size_t index, buffer *out) {
    span model = engine_model_name(e, index);
    if (metric->value.size == 0 && strcmp(metric->name, ALARM_METRIC) == 0) {
        write_standing_alarms(model, engine_find_alarms(e, model), out);
        return;
    }
    const summary *s = engine_model_summary(e, index);
    if (metric->task != NULL && metric->task != s->recent.task)
        return;
    double value =
        metric->value.size > 0 ? read_figure(s, metric->value) : (double)engine_model_alarms_raised(e, index);
    if (!isnan(value) && (metric->only_if.size == 0 || read_figure(s, metric->only_if) > 0))
        buffer_printf(out, "%s{model=\"%s\"} %.15g\n", metric->name, model.data, value);
}

static void write_cursors(const cursors *all, int64_t started_ms, buffer *out) {
    static const char *const series[][3] = {
        {"perceptd_stream_position", "gauge", "The last message of the stream that was applied."},
        {"perceptd_stream_lag_messages", "gauge", "Messages still to come, as the bridge last told."},
        {"perceptd_stream_silence_seconds", "gauge",
         "Since the bridge was last heard from, or the daemon started."},
        {"perceptd_stream_skipped_total", "counter", "Bad messages."},
    };
    for (size_t which = 0; dict_count(&all->by_model) > 0 && which < COUNT_OF(series); which++) {
        declare(out, series[which][0], series[which][1], series[which][2]);
        DICT_EACH (cursor, c, &all->by_model) {
            uint64_t silent_s = (uint64_t)(clock_ms() - (c->heard_ms ? c->heard_ms : started_ms)) / 1000;
            const uint64_t values[] = {c->now.position.seq, c->pending, silent_s, c->now.skipped};
            buffer_printf(out, "%s{stream=\"%s\",model=\"%s\"} %" PRIu64 "\n", series[which][0], all->stream,
                          dict_key(c).data, values[which]);
        }
    }
}

static void write_daemon(const metric_sources *from, bool hides_models, buffer *out) {
    engine_counters counted = engine_count(from->engine);
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    write_traffic(&counted, out);
    write_single(out, "perceptd_dropped_replies_total", "counter",
                 "Replies that a client had no room for, or had left.", counted.dropped_replies);
    write_single(out, "perceptd_refused_connections_total", "counter",
                 "Keys and tokens that were turned away.", *from->refused_connections);
    write_single(out, "perceptd_memory_bytes", "gauge", "What all models take.", counted.model_bytes);
    write_single(out, "perceptd_memory_in_flight_bytes", "gauge",
                 "What rollbacks, imports, exports, snapshots and commits take for now.",
                 counted.temporary_bytes);
    write_single(out, "perceptd_memory_limit_bytes", "gauge", "max-memory.", counted.max_memory_bytes);
    write_single(out, "perceptd_disk_full", "gauge", "1 while writes are refused for want of room.",
                 counted.is_disk_full);
    write_single(out, "process_resident_memory_bytes", "gauge", "The process's resident memory.", resident);
    write_single(out, "perceptd_hidden_models", "gauge",
                 "Models that this scrape lacks, for want of a token.",
                 hides_models ? engine_model_count(from->engine) : 0);
    if (!hides_models)
        write_cursors(from->cursors, from->started_ms, out);
}

/* The models' figures are written while they are sent, so that many models do not hold up the loop. Models
 * may come and go between two pieces, so a scrape keeps its place by name. */
typedef struct {
    streamed_body body;
    const engine *engine;
    grant grant;
    size_t metric;
    char next_model[MAX_NAME_BYTES + 1]; /* empty before the metric's heading */
} scrape;

static void continue_metric(scrape *s, const model_metric *metric) {
    bool begins = s->next_model[0] == '\0';
    if (begins)
        declare(&s->body.text, metric->name, metric->type, metric->help);
    size_t index = engine_search_models(s->engine, begins ? grant_stem(&s->grant) : span_of(s->next_model));
    for (; index < engine_model_count(s->engine); index++) {
        span model = engine_model_name(s->engine, index);
        if (!grant_covers(&s->grant, model))
            break;
        if (s->body.text.size >= PIECE_BYTES) {
            snprintf(s->next_model, sizeof s->next_model, "%s", model.data);
            return;
        }
        if (engine_is_visible(s->engine, model, &s->grant))
            write_model(s->engine, metric, index, &s->body.text);
    }
    s->next_model[0] = '\0';
    s->metric++;
}

static bool write_more(streamed_body *body) {
    scrape *s = (scrape *)body;
    for (model_metric metric = {0}; body->text.size == 0 && find_metric(s->metric, &metric);)
        continue_metric(s, &metric);
    return body->text.size > 0 || body->text.failed;
}

void metrics_respond(const metric_sources *from, connection *c) {
    scrape *s = malloc(sizeof *s);
    if (s == NULL) {
        connection_respond(c, MHD_HTTP_OK, NULL);
        return;
    }
    bool hides_models = !(c->grant.rights & RIGHT_READ);
    *s = (scrape){{write_more}, from->engine, c->grant, hides_models ? SIZE_MAX : 0};
    if (!grant_is_limited(&c->grant))
        write_daemon(from, hides_models, &s->body.text);
    respond_streamed(c, MHD_HTTP_OK, METRICS_TYPE, &s->body);
}
