/* What sacctmgr is to be given: commands that make the QOS, and a dump of the associations. */
#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "convert/export.h"
#include "convert/limit_words.h"
#include "model/preemption.h"

#define LIMITS_OF(record) ((struct slurm_limits){(record)->limits, (record)->n_limits})

/* Each table has, by name, a GPtrArray of borrowed pointers. */
struct dump {
    struct outbound *outbound;
    struct buf *out;
    GHashTable *children;
    GHashTable *members;
    GHashTable *coordinated; /* accounts' names, by user */
    GHashTable *defaults;    /* the first is the user's default account */
};

static void add_to(GHashTable *table, const char *name, const void *item)
{
    GPtrArray *items = g_hash_table_lookup(table, name);
    if (!items)
        g_hash_table_insert(table, (char *)name, items = g_ptr_array_new());
    g_ptr_array_add(items, (void *)item);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void add_limits(struct outbound *outbound, struct buf *out, const char *name,
                       enum limit_holder holder, struct slurm_limits limits)
{
    size_t missing = limit_words_format(out, holder, limits, holder == OF_QOS ? ' ' : ':');
    if (missing)
        export_note(outbound, "%s: left out: %zu of its limits, which Slurm has no word for there",
                    name, missing);
}

/* sacctmgr's files cannot quote a quote. */
static void add_label(struct buf *out, const char *key, const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), "'\"#\\", ' ');
    if (*plain)
        buf_printf(out, "%s='%s'", key, plain);
}

static void add_one_qos(struct outbound *outbound, struct buf *out, const Qos *qos)
{
    bool exists = strcmp(qos->name, NORMAL_QOS) == 0;
    buf_printf(out, "%s qos %s set Priority=%u", exists ? "modify" : "add", qos->name,
               qos->priority);
    add_label(out, " Description", qos->description);
    if (qos->has_usage_factor)
        buf_printf(out, " UsageFactor=%f", qos->usage_factor);
    if (qos->preempt_mode != PREEMPT_MODE__PREEMPT_REQUEUE)
        buf_printf(out, " PreemptMode=%s", preempt_mode_name(qos->preempt_mode));
    if (qos->grace_s)
        buf_printf(out, " GraceTime=%" PRId64, qos->grace_s);
    if (qos->min_run_s)
        buf_printf(out, " PreemptExemptTime=0:0:%" PRId64, qos->min_run_s);
    add_limits(outbound, out, qos->name, OF_QOS, LIMITS_OF(qos));
    buf_add_char(out, '\n');
}

static void add_qos(struct outbound *outbound)
{
    const struct site *site = outbound->site;
    struct buf *out = &outbound->files[EXPORT_QOS];
    for (size_t i = 0; i < site->accounting->n_qos; i++)
        add_one_qos(outbound, out, site->accounting->qos[i]);
    for (size_t i = 0; i < site->accounting->n_qos; i++) {
        const Qos *qos = site->accounting->qos[i];
        if (!qos->n_preempts)
            continue;
        buf_printf(out, "modify qos %s set Preempt=", qos->name);
        strings_join(out, qos->preempts, qos->n_preempts, ",");
        buf_add_char(out, '\n');
    }
    for (size_t i = 0; i < site->partition_count; i++) {
        const struct site_partition *partition = &site->partitions[i];
        if (!partition->limits.count)
            continue;
        buf_printf(out, "add qos " EXPORT_OWN_NAME " set", partition->name);
        add_limits(outbound, out, partition->name, OF_QOS,
                   (struct slurm_limits){partition->limits.items, partition->limits.count});
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "exit\n");
}

/* Slurm wants the default among those allowed. */
static void add_choice(struct buf *out, char *const *qos, size_t count, const char *usual)
{
    if (count || *usual) {
        buf_printf(out, ":QOS='%s", count ? "" : "+");
        strings_join(out, qos, count, ",");
        if (*usual && !strings_contain(qos, count, usual))
            buf_printf(out, "%s%s", count ? "," : "", usual);
        buf_add_char(out, '\'');
    }
    add_label(out, ":DefaultQOS", usual);
}

static void add_account_terms(const struct dump *dump, const Account *account)
{
    buf_printf(dump->out, ":Fairshare=%u", account->opportunistic ? 0 : GREATER(account->share, 1));
    add_choice(dump->out, account->qos, account->n_qos, account->default_qos);
    add_limits(dump->outbound, dump->out, account->name, OF_ASSOCIATION, LIMITS_OF(account));
    if (account->budget && account->budget->hard)
        buf_printf(dump->out, ":GrpTRESMins=cpu=%" PRId64, account->budget->cpu_s / 60);
    if (account->budget)
        export_note(dump->outbound, "%s: left out: %s", account->name,
                    account->budget->hard ? "the dates and period of its budget" : "its budget");
    if (account->n_coordinator_groups)
        export_note(dump->outbound, "%s: left out: the groups that coordinate it", account->name);
    buf_add_char(dump->out, '\n');
}

/* Leaves the line open. False if there can be none. */
static bool add_user(const struct dump *dump, const char *user, const char *account)
{
    const struct site *site = dump->outbound->site;
    if (!export_is_plain(user)) {
        export_note(dump->outbound, "%s: left out: the user '%s'", account, user);
        return false;
    }
    add_to(dump->defaults, user, account);
    const GPtrArray *accounts = g_hash_table_lookup(dump->defaults, user);
    buf_printf(dump->out, "User - '%s':DefaultAccount='%s'", user, (char *)accounts->pdata[0]);
    if (strcmp(user, "root") == 0 ||
        strings_contain(site->administrators.users, site->administrators.user_count, user))
        buf_add_text(dump->out, ":AdminLevel='Administrator'");
    else if (strings_contain(site->operators.users, site->operators.user_count, user))
        buf_add_text(dump->out, ":AdminLevel='Operator'");
    const GPtrArray *coordinated = g_hash_table_lookup(dump->coordinated, user);
    for (guint i = 0; coordinated && i < coordinated->len; i++)
        buf_printf(dump->out, "%s%s%s", i ? "," : ":Coordinator='", (char *)coordinated->pdata[i],
                   i + 1 == coordinated->len ? "'" : "");
    return true;
}

static void add_member(const struct dump *dump, const Member *member)
{
    if (member->is_group) {
        export_note(dump->outbound, "%s: left out: the group %s; Slurm's members are users",
                    member->account, member->name);
    } else if (add_user(dump, member->name, member->account)) {
        buf_printf(dump->out, ":Fairshare=%u", GREATER(member->share, 1));
        add_choice(dump->out, member->qos, member->n_qos, member->default_qos);
        add_limits(dump->outbound, dump->out, member->name, OF_ASSOCIATION, LIMITS_OF(member));
        buf_add_char(dump->out, '\n');
    }
}

/* All the accounts come before any user, who may name one as their default or to coordinate. */
/* NOLINTNEXTLINE(misc-no-recursion): accounts are at most ACCOUNT_MOST_DEPTH deep. */
static void add_tree(const struct dump *dump, const char *name, bool of_members)
{
    const GPtrArray *children = g_hash_table_lookup(dump->children, name);
    const GPtrArray *listed = of_members ? g_hash_table_lookup(dump->members, name) : children;
    if (listed)
        buf_printf(dump->out, "Parent - '%s'\n", name);
    for (guint i = 0; listed && i < listed->len; i++) {
        if (of_members) {
            add_member(dump, listed->pdata[i]);
            continue;
        }
        const Account *account = listed->pdata[i];
        buf_printf(dump->out, "Account - '%s'", account->name);
        add_label(dump->out, ":Description", account->description);
        add_label(dump->out, ":Organization", account->organization);
        add_account_terms(dump, account);
    }
    for (guint i = 0; children && i < children->len; i++)
        add_tree(dump, ((Account *)children->pdata[i])->name, of_members);
}

static void add_partitions_people(const struct dump *dump, struct arena *arena)
{
    const struct site *site = dump->outbound->site;
    for (size_t i = 0; i < site->partition_count; i++) {
        if (!export_needs_account(&site->partitions[i]))
            continue;
        const struct site_people *people = export_people_of(&site->partitions[i]);
        g_autofree char *lower = g_ascii_strdown(site->partitions[i].name, -1);
        const char *name = arena_printf(arena, EXPORT_OWN_NAME, lower);
        buf_printf(dump->out, "Parent - 'root'\nAccount - '%s'\nParent - '%s'\n", name, name);
        for (size_t u = 0; u < people->user_count; u++)
            if (add_user(dump, people->users[u], name))
                buf_add_char(dump->out, '\n');
    }
}

/* Slurm has roles only for those who are in an account. */
static void add_others(const struct dump *dump, char *const *users, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_hash_table_contains(dump->defaults, users[i]))
            continue;
        buf_add_text(dump->out, "Parent - 'root'\n");
        if (add_user(dump, users[i], ROOT_ACCOUNT))
            buf_add_char(dump->out, '\n');
    }
}

/* Gives root's record, if there is one. */
static const Account *index_records(const struct dump *dump, const AccountList *all)
{
    const Account *root = NULL;
    for (size_t i = 0; i < all->n_accounts; i++) {
        const Account *account = all->accounts[i];
        if (strcmp(account->name, ROOT_ACCOUNT) == 0)
            root = account;
        else
            add_to(dump->children, *account->parent ? account->parent : ROOT_ACCOUNT, account);
        for (size_t c = 0; c < account->n_coordinators; c++)
            add_to(dump->coordinated, account->coordinators[c], account->name);
    }
    for (size_t i = 0; i < all->n_members; i++)
        add_to(dump->members, all->members[i]->account, all->members[i]);
    for (size_t i = 0; i < all->n_users; i++) {
        if (*all->users[i]->default_account)
            add_to(dump->defaults, all->users[i]->name, all->users[i]->default_account);
        if (all->users[i]->n_limits)
            export_note(dump->outbound, "%s: left out: the user's limits", all->users[i]->name);
    }
    return root;
}

void export_accounts(struct outbound *outbound)
{
    const struct site *site = outbound->site;
    add_qos(outbound);
    g_autoptr(GHashTable) children = new_table();
    g_autoptr(GHashTable) members = new_table();
    g_autoptr(GHashTable) coordinated = new_table();
    g_autoptr(GHashTable) defaults = new_table();
    AUTO_ARENA struct arena arena = {0};
    const struct dump dump = {
        outbound, &outbound->files[EXPORT_ACCOUNTS], children, members, coordinated, defaults};
    const Account *root = index_records(&dump, site->accounting);
    buf_printf(dump.out, "Cluster - '%s'", site->cluster);
    add_account_terms(&dump, root ? root : &(Account)ACCOUNT__INIT);
    add_tree(&dump, ROOT_ACCOUNT, false);
    add_tree(&dump, ROOT_ACCOUNT, true);
    add_partitions_people(&dump, &arena);
    add_others(&dump, site->administrators.users, site->administrators.user_count);
    add_others(&dump, site->operators.users, site->operators.user_count);
    for (size_t i = 0; i < site->accounting->n_accounts; i++)
        add_others(&dump, site->accounting->accounts[i]->coordinators,
                   site->accounting->accounts[i]->n_coordinators);
    if (site->administrators.group_count + site->operators.group_count)
        export_note(outbound, "left out: the groups of administrators and operators");
}
