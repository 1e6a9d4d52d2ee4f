/* The description's policies: what holds in every partition, in sentences. */
#include <string.h>

#include "base/prose.h"
#include "base/strlist.h"
#include "model/account.h"
#include "model/wire.h"
#include "site/describer.h"
#include "site/node_groups.h"

typedef void topic_fn(const struct site *site, struct arena *arena, DescribedPolicy *out);

static void state_access(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    if (site->submitters.user_count + site->submitters.group_count > 0)
        STATE(arena, out, "Jobs are taken only from %s.",
              describe_people(arena, &site->submitters));
    else
        STATE(arena, out, "Anyone who can log in may submit jobs.");
    if (site->require_account)
        STATE(arena, out, "Each job must be charged to an account that its owner belongs to.");
}

static bool limits_other_accounts(const Account *account)
{
    for (size_t i = 0; i < account->n_limits; i++)
        if (account->limits[i]->scope == LIMIT_SCOPE__FOR_EACH_ACCOUNT)
            return true;
    return false;
}

/* An account at the foot of the tree is one group's own business, and may bear a person's name. */
static void state_limits(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    const AccountList *list = site->accounting;
    for (size_t i = 0; i < list->n_accounts; i++) {
        const Account *account = list->accounts[i];
        bool is_root = strcasecmp(account->name, ROOT_ACCOUNT) == 0;
        if (is_root || limits_other_accounts(account))
            describe_limits(arena, is_root ? "" : arena_printf(arena, "Under %s, ", account->name),
                            (struct site_limits){account->limits, account->n_limits},
                            &out->sentences, &out->n_sentences);
    }
    for (size_t i = 0; i < list->n_qos; i++)
        describe_limits(arena, arena_printf(arena, "In the QOS %s, ", list->qos[i]->name),
                        (struct site_limits){list->qos[i]->limits, list->qos[i]->n_limits},
                        &out->sentences, &out->n_sentences);
    for (size_t i = 0; i < site->licence_count; i++)
        STATE(arena, out, "Jobs share %s for %s.",
              prose_count(arena, site->licences[i].count, "licence"), site->licences[i].name);
}

static void state_fair_share(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    const AccountList *list = site->accounting;
    if (site->policy != SITE_POLICY_DEFAULT)
        STATE(arena, out, "Waiting jobs are taken in the order of their arrival%s.",
              site->policy == SITE_POLICY_EASY ? ", and short ones fill the gaps" : "");
    else
        STATE(arena, out, "Those who have used more than their share wait behind the others.");
    STATE(arena, out, "%s, and past use counts half as much after %s.",
          list->n_accounts ? "Shares follow the tree of accounts" : "Every user has an equal share",
          prose_time(arena, list->half_life_s));
    if (list->memory_gib_weight > 0 || list->gpu_weight > 0)
        STATE(arena, out,
              "A job is charged the %s of %g for each CPU, %g for each GiB and %g for each GPU.",
              list->charge_largest ? "largest" : "sum", list->cpu_weight, list->memory_gib_weight,
              list->gpu_weight);
    bool has_classes = false;
    for (size_t i = 0; i < list->n_accounts; i++)
        has_classes |= list->accounts[i]->opportunistic || list->accounts[i]->budget;
    if (has_classes)
        STATE(arena, out, "Groups with an allocation go first, and the others use what is left.");
}

static void state_guests(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    char **partitions = NULL;
    size_t count = 0;
    for (size_t i = 0; i < site->partition_count; i++)
        if (site->partitions[i].is_guest)
            ARENA_PUSH(arena, partitions, count, (char *)site->partitions[i].name);
    STATE(arena, out, "Each condo's owners have a partition of their own, for their own nodes.");
    if (count == 0)
        return;
    STATE(arena, out, "Others may use those nodes while they are idle, as guests, through %s.",
          prose_list(arena, partitions, count));
    AUTO_NODE_GROUPS struct node_groups rules = node_groups_new(arena);
    for (size_t i = 0; i < site->condo_count; i++)
        node_groups_add(&rules, &site->condos[i].rule, site->condos[i].name);
    for (size_t i = 0; i < rules.count; i++) {
        const struct node_group *condos = rules.items[i];
        const char *where =
            rules.count == 1
                ? ""
                : arena_printf(arena, " on %s", prose_list(arena, condos->names, condos->count));
        STATE(arena, out, "A guest that is in an owner's way%s %s.", where,
              describe_preemption(arena, condos->likeness));
    }
}

static bool is_preempted(const AccountList *list, const Qos *qos)
{
    for (size_t i = 0; i < list->n_qos; i++)
        if (strings_contain_any_case(list->qos[i]->preempts, list->qos[i]->n_preempts, qos->name))
            return true;
    return false;
}

static void state_preemption(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    if (site->condo_count > 0)
        state_guests(site, arena, out);
    for (size_t i = 0; i < site->accounting->n_qos; i++) {
        const Qos *qos = site->accounting->qos[i];
        if (qos->n_preempts > 0)
            STATE(arena, out, "Jobs of the QOS %s preempt those of %s.", qos->name,
                  prose_list(arena, qos->preempts, qos->n_preempts));
        PreemptRule rule = {
            .mode = qos->preempt_mode, .min_run_s = qos->min_run_s, .grace_s = qos->grace_s};
        if (is_preempted(site->accounting, qos))
            STATE(arena, out, "A preempted job of the QOS %s %s.", qos->name,
                  describe_preemption(arena, &rule));
    }
}

static void state_parallel_jobs(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    char **fabrics = NULL;
    size_t fabric_count = 0;
    size_t islands = 0;
    for (size_t i = 0; i < site->switch_count; i++) {
        islands += site->switches[i].level == 0;
        if (site->switches[i].parent == SITE_NOT_FOUND)
            ARENA_PUSH(arena, fabrics, fabric_count, (char *)site->switches[i].name);
    }
    if (fabric_count > 1)
        STATE(arena, out, "The fabrics %s are separate, and no job spans two of them.",
              prose_list(arena, fabrics, fabric_count));
    if (islands > fabric_count)
        STATE(arena, out, "The nodes form %s, and a job is placed on as few of them as it can be.",
              prose_count(arena, islands, "island"));
    for (size_t i = 0; !site->environments_implied && i < site->environment_count; i++)
        STATE(arena, out, "The parallel environment %s has %s.", site->environments[i].name,
              prose_count(arena, bitmap_count(site->environments[i].nodes), "node"));
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const FileSystem *record = site->filesystems[i].record;
        if (record->parallel_writes)
            STATE(arena, out, "Parallel jobs %s not write to %s%s%s.",
                  record->parallel_writes == FILE_SYSTEM__PARALLEL_WRITES__REFUSE ? "may"
                                                                                  : "should",
                  record->name, *record->write_instead ? "; use " : "", record->write_instead);
    }
}

static void state_software(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    const Software *software = site->settings->software;
    char **stacks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < software->n_stacks; i++)
        ARENA_PUSH(arena, stacks, count, software->stacks[i]->name);
    if (count > 1)
        STATE(arena, out, "Environment modules come in the stacks %s; %s is the default.",
              prose_list(arena, stacks, count), stacks[0]);
    else if (count == 1 || *software->lmod_init)
        STATE(arena, out, "Software comes as environment modules.");
    if (*software->apptainer)
        STATE(arena, out, "Jobs may run in Apptainer containers.");
}

static void state_transfers(const struct site *site, struct arena *arena, DescribedPolicy *out)
{
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const FileSystem *record = site->filesystems[i].record;
        const GlobusEndpoint *globus = record->globus;
        if (globus && *globus->name)
            STATE(arena, out, "Globus reaches %s at %s, through the endpoint %s (%s).",
                  record->name, globus->path, globus->name, globus->id);
        else if (globus)
            STATE(arena, out, "Globus reaches %s at %s, through the endpoint %s.", record->name,
                  globus->path, globus->id);
        if (*record->transfer_nodes)
            STATE(arena, out, "Data is staged to and from %s by %s.", record->name,
                  record->transfer_nodes);
    }
}

static const struct {
    char *name;
    topic_fn *state;
} topics[] = {
    {"Who may submit", state_access},       {"Limits", state_limits},
    {"Fair share", state_fair_share},       {"Preemption", state_preemption},
    {"Parallel jobs", state_parallel_jobs}, {"Software", state_software},
    {"Moving data", state_transfers},
};

void describe_policies(const struct describer *describer)
{
    struct arena *arena = describer->arena;
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        DescribedPolicy *policy = wire_new(arena, &described_policy__descriptor);
        policy->topic = topics[i].name;
        topics[i].state(describer->site, arena, policy);
        if (policy->n_sentences > 0)
            ARENA_PUSH(arena, describer->out->policies, describer->out->n_policies, policy);
    }
}
