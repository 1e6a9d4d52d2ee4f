/* sacctmgr_changes.c - a statement's settings, as a change to each kind of record. */
#include "cli/slurm/sacctmgr.h"
#include "model/wire.h"

AccountChange *plan_change(struct account_plan *plan, AccountVerb verb, uint32_t fields)
{
    AccountChange *change = wire_new(&plan->statement->arena, &account_change__descriptor);
    change->verb = verb;
    for (unsigned field = 0; verb == ACCOUNT_VERB__MODIFY_RECORD && fields >> field; field++)
        if (fields >> field & 1)
            ARENA_PUSH(&plan->statement->arena, change->fields, change->n_fields,
                       (AccountField)field);
    ARENA_PUSH(&plan->statement->arena, plan->changes.changes, plan->changes.n_changes, change);
    return change;
}

/* A new record has no limit to clear. */
static size_t limits_for(struct account_plan *plan, AccountVerb verb, Limit ***limits)
{
    struct slurm_limits all = plan->statement->set.limits;
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (verb == ACCOUNT_VERB__MODIFY_RECORD || all.items[i]->value >= 0)
            ARENA_PUSH(&plan->statement->arena, *limits, count, all.items[i]);
    return count;
}

/* One that it has already keeps its periods. */
static Budget *budget_for(struct account_plan *plan, const char *account)
{
    const struct slurm_settings *set = &plan->statement->set;
    if (!slurm_sets(set, ACCOUNT_FIELD__SET_BUDGET) || set->budget_minutes == SLURM_NO_LIMIT)
        return NULL;
    const struct slurm_branch *branch = slurm_tree_find(plan->tree, account);
    Budget *budget = branch ? wire_copy(&plan->statement->arena, branch->account->budget) : NULL;
    if (!budget) {
        budget = wire_new(&plan->statement->arena, &budget__descriptor);
        budget->hard = true;
    }
    budget->cpu_s = set->budget_minutes * 60;
    return budget;
}

bool plan_has_relative_qos(const struct account_plan *plan)
{
    return plan->statement->set.fields & (SLURM_SETTING(ADD_QOS) | SLURM_SETTING(DROP_QOS));
}

Account *plan_account(struct account_plan *plan, AccountVerb verb, char *name)
{
    const struct slurm_settings *set = &plan->statement->set;
    Account *account = wire_new(&plan->statement->arena, &account__descriptor);
    plan_change(plan, verb, set->fields)->account = account;
    account->name = name;
    account->parent = set->parent;
    account->description = set->description;
    account->organization = set->organization;
    account->share = (uint32_t)set->share;
    account->opportunistic = set->opportunistic;
    account->budget = budget_for(plan, name);
    account->n_limits = limits_for(plan, verb, &account->limits);
    if (verb == ACCOUNT_VERB__MODIFY_RECORD || !plan_has_relative_qos(plan)) {
        account->qos = set->qos.items;
        account->n_qos = set->qos.count;
        account->default_qos = set->default_qos;
    }
    return account;
}

void plan_member(struct account_plan *plan, AccountVerb verb, const struct slurm_branch *branch,
                 const char *user)
{
    const struct slurm_settings *set = &plan->statement->set;
    Member *member = wire_new(&plan->statement->arena, &member__descriptor);
    plan_change(plan, verb, set->fields & ~SLURM_SETTING(SET_DEFAULT_ACCOUNT))->member = member;
    member->account = branch->account->name;
    member->is_group = *user == SLURM_GROUP_MARK;
    member->name = (char *)user + member->is_group;
    member->share = (uint32_t)set->share;
    member->n_limits = limits_for(plan, verb, &member->limits);
    if (verb == ACCOUNT_VERB__MODIFY_RECORD || !plan_has_relative_qos(plan)) {
        member->qos = set->qos.items;
        member->n_qos = set->qos.count;
        member->default_qos = set->default_qos;
    }
}

void plan_user(struct account_plan *plan, AccountVerb verb, const char *name, char *default_account)
{
    User *user = wire_new(&plan->statement->arena, &user__descriptor);
    plan_change(plan, verb, SLURM_SETTING(SET_DEFAULT_ACCOUNT))->user = user;
    user->name = (char *)name;
    user->default_account = default_account;
}

void plan_qos(struct account_plan *plan, AccountVerb verb, char *name)
{
    const struct slurm_settings *set = &plan->statement->set;
    Qos *qos = wire_new(&plan->statement->arena, &qos__descriptor);
    plan_change(plan, verb, set->fields)->qos = qos;
    qos->name = name;
    qos->description =
        *set->description || verb != ACCOUNT_VERB__ADD_RECORD ? set->description : name;
    qos->priority = (uint32_t)set->priority;
    qos->has_usage_factor = slurm_sets(set, ACCOUNT_FIELD__SET_USAGE_FACTOR);
    qos->usage_factor = set->usage_factor;
    if (verb != ACCOUNT_VERB__ADD_RECORD || !slurm_sets(set, ACCOUNT_FIELD__DROP_PREEMPTS)) {
        qos->preempts = set->qos.items;
        qos->n_preempts = set->qos.count;
    }
    qos->preempt_mode = set->preempt_mode;
    qos->min_run_s = set->min_run_s;
    qos->grace_s = set->grace_s;
    qos->n_limits = limits_for(plan, verb, &qos->limits);
}
