/* crontabs.h - each user's table of recurring jobs. An entry is one job, which waits again under
 * the same id each time that it has run, until it is cancelled or its table is replaced. */
#ifndef CORE_JOBS_CRONTABS_H
#define CORE_JOBS_CRONTABS_H

#include "core/state.h"

struct crontabs *crontabs_new(void);
void crontabs_free(struct crontabs *crontabs);
size_t crontabs_count(const struct crontabs *crontabs);
MUST_USE enum err_code crontabs_load(struct core *core, struct bytes body, struct err *err);

/* All or nothing. The earlier table's jobs are cancelled if they wait, and otherwise run out. */
MUST_USE enum err_code crontabs_replace(struct core *core, const struct caller *caller,
                                        const Crontab *table, struct err *err);

/* The caller's, in the arena. It has no text if there is none. */
Crontab *crontabs_read(const struct core *core, const struct caller *caller, struct arena *arena);

/* When the job is next to run; 0 if it does not recur. */
int64_t crontabs_next_ms(const struct core *core, const struct job *job);

#endif
