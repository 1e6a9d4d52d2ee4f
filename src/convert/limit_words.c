#include "convert/limit_words.h"

#include <inttypes.h>
#include <string.h>

#include "base/strlist.h"
#include "convert/yaml.h"

#define EITHER (OF_ASSOCIATION | OF_QOS)
#define PLAIN(scope, kind) \
    { \
        LIMIT_SCOPE__##scope, SLURM_LIMIT_PLAIN, LIMIT_KIND__LIMIT_##kind \
    }
#define TRES(scope) \
    { \
        LIMIT_SCOPE__##scope, SLURM_LIMIT_TRES \
    }
#define MINUTES(scope) \
    { \
        LIMIT_SCOPE__##scope, SLURM_LIMIT_TRES_MINUTES \
    }

/* The first spelling is written, and the first row that fits. The last rows are of old versions. */
static const struct word {
    const char *spellings;
    unsigned holders;
    struct slurm_limit_word meaning;
} words[] = {
    {"GrpJobs", EITHER, PLAIN(IN_TOTAL, RUNNING_JOBS)},
    {"GrpSubmitJobs,GrpSubmit", EITHER, PLAIN(IN_TOTAL, QUEUED_JOBS)},
    {"GrpTRES", EITHER, TRES(IN_TOTAL)},
    {"GrpTRESRunMins", EITHER, MINUTES(IN_TOTAL)},
    {"MaxJobs", OF_ASSOCIATION, PLAIN(FOR_EACH_USER, RUNNING_JOBS)},
    {"MaxSubmitJobs", OF_ASSOCIATION, PLAIN(FOR_EACH_USER, QUEUED_JOBS)},
    {"MaxTRESPerJob,MaxTRES", EITHER, TRES(FOR_EACH_JOB)},
    {"MaxTRESMinsPerJob,MaxTRESMins", EITHER, MINUTES(FOR_EACH_JOB)},
    {"MaxWallDurationPerJob,MaxWall", EITHER, PLAIN(FOR_EACH_JOB, TIME_S)},
    {"MaxJobsPerUser,MaxJobsPU,MaxJobs", OF_QOS, PLAIN(FOR_EACH_USER, RUNNING_JOBS)},
    {"MaxSubmitJobsPerUser,MaxSubmitPU,MaxSubmit", OF_QOS, PLAIN(FOR_EACH_USER, QUEUED_JOBS)},
    {"MaxTRESPerUser,MaxTRESPU", OF_QOS, TRES(FOR_EACH_USER)},
    {"MaxJobsPerAccount,MaxJobsPA", OF_QOS, PLAIN(FOR_EACH_ACCOUNT, RUNNING_JOBS)},
    {"MaxSubmitJobsPerAccount,MaxSubmitPA", OF_QOS, PLAIN(FOR_EACH_ACCOUNT, QUEUED_JOBS)},
    {"MaxTRESPerAccount,MaxTRESPA", OF_QOS, TRES(FOR_EACH_ACCOUNT)},
    {"MinTRESPerJob,MinTRES", OF_QOS, TRES(LEAST_FOR_A_JOB)},
    {"GrpCPUs", EITHER, PLAIN(IN_TOTAL, CPUS)},
    {"GrpNodes", EITHER, PLAIN(IN_TOTAL, NODES)},
    {"GrpMemory,GrpMem", EITHER, PLAIN(IN_TOTAL, MEMORY_MIB)},
    {"GrpCPURunMins", EITHER, PLAIN(IN_TOTAL, CPU_MINUTES)},
    {"MaxCPUsPerJob,MaxCPUs", EITHER, PLAIN(FOR_EACH_JOB, CPUS)},
    {"MaxNodesPerJob,MaxNodes", EITHER, PLAIN(FOR_EACH_JOB, NODES)},
    {"MaxCPUMinsPerJob,MaxCPUMins", EITHER, PLAIN(FOR_EACH_JOB, CPU_MINUTES)},
};

static const struct {
    const char *key;
    const char *tres; /* NULL if it is not a resource */
} kinds[ACCOUNT_LIMIT_KINDS] = {
    {"running_jobs"},  {"queued_jobs"},      {"cpus", "cpu"},        {"nodes", "node"},
    {"memory", "mem"}, {"gpus", "gres/gpu"}, {"cpu_minutes", "cpu"}, {"time"},
};

static const char *const scopes[ACCOUNT_SCOPES] = {"total", "per_user", "per_account", "per_job",
                                                   "minimum"};

static enum err_code read_pair(struct conf *conf, const struct conf_line *line,
                               const struct conf_pair *pair, const struct word *word,
                               struct slurm_limits *limits, struct err *err)
{
    if (word->meaning.form == SLURM_LIMIT_PLAIN)
        return slurm_limits_parse(&word->meaning, pair->value, &conf->arena, limits, err)
                   ? conf_blame(line, pair->key, err)
                   : ERR_NONE;
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, pair->value, ",");
    for (size_t i = 0; i < pieces.count; i++)
        if (slurm_limits_parse(&word->meaning, pieces.items[i], &conf->arena, limits, err))
            conf_note(conf, line, "left out: %s=%.80s (%s)", pair->key, pieces.items[i],
                      err->message);
    return ERR_NONE;
}

enum err_code limit_words_read(struct conf *conf, const struct conf_line *line,
                               enum limit_holder holder, struct slurm_limits *limits,
                               struct err *err)
{
    for (size_t p = 1; p < line->count; p++) {
        struct conf_pair *pair = line->pairs[p];
        for (size_t i = 0; !pair->taken && *pair->value && i < COUNT_OF(words); i++) {
            pair->taken = words[i].holders & holder && strcasestr(words[i].spellings, pair->key) &&
                          conf_list_has(words[i].spellings, pair->key);
            if (pair->taken)
                TRY(read_pair(conf, line, pair, &words[i], limits, err));
        }
    }
    return ERR_NONE;
}

static const struct word *word_for(enum limit_holder holder, const Limit *limit)
{
    enum slurm_limit_form form = kinds[limit->kind].tres ? SLURM_LIMIT_TRES : SLURM_LIMIT_PLAIN;
    if (limit->kind == LIMIT_KIND__LIMIT_CPU_MINUTES)
        form = SLURM_LIMIT_TRES_MINUTES;
    for (const struct word *word = words; word < words + COUNT_OF(words); word++)
        if (word->holders & holder && word->meaning.scope == limit->scope &&
            word->meaning.form == form &&
            (form != SLURM_LIMIT_PLAIN || word->meaning.kind == limit->kind))
            return word;
    return NULL;
}

size_t limit_words_format(struct buf *out, enum limit_holder holder, struct slurm_limits limits,
                          char separator)
{
    size_t missing = limits.count;
    for (const struct word *word = words; word < words + COUNT_OF(words); word++) {
        size_t before = out->len;
        for (size_t i = 0; i < limits.count; i++) {
            const Limit *limit = limits.items[i];
            if (word_for(holder, limit) != word)
                continue;
            if (out->len == before)
                buf_printf(out, "%c%.*s=", separator, (int)strcspn(word->spellings, ","),
                           word->spellings);
            else
                buf_add_char(out, ',');
            if (kinds[limit->kind].tres)
                buf_printf(out, "%s=", kinds[limit->kind].tres);
            bool is_time = limit->kind == LIMIT_KIND__LIMIT_TIME_S;
            buf_printf(out, "%" PRId64, is_time ? (limit->value + 59) / 60 : limit->value);
            missing--;
        }
    }
    return missing;
}

void limit_words_put(json_t *entry, LimitScope scope, LimitKind kind, int64_t value)
{
    if (value < 0)
        return;
    json_t *set = yaml_map(yaml_map(entry, "limits"), scopes[scope]);
    const json_t *former = json_object_get(set, kinds[kind].key);
    if (kind == LIMIT_KIND__LIMIT_MEMORY_MIB)
        yaml_set_size(set, kinds[kind].key, GREATER(value, 1));
    else if (kind == LIMIT_KIND__LIMIT_TIME_S)
        yaml_set_time(set, kinds[kind].key, value);
    else if (!former || json_integer_value(former) > value)
        json_object_set_new(set, kinds[kind].key, json_integer(value));
}
