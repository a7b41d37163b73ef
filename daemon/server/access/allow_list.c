#include "daemon/server/access/allow_list.h"

#include "proto/base/clock.h"
#include "proto/base/text.h"
#include "proto/curve/key.h"
#include "proto/curve/token.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { REFUSAL_LOG_MS = 5000 };

static const struct {
    const char *name;
    unsigned grants;
} words[] = {{"read", RIGHT_READ}, {"write", RIGHT_WRITE}, {"admin", ALL_RIGHTS}};

static span take_word(span *rest) {
    *rest = text_trim(*rest);
    span word = {rest->data, size_min(strcspn(rest->data, " \t\r\n"), rest->size)};
    *rest = span_after(*rest, word.size);
    return word;
}

static unsigned granted_by(span word) {
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_is(word, words[i].name))
            return words[i].grants;
    return 0;
}

/* A comma at the end of a word carries the list on, and a colon ends it with a pattern. What follows is a
 * remark, which must not look like a part that has slipped, since the key would get more than was meant. */
static bool read_rights(span rest, grant *g, fault *f) {
    for (bool more = true; more;) {
        span pattern = take_word(&rest);
        bool has_pattern = span_has(pattern, ':');
        span list = span_take_until(&pattern, ':');
        more = !has_pattern && list.size > 0 && list.data[list.size - 1] == ',';
        do {
            span word = span_take_until(&list, ',');
            if (granted_by(word) == 0)
                return refuse(f, "rights are read, write or admin, with commas between, not %s", QUOTE(word));
            g->rights |= granted_by(word);
        } while (list.size > 0);
        if (has_pattern && !grant_limit(g, pattern, f))
            return false;
    }
    span next = take_word(&rest);
    if (next.size > 0 &&
        (next.data[0] == ':' || (next.size > 1 && next.data[next.size - 1] == '*' && next.data[0] != '*')))
        return refuse(f, "a pattern follows the rights with a colon and no space, as in read:shop-*");
    return granted_by(next) == 0 || refuse(f, "rights need commas between them");
}

static bool add_entry(allow_list *list, span name, const grant *g, fault *f) {
    grant *kept = dict_add(&list->grants, name, sizeof *kept);
    if (kept == NULL)
        return fail_memory(f);
    *kept = *g;
    return true;
}

static bool read_token_line(span digest, span rest, allow_list *list, fault *f) {
    span digits = span_after(digest, strlen(DIGEST_PREFIX));
    grant g = {0};
    if (digits.size != DIGEST_DIGITS || strspn(digits.data, "0123456789abcdef") != DIGEST_DIGITS)
        return refuse(f, "a token's digest is " DIGEST_PREFIX " and %d of 0-9a-f", DIGEST_DIGITS);
    if (dict_find(&list->grants, digest) != NULL)
        return refuse(f, "the token is listed twice");
    return read_rights(rest, &g, f) && add_entry(list, digest, &g, f);
}

/* Z85 has "#" among its characters, so a comment is a first word that starts with it and is no key. */
static bool read_line(span line, allow_list *list, fault *f) {
    line = text_without_byte_order_mark(line);
    span word = take_word(&line);
    curve_key key;
    bool is_key = key_parse(word, false, &key, f);
    grant g = {0};
    if (!is_key && span_starts(word, span_of(DIGEST_PREFIX)))
        return read_token_line(word, line, list, f);
    if (span_starts(word, span_of(TOKEN_PREFIX)))
        return refuse(f, "it is a token itself, where the digest that percept token prints belongs");
    if (!is_key && (word.size == 0 || word.data[0] == '#'))
        return true;
    if (!is_key)
        return refuse(f,
                      "it is not a key, which is %d characters of Z85, nor a token's digest, which starts "
                      "with " DIGEST_PREFIX,
                      KEY_CHARACTERS);
    if (!read_rights(line, &g, f))
        return word.data[0] == '#' && text_trim(line).size == 0;
    if (dict_find(&list->grants, word) != NULL)
        return refuse(f, "the key is listed twice");
    if (list->takes_only_tokens)
        return refuse(f, "a client's key needs the daemon's own --key, and a restart");
    list->key_count++;
    list->has_limited_reader |= (g.rights & RIGHT_READ) && grant_is_limited(&g);
    return add_entry(list, word, &g, f);
}

static bool read_file(allow_list *list, const char *path, fault *f) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    for (size_t number = 1; ok && getline(&line, &room, file) >= 0; number++)
        ok = read_line(span_of(line), list, f) || fail_at(f, "%s:%zu: ", path, number);
    ok = ok && (!ferror(file) || fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno)));
    free(line);
    fclose(file);
    return ok;
}

static bool may_subscribe(const grant *listed) {
    return dict_key(listed).size == KEY_CHARACTERS && (listed->rights & RIGHT_READ);
}

static bool has_other_readers(const allow_list *before, const allow_list *now) {
    DICT_EACH (grant, old, &before->grants) {
        const grant *g = allow_list_grant(now, dict_key(old));
        if (may_subscribe(old) && !((g->rights & RIGHT_READ) && grant_has_same_pattern(g, old)))
            return true;
    }
    return before->has_limited_reader != now->has_limited_reader;
}

bool allow_list_read(allow_list *list, const char *path, fault *f) {
    allow_list now = {path, .takes_only_tokens = list->takes_only_tokens, .refused = list->refused,
                      .next_log_ms = list->next_log_ms};
    if (!read_file(&now, path, f)) {
        allow_list_fini(&now);
        return false;
    }
    now.has_other_readers = has_other_readers(list, &now);
    allow_list_fini(list);
    *list = now;
    return true;
}

void allow_list_fini(allow_list *list) {
    dict_fini(&list->grants);
}

const grant *allow_list_grant(const allow_list *list, span key_or_digest) {
    static const grant nothing = {0};
    const grant *g = dict_find(&list->grants, key_or_digest);
    return g ? g : &nothing;
}

bool allow_list_splits(const allow_list *list, span shadow, span shadowed) {
    DICT_EACH (grant, g, &list->grants)
        if (may_subscribe(g) && grant_covers(g, shadow) && !grant_covers(g, shadowed))
            return true;
    return false;
}

bool allow_list_note_refusal(allow_list *list) {
    list->refused++;
    if (clock_ms() < list->next_log_ms)
        return false;
    list->next_log_ms = clock_ms() + REFUSAL_LOG_MS;
    return true;
}
