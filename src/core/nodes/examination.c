#include "core/nodes/examination.h"

#include "core/access/permission.h"
#include "core/nodes/orders.h"
#include "model/vitals.h"
#include "model/wire.h"

enum {
    MOST_OWNERS = 100,
    LARGEST_VITALS_BYTES = 64 << 10,
};

static void add_person(Examine *order, char *name, bool is_group, uint32_t id, struct arena *arena)
{
    Person *person = wire_new(arena, &person__descriptor);
    person->name = name;
    person->is_group = is_group;
    person->id = id;
    /* One who has no name is named by number. */
    if (name[strspn(name, G_CSET_DIGITS)])
        ARENA_PUSH(arena, order->people, order->n_people, person);
}

/* A directory service may list nobody, and these are people who matter. */
static void add_owners(const struct core *core, Examine *order, struct arena *arena)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t n = 0; n < core->site->node_count && g_hash_table_size(seen) < MOST_OWNERS; n++) {
        const GPtrArray *jobs = core->nodes[n].jobs;
        for (guint i = 0; i < jobs->len && g_hash_table_size(seen) < MOST_OWNERS; i++) {
            const Owner *owner = ((const struct job *)jobs->pdata[i])->record.owner;
            if (!g_hash_table_add(seen, GUINT_TO_POINTER(owner->uid)))
                continue;
            add_person(order, owner->user_name, false, owner->uid, arena);
            add_person(order, owner->group_name, true, owner->gid, arena);
        }
    }
}

/* Those in allocations are on somebody else's machines, and come and go. */
static bool is_ours(const struct core *core, const struct agent *agent)
{
    const struct site_node *host = agent->node ? site_find_host(core->site, agent->node) : NULL;
    return !host || !host->pool;
}

static void ask_agents(struct core *core, const Examine *query, struct arena *arena)
{
    Examine order = EXAMINE__INIT;
    order.asked_ms = core->now_ms;
    order.patience_ms = query->patience_ms;
    add_owners(core, &order, arena);
    for (size_t i = 0; i < query->n_people && order.n_people < VITALS_MOST_PEOPLE; i++)
        ARENA_PUSH(arena, order.people, order.n_people, query->people[i]);
    g_autoptr(GList) agents = g_hash_table_get_keys(core->agents);
    for (const GList *link = agents; link; link = link->next) {
        struct agent *agent = link->data;
        g_clear_pointer(&agent->vitals, free);
        if (is_ours(core, agent))
            orders_examine(core, agent->peer, &order);
    }
}

static Examinee *describe_host(const struct core *core, const char *name, struct arena *arena)
{
    Examinee *examinee = wire_new(arena, &examinee__descriptor);
    const struct site_node *host = name ? site_find_host(core->site, name) : NULL;
    if (!host)
        return examinee;
    examinee->node = (char *)host->name;
    examinee->computes = host->role != SITE_ROLE_LOGIN;
    if (examinee->computes && !host->pool)
        examinee->address = (char *)host->address;
    return examinee;
}

static void list_agents(const struct core *core, Examination *answer, struct arena *arena)
{
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) agents = g_hash_table_get_keys(core->agents);
    for (const GList *link = agents; link; link = link->next) {
        const struct agent *agent = link->data;
        Examinee *examinee = describe_host(core, agent->node, arena);
        examinee->computes |= !agent->node;
        examinee->skew_ms = agent->skew_ms;
        if (agent->vitals && agent->vitals->asked_ms >= answer->asked_ms)
            examinee->vitals = agent->vitals;
        if (is_ours(core, agent) && g_hash_table_add(present, examinee->node))
            ARENA_PUSH(arena, answer->agents, answer->n_agents, examinee);
    }
    bool is_rehearsed = g_hash_table_contains(present, "");
    for (size_t i = 0; i < core->site->login_count && !is_rehearsed; i++) {
        Examinee *login = describe_host(core, core->site->logins[i].name, arena);
        login->is_absent = !g_hash_table_contains(present, login->node);
        if (login->is_absent)
            ARENA_PUSH(arena, answer->agents, answer->n_agents, login);
    }
}

Examination *examination_answer(struct core *core, const struct caller *caller,
                                const Examine *query, struct arena *arena)
{
    Examination *answer = wire_new(arena, &examination__descriptor);
    answer->asked_ms = query->asked_ms ? query->asked_ms : core->now_ms;
    answer->clock_ms = core->now_ms;
    answer->wants_cgroups = core->site->settings->containment != CONTAINMENT__PROCESS;
    answer->own = describe_host(core, caller->node, arena);
    answer->is_whole = permission_allows(caller, OPERATION_EXAMINE, NULL);
    if (answer->is_whole && !query->asked_ms)
        ask_agents(core, query, arena);
    if (answer->is_whole)
        list_agents(core, answer, arena);
    return answer;
}

void examination_heard(const struct core *core, struct agent *agent, const Vitals *vitals)
{
    if (vitals->asked_ms <= 0 || vitals__get_packed_size(vitals) > LARGEST_VITALS_BYTES)
        return;
    free(agent->vitals);
    agent->vitals = wire_clone(vitals);
    agent->skew_ms = vitals_least_skew_ms(vitals->clock_ms, vitals->asked_ms, core->now_ms);
}
