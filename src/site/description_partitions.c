/* The description's partitions, and its words for limits, preemption and people. */
#include <glib.h>

#include "base/prose.h"
#include "model/account.h"
#include "model/job.h"
#include "model/wire.h"
#include "site/describer.h"

static char *word_amount(struct arena *arena, const Limit *limit)
{
    uint64_t value = (uint64_t)limit->value;
    if (limit->kind == LIMIT_KIND__LIMIT_TIME_S)
        return prose_time(arena, limit->value);
    if (limit->kind == LIMIT_KIND__LIMIT_MEMORY_MIB)
        return arena_printf(arena, "%s of memory", prose_size(arena, value));
    return prose_count(arena, value, limit_noun(limit->kind));
}

void describe_limits(struct arena *arena, const char *lead, struct site_limits limits,
                     char ***sentences, size_t *count)
{
    static const char *const clauses[ACCOUNT_SCOPES] = {
        [LIMIT_SCOPE__IN_TOTAL] = "all jobs together may have",
        [LIMIT_SCOPE__FOR_EACH_USER] = "each user may have",
        [LIMIT_SCOPE__FOR_EACH_ACCOUNT] = "each account may have",
        [LIMIT_SCOPE__FOR_EACH_JOB] = "a job may have",
        [LIMIT_SCOPE__LEAST_FOR_A_JOB] = "a job must ask for",
    };
    for (LimitScope scope = 0; scope < COUNT_OF(clauses); scope++) {
        char **amounts = NULL;
        size_t amount_count = 0;
        for (size_t i = 0; i < limits.count; i++)
            if (limits.items[i]->scope == scope)
                ARENA_PUSH(arena, amounts, amount_count, word_amount(arena, limits.items[i]));
        if (amount_count == 0)
            continue;
        char *sentence = arena_printf(arena, "%s%s at %s %s.", lead, clauses[scope],
                                      scope == LIMIT_SCOPE__LEAST_FOR_A_JOB ? "least" : "most",
                                      prose_list(arena, amounts, amount_count));
        *sentence = g_ascii_toupper(*sentence);
        ARENA_PUSH(arena, *sentences, *count, sentence);
    }
}

char *describe_preemption(struct arena *arena, const PreemptRule *rule)
{
    static const char *const fates[] = {"requeued", "suspended", "cancelled"};
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "is %s", fates[rule->mode]);
    if (rule->grace_s)
        buf_printf(&text, " after a warning of %s", prose_time(arena, rule->grace_s));
    if (rule->min_run_s)
        buf_printf(&text, ", but not before it has run for %s", prose_time(arena, rule->min_run_s));
    else if (!rule->grace_s)
        buf_add_text(&text, " at once");
    return arena_strdup(arena, text.data);
}

char *describe_people(struct arena *arena, const struct site_people *people)
{
    const char *users = prose_count(arena, people->user_count, "named user");
    if (people->group_count == 0)
        return (char *)users;
    return arena_printf(arena, "members of the group%s %s%s%s", people->group_count == 1 ? "" : "s",
                        prose_list(arena, people->groups, people->group_count),
                        people->user_count ? ", and " : "", people->user_count ? users : "");
}

static void state_who(struct arena *arena, const struct site_partition *partition,
                      DescribedPartition *out)
{
    const struct site_people *people = &partition->submitters;
    if (partition->condo)
        STATE(arena, out, "For the condo's owners and members.");
    else if (people->user_count + people->group_count > 0)
        STATE(arena, out, "For %s.", describe_people(arena, people));
    if (partition->is_guest)
        STATE(arena, out, "Jobs run on idle nodes of condos, and give way to their owners.");
}

static void state_times(struct arena *arena, const struct site_partition *partition,
                        DescribedPartition *out)
{
    if (partition->max_time_s == TIME_UNLIMITED)
        STATE(arena, out, "The partition sets no longest time.");
    else
        STATE(arena, out, "Jobs run for at most %s.", prose_time(arena, partition->max_time_s));
    if (partition->default_time_s)
        STATE(arena, out, "The default is %s.", prose_time(arena, partition->default_time_s));
    if (partition->min_time_s)
        STATE(arena, out, "A job must ask for at least %s.",
              prose_time(arena, partition->min_time_s));
}

static void state_sizes(struct arena *arena, const struct site_partition *partition,
                        DescribedPartition *out)
{
    if (partition->min_nodes)
        STATE(arena, out, "A job takes at least %s.",
              prose_count(arena, partition->min_nodes, "node"));
    if (partition->max_nodes)
        STATE(arena, out, "A job takes at most %s.",
              prose_count(arena, partition->max_nodes, "node"));
    if (partition->whole_nodes)
        STATE(arena, out, "Jobs get their nodes whole.");
    if (partition->default_memory_per_cpu_mib)
        STATE(arena, out, "Memory is %s for each CPU by default.",
              prose_size(arena, partition->default_memory_per_cpu_mib));
}

static DescribedPartition *describe_partition(const struct describer *describer,
                                              const struct site_partition *partition)
{
    struct arena *arena = describer->arena;
    DescribedPartition *out = wire_new(arena, &described_partition__descriptor);
    out->name = (char *)partition->name;
    out->kind = partition->is_guest ? "guest" : "general";
    if (partition->condo)
        out->kind = "condo";
    out->is_default = partition->is_default;
    g_autofree struct bitmap *nodes = bitmap_copy(partition->nodes);
    bitmap_keep(nodes, describer->in_service);
    out->totals = describer_totals(describer, nodes);
    state_who(arena, partition, out);
    state_times(arena, partition, out);
    state_sizes(arena, partition, out);
    describe_limits(arena, "", partition->limits, &out->sentences, &out->n_sentences);
    return out;
}

void describe_partitions(const struct describer *describer)
{
    Description *out = describer->out;
    for (size_t i = 0; i < describer->site->partition_count; i++) {
        DescribedPartition *partition =
            describe_partition(describer, &describer->site->partitions[i]);
        ARENA_PUSH(describer->arena, out->partitions, out->n_partitions, partition);
    }
}
