/* console.h - commands that are read from standard input, a line each. */
#ifndef CLI_SLURM_CONSOLE_H
#define CLI_SLURM_CONSOLE_H

#include <stdbool.h>
#include <stddef.h>

/* Gives an exit status. There is at least one word, and it must leave them as they are. */
typedef int console_fn(void *context, char **words, size_t count);

/* Until the input ends or a command sets *finished. Fails if any command did. */
int console_run(console_fn *run, void *context, const bool *finished);

#endif
