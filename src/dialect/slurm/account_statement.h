/* account_statement.h - what follows the verb of a sacctmgr command: conditions and settings. */
#ifndef DIALECT_SLURM_ACCOUNT_STATEMENT_H
#define DIALECT_SLURM_ACCOUNT_STATEMENT_H

#include "base/strlist.h"
#include "dialect/slurm/account_limits.h"

enum slurm_verb {
    SLURM_LIST,
    SLURM_ADD,
    SLURM_MODIFY,
    SLURM_DELETE,
};

/* Each is a bit of a set. */
enum slurm_entity {
    SLURM_ACCOUNT = 1 << 0,
    SLURM_USER = 1 << 1,
    SLURM_ASSOCIATION = 1 << 2,
    SLURM_QOS = 1 << 3,
    SLURM_COORDINATOR = 1 << 4,
    SLURM_CLUSTER = 1 << 5,
    SLURM_TRES_TYPES = 1 << 6,
    SLURM_CONFIGURATION = 1 << 7,
};

/* An empty list lets anything through. */
struct slurm_conditions {
    struct strlist accounts;
    struct strlist users;
    struct strlist qos;
    struct strlist clusters;
    struct strlist parents;
    struct strlist organizations;
    struct strlist descriptions;
    struct strlist default_accounts;
    struct strlist default_qos;
    struct strlist format;
    bool with_associations;
    bool with_coordinators;
    bool with_subaccounts;
    bool only_defaults;
    bool without_limits;
    bool own_limits_only;
    bool as_tree;
};

#define SLURM_SETTING(field) (UINT32_C(1) << ACCOUNT_FIELD__##field)

/* A member counts only if its field is among `fields`. Strings are never NULL. */
struct slurm_settings {
    uint32_t fields; /* SLURM_SETTINGs */
    char *parent;
    char *description;
    char *organization;
    char *default_account;
    char *default_qos;
    struct strlist qos;
    int64_t share;
    int64_t priority;
    double usage_factor;
    PreemptMode preempt_mode; /* for a QOS, `qos` is those that it preempts */
    int64_t min_run_s;
    int64_t grace_s;
    bool opportunistic;
    int64_t budget_minutes; /* SLURM_NO_LIMIT removes it */
    struct slurm_limits limits;

    /* As they are told back to the user. */
    struct slurm_echo {
        const char *name;
        const char *value;
    } * echoes;
    size_t echo_count;
};

struct slurm_statement {
    enum slurm_verb verb;
    enum slurm_entity entity;
    struct slurm_conditions where;
    struct slurm_settings set;
    struct strlist ignored; /* a sentence for each word that has no effect */
    struct arena arena;
};

void slurm_statement_free(struct slurm_statement *statement);
#define AUTO_SLURM_STATEMENT __attribute__((cleanup(slurm_statement_free)))

/* `words` start with the entity. The statement must be freed even if this fails. */
MUST_USE enum err_code slurm_statement_parse(struct slurm_statement *statement,
                                             enum slurm_verb verb, char *const *words, size_t count,
                                             struct err *err);

static inline bool slurm_sets(const struct slurm_settings *settings, AccountField field)
{
    return settings->fields & (UINT32_C(1) << field);
}

#endif
