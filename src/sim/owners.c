#include "sim/owners.h"

#include <string.h>

struct party {
    const char *name;
    double cpu_s;
};

static void enrol(struct machine *machine, size_t condo, const char *name, bool is_group)
{
    struct site_people *owners = &machine->site->condos[condo].owners;
    if (is_group)
        ARENA_PUSH(&machine->arena, owners->groups, owners->group_count, (char *)name);
    else
        ARENA_PUSH(&machine->arena, owners->users, owners->user_count, (char *)name);
}

/* The site's own lists cannot grow in place. */
static void start_lists(struct machine *machine, size_t condo, bool keeps_declared)
{
    struct site_people *owners = &machine->site->condos[condo].owners;
    struct site_people declared = keeps_declared ? *owners : (struct site_people){0};
    *owners = (struct site_people){0};
    for (size_t i = 0; i < declared.user_count; i++)
        enrol(machine, condo, declared.users[i], false);
    for (size_t i = 0; i < declared.group_count; i++)
        enrol(machine, condo, declared.groups[i], true);
}

static int compare_parties(const void *left, const void *right)
{
    const struct party *a = *(struct party *const *)left;
    const struct party *b = *(struct party *const *)right;
    return a->cpu_s != b->cpu_s ? COMPARE(b->cpu_s, a->cpu_s) : strcmp(a->name, b->name);
}

/* Busiest first. */
static GPtrArray *list_parties(const struct trace *trace, bool of_groups)
{
    GPtrArray *parties = g_ptr_array_new_with_free_func(free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct trace_job *job = trace->jobs; job < trace->jobs + trace->count; job++) {
        const char *name = trace_name(of_groups ? job->origin->group : job->origin->user);
        struct party *party = g_hash_table_lookup(by_name, name);
        if (!party) {
            party = xmalloc(sizeof *party);
            *party = (struct party){name};
            g_hash_table_insert(by_name, (char *)name, party);
            g_ptr_array_add(parties, party);
        }
        party->cpu_s += (double)job->cpus * (double)job->run_s;
    }
    g_ptr_array_sort(parties, compare_parties);
    return parties;
}

/* Each goes to the condo that then has the least work for its size. */
static void deal(struct machine *machine, const struct trace *trace, bool of_groups)
{
    const struct site *site = machine->site;
    g_autoptr(GPtrArray) parties = list_parties(trace, of_groups);
    AUTO_FREE double *cpu_s = xcalloc(site->condo_count, sizeof *cpu_s);
    for (guint p = 0; p < parties->len; p++) {
        const struct party *party = parties->pdata[p];
        size_t best = 0;
        for (size_t i = 1; i < site->condo_count; i++)
            if ((cpu_s[i] + party->cpu_s) / (double)site->condos[i].cpus <
                (cpu_s[best] + party->cpu_s) / (double)site->condos[best].cpus)
                best = i;
        cpu_s[best] += party->cpu_s;
        enrol(machine, best, party->name, of_groups);
    }
}

/* Only a condo's people can have run in its partition. */
static void enrol_logged_users(struct machine *machine, const struct trace *trace)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, trace->origins);
    for (void *key = NULL; g_hash_table_iter_next(&each, &key, NULL);) {
        const struct origin *origin = key;
        const struct site_condo *condo = site_find_condo(machine->site, origin->partition);
        if (!condo && origin->condo)
            condo = site_find_condo(machine->site, origin->condo);
        if (condo)
            enrol(machine, (size_t)(condo - machine->site->condos), trace_name(origin->user),
                  false);
    }
}

void owners_settle(struct machine *machine, const struct trace *trace, enum dealing dealing)
{
    if (machine->site->condo_count == 0)
        return;
    for (size_t i = 0; i < machine->site->condo_count; i++)
        start_lists(machine, i, dealing == DEAL_NOBODY);
    if (dealing == DEAL_NOBODY)
        enrol_logged_users(machine, trace);
    else
        deal(machine, trace, dealing == DEAL_GROUPS);
    machine->is_dealt = dealing != DEAL_NOBODY;
}
