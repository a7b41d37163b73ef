/* The models that the flags and the configuration file declare, with their settings turned from text to
 * msgpack. */
#include "daemon/server/options.h"

#include "daemon/models/settings/settings.h"

#include <stdio.h>

/* As on the command line, 1.0 is the integer 1. */
static void pack_label(buffer *out, span text) {
    char copy[MAX_LABEL_BYTES];
    char *end = NULL;
    snprintf(copy, sizeof copy, "%.*s", (int)text.size, text.data);
    long long integer = strtoll(copy, &end, 10);
    double number = 0;
    if (end != copy && *end == '\0')
        pack_int(out, integer);
    else if (number_parse(text, &number) && fabs(number) < 0x1p53 && number == trunc(number))
        pack_int(out, (int64_t)number);
    else
        pack_text(out, text);
}

static size_t count_items(span text, char separator) {
    size_t count = 1;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == separator;
    return count;
}

static void pack_list(buffer *out, span text, char separator, void (*pack_item)(buffer *, span)) {
    size_t count = count_items(text, separator);
    pack_array(out, count);
    while (count-- > 0)
        pack_item(out, text_trim(span_take_until(&text, separator)));
}

static void pack_cross(buffer *out, span text) {
    pack_list(out, text, '*', pack_text);
}

/* From "body: text, zip: category". */
static void pack_pairs_as_map(buffer *out, span text) {
    size_t count = count_items(text, ',');
    pack_map(out, count);
    while (count-- > 0) {
        span pair = span_take_until(&text, ',');
        pack_text(out, text_trim(span_take_until(&pair, ':')));
        pack_text(out, text_trim(pair));
    }
}

static void pack_setting(buffer *out, const setting *which, const char *value) {
    char *end = NULL;
    double number = strtod(value, &end);
    bool is_name = which->type == SETTING_NAME;
    if (which->type == SETTING_LABELS && strcmp(value, "open") != 0)
        pack_list(out, span_of(value), ',', pack_label);
    else if (which->type == SETTING_PAIRS)
        pack_list(out, span_of(value), ',', pack_cross);
    else if (which->type == SETTING_NAMES)
        pack_list(out, span_of(value), ',', pack_text);
    else if (which->type == SETTING_MAP)
        pack_pairs_as_map(out, span_of(value));
    else if (!is_name && (strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0))
        pack_bool(out, strcasecmp(value, "true") == 0);
    else if (is_name || end == value || *end != '\0')
        pack_text(out, span_of(value));
    else if (fabs(number) < 0x1p53 && number == trunc(number))
        pack_int(out, (int64_t)number);
    else
        pack_double(out, number);
}

bool options_declare(options *o, span model, const char *name, const char *value, fault *f) {
    declaration *d = dict_ensure(&o->declarations, model, sizeof *d);
    if (d == NULL)
        return fail_memory(f);
    if (name != NULL && !settings_has(span_of(name)))
        return refuse(f, "there is no such setting of a model");
    scoped_buffer earlier = buffer_take(&d->packed);
    object kept = d->settings;
    fields map = fields_open(&d->packed);
    if (name != NULL)
        pack_setting(field(&map, name), settings_find(span_of(name)), value);
    for (uint32_t i = 0; i < kept.via.map.size; i++) {
        char key[MAX_NAME_BYTES];
        span given = object_span(&kept.via.map.ptr[i].key);
        snprintf(key, sizeof key, "%.*s", (int)given.size, given.data);
        if (name == NULL || strcmp(key, name) != 0)
            pack_object(field(&map, key), &kept.via.map.ptr[i].val);
    }
    return d->packed.failed ? fail_memory(f)
                            : unpack_map(&d->unpacker, buffer_span(&d->packed), MAX_ITEMS, &d->settings, f);
}

bool declaration_check(declaration *d, fault *f) {
    settings checked;
    if (!settings_merge(&checked, NULL, &d->settings, f))
        return false;
    settings_fini(&checked);
    return true;
}

const object *options_default_settings(const options *o) {
    return &((const declaration *)dict_find(&o->declarations, span_of(DEFAULT_MODEL)))->settings;
}

void options_fini(options *o) {
    DICT_EACH (declaration, d, &o->declarations) {
        unpacker_fini(&d->unpacker);
        buffer_fini(&d->packed);
    }
    dict_fini(&o->declarations);
    dict_fini(&o->lines);
}
