#include "core/accounts/entitlement.h"

#include <string.h>

#include "base/strlist.h"
#include "core/access/roster.h"
#include "core/accounts/condos.h"
#include "core/jobs/terms.h"
#include "model/account.h"
#include "model/wire.h"

enum {
    MOST_ACCOUNTS_NAMED = 8
};

/* Root is a member of the account root, and no list shuts it out. */
static bool is_root(const Owner *owner)
{
    return strcmp(owner->user_name, ROOT_ACCOUNT) == 0;
}

static bool is_in_group(const struct applicant *applicant, const char *group)
{
    return applicant->roster && roster_is_in_group(applicant->roster, applicant->owner, group);
}

static bool admits(const struct site_people *people, const struct applicant *applicant)
{
    for (size_t i = 0; i < people->group_count; i++)
        if (is_in_group(applicant, people->groups[i]))
            return true;
    return people->user_count + people->group_count == 0 || is_root(applicant->owner) ||
           applicant->runs_the_cluster ||
           strings_contain(people->users, people->user_count, applicant->owner->user_name);
}

static enum err_code refuse_outsider(const struct site_people *people, const Owner *owner,
                                     const char *where, enum err_code code, struct err *err)
{
    AUTO_BUF struct buf groups = {0};
    strings_join(&groups, people->groups, people->group_count, ", ");
    return err_set(err, code, "%s is not among those who may submit to %s%s%.300s",
                   owner->user_name, where, groups.len ? "; it is open to the groups " : "",
                   buf_text(&groups));
}

static enum err_code check_partition(const struct core *core, const struct applicant *applicant,
                                     const struct site_partition *partition,
                                     const JobRequest *request, struct arena *arena,
                                     struct err *err)
{
    if (partition->condo)
        return condo_check_member(core, partition->condo, applicant->owner, request, err);
    if (admits(&partition->submitters, applicant))
        return ERR_NONE;
    return refuse_outsider(&partition->submitters, applicant->owner,
                           arena_printf(arena, "the partition %s", partition->name),
                           ERR_PARTITION_CLOSED, err);
}

static enum err_code keep_open_partitions(const struct core *core,
                                          const struct applicant *applicant, JobRequest *request,
                                          struct arena *arena, struct err *err)
{
    const struct site *site = core->site;
    Resources *resources = request->resources;
    size_t kept = 0;
    for (size_t i = 0; i < resources->n_partitions; i++) {
        const struct site_partition *partition = NULL;
        TRY(demand_find_partition(site, resources->partitions[i], &partition, err));
        if (!check_partition(core, applicant, partition, request, arena, err))
            resources->partitions[kept++] = resources->partitions[i];
        else
            applicant_tell(applicant, arena,
                           arena_printf(arena, "%s; it is left out", err->message));
    }
    resources->n_partitions = kept;
    return kept ? ERR_NONE : ERR_PARTITION_CLOSED;
}

/* The first by name; NULL if the applicant is in none. */
static const Member *find_group(const struct branch *branch, const struct applicant *applicant)
{
    for (guint i = 0; i < branch->groups->len; i++)
        if (is_in_group(applicant, ((const Member *)branch->groups->pdata[i])->name))
            return branch->groups->pdata[i];
    return NULL;
}

static bool belongs(const struct core *core, const struct branch *branch,
                    const struct applicant *applicant)
{
    const char *user = applicant->owner->user_name;
    /* Most charge their first account, which is quicker to find than a member's record. */
    return g_hash_table_lookup(core->accounting->tree->homes, user) == branch ||
           registry_member(core->accounting->registry, branch->record->name, user, false) ||
           find_group(branch, applicant) || (!branch->stake.parent && is_root(applicant->owner));
}

/* The first that one of the applicant's groups is a member of; NULL if there is none. */
static const struct branch *find_home_by_group(const struct tree *tree,
                                               const struct applicant *applicant)
{
    if (!applicant->roster || g_hash_table_size(tree->group_homes) == 0)
        return NULL;
    const struct branch *first = NULL;
    g_autoptr(GPtrArray) groups = roster_groups_of(applicant->roster, applicant->owner);
    for (guint i = 0; i < groups->len; i++) {
        const struct branch *home = g_hash_table_lookup(tree->group_homes, groups->pdata[i]);
        if (home && (!first || home->position < first->position))
            first = home;
    }
    return first;
}

/* NULL for someone who is a member of none. */
static const struct branch *find_default(struct core *core, const struct applicant *applicant)
{
    const struct tree *tree = core->accounting->tree;
    const User *user = registry_user(core->accounting->registry, applicant->owner->user_name);
    const struct branch *branch = user ? tree_find(tree, user->default_account) : NULL;
    if (branch && belongs(core, branch, applicant))
        return branch;
    branch = g_hash_table_lookup(tree->homes, applicant->owner->user_name);
    if (!branch)
        branch = find_home_by_group(tree, applicant);
    return !branch && is_root(applicant->owner) ? tree_root(tree) : branch;
}

static enum err_code refuse_account(const struct core *core, const struct applicant *applicant,
                                    const char *asked, bool exists, struct err *err)
{
    const GPtrArray *branches = core->accounting->tree->branches;
    const char *user = applicant->owner->user_name;
    AUTO_BUF struct buf own = {0};
    size_t count = 0;
    for (guint i = 0; i < branches->len && count <= MOST_ACCOUNTS_NAMED; i++) {
        const struct branch *branch = branches->pdata[i];
        if (!belongs(core, branch, applicant))
            continue;
        buf_printf(&own, "%s%s", count ? ", " : "may use ",
                   count < MOST_ACCOUNTS_NAMED ? branch->record->name : "and more");
        count++;
    }
    const char *has = count ? own.data : "is a member of none";
    if (!*asked)
        return err_set(err, ERR_BAD_ACCOUNT, "this cluster requires an account, and %s %s", user,
                       has);
    if (exists)
        return err_set(err, ERR_BAD_ACCOUNT, "%s is not a member of the account %s, and %s", user,
                       asked, has);
    return err_set(err, ERR_BAD_ACCOUNT, "there is no account '%.100s'; %s %s", asked, user, has);
}

/* Root takes those who have no account, but is no way round the limits of those who have. */
static enum err_code choose_account(struct core *core, const struct applicant *applicant,
                                    const char *asked, const struct branch **chosen,
                                    struct err *err)
{
    const struct tree *tree = core->accounting->tree;
    const Account *named = registry_account(core->accounting->registry, asked);
    const struct branch *branch = named ? tree_find(tree, named->name) : NULL;
    if (branch && belongs(core, branch, applicant)) {
        *chosen = branch;
        return ERR_NONE;
    }
    const struct branch *usual = find_default(core, applicant);
    if (!usual && !core->site->require_account)
        usual = tree_root(tree);
    if (!usual || (*asked && branch != usual))
        return refuse_account(core, applicant, asked, named, err);
    *chosen = usual;
    return ERR_NONE;
}

static enum err_code check_qos(const struct registry *registry, const struct qos_choice *choice,
                               const char *name, struct err *err)
{
    const Qos *qos = registry_qos(registry, name);
    if (qos && qos_choice_has(choice, qos->name))
        return ERR_NONE;
    AUTO_BUF struct buf allowed = {0};
    buf_add_text(&allowed, choice->usual);
    for (size_t i = 0; i < choice->count; i++)
        if (strcmp(choice->names[i], choice->usual) != 0)
            buf_printf(&allowed, ", %s", choice->names[i]);
    return err_set(err, ERR_BAD_QOS, "%s '%.100s'; the job may use %.500s",
                   qos ? "its account does not allow the QOS" : "there is no QOS", name,
                   allowed.data);
}

static enum err_code choose_qos(const struct registry *registry, const struct applicant *applicant,
                                const struct qos_choice *choice, JobRequest *request,
                                struct err *err)
{
    /* A job that moves to another account takes that one's default, if it must. */
    const JobRequest *old = applicant->job ? applicant->job->record.request : NULL;
    bool moves =
        old && strcmp(old->account, request->account) != 0 && strcmp(old->qos, request->qos) == 0;
    const char *name = request->qos;
    if (!*name || (moves && !qos_choice_has(choice, name)))
        name = choice->usual;
    TRY(check_qos(registry, choice, name, err));
    request->qos = registry_qos(registry, name)->name;
    return ERR_NONE;
}

enum err_code entitlement_settle(struct core *core, const struct applicant *applicant,
                                 JobRequest *request, struct arena *arena, struct err *err)
{
    const struct tree *tree = accounting_tree(core);
    const struct registry *registry = core->accounting->registry;
    if (!admits(&core->site->submitters, applicant))
        return refuse_outsider(&core->site->submitters, applicant->owner, "this cluster",
                               ERR_DENIED, err);
    condos_note_groups(core, applicant->roster, applicant->owner, request, arena);
    TRY(keep_open_partitions(core, applicant, request, arena, err));
    request->member_group = "";
    if (!tree->has_qos) {
        if (*request->qos)
            applicant_tell(applicant, arena,
                           "--qos is ignored: this cluster has no qualities of service");
        request->qos = "";
        return ERR_NONE;
    }
    const struct branch *branch = tree_root(tree);
    const Member *member = NULL;
    if (tree->has_accounts) {
        TRY(choose_account(core, applicant, request->account, &branch, err));
        const Member *group = find_group(branch, applicant);
        member =
            registry_member(registry, branch->record->name, applicant->owner->user_name, false);
        member = member ? member : group;
        request->account = branch->record->name;
        request->member_group = group ? group->name : "";
    }
    struct qos_choice choice = registry_qos_choice(registry, branch->record, member);
    return choose_qos(registry, applicant, &choice, request, err);
}

enum err_code entitlement_check(struct core *core, const Job *record, Reason *reason,
                                struct err *err)
{
    const struct tree *tree = accounting_tree(core);
    const JobRequest *request = record->request;
    if (!tree->has_qos || !*request->qos)
        return ERR_NONE;
    const struct contract *contract = terms_contract(core, record);
    const struct branch *branch = contract->association->stake.parent;
    *reason = REASON__ACCOUNT_INVALID;
    if (tree->has_accounts && *request->account && !tree_find(tree, request->account))
        return err_set(err, ERR_BAD_ACCOUNT, "there is no account '%.100s' now", request->account);
    if (!contract->member &&
        (branch->stake.parent || (core->site->require_account && !is_root(record->owner))))
        return err_set(err, ERR_BAD_ACCOUNT, "%s is no longer a member of the account %s",
                       record->owner->user_name, branch->record->name);
    *reason = REASON__QOS_INVALID;
    const struct registry *registry = core->accounting->registry;
    struct qos_choice choice = registry_qos_choice(registry, branch->record, contract->member);
    return check_qos(registry, &choice, request->qos, err);
}

static OpenAccount *open_account(const struct registry *registry, const struct branch *branch,
                                 const struct applicant *applicant, struct arena *arena)
{
    OpenAccount *open = wire_new(arena, &open_account__descriptor);
    open->name = branch->record->name;
    const Member *member =
        registry_member(registry, open->name, applicant->owner->user_name, false);
    member = member ? member : find_group(branch, applicant);
    open->member = member ? member->name : "";
    open->member_is_group = member && member->is_group;
    struct qos_choice choice = registry_qos_choice(registry, branch->record, member);
    ARENA_PUSH(arena, open->qos, open->n_qos, (char *)choice.usual);
    for (size_t i = 0; i < choice.count; i++)
        if (strcmp(choice.names[i], choice.usual) != 0)
            ARENA_PUSH(arena, open->qos, open->n_qos, choice.names[i]);
    return open;
}

static enum err_code list_accounts(struct core *core, const struct applicant *applicant,
                                   Entitlements *list, struct arena *arena, struct err *err)
{
    const struct tree *tree = accounting_tree(core);
    const struct branch *usual = tree_root(tree);
    list->has_accounts = tree->has_accounts;
    if (tree->has_accounts)
        TRY(choose_account(core, applicant, "", &usual, err));
    for (guint i = 0; tree->has_qos && i < tree->branches->len; i++) {
        const struct branch *branch = tree->branches->pdata[i];
        if (branch != usual && !belongs(core, branch, applicant))
            continue;
        OpenAccount *open = open_account(core->accounting->registry, branch, applicant, arena);
        open->is_default = branch == usual;
        ARENA_PUSH(arena, list->accounts, list->n_accounts, open);
    }
    return ERR_NONE;
}

Entitlements *entitlement_list(struct core *core, const struct applicant *applicant,
                               struct arena *arena)
{
    Entitlements *list = wire_new(arena, &entitlements__descriptor);
    list->user = applicant->owner->user_name;
    struct err err;
    if (admits(&core->site->submitters, applicant)
            ? list_accounts(core, applicant, list, arena, &err)
            : refuse_outsider(&core->site->submitters, applicant->owner, "this cluster", ERR_DENIED,
                              &err)) {
        list->refusal = arena_strdup(arena, err.message);
        return list;
    }
    JobRequest request = JOB_REQUEST__INIT;
    request.resources = wire_new(arena, &resources__descriptor);
    condos_note_groups(core, applicant->roster, applicant->owner, &request, arena);
    for (size_t i = 0; i < core->site->partition_count; i++) {
        const struct site_partition *partition = &core->site->partitions[i];
        if (!check_partition(core, applicant, partition, &request, arena, &err))
            ARENA_PUSH(arena, list->partitions, list->n_partitions, (char *)partition->name);
    }
    return list;
}
