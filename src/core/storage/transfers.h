/* transfers.h - the jobs that wait for a node to copy their files. Users take turns, and each one's
 * jobs go in order of id. Nothing here is stored: review() puts a job back. */
#ifndef CORE_STORAGE_TRANSFERS_H
#define CORE_STORAGE_TRANSFERS_H

#include "core/state.h"

struct transfers *transfers_new(void);
void transfers_free(struct transfers *transfers);

void transfers_add(struct core *core, struct job *job, Errand__Kind kind);
void transfers_withdraw(struct core *core, const struct job *job);

/* Call it when one that could not start may now be able to. */
void transfers_look_again(struct core *core);

/* Starts a bounded number of those that can. */
void transfers_work(struct core *core);
int64_t transfers_next_wake_ms(const struct core *core);

#endif
