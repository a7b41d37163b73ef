/* Prepares a model for a file: its settings, its classes, and its notes on the file's columns. */
#include "clients/cli/stream.h"

#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"

enum { CLASSES_SHOWN = 12 };

static bool same_setting(const json_t *stats, const char *key, const json_t *value) {
    const json_t *current = json_object_get(stats, key);
    if (strcmp(key, "classes") == 0 && json_is_true(json_object_get(stats, "open")))
        return json_is_string(value);
    return json_is_number(value) ? json_number_value(value) == json_number_value(current)
                                 : json_equal(value, current);
}

/* `create` would replace the settings of a model that has learned nothing. A load must not. */
static bool check_overrides(const stream *s, fault *f) {
    json_t *given = s->command->settings;
    for (void *at = json_object_iter(given); at != NULL; at = json_object_iter_next(given, at)) {
        const char *key = json_object_iter_key(at);
        if (number_at(s->stats, "examples") == 0 && was_chosen(s->stats, key) &&
            !same_setting(s->stats, key, json_object_iter_value(at)))
            return refuse(f,
                          "the model %s was set up with another %s; change it with \"percept create\", or "
                          "name a new model with --model",
                          command_model(s->command), key);
    }
    return true;
}

static void print_new_model_classes(const labels *l, const json_t *setting) {
    scoped_buffer list = {0};
    if (json_is_array(setting)) {
        add_plain(&list, setting);
        say("classes: %s (the second is the positive one)", buffer_text(&list));
    } else if (setting != NULL) {
        for (size_t i = 0; i < size_min(labels_count(l), CLASSES_SHOWN); i++)
            buffer_printf(&list, "%s (%s), ", labels_at(l, i)->label.text.data,
                          grouped((double)labels_at(l, i)->rows).text);
        say("classes, with their rows: %sand %s", buffer_text(&list),
            labels_count(l) > CLASSES_SHOWN ? "more" : "any that come later");
    }
}

static bool decide_classes(stream *s, fault *f) {
    json_t *setting = NULL;
    if (!labels_decide(&s->labels, s->reader.lines.source.seekable, &setting, f))
        return fail_at(f, "%s: ", reader_name(&s->reader));
    print_new_model_classes(&s->labels, setting);
    json_object_set_new(s->command->settings, "classes", setting);
    return true;
}

/* A wrong encoding affects the whole file. It is refused before anything is learned, so that a second try
 * learns no row twice. */
static bool check_encoding(stream *s, fault *f) {
    reader *r = &s->reader;
    if (r->lines.first_bad_number == 0 || s->command->skip_bad)
        return true;
    r->row_number = r->lines.first_bad_number;
    lines_refuse_bytes(&r->lines, f);
    return reader_blame(r, f);
}

/* The daemon would refuse another task too, but only after the file's labels had been blamed. */
static bool check_task(const stream *s, fault *f) {
    const json_t *given = s->command->settings;
    bool differs = json_object_get(given, "task") != NULL && strcmp(task_of(given), task_of(s->stats)) != 0;
    if (number_at(s->stats, "examples") == 0 || !differs)
        return true;
    const char *what = predicts_numbers(s->stats) ? "predict numbers" : "predict classes";
    return refuse(f, "the model %s has already learned to %s; name a new model with --model",
                  command_model(s->command), chooses(s->stats) ? "choose" : what);
}

bool setup_plan(stream *s, fault *f) {
    const json_t *given = json_object_get(s->command->settings, "classes");
    bool settled = number_at(s->stats, "examples") > 0 || was_chosen(s->stats, "classes");
    bool deciding = !settled && given == NULL && !stream_has_targets(s);
    if (!check_overrides(s, f) || !check_task(s, f))
        return false;
    if (stream_has_decisions(s))
        return true;
    labels_survey(&s->labels, &s->reader, deciding ? EXTENT_SURVEY : EXTENT_SAMPLE);
    if (!check_encoding(s, f))
        return false;
    print_columns(&s->reader);
    if (stream_has_targets(s))
        return true;
    if (!s->command->shuffle && labels_are_grouped(&s->labels))
        say("warning: the rows come in long runs of one label, so the model will lean to the last; see "
            "--shuffle");
    if (!settled && labels_look_like_amounts(&s->labels))
        say("warning: the labels are %s different numbers or more, which look like amounts or "
            "ids; " AMOUNTS_HINT,
            grouped((double)dict_count(&s->labels.surveyed)).text);
    s->labels.words_allowed |= json_is_string(given);
    if (deciding)
        return decide_classes(s, f);
    return settled ? labels_from_stats(&s->labels, s->stats, f) : labels_set(&s->labels, given, f);
}

static bool has_settings(const json_t *stats, json_t *given) {
    for (void *at = json_object_iter(given); at != NULL; at = json_object_iter_next(given, at))
        if (!was_chosen(stats, json_object_iter_key(at)) ||
            !same_setting(stats, json_object_iter_key(at), json_object_iter_value(at)))
            return false;
    return stats != NULL;
}

/* A NATS stream sends no reply, and the daemons would skip every row after a `create` that failed. */
static bool create_by_stream(command *c, fault *f) {
    if (!sink_send(c, "create", json_incref(c->settings), f))
        return false;
    if (!sink_has_daemon(c)) {
        say("warning: without --address, nothing checks that the daemons accept the settings and the labels");
        return true;
    }
    if (!sink_await(c, f))
        return false;
    json_auto_t *stats = call_daemon(c, "stats", NULL, f);
    bool ok = stats != NULL;
    for (void *at = json_object_iter(c->settings); at != NULL; at = json_object_iter_next(c->settings, at))
        if (strcmp(json_object_iter_key(at), "crosses") != 0) /* the daemon folds their names */
            ok = ok && same_setting(stats, json_object_iter_key(at), json_object_iter_value(at));
    return ok || refuse(f, "the daemon did not accept the settings; its log says why");
}

/* A `create` that would change nothing is left out, since it needs the right to administer. */
bool setup_create(stream *s, fault *f) {
    json_t *given = s->command->settings;
    if (s->command->nats != NULL)
        return create_by_stream(s->command, f);
    return has_settings(s->stats, given) || sink_send(s->command, "create", json_incref(given), f);
}

/* With no daemon to ask, nothing says what roles the model has already, and `annotate` would replace them. So
 * they go in a `create`, which a model takes only if it has learned nothing. */
static bool offer_roles(command *c, json_t *request, fault *f) {
    json_t *roles = json_object_get(request, "roles");
    if (json_object_size(roles) == 0)
        return true;
    json_t *offer = json_pack("{sOsO*}", "roles", roles, "absent", json_object_get(request, "absent"));
    json_object_set_new(request, "roles", json_object());
    json_object_del(request, "absent");
    return sink_send(c, "create", offer, f);
}

bool setup_annotate(stream *s, fault *f) {
    if (json_object_size(s->new_roles) > 0) {
        json_t *annotation = json_pack("{so}", "roles", s->new_roles);
        s->new_roles = NULL;
        return sink_send(s->command, "annotate", annotation, f);
    }
    columns *c = &s->reader.columns;
    if (!c->changed)
        return true;
    c->changed = false;
    json_t *notes = json_copy(json_object_get(s->stats, "notes"));
    notes = notes ? notes : json_object();
    json_t *request = json_pack("{so}", "notes", notes);
    reader_annotate(&s->reader, notes, request);
    if (!sink_has_daemon(s->command) && !offer_roles(s->command, request, f)) {
        json_decref(request);
        return false;
    }
    return sink_send(s->command, "annotate", request, f);
}
