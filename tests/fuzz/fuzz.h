/* Each target defines this. It is linked with libFuzzer, or with replay.c to run its corpus as a test. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
