/* call_key.h - the keys that make a change happen once.
 *
 * They are random, unless the calls are made for a request whose sender chose a key, as a REST
 * client may. Then they are numbered from that, so the same request makes the same ones again.
 */
#ifndef NET_CALL_KEY_H
#define NET_CALL_KEY_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* How a command that runs for such a request is told: "KEY FINGERPRINT". */
#define CALL_KEY_VARIABLE "DROVER_REQUEST_KEY"

/* For this process's changes from now on, numbered from 0. `chosen` is as in the variable, and is
 * borrowed; NULL goes back to random keys. */
void call_key_choose(const char *chosen);

/* What was last given to that. */
const char *call_key_chosen(void);

/* The key lives in the arena. */
MUST_USE enum err_code call_key_give(Call *call, struct arena *arena, struct err *err);

#endif
