/* loads.h - what each user is costing a daemon, so that one cannot exhaust it for the rest. */
#ifndef NET_LOADS_H
#define NET_LOADS_H

#include <stddef.h>
#include <stdint.h>

#include "base/log.h"

struct loads;

/* One connection's part of its user's load. A zeroed one is counted nowhere, and has no limit. */
struct load {
    struct user_load *user;
    size_t bytes;
};

/* It must outlive the loads that are counted in it. loads_free accepts NULL. */
struct loads *loads_new(size_t most_connections_each);
void loads_free(struct loads *loads);

/* Counts a connection, unless its user has too many. */
MUST_USE enum err_code load_begin(struct load *load, struct loads *loads, uint32_t uid,
                                  struct err *err);
void load_end(struct load *load);

/* Says what the connection now holds. Fails if that has grown, and the user now holds too much. */
MUST_USE enum err_code load_hold(struct load *load, size_t bytes, struct err *err);

/* For the lines that its user causes; NULL if it is counted nowhere. */
struct log_gate *load_log_gate(const struct load *load);

#endif
