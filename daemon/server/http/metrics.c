#include "daemon/server/http/metrics.h"

#include "proto/base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <uv.h>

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
    const operation_counters *end = m->operations + m->operation_count;
    declare(out, "perceptd_request_seconds", "histogram",
            "From reading a request to sending its reply, with any commit.");
    for (const operation_counters *op = m->operations; op < end; op++) {
        char label[48];
        if (op->was_used && snprintf(label, sizeof label, "op=\"%s\"", op->name) > 0)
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

static double examples_of(const summary *s) {
    return (double)s->examples_here;
}

static double model_mistakes(const summary *s) {
    return (double)s->mistakes_here;
}

static double model_error(const summary *s) {
    return s->recent.error;
}

static double model_baseline(const summary *s) {
    return s->recent.baseline;
}

static double model_log_loss(const summary *s) {
    return s->recent.log_loss;
}

static double model_weighted_log_loss(const summary *s) {
    return s->recent.weighted_log_loss;
}

static double model_auc(const summary *s) {
    return s->recent.auc;
}

static double model_worse_than_baseline(const summary *s) {
    return s->recent.worse_than_baseline;
}

static double model_memory(const summary *s) {
    return (double)s->bytes;
}

/* A figure that is NaN for a model is left out. */
static void write_models(const engine *e, buffer *out) {
    static const struct {
        const char *name;
        const char *type;
        double (*read)(const summary *s);
        const char *help;
    } all[] = {
        {"perceptd_model_examples_total", "counter", examples_of,
         "Examples learned since the daemon started."},
        {"perceptd_model_mistakes_total", "counter", model_mistakes,
         "Those of them that were predicted wrongly before they were learned."},
        {"perceptd_model_recent_error_ratio", "gauge", model_error,
         "The error over the last one to two windows."},
        {"perceptd_model_recent_baseline_ratio", "gauge", model_baseline,
         "The same for always naming the commonest class."},
        {"perceptd_model_recent_log_loss", "gauge", model_log_loss,
         "The log loss over the last one to two windows."},
        {"perceptd_model_recent_weighted_log_loss", "gauge", model_weighted_log_loss,
         "The same with each example counted by its weight."},
        {"perceptd_model_recent_auc", "gauge", model_auc,
         "The area under the ROC curve over the last one to two windows."},
        {"perceptd_model_worse_than_baseline", "gauge", model_worse_than_baseline,
         "1 while stats has the baseline alarm, and otherwise 0."},
        {"perceptd_model_memory_bytes", "gauge", model_memory, "What the model takes of max-memory."},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        declare(out, all[i].name, all[i].type, all[i].help);
        for (size_t k = 0; k < engine_model_count(e); k++) {
            double value = all[i].read(engine_model_summary(e, k));
            if (!isnan(value))
                buffer_printf(out, "%s{model=\"%s\"} %.15g\n", all[i].name, engine_model_name(e, k).data,
                              value);
        }
    }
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

void metrics_write(const metric_sources *from, buffer *out) {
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
                 "What rollbacks, imports, exports, snapshots and commits take for now.", counted.lent_bytes);
    write_single(out, "perceptd_memory_limit_bytes", "gauge", "max-memory.", counted.max_memory_bytes);
    write_single(out, "process_resident_memory_bytes", "gauge", "The process's resident memory.", resident);
    write_cursors(from->cursors, from->started_ms, out);
    write_models(from->engine, out);
}
