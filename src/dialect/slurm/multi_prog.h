/* multi_prog.h - the file of srun --multi-prog: lines of "RANKS PROGRAM [ARGUMENT]...".
 *
 * Results live in the arena. A failure names the file and the line.
 */
#ifndef DIALECT_SLURM_MULTI_PROG_H
#define DIALECT_SLURM_MULTI_PROG_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/tree.pb-c.h"

struct multi_prog;

/* Cleans `text`. `name` must outlast the result. */
MUST_USE enum err_code multi_prog_parse(struct buf *text, const char *name, struct arena *arena,
                                        struct multi_prog **file, struct err *err);

/* The number of tasks that it names; 0 if a '*' leaves that open. */
uint32_t multi_prog_task_count(const struct multi_prog *file);

/* Whether each of that many tasks has one program, and no other task has any. */
MUST_USE enum err_code multi_prog_check(const struct multi_prog *file, uint32_t tasks,
                                        struct err *err);

/* Checks, and adds the programs to the plan, each with the NULL-ended `more` after its arguments.
 */
MUST_USE enum err_code multi_prog_expand(const struct multi_prog *file, uint32_t tasks,
                                         char *const *more, struct arena *arena, Plan *plan,
                                         struct err *err);

/* Appends NULL-ended words to a program. */
void multi_prog_add_words(Program *program, char *const *words, struct arena *arena);

#endif
