/* The setting `roles`: what each named field of a model is for. A field's role decides its features, whatever
 * type its value arrives in, so a CSV's cell, a DataFrame's and a producer's all read alike. */
#pragma once

#include "proto/base/date.h"
#include "proto/roles/absent.h"

extern const setting setting_roles;

enum { MAX_ROLES = 1 << 16, MAX_PADDED_DIGITS = 20 };

typedef enum { FIELD_NUMBER, FIELD_CATEGORY, FIELD_TEXT, FIELD_DATE, FIELD_IGNORED } field_kind;

typedef struct {
    field_kind kind;
    bool has_decimal_comma; /* number:comma */
    bool is_exact;          /* category:exact, whose cells are only trimmed */
    bool keeps_na;          /* category:keep-na, for codes such as those of regions */
    unsigned digits;        /* category:5, whose whole numbers get their leading zeros back */
    date_order order;       /* date:dmy and date:mdy */
} field_role;

typedef struct {
    char text[24];
} role_word;

bool role_parse(span word, field_role *role);
role_word role_spell(field_role role);
bool roles_equal(field_role a, field_role b);
/* Whether a trimmed cell stands for no value. */
bool role_finds_absent(const field_role *role, const absent_words *absent, span cell);

/* A value in a dict, whose key is the folded name. */
typedef struct {
    field_role role;
    uint64_t hash;
    size_t place; /* in the order of their adding, which is the order in which texts are joined */
} named_role;

/* A zeroed table is empty. A hash_table cannot hold 64-bit hashes, and the second step that it would need
 * makes learning from named fields 2% slower. */
typedef struct {
    dict by_name;
    buffer by_hash; /* of named_role *, open addressed and at most half full */
    size_t name_bytes;
} role_table;

/* Gives a name, which need not be folded, a role. Unless `replace`, a name that has one keeps it. */
bool roles_put(role_table *t, span name, field_role role, bool replace, fault *f);
/* Puts the entries of the setting's value, which may be NULL. */
bool roles_read(role_table *t, const object *map, fault *f);
/* Puts all of `from` into an empty table. */
bool roles_copy(role_table *t, const role_table *from, fault *f);
void roles_pack(const role_table *t, buffer *out);
void roles_fini(role_table *t);
size_t roles_bytes(const role_table *t);

/* By the hash of the folded name. NULL if it has no role. */
static inline const named_role *roles_find(const role_table *t, uint64_t hash) {
    if (t->by_hash.size == 0)
        return NULL;
    const named_role *const *slots = BUFFER_ITEMS(&t->by_hash, const named_role *);
    size_t mask = BUFFER_COUNT(&t->by_hash, named_role *) - 1;
    size_t slot = hash & mask;
    while (slots[slot] != NULL && slots[slot]->hash != hash)
        slot = (slot + 1) & mask;
    return slots[slot];
}
