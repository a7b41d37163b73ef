#include "proto/wire/setting.h"

#include "proto/base/text.h"

#include <stdio.h>

static bool read_word(const setting *s, const object *given, double *value, fault *f) {
    span word;
    if (!read_text(given, s->name, &word, f))
        return false;
    for (size_t i = 0; s->words[i] != NULL; i++) {
        *value = (double)i;
        if (span_is(word, s->words[i]))
            return true;
    }
    return refuse(f, "%s cannot be %s: %s", s->name, QUOTE(word), setting_describe(s).text);
}

bool setting_read(const setting *s, const object *map, double *value, fault *f) {
    const object *given = object_get(map, s->name);
    *value = s->default_value;
    if (given == NULL)
        return true;
    if (s->type == SETTING_SWITCH) {
        bool on = false;
        bool ok = read_bool(given, s->name, &on, f);
        *value = on;
        return ok;
    }
    if (s->type == SETTING_COUNT) {
        uint64_t count = 0;
        bool ok = read_uint(given, s->name, (uint64_t)s->least, (uint64_t)s->most, &count, f);
        *value = (double)count;
        return ok;
    }
    if (s->type == SETTING_WORD)
        return read_word(s, given, value, f);
    return read_number(given, s->name, s->least, s->most, value, f);
}

void setting_pack(const setting *s, double value, fields *map) {
    buffer *out = field(map, s->name);
    if (s->type == SETTING_WORD)
        pack_text(out, span_of(s->words[(size_t)value]));
    else if (s->type == SETTING_SWITCH)
        pack_bool(out, value != 0);
    else if (s->type == SETTING_COUNT)
        pack_uint(out, (uint64_t)value);
    else
        pack_double(out, value);
}

setting_help setting_describe(const setting *s) {
    const char *text = s->default_text;
    if (s->type == SETTING_WORD)
        text = s->words[(size_t)s->default_value];
    else if (s->type == SETTING_SWITCH)
        text = s->default_value != 0 ? "true" : "false";
    setting_help help;
    if (text != NULL)
        snprintf(help.text, sizeof help.text, "%s (%s)", s->help, text);
    else
        snprintf(help.text, sizeof help.text, "%s (%.15g)", s->help, s->default_value);
    return help;
}
