/* say.h - lines from the subcommands of `drover`, with control characters made harmless. */
#ifndef BASE_SAY_H
#define BASE_SAY_H

#include <stdio.h>

#include "base/macros.h"

void say_to(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#define say(...) say_to(stdout, __VA_ARGS__)
#define say_warning(...) say_to(stderr, "drover: warning: " __VA_ARGS__)
#define say_error(...) say_to(stderr, "drover: error: " __VA_ARGS__)

/* The ending of a noun that follows the number. */
#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
