/* The flags: one row each, from which both the parsing and the help follow. */
#include "clients/cli/command.h"

#include "clients/cli/input/formats.h"
#include "clients/cli/input/labels.h"
#include "clients/nats/publisher.h"
#include "proto/curve/key.h"
#include "proto/examples/common_settings.h"
#include "proto/tasks/regress/values.h"

#include <getopt.h>
#include <unistd.h>

enum { FIRST_FLAG = 256 };

typedef struct flag flag;

struct flag {
    const char *name;
    const char *value; /* as the help names it; NULL for a switch */
    unsigned group;
    bool (*set)(command *c, const flag *self, const char *value, fault *f);
    size_t where; /* an offset in the command, or a role */
    const char *help;
    const setting *setting; /* that the flag gives. Without `help`, its own is shown. */
};

#define AT(member) offsetof(command, member)
#define MEMBER(type) (*(type *)(void *)((char *)c + self->where))

static bool set_switch(command *c, const flag *self, const char *, fault *) {
    MEMBER(bool) = true;
    return true;
}

static bool set_text(command *c, const flag *self, const char *value, fault *f) {
    MEMBER(const char *) = value;
    return value[0] != '\0' || refuse(f, "the value is empty");
}

static bool set_count(command *c, const flag *self, const char *value, fault *f) {
    uint64_t least = self->where == AT(seed) ? 0 : 1;
    uint64_t most = self->where == AT(timeout_s) ? 1000000 : INT64_MAX;
    char *end = NULL;
    MEMBER(uint64_t) = strtoull(value, &end, 10);
    return (is_digit(value[0]) && *end == '\0' && MEMBER(uint64_t) >= least && MEMBER(uint64_t) <= most) ||
           refuse(f, "%s is not a whole number from %d to %llu", QUOTE(span_of(value)), (int)least,
                  (unsigned long long)most);
}

static bool set_format(command *c, const flag *, const char *value, fault *f) {
    c->input.format = format_find(value);
    return c->input.format != NULL || refuse(f, "%s is not " FORMAT_NAMES, QUOTE(span_of(value)));
}

static bool set_delimiter(command *c, const flag *, const char *value, fault *f) {
    value = strcmp(value, "\\t") == 0 || strcmp(value, "tab") == 0 ? "\t" : value;
    c->input.delimiter = value[0];
    return (strlen(value) == 1 && (unsigned char)value[0] < 0x80 && !strchr("\"\r\n", value[0])) ||
           refuse(f, "it must be one ASCII character, or \"tab\"");
}

static bool set_decimal(command *c, const flag *, const char *value, fault *f) {
    c->input.columns.decimal_mark = value[0];
    return strcmp(value, ".") == 0 || strcmp(value, ",") == 0 || refuse(f, "it must be \".\" or \",\"");
}

static bool set_date_order(command *c, const flag *, const char *value, fault *f) {
    c->input.columns.order = strcmp(value, "dmy") == 0 ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
    return strcmp(value, "dmy") == 0 || strcmp(value, "mdy") == 0 || refuse(f, "it must be dmy or mdy");
}

static bool set_absent(command *c, const flag *, const char *value, fault *f) {
    span rest = span_of(value);
    if (!text_is_valid(rest))
        return refuse(f, "it is not UTF-8");
    do
        if (!absent_add(&c->input.columns.absent, span_take_until(&rest, ','), f))
            return false;
    while (rest.size > 0);
    return true;
}

static bool set_key(command *c, const flag *, const char *value, fault *f) {
    c->key_flags[0] = c->key_flags[1];
    c->key_flags[1] = value;
    return value[0] != '\0' || refuse(f, "the value is empty");
}

/* A secret key is of no use without the daemon's public one. With that, a value is the secret key if it names
 * a file, or if nothing else gives one. */
static void assign_key_flags(command *c) {
    bool needs_secret = or_variable(c->daemon_key, "PERCEPT_DAEMON_KEY") != NULL;
    for (size_t i = 0; i < COUNT_OF(c->key_flags); i++) {
        const char *given = c->key_flags[i];
        if (given == NULL)
            continue;
        bool is_secret =
            needs_secret ? access(given, F_OK) == 0 : key_read(given, true, &(curve_key){0}, &(fault){0});
        if (is_secret || !(c->verb->groups & FOR_FILES))
            c->key = given;
        else
            c->input.columns.key = given;
    }
    if (needs_secret && or_variable(c->key, "PERCEPT_KEY") == NULL)
        c->key = c->input.columns.key;
}

static bool set_role(command *c, const flag *self, const char *value, fault *f) {
    column_options *o = &c->input.columns;
    if (o->choice_count == MAX_COLUMN_CHOICES)
        return refuse(f, "more than %d columns are named", MAX_COLUMN_CHOICES);
    c->choices[o->choice_count++] = (column_choice){(role)self->where, value};
    o->choices = c->choices;
    return true;
}

static bool put_setting(command *c, span key, json_t *value, fault *f) {
    return json_object_setn_new(c->settings, key.data, key.size, value) == 0 || refuse(f, "it is not UTF-8");
}

static json_t *setting_value(const char *text) {
    double number = 0;
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return json_boolean(text[0] == 't');
    if (!number_parse(span_of(text), &number) || !isfinite(number))
        return json_string(text);
    return fabs(number) < 0x1p53 && number == trunc(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

/* Only the kind of value is checked here. The daemon checks its range, so that is done in one place. */
static bool set_setting(command *c, const flag *self, const char *value, fault *f) {
    if (self->value == NULL)
        return put_setting(c, span_of(self->setting->name), json_true(), f);
    bool is_numeric = self->setting->type == SETTING_NUMBER || self->setting->type == SETTING_COUNT;
    if (is_numeric && self->setting->default_text != NULL && strcmp(value, self->setting->default_text) == 0)
        return put_setting(c, span_of(self->setting->name), json_null(), f);
    if (self->setting->type == SETTING_NAME)
        return put_setting(c, span_of(self->setting->name), json_string(value), f);
    if (self->setting->type == SETTING_WORD && !is_among(value, self->setting->words))
        return refuse(f, "%s is unknown: %s", QUOTE(span_of(value)), self->setting->help);
    if (is_numeric && !number_parse(span_of(value), &(double){0}))
        return refuse(f, "%s is not a number", QUOTE(span_of(value)));
    return put_setting(c, span_of(self->setting->name), setting_value(value), f);
}

static bool set_any_setting(command *c, const flag *, const char *value, fault *f) {
    span rest = span_of(value);
    span key = span_take_until(&rest, '=');
    return rest.size > 0 ? put_setting(c, key, setting_value(rest.data), f)
                         : refuse(f, "it must be NAME=VALUE");
}

/* NULL if it is no label. */
static json_t *label_value(span text, fault *f) {
    file_label y;
    return label_parse(text_trim(text), '.', &y, f) ? label_to_json(&y) : NULL;
}

static bool set_classes(command *c, const flag *self, const char *value, fault *f) {
    if (strcmp(value, "open") == 0)
        return set_setting(c, self, value, f);
    json_t *list = json_array();
    bool ok = put_setting(c, span_of("classes"), list, f);
    for (span rest = span_of(value); ok && rest.size > 0;) {
        json_t *y = label_value(span_take_until(&rest, ','), f);
        ok = y != NULL;
        json_array_append_new(list, y);
    }
    return ok && (json_array_size(list) >= 2 ||
                  refuse(f, "give two or more labels with commas between, or \"open\""));
}

static bool set_cross(command *c, const flag *, const char *value, fault *f) {
    span right = span_of(value);
    span left = span_take_until(&right, ',');
    if (json_object_get(c->settings, "crosses") == NULL)
        put_setting(c, span_of("crosses"), json_array(), f);
    json_t *pair =
        left.size > 0 && right.size > 0 ? json_pack("[s%s]", left.data, left.size, right.data) : NULL;
    return json_array_append_new(json_object_get(c->settings, "crosses"), pair) == 0 ||
           refuse(f, "it must be two names with a comma between");
}

/* Old and new have a flag each, since a class may have any character in its name. */
static bool set_renamed(command *c, const flag *self, const char *value, fault *f) {
    if (c->renamed != NULL)
        return refuse(f, "%s needs a --to first", QUOTE(span_of(c->renamed)));
    return set_text(c, self, value, f);
}

static bool set_new_name(command *c, const flag *, const char *value, fault *f) {
    if (c->renamed == NULL)
        return refuse(f, "it must follow a --rename");
    json_t *name = label_value(span_of(value), f);
    if (name == NULL)
        return false;
    if (json_object_get(c->settings, "rename") == NULL)
        put_setting(c, span_of("rename"), json_object(), f);
    bool ok = json_object_set_new(json_object_get(c->settings, "rename"), c->renamed, name) == 0;
    c->renamed = NULL;
    return ok || refuse(f, "the class is not UTF-8");
}

static bool set_removed(command *c, const flag *, const char *value, fault *f) {
    if (json_object_get(c->settings, "remove") == NULL)
        put_setting(c, span_of("remove"), json_array(), f);
    return json_array_append_new(json_object_get(c->settings, "remove"), json_string(value)) == 0 ||
           refuse(f, "it is not UTF-8");
}

static const flag flags[] = {
    {"label", "COL", FOR_FILES, set_role, ROLE_LABEL, "the label's column: a name, or a number from 1"},
    {"text", "COL", FOR_FILES, set_role, ROLE_TEXT, "a column of text (repeatable, as are the next four)"},
    {"categorical", "COL", FOR_FILES, set_role, ROLE_CATEGORY,
     "a column of categories, even if they look like numbers"},
    {"numeric", "COL", FOR_FILES, set_role, ROLE_NUMBER, "a column of numbers, even if many cells are not"},
    {"date", "COL", FOR_FILES, set_role, ROLE_DATE, "a column of dates or times, even as Unix time"},
    {"ignore", "COL", FOR_FILES, set_role, ROLE_IGNORED, "a column to leave out"},
    {"weight", "COL", FOR_FILES, set_role, ROLE_WEIGHT, "the column of the rows' weights"},
    {"key", "COL", FOR_FILES, set_key, 0, "the column of keys, by which a prediction waits for its label"},
    {"absent", "LIST", FOR_FILES, set_absent, 0,
     "the words for no value, with commas between (NA, N/A, NULL...)"},
    {"date-order", "ORDER", FOR_FILES, set_date_order, 0,
     "dmy or mdy, for dates such as 01/02/2024 (from the dates)"},
    {"no-header", NULL, FOR_FILES, set_switch, AT(input.no_header), "the table's first row is data"},
    {"format", "NAME", FOR_FILES, set_format, 0, FORMAT_NAMES " (from the name, else libsvm)"},
    {"encoding", "NAME", FOR_FILES, set_text, AT(input.encoding), "of the file (UTF-8)"},
    {"delimiter", "C", FOR_FILES, set_delimiter, 0, "between fields (from the first rows)"},
    {"decimal", "C", FOR_FILES, set_decimal, 0, "the decimal mark, . or , (from the numbers)"},
    {"skip-bad", NULL, FOR_FILES, set_switch, AT(skip_bad), "count bad rows and go on"},
    {"epochs", "T", FOR_LEARN, set_count, AT(epochs), "passes over the file (1)"},
    {"shuffle", NULL, FOR_LEARN, set_switch, AT(shuffle),
     "a new random order each pass; holds the rows in memory"},
    {"seed", "N", FOR_LEARN, set_count, AT(seed), "for --shuffle (0)"},
    {"nats", "URL", FOR_STREAM, set_text, AT(nats),
     "publish to a NATS stream instead; several URLs take commas"},
    {"task", "NAME", FOR_SETTINGS, set_setting, .setting = &setting_task},
    {"interval", "P", FOR_SETTINGS, set_setting, .setting = &setting_interval},
    {"algorithm", "NAME", FOR_SETTINGS, set_setting, .setting = &setting_algorithm},
    {"lambda", "L", FOR_SETTINGS, set_setting, .setting = &setting_lambda},
    {"classes", "LIST", FOR_SETTINGS, set_classes, 0, "NEG,POS, a longer list, or open (from the labels)",
     &setting_classes},
    {"bits", "N", FOR_SETTINGS, set_setting, .setting = &setting_bits},
    {"ngrams", "N", FOR_SETTINGS | FOR_CONFIGURE, set_setting, .setting = &setting_ngrams},
    {"word-counts", NULL, FOR_SETTINGS, set_setting, .setting = &setting_word_counts},
    {"cross", "A,B", FOR_SETTINGS | FOR_CONFIGURE, set_cross, 0,
     "add the products of two named fields (repeatable)"},
    {"shadows", "NAME", FOR_CREATE, set_setting, .setting = &setting_shadows},
    {"threshold", "P", FOR_SETTINGS | FOR_CONFIGURE, set_setting, .setting = &setting_threshold},
    {"min-precision", "P", FOR_SETTINGS | FOR_CONFIGURE, set_setting, .setting = &setting_min_precision},
    {"abstain-below", "P", FOR_SETTINGS | FOR_CONFIGURE, set_setting, .setting = &setting_abstain_below},
    {"max-features", "N", FOR_SETTINGS | FOR_CONFIGURE, set_setting, .setting = &setting_max_features},
    {"set", "NAME=VALUE", FOR_SETTINGS | FOR_CONFIGURE, set_any_setting, 0,
     "any other setting that perceptd --help lists (repeatable)"},
    {"explain", NULL, FOR_PREDICT, set_switch, AT(explain), "add the features that moved each score most"},
    {"probabilities", NULL, FOR_PREDICT, set_switch, AT(probabilities),
     "print a probability in place of each score"},
    {"top", "N", FOR_PREDICT | FOR_FEATURES, set_count, AT(top),
     "how many of the best classes to add, or of the features to print"},
    {"class", "CLASS", FOR_FEATURES, set_text, AT(wanted_class), "only those that speak for this class"},
    {"rename", "CLASS", FOR_CLASSES, set_renamed, AT(renamed),
     "a class to rename (repeatable, as are the next two)"},
    {"to", "CLASS", FOR_CLASSES, set_new_name, 0, "its new name; if another class has that, the two merge"},
    {"remove", "CLASS", FOR_CLASSES, set_removed, 0, "a class to remove"},
    {"undo", NULL, FOR_PROMOTE, set_switch, AT(undoing), "swap back the model that a promotion displaced"},
    {"count", "N", FOR_WATCH, set_count, AT(count), "stop after N updates"},
    {"weights", NULL, FOR_EXPORT, set_switch, AT(weights), "write a table of index and weight instead"},
    {"names", NULL, FOR_EXPORT, set_switch, AT(with_names), "add the names of the strongest features"},
    {"delete", NULL, FOR_SAVE, set_switch, AT(deleting), "delete the restore point instead"},
    {"replace", NULL, FOR_SAVE, set_switch, AT(replacing), "overwrite a restore point that has this tag"},
    {"model", "NAME", FOR_ALL, set_text, AT(model), "which model (default)"},
    {"address", "ADDRESS", FOR_ALL, set_text, AT(address),
     "of the daemon, or several with commas ($PERCEPT_ADDRESS, else tcp://127.0.0.1:7410)"},
    {"key", "FILE", FOR_ALL, set_key, 0, "this client's secret key ($PERCEPT_KEY)"},
    {"daemon-key", "FILE", FOR_ALL, set_text, AT(daemon_key),
     "the daemon's public key ($PERCEPT_DAEMON_KEY)"},
    {"timeout", "SECONDS", FOR_ALL, set_count, AT(timeout_s),
     "to wait for a daemon that is silent or restarting (30)"},
    {"json", NULL, FOR_ALL, set_switch, AT(json), "print one JSON object"},
    {"help", NULL, FOR_ALL, set_switch, AT(help), "this text; after a verb, its own flags"},
    {"version", NULL, FOR_ALL, set_switch, AT(version), "the version"},
};

void command_print_help(const command *c, const verb *verbs) {
    const verb *v = c->verb;
    if (v != NULL) {
        printf("Usage: percept %s%s%s [FLAG]...\n  %s\n", v->name, v->operand ? " " : "",
               v->operand ? v->operand : "", v->help);
    } else {
        puts("Usage: percept VERB [FLAG]...\nThe command line of perceptd, the online-learning "
             "daemon.\n\nVerbs:");
        for (v = verbs; v->name != NULL; v++)
            printf("  %s %-*s %s\n", v->name, 20 - (int)strlen(v->name), v->operand ? v->operand : "",
                   v->help);
    }
    puts("\nFlags, with their defaults:");
    for (const flag *x = flags; x < flags + COUNT_OF(flags); x++)
        if (x->group & (v->groups | FOR_ALL))
            printf("  --%s %-*s %s\n", x->name, 18 - (int)strlen(x->name), x->value ? x->value : "",
                   x->help ? x->help : setting_describe(x->setting).text);
}

static bool take_words(command *c, const verb *verbs, char **words, int count, fault *f) {
    for (const verb *v = verbs; count > 0 && v->name != NULL; v++)
        c->verb = strcmp(v->name, words[0]) == 0 ? v : c->verb;
    c->help |= count > 0 && strcmp(words[0], "help") == 0;
    if (c->help || c->version)
        return true;
    if (c->verb == NULL)
        return count > 0 ? refuse(f, "unknown verb %s", QUOTE(span_of(words[0])))
                         : refuse(f, "a verb is needed");
    int wanted = c->verb->operand ? 2 : 1;
    if (count < wanted)
        return refuse(f, "%s needs a %s", c->verb->name, c->verb->operand);
    c->operand = c->input.path = words[wanted - 1];
    return count == wanted || refuse(f, "unexpected argument %s%s", QUOTE(span_of(words[wanted])),
                                     wanted == 1 ? "; a model is named with --model" : "");
}

bool command_parse(command *c, const verb *verbs, int argc, char **argv, fault *f) {
    *c = (command){.epochs = 1, .settings = json_object()};
    struct option known[COUNT_OF(flags) + 1] = {0};
    bool given[COUNT_OF(flags)] = {0};
    /* In reverse order, so that --key is taken as the flag of every verb. */
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        known[COUNT_OF(flags) - 1 - i] =
            (struct option){flags[i].name, flags[i].value != NULL, NULL, FIRST_FLAG + (int)i};
    for (int code; (code = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        c->help |= code == 'h';
        if (code == ':' || code == '?')
            return refuse(f, code == ':' ? "%s needs a value" : "unknown flag %s",
                          QUOTE(span_of(argv[optind - 1])));
        const flag *x = code == 'h' ? NULL : &flags[code - FIRST_FLAG];
        if (x != NULL && !(given[x - flags] = x->set(c, x, optarg, f)))
            return fail_at(f, "--%s: ", x->name);
    }
    if (!take_words(c, verbs, argv + optind, argc - optind, f))
        return false;
    for (size_t i = 0; i < COUNT_OF(flags) && !c->help && !c->version; i++)
        if (given[i] && !(flags[i].group & (c->verb->groups | FOR_ALL)))
            return refuse(f, "--%s is not a flag of %s", flags[i].name, c->verb->name);
    if (c->verb != NULL)
        assign_key_flags(c);
    return true;
}

void command_fini(command *c) {
    absent_fini(&c->input.columns.absent);
    publisher_destroy(c->publisher);
    percept_disconnect(c->client);
    json_decref(c->settings);
}
