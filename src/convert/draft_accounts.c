/* The associations of `sacctmgr dump`. */
#include <string.h>

#include "base/number.h"
#include "convert/limit_words.h"
#include "convert/stages.h"
#include "sheet/unicode.h"
#include "site/site.h"

#define SHARE_OF_PARENT "parent,2147483647"

/* An account, or a user in one. */
struct association {
    struct association *parent;
    struct association **children;
    size_t child_count;
    size_t depth;
    bool is_user;
    json_t *entry; /* the reading owns it */
    json_t *qos;   /* the names that it may use, its own or its parent's; NULL for just normal */
    /* Slurm's Max limits: each holds below it, but only until another is set. -1 for none. */
    int64_t most[ACCOUNT_LIMIT_KINDS];
    int64_t loosest_below[ACCOUNT_LIMIT_KINDS];
};

struct reading {
    struct draft *draft;
    json_t *entries;
    json_t *members;  /* has a key for each account and user */
    json_t *defaults; /* for each user, the default account */
    json_t *counts;   /* and in how many they are */
    struct association *root;
    struct association *parent;
};

static struct association *find(const struct draft *draft, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(draft->accounts, lower);
}

static const char *name_of(const struct association *association)
{
    return json_string_value(json_object_get(association->entry, "name"));
}

static struct association *add(struct reading *reading, const char *name, bool is_user)
{
    struct arena *arena = reading->draft->arena;
    struct association *parent = reading->parent;
    struct association *added = arena_alloc(arena, sizeof *added);
    *added = (struct association){parent, .is_user = is_user, .entry = json_object()};
    json_array_append_new(reading->entries, added->entry);
    yaml_set_text(added->entry, "name", name);
    for (size_t kind = 0; kind < ACCOUNT_LIMIT_KINDS; kind++)
        added->most[kind] = added->loosest_below[kind] = SLURM_NO_LIMIT;
    if (parent) {
        added->depth = parent->depth + 1;
        added->qos = parent->qos;
        ARENA_PUSH(arena, parent->children, parent->child_count, added);
    }
    return added;
}

static void drop_name(json_t *names, const json_t *name)
{
    for (size_t i = json_array_size(names); i-- > 0;)
        if (json_equal(json_array_get(names, i), name))
            json_array_remove(names, i);
}

/* "a,b" replaces the parent's, and "+a,-b" amends them. */
static void read_qos(struct draft *draft, const struct conf_line *line, struct association *of)
{
    AUTO_STRLIST struct strlist words = {0};
    conf_take_words(line, "QOS", ", ", &words);
    json_auto_t *inherited = of->qos ? json_incref(of->qos) : json_pack("[s]", NORMAL_QOS);
    json_auto_t *names =
        !words.count || strchr("+-", *words.items[0]) ? json_copy(inherited) : json_array();
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        json_t *name = json_object_get(draft_qos(draft, line, word + strspn(word, "+-")), "name");
        drop_name(names, name);
        if (*word != '-')
            json_array_append(names, name);
    }
    if (!json_array_size(names))
        conf_note(draft->conf, line, "left out: QOS, which leaves none");
    else if (!json_equal(names, inherited))
        json_object_set(of->entry, "qos", of->qos = names);
    const char *usual = conf_take(line, "DefaultQOS");
    if (usual)
        json_object_set(of->entry, "default_qos",
                        json_object_get(draft_qos(draft, line, usual), "name"));
    else if (json_object_get(of->entry, "qos") && json_array_size(names) == 1)
        json_object_set(of->entry, "default_qos", json_array_get(names, 0));
}

static enum err_code read_limits(struct draft *draft, const struct conf_line *line,
                                 struct association *of, struct err *err)
{
    struct slurm_limits limits = {0};
    TRY(limit_words_read(draft->conf, line, OF_ASSOCIATION, &limits, err));
    for (size_t i = 0; i < limits.count; i++) {
        const Limit *limit = limits.items[i];
        if (limit->scope == LIMIT_SCOPE__IN_TOTAL) {
            limit_words_put(of->entry, limit->scope, limit->kind, limit->value);
            continue;
        }
        of->most[limit->kind] = limit->value;
        for (struct association *above = of->parent; above; above = above->parent)
            above->loosest_below[limit->kind] =
                GREATER(above->loosest_below[limit->kind], limit->value);
    }
    return ERR_NONE;
}

static enum err_code read_terms(struct draft *draft, const struct conf_line *line,
                                struct association *of, struct err *err)
{
    int64_t share = 1;
    if (conf_take_if(line, "Fairshare", SHARE_OF_PARENT))
        conf_note(draft->conf, line, "left out: Fairshare=parent (it has a share of 1)");
    else
        TRY(conf_take_number(line, "Fairshare", UINT32_MAX, &share, err));
    if (share > 1 && of->parent)
        yaml_set_count(of->entry, "share", LESSER(share, ACCOUNT_MOST_SHARE));
    if (!share && of->is_user)
        conf_note(draft->conf, line, "left out: Fairshare=0 (it has a share of 1)");
    else if (!share && of->parent)
        json_object_set_new(of->entry, "opportunistic", json_true());
    read_qos(draft, line, of);
    return read_limits(draft, line, of, err);
}

static void read_budget(struct draft *draft, const struct conf_line *line, json_t *entry)
{
    static const char *const periods[][2] = {{"DAILY", "1d"},
                                             {"WEEKLY", "7d"},
                                             {"MONTHLY", "month"},
                                             {"QUARTERLY", "quarter"},
                                             {"YEARLY", "year"}};
    struct conf_pair *pair = conf_find(line, "GrpTRESMins");
    const char *digits = pair && g_str_has_prefix(pair->value, "cpu=") ? pair->value + 4 : NULL;
    if (!pair && (pair = conf_find(line, "GrpCPUMins")))
        digits = pair->value;
    uint64_t minutes = 0;
    if (!digits || !number_scan(&digits, &minutes) || !minutes || minutes > ACCOUNT_MOST_AMOUNT)
        return;
    pair->taken = !*digits;
    json_t *budget = yaml_map(entry, "budget");
    json_object_set_new(budget, "core_hours", json_real((double)minutes / 60));
    for (size_t i = 0; i < COUNT_OF(periods); i++)
        if (draft_take_setting_if(draft, "PriorityUsageResetPeriod", periods[i][0]))
            yaml_set_text(budget, "every", periods[i][1]);
    yaml_set_text(budget, "beyond", "refused");
}

/* Slurm fills in an account's name, or its parent's, where none was given. */
static void read_label(const struct conf_line *line, const char *key, const char *own_key,
                       struct association *account)
{
    const char *text = conf_take(line, key);
    struct err err;
    if (text && site_check_text(text, &err))
        conf_find(line, key)->taken = false;
    else if (text && strcasecmp(text, name_of(account)) != 0)
        yaml_set_text(account->entry, own_key, text);
}

static enum err_code read_account(struct reading *reading, const struct conf_line *line,
                                  struct err *err)
{
    struct draft *draft = reading->draft;
    if (find(draft, line->pairs[0]->value))
        return ERR_NONE;
    if (reading->parent->depth == ACCOUNT_MOST_DEPTH)
        return conf_fail(line, err, ERR_TOO_BIG, "the accounts pass the limit of %d levels",
                         ACCOUNT_MOST_DEPTH);
    line->pairs[0]->taken = true;
    char *lower = g_ascii_strdown(line->pairs[0]->value, -1);
    struct association *account = add(reading, draft_name(draft, line, lower, "", NULL), false);
    g_hash_table_insert(draft->accounts, lower, account);
    if (reading->parent != reading->root)
        yaml_set_text(account->entry, "parent", name_of(reading->parent));
    read_label(line, "Description", "description", account);
    read_label(line, "Organization", "organization", account);
    read_budget(draft, line, account->entry);
    return read_terms(draft, line, account, err);
}

static void add_person(json_t *people, const char *user)
{
    json_auto_t *name = unicode_json(user);
    drop_name(yaml_list(people, "users"), name);
    json_array_append(yaml_list(people, "users"), name);
}

static enum err_code read_user(struct reading *reading, const struct conf_line *line,
                               struct err *err)
{
    struct draft *draft = reading->draft;
    const char *user = line->pairs[0]->value;
    line->pairs[0]->taken = true;
    if (conf_take_if(line, "AdminLevel", "Administrator,Admin,SuperUser") &&
        strcmp(user, "root") != 0)
        add_person(yaml_map(draft->site, "administrators"), user);
    if (conf_take_if(line, "AdminLevel", "Operator"))
        add_person(yaml_map(draft->site, "operators"), user);
    conf_take_if(line, "AdminLevel", "None");
    yaml_set_text(reading->defaults, user, conf_take(line, "DefaultAccount"));

    /* Membership is the same in every partition, so one for a partition gives only that. */
    const char *key = arena_printf(draft->arena, "%s\t%s", name_of(reading->parent), user);
    const json_t *position = json_object_get(reading->members, key);
    struct association *member = position ? reading->parent->children[json_integer_value(position)]
                                          : add(reading, user, true);
    if (!position) {
        json_object_set_new_nocheck(reading->members, key,
                                    json_integer((json_int_t)reading->parent->child_count - 1));
        yaml_set_count(reading->counts, user,
                       json_integer_value(json_object_get(reading->counts, user)) + 1);
    }
    return conf_find(line, "Partition") ? ERR_NONE : read_terms(draft, line, member, err);
}

static enum err_code read_line(struct reading *reading, const struct conf_line *line,
                               struct err *err)
{
    if (json_array_size(reading->entries) > ACCOUNT_MOST_RECORDS)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d accounts and members",
                         ACCOUNT_MOST_RECORDS);
    if (conf_is(line, "Account"))
        return read_account(reading, line, err);
    if (conf_is(line, "User"))
        return read_user(reading, line, err);
    if (conf_is(line, "Cluster")) {
        conf_take(line, "Cluster");
        read_budget(reading->draft, line, reading->root->entry);
        return read_terms(reading->draft, line, reading->root, err);
    }
    if (conf_is(line, "Parent") && !(reading->parent = find(reading->draft, line->pairs[0]->value)))
        return conf_fail(line, err, ERR_INVALID, "no line above declares the account '%.80s'",
                         line->pairs[0]->value);
    conf_take(line, "Parent");
    return ERR_NONE;
}

static void read_coordinator(struct draft *draft, const struct conf_line *line)
{
    const char *text = conf_is(line, "User") ? conf_take(line, "Coordinator") : NULL;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, text ? text : "", ",");
    for (size_t i = 0; i < names.count; i++) {
        const struct association *account = find(draft, names.items[i]);
        if (account)
            add_person(yaml_map(account->entry, "coordinators"), line->pairs[0]->value);
        else
            conf_note(draft->conf, line, "left out: Coordinator=%.80s", names.items[i]);
    }
}

/* Here every limit binds, so one that is raised further down moves to those who keep it. */
static void settle_limit(struct association *at, LimitKind kind)
{
    if (at->most[kind] >= at->loosest_below[kind]) {
        LimitScope of_jobs = at->is_user ? LIMIT_SCOPE__IN_TOTAL : LIMIT_SCOPE__FOR_EACH_USER;
        limit_words_put(at->entry,
                        kind <= LIMIT_KIND__LIMIT_QUEUED_JOBS ? of_jobs : LIMIT_SCOPE__FOR_EACH_JOB,
                        kind, at->most[kind]);
        return;
    }
    for (size_t i = 0; i < at->child_count; i++)
        if (at->children[i]->most[kind] == SLURM_NO_LIMIT)
            at->children[i]->most[kind] = at->most[kind];
}

/* NOLINTNEXTLINE(misc-no-recursion): accounts are at most ACCOUNT_MOST_DEPTH deep. */
static void write_subtree(struct draft *draft, struct association *at)
{
    for (LimitKind kind = 0; kind < (LimitKind)ACCOUNT_LIMIT_KINDS; kind++)
        settle_limit(at, kind);
    if (at->is_user)
        json_array_append(yaml_list(at->parent->entry, "users"),
                          json_object_size(at->entry) > 1 ? at->entry
                                                          : json_object_get(at->entry, "name"));
    else
        json_array_append(yaml_list(draft->site, "accounts"), at->entry);
    for (size_t i = 0; i < at->child_count; i++)
        write_subtree(draft, at->children[i]);
}

static void write_defaults(const struct reading *reading)
{
    const char *user = NULL;
    json_t *name = NULL;
    json_object_foreach (reading->defaults, user, name) {
        const struct association *account = find(reading->draft, json_string_value(name));
        if (account && json_integer_value(json_object_get(reading->counts, user)) > 1)
            json_array_append_new(
                yaml_list(reading->draft->site, "users"),
                json_pack("{ssss}", "name", user, "default_account", name_of(account)));
    }
}

enum err_code draft_read_accounts(struct draft *draft, struct err *err)
{
    const struct conf_lines *lines = &draft->files->accounts;
    json_auto_t *entries = json_array();
    json_auto_t *members = json_object();
    json_auto_t *defaults = json_object();
    json_auto_t *counts = json_object();
    struct reading reading = {draft, entries, members, defaults, counts};
    reading.parent = reading.root = add(&reading, ROOT_ACCOUNT, false);
    g_hash_table_insert(draft->accounts, g_strdup(ROOT_ACCOUNT), reading.root);
    for (size_t i = 0; i < lines->count; i++)
        TRY(read_line(&reading, lines->items[i], err));
    if (!reading.root->child_count) {
        g_hash_table_remove_all(draft->accounts);
        return ERR_NONE;
    }
    for (size_t i = 0; i < lines->count; i++)
        read_coordinator(draft, lines->items[i]);
    if (draft_take_setting_if(draft, "AccountingStorageEnforce",
                              "associations,limits,qos,safe,wckeys,all,1,2"))
        json_object_set_new(draft->site, "require_account", json_true());
    write_subtree(draft, reading.root);
    write_defaults(&reading);
    return ERR_NONE;
}

/* From the accounts' entries, which the site keeps. */
/* NOLINTNEXTLINE(misc-no-recursion): accounts are at most ACCOUNT_MOST_DEPTH deep. */
static void add_users_below(const struct association *account, json_t *users)
{
    size_t index = 0;
    json_t *member = NULL;
    json_array_foreach (json_object_get(account->entry, "users"), index, member) {
        const json_t *name = json_is_object(member) ? json_object_get(member, "name") : member;
        json_object_set_new(users, json_string_value(name), json_true());
    }
    for (size_t i = 0; i < account->child_count; i++)
        if (!account->children[i]->is_user)
            add_users_below(account->children[i], users);
}

bool draft_add_users_of(const struct draft *draft, const char *account, json_t *users)
{
    const struct association *found = find(draft, account);
    if (found)
        add_users_below(found, users);
    return found != NULL;
}
