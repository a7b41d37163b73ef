#include "tests/unit/support.h"

#include "proto/wire/address.h"
#include "proto/wire/guard.h"

#include <msgpack.h>

#define BYTES(text)                                                                                          \
    (span) {                                                                                                 \
        text, sizeof(text) - 1                                                                               \
    }

TEST(the_guard_refuses_counts_that_the_frame_cannot_hold) {
    fault f;
    assert_false(guard_message(BYTES("\xdd\x08\x00\x00\x00"), SIZE_MAX, &f));
    assert_false(guard_message(BYTES("\xc6\xff\xff\xff\xff"), SIZE_MAX, &f));
    assert_false(guard_message(BYTES("\xc1"), SIZE_MAX, &f));
    assert_false(guard_message(BYTES("\x80\x00"), SIZE_MAX, &f));
    assert_mentions(&f, "1 bytes follow");
    assert_false(guard_message(BYTES("\x93\x01\x02\x03"), 3, &f));
    assert_int_equal(f.code, FAULT_TOO_LARGE);
    assert_true(guard_message(BYTES("\x93\x01\x02\x03"), 4, &f));
}

TEST(the_guard_bounds_depth) {
    char nested[18];
    memset(nested, 0x91, sizeof nested);
    nested[17] = 0;
    fault f;
    assert_true(guard_message((span){nested + 1, 17}, SIZE_MAX, &f));
    assert_false(guard_message((span){nested, 18}, SIZE_MAX, &f));
    assert_mentions(&f, "depth");
}

TEST(the_guard_agrees_with_msgpack_on_short_inputs) {
    uint64_t seed = 3;
    size_t accepted = 0;
    msgpack_zone *zone = msgpack_zone_new(4096);
    for (int round = 0; round < 200000; round++) {
        char bytes[10] = {(char)random_bits(&seed)};
        size_t size = 1 + random_bits(&seed) % sizeof bytes;
        for (size_t i = 1; i < size; i++)
            bytes[i] = (char)(i < 4 ? random_bits(&seed) % 3 / 2 : random_bits(&seed) % 0xD0);
        if ((uint8_t)bytes[0] == 0xDD || (uint8_t)bytes[0] == 0xDF)
            bytes[1] = bytes[2] = 0; /* or msgpack would reserve gigabytes */
        object o;
        bool valid = msgpack_unpack(bytes, size, NULL, zone, &o) == MSGPACK_UNPACK_SUCCESS;
        assert_int_equal(guard_message((span){bytes, size}, SIZE_MAX, &(fault){0}), valid);
        accepted += valid;
        msgpack_zone_clear(zone);
    }
    msgpack_zone_free(zone);
    assert_true(accepted > 10000);
}

static void read_packed(batch *b, message *m, const uint32_t *indices, const float *values) {
    fields request = fields_open(&m->bytes);
    fields packed = fields_open(field(&request, "packed"));
    pack_bin(field(&packed, "indptr"), (span){(const char *)(uint32_t[]){0, 3, 3, 5}, 16});
    pack_bin(field(&packed, "indices"), (span){(const char *)indices, 20});
    pack_bin(field(&packed, "values"), (span){(const char *)values, 20});
    assert_true(unpack_map(&m->unpacker, buffer_span(&m->bytes), SIZE_MAX, &m->map, &(fault){0}));
    assert_true(batch_read(b, &m->map, (batch_options){0}, &(fault){0}));
}

TEST(tidy_packed_rows_are_used_in_place) {
    batch b = {0};
    message *m = calloc(1, sizeof *m);
    read_packed(&b, m, (uint32_t[]){1, 5, 9, 2, 3}, (float[]){1, 2, 3, 4, 5});
    assert_in_range((uintptr_t)b.rows[2].indices, (uintptr_t)m->bytes.data,
                    (uintptr_t)m->bytes.data + m->bytes.size);
    assert_int_equal(b.width, 10);
    message_destroy(m);
    batch_fini(&b);
}

TEST(untidy_packed_rows_are_sorted_summed_and_rid_of_zeros) {
    batch b = {0};
    message *m = calloc(1, sizeof *m);
    read_packed(&b, m, (uint32_t[]){7, 1, 7, 8, 9}, (float[]){1, 2, 3, 0, 5});
    assert_int_equal(b.rows[0].count, 2);
    assert_memory_equal(b.rows[0].indices, ((uint32_t[]){1, 7}), 8);
    assert_memory_equal(b.rows[0].values, ((float[]){2, 4}), 8);
    assert_int_equal(b.rows[1].count, 0);
    assert_int_equal(b.rows[2].count, 1);
    assert_int_equal(b.rows[2].indices[0], 9);
    message_destroy(m);
    batch_fini(&b);
}

TEST(one_address_names_three_sockets) {
    address a;
    fault f;
    assert_true(address_parse("tcp://[::1]:7410", &a, &f));
    assert_string_equal(a.endpoints[SOCKET_PUBLISH], "tcp://[::1]:7412");
    assert_true(address_parse("ipc:///run/p", &a, &f));
    assert_string_equal(a.endpoints[SOCKET_INGEST], "ipc:///run/p/ingest");
    const char *wrong[] = {"tcp://host", "tcp://:1", "tcp://h:65534", "tcp://h:1x", "host:1", "ipc://"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(address_parse(wrong[i], &a, &f));
}

TEST(quoted_text_cannot_steer_a_terminal_and_stays_utf8) {
    assert_string_equal(QUOTE(span_of("a\033[2J\n\xff\xc2\x9b é")), "\"a\\x1b[2J\\n\\xff\\u009b é\"");
    buffer long_text = {0};
    for (int i = 0; i < 999; i++)
        buffer_printf(&long_text, "語");
    assert_true(text_is_valid(span_of(QUOTE(buffer_span(&long_text)))));
    fault f;
    fault_set(&f, FAULT_SYSTEM, "%s", buffer_text(&long_text));
    assert_true(text_is_valid(span_of(f.message)));
    buffer_fini(&long_text);
}

RUN(T(the_guard_refuses_counts_that_the_frame_cannot_hold), T(the_guard_bounds_depth),
    T(the_guard_agrees_with_msgpack_on_short_inputs), T(tidy_packed_rows_are_used_in_place),
    T(untidy_packed_rows_are_sorted_summed_and_rid_of_zeros), T(one_address_names_three_sockets),
    T(quoted_text_cannot_steer_a_terminal_and_stays_utf8))
