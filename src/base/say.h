/* say.h - lines from the subcommands of `drover`, with control characters made harmless. */
#ifndef BASE_SAY_H
#define BASE_SAY_H

#include <stdio.h>

#include "base/err.h"

void say_to(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

#define say(...) say_to(stdout, __VA_ARGS__)
#define say_warning(...) say_to(stderr, "drover: warning: " __VA_ARGS__)
#define say_error(...) say_to(stderr, "drover: error: " __VA_ARGS__)

/* A program that runs a command may set the variable. It is then told the kind of a failure too, as
 * a line of standard error that has the prefix and the err_code. */
#define SAY_CODE_VARIABLE "DROVER_SAY_CODE"
#define SAY_CODE_PREFIX "error code "
void say_code(const struct err *err);

/* The message, as an error, and then the code. */
void say_failure(const struct err *err);

/* The ending of a noun that follows the number. */
#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
