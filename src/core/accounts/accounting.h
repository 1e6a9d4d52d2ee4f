/* accounting.h - the account tree, with the usage and limits that hang on it.
 *
 * Only the registry and the stored usage are facts of their own. The tree, its meters and its
 * counters are worked out from those and from the job table. They are worked out again in part when
 * a record changes (regraft.h), and in whole when a budget's period turns.
 */
#ifndef CORE_ACCOUNTS_ACCOUNTING_H
#define CORE_ACCOUNTS_ACCOUNTING_H

#include "core/accounts/balance.h"
#include "core/accounts/registry.h"
#include "core/state.h"

/* What accounts and associations have in common: a place in fair share. */
struct stake {
    struct branch *parent; /* NULL for root, and for an association whose account is gone */
    double share;
    struct meter meter;
};

struct branch {
    struct stake stake;
    const Account *record;
    uint32_t depth;
    size_t position;         /* among the branches */
    struct balance *balance; /* NULL if it has no budget */
    GPtrArray *groups;       /* its Members that are groups */
    GTree *children;         /* by name */
    GArray *rivals;          /* fair_tree.c's own, and empty between its calls */
};

/* Where in the tree someone is first over their share, and by how much. Both are parts of what the
 * waiting rivals at that level have. */
struct excess {
    const char *account; /* the tree's; NULL if it is the association itself */
    double usage;
    double share;
};

/* One user in one account. It outlasts the tree, since the scheduler learns about claimants. */
struct association {
    struct stake stake;
    Usage stored; /* its strings are its own */
    bool is_in_store;
    const Member *member; /* NULL if the user is not one */
    uint64_t unfinished;  /* its booked jobs, with each task of an array */
    GSList *uids;         /* that its jobs have had: one, unless a name has changed hands */
    struct claimant claimant;
    struct contract *contracts; /* see terms.h */
    struct standing standing;   /* from the last fair_tree_rank that it took part in */
    struct excess excess;       /* likewise, if it is over */
    uint64_t ranked_in;         /* the round of standings */
};

struct tree {
    struct arena arena;
    size_t first_bytes;  /* of the arena, once the jobs were last all taken up */
    bool has_accounts;   /* else every job is root's, whatever its label */
    bool has_qos;        /* true if there are accounts */
    GPtrArray *branches; /* root first, each before its subtree, siblings by name */
    GHashTable *by_name;
    GHashTable *homes;         /* by user: the first branch that they are a member of by name */
    GHashTable *group_homes;   /* likewise, by group */
    GHashTable *counts;        /* by Limit: a GTree of its counters, by whom they count */
    int64_t turn_ms;           /* when a budget's period next turns; 0 for never */
    struct extremes *extremes; /* bounds.c's own */

    /* The last round of standings. */
    int64_t ranked_ms;
    size_t ranked_count;
    double ranked_rate;
    uint64_t round;
};

struct accounting {
    struct registry *registry;
    double life_s;
    struct associations *associations;
    GHashTable *spendings; /* by account */
    GHashTable *unsaved;   /* associations */
    GHashTable *unsaved_spendings;
    size_t stored_count; /* of both */
    struct tree *tree;   /* NULL until it is needed */
};

struct accounting *accounting_new(const struct site *site);

/* Once no job is left. */
void accounting_free(struct accounting *accounting);

/* For RECORD_ACCOUNT to RECORD_SPENDING, before any job. */
MUST_USE enum err_code accounting_load(struct accounting *accounting, enum record_kind kind,
                                       struct bytes body, struct err *err);
size_t accounting_record_count(const struct accounting *accounting);

struct tree *accounting_tree(struct core *core);
struct branch *tree_root(const struct tree *tree);

/* NULL if there is none. The name must be in lower case. */
struct branch *tree_find(const struct tree *tree, const char *account);

/* It is made if there is none. */
struct association *accounting_associate(struct core *core, struct branch *branch,
                                         const char *user);

/* Notes the group through which the user is a member now. */
void association_follow_group(struct core *core, struct association *association,
                              const char *group);

/* Whether its jobs go behind allocated work. */
bool branch_is_opportunistic(const struct branch *branch, int64_t now_ms);
bool association_is_opportunistic(const struct tree *tree, const struct association *association,
                                  int64_t now_ms);

/* Between these two there is no tree, and no job is booked or queued. */
void accounting_take_down(struct core *core);
void accounting_put_up(struct core *core);

/* The first takes an account's branch out of the tree, with all below it, and adds their names to a
 * set that owns them. Their associations must be taken out too. The second grows the branches of
 * those among a set of accounts that the registry has now, and then attaches every association of a
 * set of users that has no branch. Between the two, the tree is not to be read. */
void accounting_uproot(struct core *core, const char *account, GHashTable *uprooted);
void accounting_regrow(struct core *core, GHashTable *accounts, GHashTable *users);

/* When a budget's period next turns, or 0. accounting_work does that, if it is due, and
 * works all out afresh if the clock has gone back. */
int64_t accounting_next_due_ms(const struct accounting *accounting);
void accounting_work(struct core *core, bool clock_went_back);

#endif
