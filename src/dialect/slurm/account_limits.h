/* account_limits.h - limits as sacctmgr reads and prints them. */
#ifndef DIALECT_SLURM_ACCOUNT_LIMITS_H
#define DIALECT_SLURM_ACCOUNT_LIMITS_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/account.h"

/* The value that clears a limit, and that stands for none. */
#define SLURM_NO_LIMIT INT64_C(-1)

enum slurm_limit_form {
    SLURM_LIMIT_PLAIN,        /* one value of `kind` */
    SLURM_LIMIT_TRES,         /* "cpu=8,mem=4G,node=1,gres/gpu=2" */
    SLURM_LIMIT_TRES_MINUTES, /* "cpu=600" */
};

/* What a word such as GrpJobs or MaxTRES stands for. */
struct slurm_limit_word {
    LimitScope scope;
    enum slurm_limit_form form;
    LimitKind kind;
};

struct slurm_limits {
    Limit **items;
    size_t count;
};

/* Appends to `limits`, in the arena. */
MUST_USE enum err_code slurm_limits_parse(const struct slurm_limit_word *word, const char *text,
                                          struct arena *arena, struct slurm_limits *limits,
                                          struct err *err);

/* Of the limits that the word covers, the tightest of each kind. Nothing if there is none. */
void slurm_limits_format(struct buf *out, const struct slurm_limit_word *word,
                         struct slurm_limits limits);

#endif
