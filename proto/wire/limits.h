/* The protocol's limits. docs/protocol.md explains each. */
#pragma once

enum {
    PROTOCOL_VERSION = 1,

    MAX_MESSAGE_BYTES = 16 << 20,
    /* ZeroMQ drops the connection of a larger frame, so this is well above the limit that gets a reply. */
    MAX_FRAME_BYTES = 64 << 20,
    MAX_ITEMS = 1 << 23,
    MAX_DEPTH = 16,
    MAX_EXAMPLES = 1 << 21,
    MAX_FEATURES = 1 << 23,
    MAX_EXPLAINED_FEATURES = 1 << 20,
    MAX_SCORES = 1 << 23,
    MAX_PRODUCTS = 1 << 30,
    MAX_ACTIONS = 1000,
    MAX_CROSSED_FEATURES = 1 << 16, /* of a context with one action */
    MAX_IN_FLIGHT = 256,

    INDEX_LIMIT = 1 << 28,
    MAX_NAME_BYTES = 128,
    MAX_LABEL_BYTES = 256,
    MAX_NOTES_BYTES = 4 << 20,
    MAX_KEY_BYTES = 512 << 20,
    MAX_KEYS = 1000000000,
    MAX_MODELS = 100000,
    MAX_CLASSES = 4096,
    MAX_PRODUCERS = 1000000,
    MAX_SHADOWS = 3,
    MAX_RESTORE_POINTS = 64,
    PRODUCER_IDLE_S = 24 * 3600,
    TRANSFER_CHUNK_BYTES = 4 << 20,
};
