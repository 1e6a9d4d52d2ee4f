/* standings.h - telling the scheduler how those who wait stand in fair share, no more often than
 * that could matter. */
#ifndef CORE_ACCOUNTS_STANDINGS_H
#define CORE_ACCOUNTS_STANDINGS_H

#include "core/state.h"

/* Gives each of queue_contenders its standing. Called when queue_wants_standings says so. */
void standings_refresh(struct core *core);

#endif
