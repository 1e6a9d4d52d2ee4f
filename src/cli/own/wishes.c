#include "cli/own/wishes.h"

#include "base/alloc.h"

/* For each dialect: a word that may be NULL, and the start of the word that the value ends. */
static const char *const spellings[WISH_COUNT][SCRIPT_KINDS][2] = {
    [WISH_NAME] = {{NULL, "--job-name="}, {"-N", ""}, {"-N", ""}},
    [WISH_TIME] = {{NULL, "--time=0:"}, {"-l", "walltime="}, {"-l", "h_rt="}},
    [WISH_PARTITION] = {{NULL, "--partition="}, {"-q", ""}, {"-q", ""}},
    [WISH_ACCOUNT] = {{NULL, "--account="}, {"-A", ""}, {"-P", ""}},
    [WISH_OUTPUT] = {{NULL, "--output="}, {"-o", ""}, {"-o", ""}},
    [WISH_ERROR] = {{NULL, "--error="}, {"-e", ""}, {"-e", ""}},
    [WISH_AFTER] = {{NULL, "--dependency=afterok:"}, {"-W", "depend=afterok:"}},
    [WISH_HOLD] = {{NULL, "--hold"}, {NULL, "-h"}, {NULL, "-h"}},
    [WISH_CPUS] = {{NULL, "--cpus-per-task="}},
    [WISH_MEMORY] = {{NULL, "--mem="}},
    [WISH_GPUS] = {{NULL, "--gpus-per-node="}},
    [WISH_NODES] = {{NULL, "--nodes="}},
    [WISH_TASKS] = {{NULL, "--ntasks="}},
    [WISH_FEATURES] = {{NULL, "--constraint="}},
    [WISH_ARRAY] = {{NULL, "--array="}},
    [WISH_QOS] = {{NULL, "--qos="}},
    [WISH_RESERVATION] = {{NULL, "--reservation="}},
};

enum err_code wish_spell(enum wish wish, const char *name, const char *value, enum script_kind kind,
                         struct strlist *argv, struct err *err)
{
    const char *const *spelling = spellings[wish][kind];
    if (!spelling[1])
        return err_set(err, ERR_UNSUPPORTED, "%s cannot amend a %s script; use its %s lines", name,
                       script_dialects[kind].title, script_dialects[kind].prefix);
    if (spelling[0])
        strlist_add(argv, spelling[0]);
    strlist_adopt(argv, xasprintf("%s%s", spelling[1], value));
    return ERR_NONE;
}
