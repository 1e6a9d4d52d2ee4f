#include "model/ulimits.h"

#include <string.h>
#include <sys/resource.h>

#include "base/strlist.h"
#include "model/wire.h"

static const struct {
    const char *name;
    uint32_t resource;
} kinds[] = {
    {"AS", RLIMIT_AS},         {"CORE", RLIMIT_CORE},   {"CPU", RLIMIT_CPU},
    {"DATA", RLIMIT_DATA},     {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK},
    {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC}, {"RSS", RLIMIT_RSS},
    {"STACK", RLIMIT_STACK},
};

#define EVERY_KIND ((1U << COUNT_OF(kinds)) - 1)

static unsigned kinds_named(const char *word)
{
    if (strncasecmp(word, "RLIMIT_", strlen("RLIMIT_")) == 0)
        word += strlen("RLIMIT_");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcasecmp(word, kinds[i].name) == 0)
            return 1U << i;
    return strcasecmp(word, "ALL") == 0 ? EVERY_KIND : 0;
}

static enum err_code parse_choice(const char *choice, unsigned *chosen, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, choice, ", ");
    *chosen = words.count ? 0 : EVERY_KIND;
    for (size_t i = 0; i < words.count; i++) {
        unsigned named = kinds_named(words.items[i]);
        if (!named && strcasecmp(words.items[i], "NONE") != 0)
            return err_set(err, ERR_INVALID,
                           "'%.60s' is not ALL, NONE, AS, CORE, CPU, DATA, FSIZE, MEMLOCK, NOFILE, "
                           "NPROC, RSS or STACK",
                           words.items[i]);
        *chosen |= named;
    }
    return ERR_NONE;
}

enum err_code ulimits_gather(const char *choice, struct arena *arena, ResourceLimit ***limits,
                             size_t *count, struct err *err)
{
    /* A login node's small share of locked memory would break RDMA. */
    unsigned chosen = EVERY_KIND & ~kinds_named("MEMLOCK");
    if (choice)
        TRY(parse_choice(choice, &chosen, err));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct rlimit own;
        if (!(chosen & 1U << i) || getrlimit(kinds[i].resource, &own) < 0)
            continue;
        ResourceLimit *limit = wire_new(arena, &resource_limit__descriptor);
        limit->resource = kinds[i].resource;
        limit->soft = own.rlim_cur;
        limit->asked_for = choice != NULL;
        ARENA_PUSH(arena, *limits, *count, limit);
    }
    return ERR_NONE;
}

static void set_soft(uint32_t resource, rlim_t soft)
{
    struct rlimit now;
    if (getrlimit(resource, &now) == 0 && now.rlim_cur != LESSER(soft, now.rlim_max))
        setrlimit(resource, &(struct rlimit){LESSER(soft, now.rlim_max), now.rlim_max});
}

static void set_both(uint32_t resource, rlim_t value)
{
    if (setrlimit(resource, &(struct rlimit){value, value}) < 0)
        set_soft(resource, value);
}

static bool names(ResourceLimit *const *limits, size_t count, uint32_t resource)
{
    for (size_t i = 0; i < count; i++)
        if (limits[i]->resource == resource)
            return true;
    return false;
}

void ulimits_apply(ResourceLimit *const *limits, size_t count, ResourceLimit *const *of_site,
                   size_t site_count)
{
    for (size_t i = 0; i < count; i++)
        if (limits[i]->asked_for || !names(of_site, site_count, limits[i]->resource))
            set_soft(limits[i]->resource, limits[i]->soft);
}

void ulimits_establish(const JobSettings *site)
{
    if (!names(site->limits, site->n_limits, RLIMIT_MEMLOCK))
        set_both(RLIMIT_MEMLOCK, RLIM_INFINITY);
    for (size_t i = 0; i < site->n_limits; i++)
        set_both(site->limits[i]->resource, site->limits[i]->soft);
}
