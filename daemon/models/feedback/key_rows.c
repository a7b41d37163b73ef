#include "daemon/models/feedback/key_rows.h"

#include "daemon/models/records/row_codec.h"

#include <inttypes.h>

/* A label whose key is not in memory reads this much. Larger pages would be written a little more cheaply. */
enum { PAGE_BYTES = 16 << 10 };

static size_t page_count(const key_rows *r) {
    return FIFO_COUNT(&r->pages, row_page);
}

static row_page *page_at(const key_rows *r, size_t i) {
    return &FIFO_ITEMS(&r->pages, row_page)[i];
}

static uint64_t end_of(const row_page *page) {
    return page->first + BUFFER_COUNT(&page->starts, uint32_t);
}

static size_t bytes_of(const row_page *page) {
    return sizeof *page + page->bytes.capacity + page->starts.capacity;
}

static void page_fini(row_page *page) {
    BUFFERS_DO(buffer_fini, &page->bytes, &page->starts);
}

void key_rows_fini(key_rows *r) {
    key_rows_evict(r, UINT64_MAX, 0);
}

size_t key_rows_bytes(const key_rows *r) {
    return r->bytes + bytes_of(&r->fetched);
}

/* A page that follows a full one is likely to fill up too, so it gets all its room at once. */
static row_page *page_with_room(key_rows *r, uint64_t position, size_t size) {
    row_page *last = page_count(r) > 0 ? page_at(r, page_count(r) - 1) : NULL;
    if (last != NULL && last->bytes.size + size <= PAGE_BYTES)
        return last;
    row_page page = {position};
    if (last != NULL)
        buffer_reserve(&page.bytes, size_max(size, PAGE_BYTES));
    if (!fifo_push(&r->pages, &page, sizeof page)) {
        page_fini(&page);
        return NULL;
    }
    r->bytes += bytes_of(&page);
    return page_at(r, page_count(r) - 1);
}

bool key_rows_add(key_rows *r, uint64_t position, const span *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    row_page *page = page_with_room(r, position, LONGEST_VARINT + size);
    if (page == NULL)
        return false;
    size_t bytes_before = bytes_of(page);
    bool ok = buffer_reserve(&page->bytes, LONGEST_VARINT + size) &&
              buffer_append(&page->starts, &(uint32_t){(uint32_t)page->bytes.size}, sizeof(uint32_t));
    r->bytes += bytes_of(page) - bytes_before;
    if (!ok)
        return false;
    char *end = put_varint(page->bytes.data + page->bytes.size, size);
    for (size_t i = 0; i < count; i++)
        end = put_bytes(end, parts[i].data, parts[i].size);
    page->bytes.size = (size_t)(end - page->bytes.data);
    return true;
}

void key_rows_truncate(key_rows *r, uint64_t end) {
    while (page_count(r) > 0) {
        row_page *last = page_at(r, page_count(r) - 1);
        if (last->first < end) {
            if (end < end_of(last))
                last->bytes.size = BUFFER_ITEMS(&last->starts, uint32_t)[end - last->first];
            last->starts.size = (end - last->first) * sizeof(uint32_t);
            return;
        }
        r->bytes -= bytes_of(last);
        page_fini(last);
        r->pages.items.size -= sizeof *last;
    }
}

void key_rows_evict(key_rows *r, uint64_t before, size_t most_bytes) {
    while (r->bytes > most_bytes && end_of(page_at(r, 0)) <= before) {
        r->bytes -= bytes_of(page_at(r, 0));
        page_fini(page_at(r, 0));
        FIFO_POP(&r->pages, row_page);
    }
    fifo_tidy(&r->pages);
    if (most_bytes == 0 && end_of(&r->fetched) <= before)
        page_fini(&r->fetched);
}

static const row_page *find_page(const key_rows *r, uint64_t position) {
    if (page_count(r) == 0 || position < page_at(r, 0)->first)
        return NULL;
    size_t low = 0;
    for (size_t high = page_count(r) - 1; low < high;) {
        size_t middle = low + (high - low + 1) / 2;
        if (page_at(r, middle)->first <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return page_at(r, low);
}

static bool page_has(const row_page *page, uint64_t position) {
    return position >= page->first && position < end_of(page);
}

static bool fetch(row_page *page, uint64_t position, const page_source *source, fault *f) {
    uint64_t last = 0;
    buffer_clear(&page->starts);
    buffer_recycle(&page->bytes);
    if (!source->read(source->context, position, &page->bytes, &last, f))
        return false;
    span rest = buffer_span(&page->bytes);
    uint32_t start = 0;
    for (span piece; take_piece(&rest, &piece); start = (uint32_t)(page->bytes.size - rest.size))
        buffer_append(&page->starts, &start, sizeof start);
    page->first = last + 1 - BUFFER_COUNT(&page->starts, uint32_t);
    if (page->starts.failed) {
        buffer_clear(&page->starts);
        return fail_memory(f);
    }
    return page_has(page, position) ||
           fail(f, FAULT_SYSTEM, "the state folder is damaged: it lacks the row of key number %" PRIu64,
                position);
}

static span rest_of(const row_page *page, uint64_t position) {
    return span_after(buffer_span(&page->bytes),
                      BUFFER_ITEMS(&page->starts, uint32_t)[position - page->first]);
}

bool key_rows_get(key_rows *r, uint64_t position, const page_source *source, span *bytes, fault *f) {
    const row_page *page = find_page(r, position);
    if (page == NULL) {
        page = &r->fetched;
        if (!page_has(page, position) && !fetch(&r->fetched, position, source, f))
            return false;
    }
    r->last_page = page->first;
    span rest = rest_of(page, position);
    return take_piece(&rest, bytes);
}

/* A commit seldom begins where a page in memory does, and each record costs the store some writing of its
 * own. So a stored page joins the rest of one with the next. */
uint64_t key_rows_copy_page(const key_rows *r, uint64_t position, uint64_t end, buffer *out) {
    for (size_t size = 0; position < end;) {
        const row_page *page = find_page(r, position);
        span rest = rest_of(page, position);
        if (size > 0 && size + rest.size > PAGE_BYTES + PAGE_BYTES / 2)
            break;
        buffer_append(out, rest.data, rest.size);
        size += rest.size;
        position = end_of(page);
    }
    return position;
}
