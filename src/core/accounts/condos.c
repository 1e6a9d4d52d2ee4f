#include "core/accounts/condos.h"

#include <string.h>

#include "core/access/permission.h"
#include "core/access/roster.h"
#include "core/audit/audit.h"
#include "core/jobs/jobs.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_MEMBERS = 10000 /* that are added to one condo */
};

struct condos {
    GHashTable *members;  /* clones, by their records' names; a condo that is gone keeps its own */
    GHashTable *of_user;  /* a name, to an array of condos */
    GHashTable *of_group; /* likewise */
    const struct site *site;
    bool has_caught_up;
};

static void enrol(GHashTable *table, const char *name, const struct site_condo *condo)
{
    GPtrArray *condos = g_hash_table_lookup(table, name);
    if (!condos)
        g_hash_table_insert(table, xstrdup(name), condos = g_ptr_array_new());
    g_ptr_array_add(condos, (void *)condo);
}

static GHashTable *table_of_condos(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, free, (GDestroyNotify)g_ptr_array_unref);
}

struct condos *condos_new(const struct site *site)
{
    struct condos *condos = xmalloc(sizeof *condos);
    *condos = (struct condos){g_hash_table_new_full(g_str_hash, g_str_equal, free, free),
                              table_of_condos(), table_of_condos(), site};
    for (size_t i = 0; i < site->condo_count; i++) {
        const struct site_condo *condo = &site->condos[i];
        for (size_t u = 0; u < condo->owners.user_count; u++)
            enrol(condos->of_user, condo->owners.users[u], condo);
        for (size_t g = 0; g < condo->owners.group_count; g++)
            enrol(condos->of_group, condo->owners.groups[g], condo);
    }
    return condos;
}

void condos_free(struct condos *condos)
{
    g_hash_table_destroy(condos->members);
    g_hash_table_destroy(condos->of_user);
    g_hash_table_destroy(condos->of_group);
    free(condos);
}

static char *record_name(const char *condo, const char *user)
{
    return xasprintf("%s\t%s", condo, user);
}

static void keep_member(struct condos *condos, const CondoMember *member)
{
    const struct site_condo *condo = site_find_condo(condos->site, member->condo);
    g_hash_table_insert(condos->members, record_name(member->condo, member->user),
                        wire_clone(member));
    if (condo)
        enrol(condos->of_user, member->user, condo);
}

enum err_code condos_load(struct condos *condos, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const CondoMember *member =
        wire_unpack(&arena, &condo_member__descriptor, body.data, body.length);
    if (!member)
        return err_set(err, ERR_DAMAGED, "a record of a condo's member is malformed");
    keep_member(condos, member);
    return ERR_NONE;
}

size_t condos_record_count(const struct condos *condos)
{
    return g_hash_table_size(condos->members);
}

static void add_groups(const struct core *core, const struct roster *roster, const Owner *owner,
                       JobRequest *request, struct arena *arena)
{
    for (size_t i = 0; roster && i < core->site->condo_count; i++) {
        const struct site_people *owners = &core->site->condos[i].owners;
        for (size_t g = 0; g < owners->group_count; g++)
            if (roster_is_in_group(roster, owner, owners->groups[g]) &&
                !strings_contain(request->condo_groups, request->n_condo_groups, owners->groups[g]))
                ARENA_PUSH(arena, request->condo_groups, request->n_condo_groups,
                           owners->groups[g]);
    }
}

void condos_note_groups(const struct core *core, const struct roster *roster, const Owner *owner,
                        JobRequest *request, struct arena *arena)
{
    request->condo_groups = NULL;
    request->n_condo_groups = 0;
    request->resources->n_own_condos = 0;
    add_groups(core, roster, owner, request, arena);
}

static void reconsider(struct core *core, struct job *job, const JobRequest *request)
{
    job_unindex(core, job);
    job_set_request(core, job, request);
    job_index(core, job);
}

void condos_catch_up(struct core *core, const struct roster *roster)
{
    if (!roster || core->condos->has_caught_up || g_hash_table_size(core->condos->of_group) == 0)
        return;
    core->condos->has_caught_up = true;
    AUTO_ARENA struct arena arena = {0};
    g_autoptr(GHashTable) by_owner = g_hash_table_new(NULL, NULL);
    JOBS_FOR_EACH (job, &core->jobs) {
        JobRequest *found = g_hash_table_lookup(by_owner, job->record.owner);
        if (!found) {
            found = wire_new(&arena, &job_request__descriptor);
            add_groups(core, roster, job->record.owner, found, &arena);
            g_hash_table_insert(by_owner, job->record.owner, found);
        }
        JobRequest request = *job->record.request;
        bool is_behind = false;
        for (size_t i = 0; i < found->n_condo_groups; i++)
            is_behind |= !strings_contain(request.condo_groups, request.n_condo_groups,
                                          found->condo_groups[i]);
        request.condo_groups = found->condo_groups;
        request.n_condo_groups = found->n_condo_groups;
        if (is_behind && !job_state_is_final(job->record.state))
            reconsider(core, job, &request);
    }
}

/* The user's, and then those of each group; NULL where there are none. */
static GPtrArray *condos_through(const struct core *core, const Owner *owner,
                                 const JobRequest *request, size_t way)
{
    return way == 0 ? g_hash_table_lookup(core->condos->of_user, owner->user_name)
                    : g_hash_table_lookup(core->condos->of_group, request->condo_groups[way - 1]);
}

bool condo_has(const struct core *core, const struct site_condo *condo, const Owner *owner,
               const JobRequest *request)
{
    for (size_t way = 0; way <= request->n_condo_groups; way++) {
        GPtrArray *condos = condos_through(core, owner, request, way);
        if (condos && g_ptr_array_find(condos, condo, NULL))
            return true;
    }
    return false;
}

void condos_note_home(const struct core *core, const Job *record, Placement *placement)
{
    for (size_t i = 0; core->site->condo_count > 0 && i < placement->n_shares; i++) {
        if (*placement->shares[i]->condo && !placement->shares[i]->as_guest) {
            placement->home_condo = placement->shares[i]->condo;
            return;
        }
    }
    const struct site_condo *first = NULL;
    for (size_t way = 0; core->site->condo_count && way <= record->request->n_condo_groups; way++) {
        const GPtrArray *condos = condos_through(core, record->owner, record->request, way);
        for (guint i = 0; condos && i < condos->len; i++)
            if (!first || (const struct site_condo *)condos->pdata[i] < first)
                first = condos->pdata[i];
    }
    if (first)
        placement->home_condo = (char *)first->name;
}

enum err_code condo_check_member(const struct core *core, const struct site_condo *condo,
                                 const Owner *owner, const JobRequest *request, struct err *err)
{
    if (condo_has(core, condo, owner, request))
        return ERR_NONE;
    const struct site_partition *way_in = NULL;
    for (size_t i = core->site->partition_count; i-- > 0;)
        if (core->site->partitions[i].is_guest &&
            bitmap_overlaps(core->site->partitions[i].nodes, condo->nodes))
            way_in = &core->site->partitions[i];
    return err_set(err, ERR_PARTITION_CLOSED,
                   "the partition %s is only for the owners and members of that condo, and %s is "
                   "not one%s%s",
                   condo->name, owner->user_name,
                   way_in ? "; its idle nodes are open to guests in the partition " : "",
                   way_in ? way_in->name : "");
}

enum err_code condos_resolve(const struct core *core, const Job *record, struct arena *arena,
                             Resources *resources, struct err *err)
{
    const JobRequest *request = record->request;
    *resources = *request->resources;
    if (core->site->condo_count == 0)
        return ERR_NONE;
    resources->own_condos = resources->partitions = NULL;
    resources->n_own_condos = resources->n_partitions = 0;
    for (size_t way = 0; way <= request->n_condo_groups; way++) {
        const GPtrArray *condos = condos_through(core, record->owner, request, way);
        for (guint i = 0; condos && i < condos->len; i++)
            ARENA_PUSH(arena, resources->own_condos, resources->n_own_condos,
                       (char *)((const struct site_condo *)condos->pdata[i])->name);
    }
    enum err_code code = ERR_NONE;
    for (size_t i = 0; i < request->resources->n_partitions; i++) {
        char *name = request->resources->partitions[i];
        const struct site_condo *condo = site_find_condo(core->site, name);
        if (!condo || !(code = condo_check_member(core, condo, record->owner, request, err)))
            ARENA_PUSH(arena, resources->partitions, resources->n_partitions, name);
    }
    return resources->n_partitions ? ERR_NONE : code;
}

static int compare_members(const void *a, const void *b)
{
    return strcmp((*(CondoMember *const *)a)->user, (*(CondoMember *const *)b)->user);
}

GPtrArray *condo_members(const struct core *core, const struct site_condo *condo)
{
    GPtrArray *members = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, core->condos->members);
    for (void *member = NULL; g_hash_table_iter_next(&each, NULL, &member);)
        if (strcmp(((CondoMember *)member)->condo, condo->name) == 0)
            g_ptr_array_add(members, member);
    g_ptr_array_sort(members, compare_members);
    return members;
}

bool condo_has_added(const struct core *core, const struct site_condo *condo, const char *user)
{
    AUTO_FREE char *name = record_name(condo->name, user);
    return g_hash_table_contains(core->condos->members, name);
}

static enum err_code check_change(const struct core *core, const struct site_condo *condo,
                                  const ChangeCondoMembers *change, struct err *err)
{
    g_autoptr(GPtrArray) members = condo_members(core, condo);
    if (change->n_users == 0)
        return err_set(err, ERR_INVALID, "no user was named");
    if (change->n_users + (change->remove ? 0 : members->len) > MOST_MEMBERS)
        return err_set(err, ERR_TOO_BIG, "at most %d members may be added to a condo",
                       MOST_MEMBERS);
    for (size_t i = 0; i < change->n_users; i++) {
        const char *user = change->users[i];
        TRY(site_check_text(user, err));
        if (!change->remove || condo_has_added(core, condo, user))
            continue;
        if (strings_contain(condo->owners.users, condo->owners.user_count, user))
            return err_set(err, ERR_INVALID,
                           "the site file makes %s an owner of %s, so only it can change that",
                           user, condo->name);
        return err_set(err, ERR_INVALID, "%s is not among the members who were added to %s", user,
                       condo->name);
    }
    return ERR_NONE;
}

static void change_member(struct core *core, const struct site_condo *condo,
                          const CondoMember *member, bool remove)
{
    AUTO_FREE char *name = record_name(condo->name, member->user);
    struct bytes key = {name, strlen(name)};
    if (condo_has_added(core, condo, member->user) != remove)
        return;
    if (remove) {
        g_hash_table_remove(core->condos->members, name);
        g_ptr_array_remove(g_hash_table_lookup(core->condos->of_user, member->user), (void *)condo);
        changes_drop_record(&core->changes, RECORD_CONDO_MEMBER, key);
    } else {
        keep_member(core->condos, member);
        changes_put_message(&core->changes, RECORD_CONDO_MEMBER, key, member);
    }
    audit_note(core, remove ? "condo remove" : "condo add", condo->name, member->user);
    core_log(core, LOG_LEVEL_INFO, 0, "%s %s %s %s the condo %s", member->added_by,
             remove ? "removed" : "added", member->user, remove ? "from" : "to", condo->name);
}

static enum err_code find_condo(const struct site *site, const char *name,
                                const struct site_condo **condo, struct err *err)
{
    *condo = site_find_condo(site, name);
    return *condo ? ERR_NONE
                  : err_set(err, ERR_INVALID,
                            "there is no condo '%.100s'; 'drover condo list' shows them", name);
}

enum err_code condos_change_members(struct core *core, const struct caller *caller,
                                    const ChangeCondoMembers *change, struct err *err)
{
    const struct site_condo *condo = NULL;
    TRY(find_condo(core->site, change->condo, &condo, err));
    if (!permission_allows_in_condo(caller, OPERATION_MANAGE_CONDO, condo->name))
        return err_set(err, ERR_DENIED,
                       "only the %s of %s, an operator or an administrator may change its members",
                       condo->managers.user_count + condo->managers.group_count ? "managers"
                                                                                : "owners",
                       condo->name);
    TRY(check_change(core, condo, change, err));
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < change->n_users; i++) {
        CondoMember member = CONDO_MEMBER__INIT;
        member.condo = (char *)condo->name;
        member.user = change->users[i];
        member.added_by = caller->identity->user_name;
        member.added_ms = core->now_ms;
        change_member(core, condo, &member, change->remove);
        g_hash_table_add(users, change->users[i]);
    }
    JOBS_FOR_EACH (job, &core->jobs) {
        if (!job_state_is_final(job->record.state) &&
            g_hash_table_contains(users, job->record.owner->user_name))
            reconsider(core, job, job->record.request);
    }
    return ERR_NONE;
}

bool condos_let_drain(const struct core *core, const struct caller *caller, const char *nodes)
{
    AUTO_FREE struct bitmap *named = bitmap_new(core->site->node_count);
    struct err err;
    if (demand_find_nodes(core->site, nodes, named, &err) || bitmap_is_empty(named))
        return false;
    BITMAP_FOR_EACH (node, named) {
        const struct site_condo *condo = core->site->nodes[node].condo;
        if (!condo || !permission_manages_condo(caller, condo->name))
            return false;
    }
    return permission_roles_for(OPERATION_DRAIN_NODE) & ROLE_CONDO_OWNER;
}
