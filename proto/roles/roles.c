#include "proto/roles/roles.h"

#include "proto/base/hash.h"

#include <stdio.h>

enum { MAX_NAMES_BYTES = 4 << 20, BYTES_PER_ROLE = 128, LEAST_SLOTS = 16 };

const setting setting_roles = {"roles", "named fields, each as a number, category, text, date or ignored",
                               SETTING_MAP, .default_text = "none"};

static const struct {
    const char *word;
    field_role role;
} words[] = {
    {"number", {FIELD_NUMBER}},
    {"number:comma", {FIELD_NUMBER, .has_decimal_comma = true}},
    {"category", {FIELD_CATEGORY}},
    {"category:exact", {FIELD_CATEGORY, .is_exact = true}},
    {"category:keep-na", {FIELD_CATEGORY, .keeps_na = true}},
    {"text", {FIELD_TEXT}},
    {"date", {FIELD_DATE}},
    {"date:dmy", {FIELD_DATE, .order = DATE_DAY_FIRST}},
    {"date:mdy", {FIELD_DATE, .order = DATE_MONTH_FIRST}},
    {"ignored", {FIELD_IGNORED}},
};

bool role_parse(span word, field_role *role) {
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *role = words[i].role;
        if (span_is(word, words[i].word))
            return true;
    }
    for (unsigned digits = 2; digits <= MAX_PADDED_DIGITS; digits++) {
        *role = (field_role){FIELD_CATEGORY, .digits = digits};
        if (span_is(word, role_spell(*role).text))
            return true;
    }
    return false;
}

bool roles_equal(field_role a, field_role b) {
    return a.kind == b.kind && a.has_decimal_comma == b.has_decimal_comma && a.is_exact == b.is_exact &&
           a.keeps_na == b.keeps_na && a.digits == b.digits && a.order == b.order;
}

role_word role_spell(field_role role) {
    role_word word;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (roles_equal(role, words[i].role)) {
            snprintf(word.text, sizeof word.text, "%s", words[i].word);
            return word;
        }
    }
    snprintf(word.text, sizeof word.text, "category:%u", role.digits);
    return word;
}

bool role_finds_absent(const field_role *role, const absent_words *absent, span cell) {
    if (cell.size == 0)
        return true;
    if (role->is_exact || (role->keeps_na && span_is(cell, "NA")))
        return false;
    if ((role->kind == FIELD_NUMBER || role->kind == FIELD_DATE) && absent_among_numbers(cell))
        return true;
    return absent_has(absent, cell);
}

static void index_role(buffer *by_hash, named_role *entry) {
    named_role **slots = BUFFER_ITEMS(by_hash, named_role *);
    size_t mask = BUFFER_COUNT(by_hash, named_role *) - 1;
    size_t slot = entry->hash & mask;
    while (slots[slot] != NULL)
        slot = (slot + 1) & mask;
    slots[slot] = entry;
}

static bool make_room(role_table *t, fault *f) {
    if (2 * dict_count(&t->by_name) < BUFFER_COUNT(&t->by_hash, named_role *))
        return true;
    buffer larger = {0};
    if (!buffer_grow_zeroed(&larger, size_max(2 * t->by_hash.size, LEAST_SLOTS * sizeof(named_role *))))
        return fail_memory(f);
    DICT_EACH (named_role, entry, &t->by_name)
        index_role(&larger, entry);
    buffer_fini(&t->by_hash);
    t->by_hash = larger;
    return true;
}

static bool put_folded(role_table *t, span name, field_role role, bool replace, fault *f) {
    if (name.size == 0)
        return refuse(f, "a name in roles is empty");
    named_role *entry = dict_find(&t->by_name, name);
    if (entry != NULL) {
        if (replace)
            entry->role = role;
        return true;
    }
    size_t count = dict_count(&t->by_name);
    if (count == MAX_ROLES || t->name_bytes + name.size > MAX_NAMES_BYTES)
        return fail(f, FAULT_TOO_LARGE, "roles is over the limit of %d names, or of %d bytes of them",
                    MAX_ROLES, MAX_NAMES_BYTES);
    if (!make_room(t, f))
        return false;
    entry = dict_add(&t->by_name, name, sizeof *entry);
    if (entry == NULL)
        return fail_memory(f);
    *entry = (named_role){role, hash_name(name), count};
    t->name_bytes += name.size;
    index_role(&t->by_hash, entry);
    return true;
}

bool roles_put(role_table *t, span name, field_role role, bool replace, fault *f) {
    scoped_buffer folded = {0};
    return fold_name(&name, &folded, f) && put_folded(t, name, role, replace, f);
}

static bool read_entry(role_table *t, const msgpack_object_kv *entry, fault *f) {
    span name;
    span word;
    field_role role;
    if (!read_text(&entry->key, "a name in roles", &name, f) || !read_text(&entry->val, "a role", &word, f))
        return false;
    if (!role_parse(word, &role))
        return refuse(f, "roles: %s cannot be %s: a role is number, category, text, date or ignored",
                      QUOTE(name), QUOTE(word));
    return roles_put(t, name, role, true, f);
}

bool roles_read(role_table *t, const object *map, fault *f) {
    if (map == NULL)
        return true;
    if (!read_type(map, setting_roles.name, MSGPACK_OBJECT_MAP, f))
        return false;
    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (!read_entry(t, &map->via.map.ptr[i], f))
            return false;
    return true;
}

bool roles_copy(role_table *t, const role_table *from, fault *f) {
    DICT_EACH (named_role, entry, &from->by_name)
        if (!put_folded(t, dict_key(entry), entry->role, true, f))
            return false;
    return true;
}

void roles_pack(const role_table *t, buffer *out) {
    pack_map(out, dict_count(&t->by_name));
    DICT_EACH (named_role, entry, &t->by_name) {
        pack_text(out, dict_key(entry));
        pack_text(out, span_of(role_spell(entry->role).text));
    }
}

void roles_fini(role_table *t) {
    dict_fini(&t->by_name);
    buffer_fini(&t->by_hash);
    t->name_bytes = 0;
}

size_t roles_bytes(const role_table *t) {
    return t->name_bytes + dict_count(&t->by_name) * BYTES_PER_ROLE;
}
