/* The vector code of auto. meson.build compiles kernels.c once for each kind of processor, and all give the
 * same bits. */
#pragma once

#include "daemon/learn/auto/state.h"

extern const auto_kernels auto_kernels_portable;
extern const auto_kernels auto_kernels_avx2, auto_kernels_avx512; /* only on x86-64 */
