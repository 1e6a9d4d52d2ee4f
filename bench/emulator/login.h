/* login.h - a login node on which every user submits. It relays their calls as tls/relay.h does,
 * and sends those that were cut off again with the same keys, as their commands would.
 */
#ifndef EMULATOR_LOGIN_H
#define EMULATOR_LOGIN_H

#include <event2/event.h>

#include "emulator/tally.h"
#include "emulator/workload.h"

struct login;

/* It begins at `position` of the workload. The arguments must outlive the result, which the caller
 * owns. */
struct login *login_new(struct event_base *loop, struct credentials *credentials,
                        struct workload *workload, uint64_t position, struct tally *tally);
void login_free(struct login *login);

/* So many more, as fast as the controller takes them. */
void login_submit(struct login *login, uint64_t count);

#endif
