/* The features of `text`: its words and word n-grams. */
#include "proto/features/features.h"

#include "proto/base/hash.h"
#include "proto/features/tokeniser.h"

/* The last few words, newest first. `hashes[n]` is of the n + 1 newest words. */
typedef struct {
    span words[MAX_NGRAMS];
    uint64_t hashes[MAX_NGRAMS];
    size_t count;
} window;

static void slide(window *w, span newest, size_t longest) {
    w->count = size_min(w->count + 1, longest);
    for (size_t n = w->count; n-- > 1;) {
        w->words[n] = w->words[n - 1];
        w->hashes[n] = hash_after(w->hashes[n - 1], newest);
    }
    w->words[0] = newest;
    w->hashes[0] = hash_after(SEED_WORD, newest);
}

/* Empties the set of hashes seen, sized so that it never fills. A word and its gap take two bytes or more. */
static bool clear_seen(feature_maker *m, size_t text_size, fault *f) {
    size_t most = size_min((text_size / 2 + 1) * (m->settings->ngrams + 1), MAX_FEATURES + 1);
    size_t slots = 16;
    while (slots < 3 * most / 2)
        slots *= 2;
    void *seen = buffer_renew(&m->words, slots * sizeof(uint64_t));
    if (seen == NULL)
        return fail_memory(f);
    memset(seen, 0, m->words.size);
    return true;
}

/* The set is no hash_table, whose keys are too short: with that, learning from text is 3% slower. */
static inline bool seen_before(feature_maker *m, uint64_t hash) {
    uint64_t *seen = BUFFER_ITEMS(&m->words, uint64_t);
    size_t mask = BUFFER_COUNT(&m->words, uint64_t) - 1;
    uint64_t key = hash | 1; /* 0 marks a free slot */
    size_t slot = (hash >> 32) & mask;
    while (seen[slot] != 0 && seen[slot] != key)
        slot = (slot + 1) & mask;
    bool found = seen[slot] == key;
    seen[slot] = key;
    return found;
}

static bool add_words(feature_maker *m, uint64_t hash, const span *newest_first, size_t count, fault *f) {
    if (!m->settings->word_counts && seen_before(m, hash))
        return true;
    size_t name_start = m->names.size;
    for (size_t n = count; m->named && n-- > 0;) {
        buffer_append(&m->names, newest_first[n].data, newest_first[n].size);
        buffer_append(&m->names, " ", n > 0);
    }
    return features_add_word(m, hash, name_start, f) || fail_at(f, "text: ");
}

/* What add_words() does for single words that need no name, into room that has been reserved. */
static inline void add_plain_word(feature_maker *m, span text) {
    uint64_t hash = hash_after(SEED_WORD, text);
    size_t is_new = m->settings->word_counts || !seen_before(m, hash);
    *(uint64_t *)(void *)(m->entries.data + m->entries.size) =
        features_entry(features_word_index(m, hash), 1);
    m->entries.size += is_new * sizeof(uint64_t);
    m->added += is_new;
}

static bool add_all_words(feature_maker *m, span text, fault *f) {
    if (!text_fold(text, &m->folded) || !buffer_append(&m->folded, &(uint64_t){0}, sizeof(uint64_t)))
        return fail_memory(f);
    size_t size = m->folded.size - sizeof(uint64_t);
    if (!clear_seen(m, size, f))
        return false;
    bool are_plain = !m->named && m->settings->ngrams == 1 && m->added + size <= m->most_added &&
                     buffer_reserve(&m->entries, (size + 1) * sizeof(uint64_t));
    tokeniser t = {.rest = {m->folded.data, size}};
    window last = {0};
    for (word w; tokeniser_next(&t, &w);) {
        if (w.pair.size > 0 && !add_words(m, hash_after(SEED_WORD, w.pair), &w.pair, 1, f))
            return false;
        if (are_plain) {
            add_plain_word(m, w.text);
            continue;
        }
        slide(&last, w.text, m->settings->ngrams);
        for (size_t n = 0; n < last.count; n++)
            if (!add_words(m, last.hashes[n], last.words, n + 1, f))
                return false;
    }
    return true;
}

typedef struct {
    size_t place;
    size_t start; /* in `held_bytes` */
    size_t size;
} held_text;

bool features_hold_text(feature_maker *m, size_t place, span text, fault *f) {
    held_text held = {place, m->held_bytes.size, text.size};
    return (buffer_append(&m->held_texts, &held, sizeof held) &&
            buffer_append(&m->held_bytes, text.data, text.size)) ||
           fail_memory(f);
}

static int compare_held(const void *a, const void *b) {
    const held_text *x = a;
    const held_text *y = b;
    if (x->place != y->place)
        return x->place < y->place ? -1 : 1;
    return (x->start > y->start) - (x->start < y->start);
}

/* The texts are joined after their own bytes, which stay where they are once the room is reserved. */
bool features_add_held_texts(feature_maker *m, fault *f) {
    held_text *all = BUFFER_ITEMS(&m->held_texts, held_text);
    size_t count = BUFFER_COUNT(&m->held_texts, held_text);
    buffer *bytes = &m->held_bytes;
    size_t joined_start = bytes->size;
    if (!buffer_reserve(bytes, bytes->size + count))
        return fail_memory(f);
    qsort(all, count, sizeof *all, compare_held);
    for (size_t i = 0; i < count; i++) {
        buffer_append(bytes, bytes->data + all[i].start, all[i].size);
        buffer_append(bytes, " ", 1);
    }
    bool ok = add_all_words(m, span_after(buffer_span(bytes), joined_start), f);
    buffer_clear(&m->held_texts);
    buffer_clear(bytes);
    return ok;
}

bool features_add_text(feature_maker *m, span text, fault *f) {
    if (m->lists_cells) {
        named_field own = features_field(m, span_of("text"));
        return text.size == 0 || features_list_cell(m, &own, (field_cell){.kind = CELL_TEXT}, f);
    }
    if (m->held_texts.size > 0)
        return features_hold_text(m, SIZE_MAX, text, f);
    return add_all_words(m, text, f);
}

bool features_read_text(feature_maker *m, const object *text, fault *f) {
    span given;
    m->has_read_names = true;
    return read_text(text, "text", &given, f) && features_add_text(m, given, f);
}
