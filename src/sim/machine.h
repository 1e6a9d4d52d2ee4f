/* machine.h - what a trace is replayed on: a site, or one pool of processors. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "base/arena.h"
#include "site/site.h"

/* A zeroed one is empty. */
struct machine {
    struct site *site;
    char *name; /* for people */
    int64_t cpus;
    bool is_pool;
    bool is_dealt; /* its condos' owners are not the log's, so its condos' partitions are not either
                    */
    struct arena arena; /* for what is changed in the site */
};

MUST_USE enum err_code machine_load(struct machine *machine, const char *path, struct err *err);
MUST_USE enum err_code machine_make_pool(struct machine *machine, int64_t cpus, struct err *err);
void machine_free(struct machine *machine);

MUST_USE enum err_code machine_set_policy(struct machine *machine, const char *name,
                                          struct err *err);
const char *machine_policy(const struct machine *machine);

#endif
