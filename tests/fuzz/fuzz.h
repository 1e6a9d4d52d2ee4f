/* fuzz.h - what the libFuzzer targets share. Each fuzz_NAME.c is one, with seeds in seeds/NAME. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* A refusal must say why. */
static inline bool fuzz_is_accepted(enum err_code code, const struct err *err)
{
    assert(!code || (err->code == code && err->message[0]));
    return !code;
}

/* Needs a `struct err err`. */
#define ACCEPTED(call) fuzz_is_accepted(call, &err)

/* As an argument of a command would be: up to the first NUL. */
static inline char *fuzz_text(struct arena *arena, const uint8_t *bytes, size_t length)
{
    return arena_strndup(arena, (const char *)bytes, length);
}

#endif
