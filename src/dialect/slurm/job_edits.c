#include "dialect/slurm/job_edits.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/text.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/mail.h"
#include "dialect/slurm/values.h"
#include "model/limits.h"
#include "model/wire.h"

struct assignment {
    const char *value;
    char sign; /* of "+=" or "-="; else 0 */
    int64_t now_ms;
    struct arena *arena;
    ActOnJobs *act;
    JobEdit *edit; /* already in `act`, with its field */
};

typedef enum err_code value_fn(const struct assignment *given, struct err *err);

static JobEdit *add_edit(struct arena *arena, ActOnJobs *act, JobField field)
{
    JobEdit *edit = wire_new(arena, &job_edit__descriptor);
    edit->field = field;
    ARENA_PUSH(arena, act->edits, act->n_edits, edit);
    return edit;
}

static enum err_code read_text(const struct assignment *given, UNUSED struct err *err)
{
    given->edit->text = arena_strdup(given->arena, given->value);
    return ERR_NONE;
}

static enum err_code read_count(const struct assignment *given, struct err *err)
{
    return number_parse(given->value, 1, LIMIT_COUNT, &given->edit->number, err);
}

static enum err_code read_unsigned(const struct assignment *given, struct err *err)
{
    return number_parse(given->value, 0, UINT32_MAX, &given->edit->number, err);
}

static enum err_code read_nice(const struct assignment *given, struct err *err)
{
    return slurm_parse_nice(given->value, &given->edit->number, err);
}

static enum err_code read_flag(const struct assignment *given, struct err *err)
{
    static const struct answer {
        struct slurm_keyword keyword;
        bool yes;
    } answers[] = {{{"yes", 1}, true},
                   {{"ok", 2}, true},
                   {{"1", 1}, true},
                   {{"no", 1}, false},
                   {{"0", 1}, false}};
    const struct answer *answer = SLURM_KEYWORD_FIND(answers, given->value);
    if (!answer)
        return err_set(err, ERR_INVALID, "'%.80s' is none of yes, no, 1 and 0", given->value);
    given->edit->number = answer->yes;
    return ERR_NONE;
}

/* For fields that say the opposite of their key. */
static enum err_code read_negated(const struct assignment *given, struct err *err)
{
    TRY(read_flag(given, err));
    given->edit->number = !given->edit->number;
    return ERR_NONE;
}

static enum err_code read_switches(const struct assignment *given, struct err *err)
{
    uint32_t count = 0;
    int64_t wait_s = 0;
    TRY(slurm_parse_switches(given->value, &count, &wait_s, err));
    given->edit->number = count;
    if (wait_s)
        add_edit(given->arena, given->act, JOB_FIELD__ISLAND_WAIT_S)->number = wait_s;
    return ERR_NONE;
}

/* Here a bare number is seconds. */
static enum err_code read_island_wait(const struct assignment *given, struct err *err)
{
    TRY(read_unsigned(given, err));
    if (given->edit->number == 0)
        given->edit->number = -1;
    return ERR_NONE;
}

static enum err_code read_time_limit(const struct assignment *given, struct err *err)
{
    const char *amount = given->value;
    char sign = given->sign;
    if (!sign && (*amount == '+' || *amount == '-'))
        sign = *amount++;
    if (!sign)
        return slurm_parse_time_limit(amount, &given->edit->number, err);
    int64_t seconds = 0;
    TRY(duration_parse_clock(amount, &seconds, err));
    if (seconds > 0)
        TRY(slurm_parse_time_limit(amount, &seconds, err));
    given->edit->field = JOB_FIELD__TIME_LIMIT_ADD_S;
    given->edit->number = sign == '-' ? -seconds : seconds;
    return ERR_NONE;
}

static enum err_code read_instant(const struct assignment *given, struct err *err)
{
    return slurm_parse_instant(given->value, given->now_ms, SLURM_NEXT, &given->edit->number, err);
}

static enum err_code read_memory(const struct assignment *given, struct err *err)
{
    uint64_t mib = 0;
    TRY(slurm_parse_memory(given->value, &mib, err));
    given->edit->number = (int64_t)mib;
    return ERR_NONE;
}

static enum err_code read_node_range(const struct assignment *given, struct err *err)
{
    uint32_t least = 0;
    uint32_t most = 0;
    TRY(slurm_parse_node_range(given->value, &least, &most, err));
    given->edit->number = least;
    add_edit(given->arena, given->act, JOB_FIELD__MAX_NODES)->number = most;
    return ERR_NONE;
}

static enum err_code read_dependencies(const struct assignment *given, struct err *err)
{
    return slurm_parse_dependencies(given->value, given->arena, &given->edit->dependencies, err);
}

static enum err_code read_gres_on(GresBasis basis, const struct assignment *given, struct err *err)
{
    JobEdit *edit = given->edit;
    edit->number = basis;
    return slurm_parse_gres(strcmp(given->value, "0") == 0 ? "" : given->value, basis, true,
                            given->arena, &edit->gres, &edit->n_gres, err);
}

static enum err_code read_node_gres(const struct assignment *given, struct err *err)
{
    return read_gres_on(GRES_BASIS__ON_EACH_NODE, given, err);
}

static enum err_code read_task_gres(const struct assignment *given, struct err *err)
{
    return read_gres_on(GRES_BASIS__FOR_EACH_TASK, given, err);
}

static enum err_code read_job_gres(const struct assignment *given, struct err *err)
{
    return read_gres_on(GRES_BASIS__IN_ALL, given, err);
}

/* "gres:gpu:4" or "gpu:4"; nothing is 0. */
static enum err_code read_per_gpu(const struct assignment *given, struct err *err)
{
    const char *amount = strstr(given->value, GRES_GPU ":");
    struct assignment bare = *given;
    bare.value = amount ? amount + strlen(GRES_GPU ":") : given->value;
    if (!*bare.value)
        return ERR_NONE;
    return (given->edit->field == JOB_FIELD__CPUS_PER_GPU ? read_unsigned : read_memory)(&bare,
                                                                                         err);
}

static enum err_code read_licences(const struct assignment *given, struct err *err)
{
    return slurm_parse_licences(given->value, given->arena, &given->edit->licences,
                                &given->edit->n_licences, err);
}

static enum err_code read_mail_events(const struct assignment *given, struct err *err)
{
    uint32_t events = 0;
    TRY(slurm_parse_mail_events(given->value, &events, NULL, err));
    given->edit->number = events;
    return ERR_NONE;
}

#define BY_CPU "they follow from NumTasks, CPUsPerTask and MinCPUsNode"
#define SET_LAYOUT "sockets, cores and threads are chosen at submission"

static const struct job_key {
    struct slurm_keyword keyword;
    value_fn *read; /* NULL if the key is refused */
    JobField field;
    const char *refusal;
} keys[] = {
    {{"Account", 1}, read_text, JOB_FIELD__ACCOUNT},
    {{"QOS", 1}, read_text, JOB_FIELD__QOS},
    {{"ArrayTaskThrottle", 10}, read_unsigned, JOB_FIELD__THROTTLE},
    {{"Comment", 3}, read_text, JOB_FIELD__COMMENT},
    {{"Contiguous", 3}, read_flag, JOB_FIELD__CONTIGUOUS},
    {{"CPUsPerTask", 6}, read_count, JOB_FIELD__CPUS_PER_TASK},
    {{"CpusPerTres", 9}, read_per_gpu, JOB_FIELD__CPUS_PER_GPU},
    {{"Dependency", 1}, read_dependencies, JOB_FIELD__DEPENDENCIES},
    {{"Deadline", 3}, read_instant, JOB_FIELD__DEADLINE_MS},
    {{"EligibleTime", 2}, read_instant, JOB_FIELD__BEGIN_MS},
    {{"EndTime", 2}, read_instant, JOB_FIELD__END_MS},
    {{"ExcNodeList", 3}, read_text, JOB_FIELD__EXCLUDED_NODES},
    {{"Features", 1}, read_text, JOB_FIELD__CONSTRAINT},
    {{"Gres", 2}, read_node_gres, JOB_FIELD__GRES},
    {{"JobName", 4}, read_text, JOB_FIELD__NAME},
    {{"Licenses", 1}, read_licences, JOB_FIELD__LICENCE_LIST},
    {{"Filesystems", 5}, read_text, JOB_FIELD__FILESYSTEM_LIST},
    {{"MailType", 5}, read_mail_events, JOB_FIELD__MAIL_EVENTS},
    {{"MailUser", 5}, read_text, JOB_FIELD__MAIL_TO},
    {{"MemPerTres", 5}, read_per_gpu, JOB_FIELD__MEMORY_PER_GPU_MIB},
    {{"MinCPUsNode", 4}, read_count, JOB_FIELD__MIN_CPUS_PER_NODE},
    {{"MinMemoryCPU", 10}, read_memory, JOB_FIELD__MEMORY_PER_CPU_MIB},
    {{"MinMemoryNode", 10}, read_memory, JOB_FIELD__MEMORY_PER_NODE_MIB},
    {{"MinTmpDiskNode", 4}, read_memory, JOB_FIELD__TMP_MIB},
    {{"Name", 2}, read_text, JOB_FIELD__NAME},
    {{"Nice", 2}, read_nice, JOB_FIELD__NICE},
    {{"NumNodes", 4}, read_node_range, JOB_FIELD__MIN_NODES},
    {{"NumTasks", 4}, read_count, JOB_FIELD__TASKS},
    {{"OverSubscribe", 2}, read_negated, JOB_FIELD__EXCLUSIVE},
    {{"Partition", 2}, read_text, JOB_FIELD__PARTITIONS},
    {{"Prefer", 3}, read_text, JOB_FIELD__PREFER},
    {{"Priority", 2}, read_unsigned, JOB_FIELD__FIXED_PRIORITY},
    {{"ReqNodeList", 8}, read_text, JOB_FIELD__REQUIRED_NODES},
    {{"ReqNodes", 8}, read_node_range, JOB_FIELD__MIN_NODES},
    {{"ReqProcs", 4}, read_count, JOB_FIELD__TASKS},
    {{"Requeue", 4}, read_negated, JOB_FIELD__NO_REQUEUE},
    {{"ReservationName", 3}, read_text, JOB_FIELD__RESERVATION_NAME},
    {{"Shared", 2}, read_negated, JOB_FIELD__EXCLUSIVE},
    {{"StartTime", 2}, read_instant, JOB_FIELD__BEGIN_MS},
    {{"StdErr", 4}, read_text, JOB_FIELD__ERROR},
    {{"StdIn", 4}, read_text, JOB_FIELD__INPUT},
    {{"StdOut", 4}, read_text, JOB_FIELD__OUTPUT},
    {{"Switches", 2}, read_switches, JOB_FIELD__MOST_ISLANDS},
    {{"TasksPerNode", 2}, read_count, JOB_FIELD__TASKS_PER_NODE},
    {{"TimeLimit", 4}, read_time_limit, JOB_FIELD__TIME_LIMIT_S},
    {{"TresPerJob", 8}, read_job_gres, JOB_FIELD__GRES},
    {{"TresPerNode", 8}, read_node_gres, JOB_FIELD__GRES},
    {{"TresPerTask", 8}, read_task_gres, JOB_FIELD__GRES},
    {{"WCKey", 1}, read_text, JOB_FIELD__WCKEY},
    {{"wait-for-switch", 2}, read_island_wait, JOB_FIELD__ISLAND_WAIT_S},
    {{"WorkDir", 2}, read_text, JOB_FIELD__WORK_FOLDER},

    {{"AdminComment", 2}, .refusal = "administrators have no comment of their own; set Comment"},
    {{"BurstBuffer", 1}, .refusal = "there are no burst buffers"},
    {{"Clusters", 8}, .refusal = "there is no federation"},
    {{"ClusterFeatures", 8}, .refusal = "there is no federation"},
    {{"CoreSpec", 4}, .refusal = "no cores are set aside for the system"},
    {{"DelayBoot", 3}, .refusal = "nodes are not rebooted for jobs"},
    {{"NodeList", 2}, .refusal = "a running job keeps its nodes; set ReqNodeList on a waiting one"},
    {{"NumCPUs", 4}, .refusal = BY_CPU},
    {{"Reboot", 3}, .refusal = "nodes are not rebooted for jobs"},
    {{"ReqCores", 4}, .refusal = SET_LAYOUT},
    {{"ReqSockets", 4}, .refusal = SET_LAYOUT},
    {{"ReqThreads", 4}, .refusal = SET_LAYOUT},
    {{"ResetAccrueTime", 5}, .refusal = "a job's wait counts from when it was first free to start"},
    {{"SiteFactor", 2}, .refusal = "priority has no factors; set Nice or Priority"},
    {{"ThreadSpec", 2}, .refusal = "no threads are set aside for the system"},
    {{"TimeMin", 5}, .refusal = "it acts only at submission; set TimeLimit"},
    {{"Extra", 3}, .refusal = "it is set at submission; set Comment"},
};

void slurm_catalogue_job_keys(void)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        catalogue_add("A job's keys", keys[i].keyword.name,
                      keys[i].read ? OPTION_HONOURED : OPTION_REFUSED, keys[i].refusal);
}

static enum err_code refuse(const char *word, const struct job_key *key, struct err *err)
{
    AUTO_FREE char *typed = xstrndup(word, strcspn(word, "="));
    struct spelling spelling = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        spelling_offer(&spelling, keys[i].keyword.name);
    if (key)
        err_fill(err, ERR_INVALID, "%s", key->refusal);
    else if (spelling_is_close(&spelling))
        err_fill(err, ERR_INVALID, "did you mean %s?", spelling.nearest);
    else
        err_fill(err, ERR_INVALID, "a job has no such key");
    return err_prefix(err, "Update of this parameter is not supported: %.80s", word);
}

enum err_code slurm_parse_job_edit(const char *word, int64_t now_ms, struct arena *arena,
                                   ActOnJobs *act, struct err *err)
{
    const struct job_key *key = SLURM_KEYWORD_FIND(keys, word);
    if (!key || !key->read)
        return refuse(word, key, err);
    struct assignment given = {slurm_keyword_value(word), 0, now_ms, arena, act};
    if (!given.value && key->read != read_nice)
        return err_set(err, ERR_INVALID, "Invalid input: %.80s; write %s=VALUE", word,
                       key->keyword.name);
    if (given.value && strchr("+-", given.value[-2]))
        given.sign = given.value[-2];
    if (given.sign && key->read != read_time_limit)
        return err_set(err, ERR_INVALID,
                       "Invalid input: %.80s; only TimeLimit takes += and -=", word);
    given.edit = add_edit(arena, act, key->field);
    if (key->read(&given, err) == ERR_NONE)
        return ERR_NONE;
    return err_prefix(err, "Invalid %s value", key->keyword.name);
}
