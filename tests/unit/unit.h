/* unit.h - cmocka, after the headers that it needs, and checks for calls that fill an err. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/err.h"

#define TEST(name) static void name(UNUSED void **state)

/* In both, `call` passes &err, which the macro declares. */
#define assert_succeeds(call) \
    do { \
        struct err err = {0}; \
        if ((call) != ERR_NONE) \
            fail_msg("%s failed: %s", #call, err.message); \
    } while (0)

#define assert_fails(call, expected_code, words) \
    do { \
        struct err err = {0}; \
        assert_int_equal((call), (expected_code)); \
        assert_contains(err.message, words); \
    } while (0)

#define assert_contains(text, words) \
    do { \
        if (!strstr(text, words)) \
            fail_msg("wanted '%s' in '%s'", words, text); \
    } while (0)

#endif
