#include "dialect/slurm/account_statement.h"

#include <string.h>

#include "base/duration.h"
#include "base/number.h"
#include "dialect/slurm/account_fields.h"
#include "dialect/slurm/keywords.h"
#include "model/preemption.h"

#define WHERE(member) offsetof(struct slurm_conditions, member)
#define SET(member) offsetof(struct slurm_settings, member)

enum {
    ASSOCIATED = SLURM_ACCOUNT | SLURM_USER | SLURM_ASSOCIATION,
    HAS_SHARE = ASSOCIATED | SLURM_CLUSTER,
    ANY_ENTITY = 0xff,
};

static const struct entity {
    struct slurm_keyword keyword;
    enum slurm_entity entity; /* 0 if it is refused */
    const char *why;
} entities[] = {
    {{"accounts", 1}, SLURM_ACCOUNT},
    {{"acct", 4}, SLURM_ACCOUNT},
    {{"associations", 2}, SLURM_ASSOCIATION},
    {{"clusters", 2}, SLURM_CLUSTER},
    {{"configuration", 3}, SLURM_CONFIGURATION},
    {{"coordinators", 2}, SLURM_COORDINATOR},
    {{"qos", 1}, SLURM_QOS},
    {{"tres", 3}, SLURM_TRES_TYPES},
    {{"users", 1}, SLURM_USER},
    {{"events", 1}, 0, "'sinfo -R' shows why nodes are out of service"},
    {{"federations", 1}, 0, "a cluster stands alone"},
    {{"jobs", 1}, 0, "the record of an ended job does not change"},
    {{"problems", 1}, 0, "a change that would leave one is refused"},
    {{"reservations", 5}, 0, "use 'scontrol show reservation'"},
    {{"resources", 4}, 0, "licences are declared in the site file"},
    {{"runawayjobs", 2}, 0, "jobs and their history are one store, so none can run away"},
    {{"stats", 1}, 0, "use sdiag"},
    {{"transactions", 1}, 0, "no such list is kept"},
    {{"txn", 2}, 0, "no such list is kept"},
    {{"wckeys", 1}, 0, "a job may have any wckey"},
};

static const struct condition {
    struct slurm_keyword keyword;
    size_t list;
    unsigned entities;
} conditions[] = {
    {{"Accounts", 1}, WHERE(accounts), ASSOCIATED | SLURM_COORDINATOR},
    {{"Acct", 4}, WHERE(accounts), ASSOCIATED | SLURM_COORDINATOR},
    {{"Clusters", 1}, WHERE(clusters), ANY_ENTITY},
    {{"DefaultAccount", 8}, WHERE(default_accounts), SLURM_USER},
    {{"DefaultQOS", 8}, WHERE(default_qos), ASSOCIATED},
    {{"Descriptions", 3}, WHERE(descriptions), SLURM_ACCOUNT | SLURM_QOS},
    {{"Format", 2}, WHERE(format), ANY_ENTITY},
    {{"Organizations", 1}, WHERE(organizations), SLURM_ACCOUNT},
    {{"Parent", 4}, WHERE(parents), SLURM_ACCOUNT | SLURM_ASSOCIATION},
    {{"QosLevel", 1}, WHERE(qos), ASSOCIATED | SLURM_QOS},
    {{"Users", 1}, WHERE(users), ASSOCIATED | SLURM_COORDINATOR},
};

static const struct flag {
    struct slurm_keyword keyword;
    size_t field;
    const char *ignored; /* why, if it is */
} flags[] = {
    {{"WithAssociations", 5}, WHERE(with_associations)},
    {{"WithCoordinators", 5}, WHERE(with_coordinators)},
    {{"WithSubAccounts", 5}, WHERE(with_subaccounts)},
    {{"OnlyDefaults", 5}, WHERE(only_defaults)},
    {{"WOLimits", 3}, WHERE(without_limits)},
    {{"WOPLimits", 4}, WHERE(own_limits_only)},
    {{"WOPInfo", 4}, WHERE(own_limits_only)},
    {{"Tree", 4}, WHERE(as_tree)},
    {{"WithDeleted", 5}, 0, "what is deleted is not kept"},
    {{"WithFed", 5}, 0, "a cluster stands alone"},
    {{"WithRawQOSLevel", 5}, 0, "a QOS has only its name"},
};

static const struct refusal {
    struct slurm_keyword keyword;
    const char *why;
} refusals[] = {
    {{"AdminLevel", 2}, "name administrators and operators in the site file"},
    {{"Classification", 3}, "a cluster has none"},
    {{"DefaultWCKey", 8}, "a job may have any wckey"},
    {{"Features", 3}, "a cluster stands alone"},
    {{"Federation", 3}, "a cluster stands alone"},
    {{"FedState", 4}, "a cluster stands alone"},
    {{"Flags", 2}, "a QOS has no flags; a job that can never fit a limit is always refused"},
    {{"GraceTime", 3}, "only a QOS has one"},
    {{"GrpJobsAccrue", 8}, "waiting is not rationed; limit GrpSubmitJobs"},
    {{"GrpTRESMins", 8}, "only an account has a budget"},
    {{"GrpCPUMins", 7}, "only an account has a budget"},
    {{"GrpWall", 4}, "limit an account's GrpTRESMins"},
    {{"ID", 2}, "records have only names"},
    {{"LimitFactor", 2}, "set the limits themselves"},
    {{"MaxJobsAccruePerAccount", 8}, "waiting is not rationed; limit MaxSubmitJobs"},
    {{"MaxJobsAccruePerUser", 8}, "waiting is not rationed; limit MaxSubmitJobs"},
    {{"MaxJobsAccruePA", 8}, "waiting is not rationed; limit MaxSubmitJobs"},
    {{"MaxJobsAccruePU", 8}, "waiting is not rationed; limit MaxSubmitJobs"},
    {{"MaxTRESPerNode", 11}, "limit MaxTRES"},
    {{"MinPrioThreshold", 4}, "the first job that is blocked has room reserved"},
    {{"NewName", 3}, "add the new name, and delete the old"},
    {{"Partitions", 4}, "an association holds in every partition"},
    {{"Preempt", 3}, "only a QOS preempts"},
    {{"PreemptExemptTime", 8}, "only a QOS has one"},
    {{"PreemptMode", 8}, "only a QOS has one"},
    {{"Priority", 3}, "only a QOS has one"},
    {{"RawUsage", 4}, "only accounts and users have usage"},
    {{"RPC", 3}, "a cluster has no such number"},
    {{"UsageThreshold", 6}, "limit an account's GrpTRESMins"},
    {{"WCKeys", 2}, "a job may have any wckey"},
};

struct setting;
typedef enum err_code setter(struct slurm_statement *statement, const struct setting *setting,
                             char *value, struct err *err);

struct setting {
    struct slurm_keyword keyword;
    AccountField field;
    unsigned entities;
    setter *set;
    size_t member; /* its offset in the settings; for set_budget, a slurm_limit_form */
};

static void *member_of(struct slurm_statement *statement, const struct setting *setting)
{
    return (char *)&statement->set + setting->member;
}

static enum err_code set_text(struct slurm_statement *statement, const struct setting *setting,
                              char *value, UNUSED struct err *err)
{
    *(char **)member_of(statement, setting) = strcmp(value, "-1") == 0 ? "" : value;
    return ERR_NONE;
}

static enum err_code set_number(struct slurm_statement *statement, const struct setting *setting,
                                char *value, struct err *err)
{
    int64_t *number = member_of(statement, setting);
    bool is_share = setting->field == ACCOUNT_FIELD__SET_SHARE;
    if (is_share && strcasecmp(value, "parent") == 0)
        return err_set(err, ERR_UNSUPPORTED, "'parent' is not supported: give each a number");
    TRY(number_parse(value, -1, INT32_MAX, number, err));
    if (is_share && *number == 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "a share is at least 1; for none, set an account's Opportunistic=yes");
    *number = GREATER(*number, 0);
    return ERR_NONE;
}

static enum err_code set_factor(struct slurm_statement *statement,
                                UNUSED const struct setting *setting, char *value, struct err *err)
{
    const char *cursor = value;
    long double factor = 1;
    if (strcmp(value, "-1") != 0 &&
        (!number_scan_decimal(&cursor, &factor) || *cursor || factor > ACCOUNT_MOST_FACTOR))
        return err_set(err, ERR_INVALID, "'%.80s' is not a number from 0 to %d", value,
                       ACCOUNT_MOST_FACTOR);
    statement->set.usage_factor = (double)factor;
    return ERR_NONE;
}

static enum err_code set_opportunistic(struct slurm_statement *statement,
                                       UNUSED const struct setting *setting, char *value,
                                       struct err *err)
{
    statement->set.opportunistic = strcasecmp(value, "yes") == 0;
    if (!statement->set.opportunistic && strcasecmp(value, "no") != 0)
        return err_set(err, ERR_INVALID, "'%.80s' is neither yes nor no", value);
    return ERR_NONE;
}

static enum err_code set_budget(struct slurm_statement *statement, const struct setting *setting,
                                char *value, struct err *err)
{
    const struct slurm_limit_word word = {.form = (enum slurm_limit_form)setting->member,
                                          .kind = LIMIT_KIND__LIMIT_CPU_MINUTES};
    struct slurm_limits limits = {0};
    TRY(slurm_limits_parse(&word, value, &statement->arena, &limits, err));
    statement->set.budget_minutes = limits.items[0]->value;
    return ERR_NONE;
}

static enum err_code set_usage(UNUSED struct slurm_statement *statement,
                               UNUSED const struct setting *setting, char *value, struct err *err)
{
    return strcmp(value, "0") == 0 ? ERR_NONE
                                   : err_set(err, ERR_INVALID, "it can only be set to 0");
}

static enum err_code set_qos(struct slurm_statement *statement,
                             UNUSED const struct setting *setting, char *value, struct err *err)
{
    if (statement->set.qos.count > 0)
        return err_set(err, ERR_INVALID, "give one list in a command, with =, += or -=");
    if (strcmp(value, "-1") != 0)
        strlist_split(&statement->set.qos, value, ", ");
    return ERR_NONE;
}

static enum err_code set_mode(struct slurm_statement *statement,
                              UNUSED const struct setting *setting, char *value, struct err *err)
{
    bool is_usual = strcmp(value, "-1") == 0 || strcasecmp(value, "cluster") == 0;
    return preempt_mode_parse(is_usual ? "requeue" : value, &statement->set.preempt_mode, err);
}

/* A bare number is seconds of grace, but minutes of exemption. */
static enum err_code set_pause(struct slurm_statement *statement, const struct setting *setting,
                               char *value, struct err *err)
{
    int64_t *seconds = member_of(statement, setting);
    if (strcmp(value, "-1") == 0)
        value = "0";
    if (setting->field == ACCOUNT_FIELD__SET_GRACE && !strpbrk(value, ":-"))
        return number_parse(value, 0, DURATION_LONGEST_S, seconds, err);
    return duration_parse_clock(value, seconds, err);
}

static const struct setting settings[] = {
    {{"DefaultAccount", 8},
     ACCOUNT_FIELD__SET_DEFAULT_ACCOUNT,
     SLURM_USER,
     set_text,
     SET(default_account)},
    {{"DefaultQOS", 8}, ACCOUNT_FIELD__SET_DEFAULT_QOS, HAS_SHARE, set_text, SET(default_qos)},
    {{"Description", 3},
     ACCOUNT_FIELD__SET_DESCRIPTION,
     SLURM_ACCOUNT | SLURM_QOS,
     set_text,
     SET(description)},
    {{"Fairshare", 1}, ACCOUNT_FIELD__SET_SHARE, HAS_SHARE, set_number, SET(share)},
    {{"Shares", 1}, ACCOUNT_FIELD__SET_SHARE, HAS_SHARE, set_number, SET(share)},
    {{"GrpTRESMins", 8},
     ACCOUNT_FIELD__SET_BUDGET,
     SLURM_ACCOUNT,
     set_budget,
     SLURM_LIMIT_TRES_MINUTES},
    {{"GrpCPUMins", 7}, ACCOUNT_FIELD__SET_BUDGET, SLURM_ACCOUNT, set_budget, SLURM_LIMIT_PLAIN},
    {{"Organization", 1},
     ACCOUNT_FIELD__SET_ORGANIZATION,
     SLURM_ACCOUNT,
     set_text,
     SET(organization)},
    {{"Opportunistic", 2}, ACCOUNT_FIELD__SET_OPPORTUNISTIC, SLURM_ACCOUNT, set_opportunistic},
    {{"Parent", 1}, ACCOUNT_FIELD__SET_PARENT, SLURM_ACCOUNT, set_text, SET(parent)},
    {{"GraceTime", 3}, ACCOUNT_FIELD__SET_GRACE, SLURM_QOS, set_pause, SET(grace_s)},
    {{"Preempt", 7}, ACCOUNT_FIELD__SET_PREEMPTS, SLURM_QOS, set_qos},
    {{"PreemptExemptTime", 8}, ACCOUNT_FIELD__SET_MIN_RUN, SLURM_QOS, set_pause, SET(min_run_s)},
    {{"PreemptMode", 8}, ACCOUNT_FIELD__SET_PREEMPT_MODE, SLURM_QOS, set_mode},
    {{"Priority", 3}, ACCOUNT_FIELD__SET_PRIORITY, SLURM_QOS, set_number, SET(priority)},
    {{"QosLevel", 1}, ACCOUNT_FIELD__SET_QOS, HAS_SHARE, set_qos},
    {{"RawUsage", 4}, ACCOUNT_FIELD__RESET_USAGE, ASSOCIATED, set_usage},
    {{"UsageFactor", 6}, ACCOUNT_FIELD__SET_USAGE_FACTOR, SLURM_QOS, set_factor},
};

void slurm_statement_free(struct slurm_statement *statement)
{
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        strlist_free((struct strlist *)((char *)&statement->where + conditions[i].list));
    strlist_free(&statement->set.qos);
    strlist_free(&statement->ignored);
    arena_free(&statement->arena);
}

static char *unquoted(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    bool quoted = length > 1 && strchr("'\"", *text) && text[length - 1] == *text;
    return quoted ? arena_strndup(arena, text + 1, length - 2) : arena_strdup(arena, text);
}

/* '+' or '-' for "Key+=value" and "Key-=value"; else 0. */
static char operator_of(const char *word)
{
    const char *equals = strchr(word, '=');
    return (char)(equals && equals > word && strchr("+-", equals[-1]) ? equals[-1] : '\0');
}

static enum err_code refuse(const char *word, const char *kind, struct err *err)
{
    const struct refusal *refusal = SLURM_KEYWORD_FIND(refusals, word);
    if (refusal)
        return err_set(err, ERR_UNSUPPORTED, "%s is not supported: %s", refusal->keyword.name,
                       refusal->why);
    return err_set(err, ERR_INVALID, "Unknown %s: %.200s", kind, word);
}

static void echo(struct slurm_statement *statement, const char *name, const char *value)
{
    ARENA_PUSH(&statement->arena, statement->set.echoes, statement->set.echo_count,
               ((struct slurm_echo){name, arena_strdup(&statement->arena, value)}));
}

static enum err_code read_limit(struct slurm_statement *statement, const struct slurm_field *field,
                                const char *value, struct err *err)
{
    const char *name = field->header ? field->header : field->name;
    if (slurm_limits_parse(field->detail, value, &statement->arena, &statement->set.limits, err))
        return err_prefix(err, "%s", name);
    AUTO_BUF struct buf shown = {0};
    slurm_limits_format(&shown, field->detail, statement->set.limits);
    echo(statement, name, shown.len ? shown.data : "NONE");
    return ERR_NONE;
}

static enum err_code read_setting(struct slurm_statement *statement, const char *word,
                                  struct err *err)
{
    const struct setting *setting = SLURM_KEYWORD_FIND(settings, word);
    const struct slurm_field *limit = slurm_limit_field(word);
    if (setting && !(setting->entities & statement->entity))
        setting = NULL;
    if (!slurm_keyword_value(word) || (!setting && !limit) ||
        statement->entity == SLURM_COORDINATOR)
        return refuse(word, "option", err);
    char *value = unquoted(&statement->arena, slurm_keyword_value(word));
    char sign = operator_of(word);
    bool is_qos = setting && setting->field == ACCOUNT_FIELD__SET_QOS;
    bool is_list = setting && setting->set == set_qos;
    if (sign && !is_list)
        return err_set(err, ERR_INVALID, "%.200s: only QOS and Preempt take += and -=", word);
    if (!setting)
        return read_limit(statement, limit, value, err);

    if (is_list && !sign && (*value == '+' || *value == '-') && strcmp(value, "-1") != 0)
        sign = *value++;
    if (setting->set(statement, setting, value, err))
        return err_prefix(err, "%s", setting->keyword.name);
    AccountField relative = sign == '+' ? ACCOUNT_FIELD__ADD_QOS : ACCOUNT_FIELD__DROP_QOS;
    if (!is_qos)
        relative = sign == '+' ? ACCOUNT_FIELD__ADD_PREEMPTS : ACCOUNT_FIELD__DROP_PREEMPTS;
    statement->set.fields |= UINT32_C(1) << (sign ? relative : setting->field);
    echo(statement, is_qos ? "QOS" : setting->keyword.name, value);
    return ERR_NONE;
}

static struct strlist *own_names(struct slurm_statement *statement)
{
    struct slurm_conditions *where = &statement->where;
    if (statement->entity & (SLURM_USER | SLURM_COORDINATOR))
        return &where->users;
    if (statement->entity & (SLURM_ACCOUNT | SLURM_ASSOCIATION))
        return &where->accounts;
    return statement->entity == SLURM_QOS ? &where->qos : &where->clusters;
}

/* NULL if the word is not a condition. */
static struct strlist *list_for(struct slurm_statement *statement, const char *word)
{
    if (!slurm_keyword_value(word) || slurm_word_is(word, "Names", 1))
        return own_names(statement);
    const struct condition *condition = SLURM_KEYWORD_FIND(conditions, word);
    if (!condition || !(condition->entities & statement->entity))
        return NULL;
    return (struct strlist *)((char *)&statement->where + condition->list);
}

/* An empty condition would match everything, as when a script's variable is unset. */
static enum err_code read_condition(struct slurm_statement *statement, const char *word,
                                    struct err *err)
{
    const char *value = slurm_keyword_value(word);
    const struct flag *flag = value ? NULL : SLURM_KEYWORD_FIND(flags, word);
    if (flag && statement->verb == SLURM_LIST) {
        if (flag->ignored)
            strlist_adopt(&statement->ignored,
                          xasprintf("%s is ignored: %s", flag->keyword.name, flag->ignored));
        else
            *(bool *)((char *)&statement->where + flag->field) = true;
        return ERR_NONE;
    }
    struct strlist *list = list_for(statement, word);
    if (!list || operator_of(word))
        return refuse(word, "condition", err);
    size_t before = list->count;
    strlist_split(list, unquoted(&statement->arena, value ? value : word), ",");
    if (list->count == before && statement->verb != SLURM_LIST)
        return err_set(err, ERR_INVALID, "'%.200s' names nothing", word);
    if (list->count == before && list != &statement->where.format)
        strlist_add(list, "");
    return ERR_NONE;
}

/* In an addition, the words that say who and where are conditions, and the rest settings. */
static bool says_what_to_add(struct slurm_statement *statement, const char *word)
{
    const struct strlist *list = list_for(statement, word);
    return list == own_names(statement) || list == &statement->where.accounts ||
           (list == &statement->where.users && statement->entity == SLURM_ASSOCIATION) ||
           list == &statement->where.clusters;
}

enum err_code slurm_statement_parse(struct slurm_statement *statement, enum slurm_verb verb,
                                    char *const *words, size_t count, struct err *err)
{
    *statement = (struct slurm_statement){verb, .set = {0, "", "", "", "", ""}};
    const struct entity *entity = count ? SLURM_KEYWORD_FIND(entities, words[0]) : NULL;
    if (!entity)
        return err_set(err, ERR_INVALID,
                       "No valid entity in command: name an account, association, cluster, "
                       "configuration, coordinator, qos, tres or user");
    if (!entity->entity)
        return err_set(err, ERR_UNSUPPORTED, "'%s' is not supported: %s", entity->keyword.name,
                       entity->why);
    statement->entity = entity->entity;
    bool setting = false;
    for (size_t i = 1; i < count; i++) {
        const char *word = words[i];
        if (strcasecmp(word, "where") == 0)
            setting = false;
        else if (strcasecmp(word, "set") == 0 && (verb == SLURM_MODIFY || verb == SLURM_ADD))
            setting = true;
        else if (verb == SLURM_ADD ? says_what_to_add(statement, word) : !setting)
            TRY(read_condition(statement, word, err));
        else
            TRY(read_setting(statement, word, err));
    }
    return ERR_NONE;
}
