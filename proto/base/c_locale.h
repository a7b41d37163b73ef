/* The locale in which numbers and dates are read and spelt. A replica lives in a program that may have set
 * another, and must still make the daemon's features. */
#pragma once

#include <locale.h>

/* The C library has this one built in, so the call cannot fail and there is nothing to free. */
static inline locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}
