#include "daemon/engine/publishing/alarms.h"

#include "daemon/engine/durability/durability.h"

#include <stdio.h>

static size_t count_in(span list) {
    return list.size / sizeof(model_alarm);
}

static const model_alarm *alarm_in(span list, size_t index) {
    return (const model_alarm *)(const void *)list.data + index;
}

static void name_restore_point(const point *before, model_alarm *a) {
    size_t used = strlen(a->message);
    snprintf(a->restore_point, sizeof a->restore_point, "%s", dict_key(before).data);
    snprintf(a->message + used, sizeof a->message - used, "; the last restore point from before that is %s",
             a->restore_point);
}

void alarms_list(const entry *e, buffer *list) {
    entry_list_alarms(e, list);
    const point *sound = safe_point_before(e, list);
    for (size_t i = 0; sound != NULL && i < BUFFER_COUNT(list, model_alarm); i++)
        if (alarm_is_from_learning(e, &BUFFER_ITEMS(list, model_alarm)[i]))
            name_restore_point(sound, &BUFFER_ITEMS(list, model_alarm)[i]);
}

static void pack_if_any(const char *text, buffer *out) {
    if (text[0] != '\0')
        pack_text(out, span_of(text));
    else
        pack_nil(out);
}

static void pack_alarm(const model_alarm *a, fields *map) {
    pack_text(field(map, "kind"), span_of(alarm_kind_name(a->kind)));
    pack_if_any(a->field, field(map, "field"));
    pack_text(field(map, "message"), span_of(a->message));
    pack_if_any(a->restore_point, field(map, "restore_point"));
}

void alarms_pack(span list, buffer *out) {
    pack_array(out, count_in(list));
    for (size_t i = 0; i < count_in(list); i++) {
        fields map = fields_open(out);
        pack_alarm(alarm_in(list, i), &map);
    }
}

model_alarm alarm_as_ended(const model_alarm *a) {
    model_alarm ended = *a;
    ended.restore_point[0] = '\0';
    if (a->field[0] != '\0')
        snprintf(ended.message, sizeof ended.message, "the %s alarm for the field %s has ended",
                 alarm_kind_name(a->kind), QUOTE(span_of(a->field)));
    else
        snprintf(ended.message, sizeof ended.message, "the %s alarm has ended", alarm_kind_name(a->kind));
    return ended;
}

void alarm_pack_event(const model_alarm *a, bool is_active, fields *map) {
    model_alarm told = is_active ? *a : alarm_as_ended(a);
    pack_alarm(&told, map);
    pack_bool(field(map, "active"), is_active);
}

void alarms_report(const entry *e, fields *out) {
    scoped_buffer list = {0};
    alarms_list(e, &list);
    alarms_pack(buffer_span(&list), field(out, "alarms"));
    out->out->failed |= list.failed;
}

static bool has(span list, const model_alarm *a) {
    for (size_t i = 0; i < count_in(list); i++)
        if (alarm_in(list, i)->kind == a->kind && strcmp(alarm_in(list, i)->field, a->field) == 0)
            return true;
    return false;
}

void alarms_tell(buffer *told, span now, alarm_callback *tell, void *context) {
    span before = buffer_span(told);
    for (size_t i = 0; i < count_in(before); i++)
        if (!has(now, alarm_in(before, i)))
            tell(context, alarm_in(before, i), false);
    for (size_t i = 0; i < count_in(now); i++)
        if (!has(before, alarm_in(now, i)))
            tell(context, alarm_in(now, i), true);
    buffer_fini(told);
    if (now.size > 0)
        buffer_append(told, now.data, now.size);
}
