/* resources.h - what -l, -q and -pe ask for. The site may give most names another meaning. */
#ifndef DIALECT_SGE_RESOURCES_H
#define DIALECT_SGE_RESOURCES_H

#include "dialect/sge/options.h"

#if defined(__aarch64__)
#define SGE_PROCESSOR "arm64"
#define SGE_OLD_ARCHITECTURE "linux-arm64"
#else
#define SGE_PROCESSOR "amd64"
#define SGE_OLD_ARCHITECTURE "linux-x64"
#endif
#define SGE_ARCHITECTURE "lx-" SGE_PROCESSOR

enum sge_resource_kind {
    SGE_FOR_THE_SITE, /* a NamedResource */
    SGE_HARD_TIME,
    SGE_SOFT_TIME,
    SGE_PROCESS_LIMIT,
    SGE_HOSTS,
    SGE_QUEUE,
    SGE_ARCH,
};

struct sge_resource {
    const char *name;
    const char *shortcut;
    const char *type; /* as `qconf -sc` has it */
    enum sge_resource_kind kind;
    int detail; /* its usual Meaning, or an RLIMIT */
    const char *help;
};

/* The names that are known with no site. */
extern const struct sge_resource sge_resources[];
extern const size_t sge_resource_count;

/* By name or shortcut; NULL if it is not among those. */
const struct sge_resource *sge_find_resource(const char *name);

/* By the value of -l arch. */
bool sge_is_own_architecture(const char *expression);

/* Checks the value of one -l, and adds it. */
MUST_USE enum err_code sge_add_resources(struct sge_options *options, struct sge_wishes *wishes,
                                         const char *text, struct err *err);

/* Takes out of a list of NAME[=VALUE] the item with the name of `entry`. */
void sge_drop_named(struct sge_list *list, const char *entry);

/* Replaces all that -l and -q decide in the options' request. */
MUST_USE enum err_code sge_build_resources(struct sge_options *options, struct err *err);

#endif
