/* Follows the models' heartbeats: a live table on a terminal, and otherwise a line for each update. */
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"
#include "proto/base/clock.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { HISTORY = 20, DRAW_MS = 100, SILENT_MS = 3000, NAME_WIDTH = 16, ALARM_BYTES = 256 };

typedef struct {
    double epoch;
    double version;
    double examples;

    int64_t heard_ms;
    double rate;
    double log_loss; /* these three are NaN for a model without probabilities */
    double weighted_log_loss;
    double auc;
    double coverage; /* NaN unless the model predicts numbers */
    bool has_rewards;
    double errors[HISTORY]; /* or RMSEs or mean rewards, at each update, newest last */
    size_t error_count;
    size_t alarms;
    char first_alarm[ALARM_BYTES];
} watched;

typedef struct {
    dict models;
    size_t drawn_lines;
    int64_t drawn_ms;
    int64_t heard_ms;
    bool has_reported_silence;
} screen;

/* Says whether the model has changed. */
static bool note_heartbeat(watched *w, const json_t *beat) {
    watched before = *w;
    w->epoch = number_at(beat, "epoch");
    w->version = number_at(beat, "version");
    w->examples = number_at(beat, "examples");
    w->log_loss = figure_at(beat, "recent_log_loss");
    w->weighted_log_loss = figure_at(beat, "recent_weighted_log_loss");
    w->auc = figure_at(beat, "recent_auc");
    w->coverage = figure_at(beat, "recent_coverage");
    w->has_rewards = json_object_get(beat, "recent_mean_reward") != NULL;

    w->heard_ms = clock_ms();
    bool continues = w->epoch == before.epoch;
    double learned = w->examples - (continues ? before.examples : 0);
    w->rate = continues ? 1000 * learned / fmax((double)(w->heard_ms - before.heard_ms), 1) : 0;
    if (learned > 0) {
        memmove(w->errors, w->errors + 1, sizeof w->errors - sizeof w->errors[0]);
        const char *error_key = isnan(w->coverage) ? "recent_error" : "recent_rmse";
        w->errors[HISTORY - 1] = number_at(beat, w->has_rewards ? "recent_mean_reward" : error_key);
        w->error_count = size_min(w->error_count + 1, HISTORY);
    }
    return !continues || w->version != before.version;
}

static numeral recent_error(const watched *w) {
    if (w->error_count > 0 && (w->has_rewards || !isnan(w->coverage)))
        return amount(w->errors[HISTORY - 1]);
    return percent(w->errors[HISTORY - 1], w->error_count > 0);
}

static bool has_weights(const watched *w) {
    return fabs(w->weighted_log_loss - w->log_loss) > 0;
}

static void add_sparkline(buffer *out, const watched *w) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double highest = 1e-9;
    for (size_t i = HISTORY - w->error_count; i < HISTORY; i++)
        highest = fmax(highest, w->errors[i]);
    for (size_t i = 0; i < HISTORY; i++)
        buffer_printf(out, "%s",
                      i < HISTORY - w->error_count ? " "
                                                   : bars[(int)lround(fmax(w->errors[i], 0) / highest * 7)]);
}

static void add_alarms(buffer *out, const watched *w) {
    buffer_printf(out, "  %zu alarm%s: ", w->alarms, w->alarms == 1 ? "" : "s");
    text_escape(span_of(w->first_alarm), out);
    buffer_printf(out, "\n");
}

static const char *title_of_errors(const screen *s) {
    bool any_numbers = false;
    bool any_rewards = false;
    DICT_EACH (watched, w, &s->models) {
        any_numbers |= w->error_count > 0 && !isnan(w->coverage);
        any_rewards |= w->has_rewards;
    }
    if (any_rewards)
        return any_numbers ? "wrong, RMSE or reward" : "wrong or reward";
    return any_numbers ? "wrong or RMSE" : "  wrong";
}

/* Lines are cut at the terminal's edge, since one that wrapped would throw off the count to move up by. */
static void draw(screen *s) {
    struct winsize size = {0};
    size_t most = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 3 ? size.ws_row - 3U : 21;
    size_t width = NAME_WIDTH;
    dict_sort(&s->models);
    bool any_weights = false;
    DICT_EACH (watched, w, &s->models) {
        width = size_max(width, dict_key(w).size);
        any_weights |= has_weights(w);
    }
    const char *error_title = title_of_errors(s);
    buffer out = {0};
    if (s->drawn_lines > 0)
        buffer_printf(&out, "\033[%zuA", s->drawn_lines);
    buffer_printf(&out, "\033[?7l\033[J%-*s %13s %10s %8s", (int)width, "model", "examples", "a second",
                  "log loss");
    if (any_weights)
        buffer_printf(&out, " %8s", "weighted");
    buffer_printf(&out, " %6s %s %-*s %8s\n", "AUC", error_title, HISTORY, "", "version");
    s->drawn_lines = 1;
    DICT_EACH (watched, w, &s->models) {
        if (s->drawn_lines++ > most) {
            buffer_printf(&out, "and %zu more; --model picks one\n", dict_count(&s->models) - most);
            break;
        }
        buffer_printf(&out, "%-*s %13s %10s %8s", (int)width, dict_key(w).data, grouped(w->examples).text,
                      clock_ms() - w->heard_ms > SILENT_MS ? "silent" : grouped(w->rate).text,
                      decimal(w->log_loss).text);
        if (any_weights)
            buffer_printf(&out, " %8s", decimal(w->weighted_log_loss).text);
        buffer_printf(&out, " %6s %*s ", decimal(w->auc).text, (int)strlen(error_title),
                      recent_error(w).text);
        add_sparkline(&out, w);
        buffer_printf(&out, " %8.0f\n", w->version);
        if (w->alarms > 0) {
            add_alarms(&out, w);
            s->drawn_lines++;
        }
    }
    buffer_printf(&out, "\033[?7h");
    print_buffer(&out);
    s->drawn_ms = clock_ms();
}

static void print_update(const command *c, const watched *w, const json_t *beat) {
    if (c->json) {
        print_json(beat);
        return;
    }
    printf("%s\tversion %.0f\t%.0f examples\t%.0f/s\t", dict_key(w).data, w->version, w->examples, w->rate);
    if (w->has_rewards)
        printf("mean reward %s", recent_error(w).text);
    else if (isnan(w->coverage))
        printf("%s wrong", recent_error(w).text);
    else
        printf("RMSE %s\t%s within their intervals", recent_error(w).text, percent(w->coverage, 1).text);
    if (!isnan(w->log_loss))
        printf("\tlog loss %s\tAUC %s", decimal(w->log_loss).text, decimal(w->auc).text);
    if (has_weights(w))
        printf("\tweighted log loss %s", decimal(w->weighted_log_loss).text);
    putchar('\n');
}

/* Says whether it was an update. */
static bool take_heartbeat(const command *c, screen *s, percept_value *message, bool as_table) {
    json_auto_t *beat = reply_to_json(message, &(fault){0});
    watched *w = beat ? dict_ensure(&s->models, span_of(text_at(beat, "model")), sizeof *w) : NULL;
    bool changed = w != NULL && note_heartbeat(w, beat);
    if (changed && !as_table)
        print_update(c, w, beat);
    s->heard_ms = clock_ms();
    s->has_reported_silence = false;
    return changed;
}

/* Standard output has only updates, so a line for an alarm goes to standard error. */
static void take_alarm(screen *s, percept_value *message, bool as_table) {
    json_auto_t *news = reply_to_json(message, &(fault){0});
    watched *w = news ? dict_ensure(&s->models, span_of(text_at(news, "model")), sizeof *w) : NULL;
    const json_t *standing = json_object_get(news, "alarms");
    if (w != NULL) {
        w->alarms = json_array_size(standing);
        snprintf(w->first_alarm, sizeof w->first_alarm, "%s",
                 text_at(json_array_get(standing, 0), "message"));
    }
    if (w != NULL && !as_table)
        say("%s%s: %s", json_is_true(json_object_get(news, "active")) ? "alarm for " : "", dict_key(w).data,
            text_at(news, "message"));
}

static void follow(const command *c, percept_subscription *subscription, percept_subscription *alarms) {
    bool as_table = isatty(STDOUT_FILENO) && !c->json;
    screen s = {.heard_ms = clock_ms()};
    for (uint64_t updates = 0; (c->count == 0 || updates < c->count) && fflush(stdout) == 0;) {
        percept_value *message = percept_receive(subscription, DRAW_MS, NULL);
        if (message != NULL)
            updates += take_heartbeat(c, &s, message, as_table);
        while ((message = percept_receive(alarms, 0, NULL)) != NULL)
            take_alarm(&s, message, as_table);
        if (as_table && (clock_ms() - s.drawn_ms >= DRAW_MS || (c->count > 0 && updates == c->count)))
            draw(&s);
        if (!as_table && !s.has_reported_silence && clock_ms() - s.heard_ms > SILENT_MS) {
            say("nothing is being published: the daemon is away, or has no such model; still listening");
            s.has_reported_silence = true;
        }
    }
    dict_fini(&s.models);
}

static percept_subscription *subscribe(const command *c, const char *kind, fault *f) {
    scoped_buffer topic = {0};
    buffer_printf(&topic, "%s/%s%s", kind, c->model ? c->model : "", c->model ? "/" : "");
    percept_error error;
    percept_subscription *subscription = percept_subscribe(c->client, buffer_text(&topic), &error);
    if (subscription == NULL)
        fault_from(f, &error);
    return subscription;
}

bool verb_watch(command *c, fault *f) {
    percept_subscription *versions = subscribe(c, "version", f);
    percept_subscription *alarms = versions ? subscribe(c, "alarm", f) : NULL;
    bool ok = alarms != NULL;
    if (ok)
        follow(c, versions, alarms);
    percept_unsubscribe(alarms);
    percept_unsubscribe(versions);
    return ok;
}
