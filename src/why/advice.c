#include "why/advice.h"

#include <ctype.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/size.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/gres.h"
#include "dialect/slurm/job_id.h"
#include "sheet/message.h"

typedef void value_fn(struct buf *out, const JobEdit *edit);

static void add_number(struct buf *out, const JobEdit *edit)
{
    buf_printf(out, "%" PRId64, edit->number);
}

static void add_text(struct buf *out, const JobEdit *edit)
{
    buf_add_text(out, edit->text);
}

static void add_duration(struct buf *out, const JobEdit *edit)
{
    duration_format_full(out, edit->number);
}

static void add_size(struct buf *out, const JobEdit *edit)
{
    size_format(out, (uint64_t)edit->number);
}

static void add_now(struct buf *out, UNUSED const JobEdit *edit)
{
    buf_add_text(out, "now");
}

static void add_zero(struct buf *out, UNUSED const JobEdit *edit)
{
    buf_add_char(out, '0');
}

static void add_yes(struct buf *out, UNUSED const JobEdit *edit)
{
    buf_add_text(out, "yes");
}

static void add_dependencies(struct buf *out, const JobEdit *edit)
{
    slurm_format_dependencies(out, edit->dependencies);
}

static void add_licences(struct buf *out, const JobEdit *edit)
{
    Resources resources = RESOURCES__INIT;
    resources.licences = edit->licences;
    resources.n_licences = edit->n_licences;
    slurm_format_licences(out, &resources);
}

static void add_gres(struct buf *out, const JobEdit *edit)
{
    Chunk chunk = CHUNK__INIT;
    chunk.gres = edit->gres;
    chunk.n_gres = edit->n_gres;
    slurm_format_gres(out, &chunk, (GresBasis)edit->number);
}

/* The value goes between `before` and `after`, or is not spoken if `after` is NULL. */
static const struct key {
    JobField field;
    const char *name;
    value_fn *add_value;
    const char *before;
    const char *after;
} keys[] = {
    {JOB_FIELD__TIME_LIMIT_S, "TimeLimit", add_duration, "a time limit of ", ""},
    {JOB_FIELD__MIN_NODES, "NumNodes", add_number, "its nodes cut to ", ""},
    {JOB_FIELD__TASKS, "NumTasks", add_number, "its tasks cut to ", ""},
    {JOB_FIELD__TASKS_PER_NODE, "TasksPerNode", add_number, "its tasks cut to ", " a node"},
    {JOB_FIELD__CPUS_PER_TASK, "CPUsPerTask", add_number, "its CPUs cut to ", " a task"},
    {JOB_FIELD__MIN_CPUS_PER_NODE, "MinCPUsNode", add_number, "its CPUs cut to ", " a node"},
    {JOB_FIELD__MEMORY_PER_NODE_MIB, "MinMemoryNode", add_size, "", " of memory a node"},
    {JOB_FIELD__MEMORY_PER_CPU_MIB, "MinMemoryCPU", add_size, "", " of memory a CPU"},
    {JOB_FIELD__GRES, NULL, add_gres, "its GPUs cut to ", ""},
    {JOB_FIELD__LICENCE_LIST, "Licenses", add_licences, "its licences cut to ", ""},
    {JOB_FIELD__PARTITIONS, "Partition", add_text, "partition ", ""},
    {JOB_FIELD__REQUIRED_NODES, "ReqNodeList", add_text, "no nodes asked for by name"},
    {JOB_FIELD__RESERVATION_NAME, "ReservationName", add_text, "no reservation"},
    {JOB_FIELD__EXCLUSIVE, "OverSubscribe", add_yes, "its nodes shared with other jobs"},
    {JOB_FIELD__ISLAND_WAIT_S, "wait-for-switch", add_zero, "no holding out for closer nodes"},
    {JOB_FIELD__NICE, "Nice", add_number, "a nice value of ", ""},
    {JOB_FIELD__BEGIN_MS, "StartTime", add_now, "its begin time moved to now"},
    {JOB_FIELD__THROTTLE, "ArrayTaskThrottle", add_number, "a throttle of ", ""},
    {JOB_FIELD__DEPENDENCIES, "Dependency", add_dependencies, "its failed dependencies dropped"},
};

static const struct key *find_key(const JobEdit *edit)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].field == edit->field)
            return &keys[i];
    return NULL;
}

static const char *name_of(const struct key *key, const JobEdit *edit)
{
    if (key->name)
        return key->name;
    if (edit->number == GRES_BASIS__IN_ALL)
        return "TresPerJob";
    return edit->number == GRES_BASIS__FOR_EACH_TASK ? "TresPerTask" : "TresPerNode";
}

/* As one word of a shell's command. */
static void add_word(struct buf *command, const char *word)
{
    const char *at = word;
    while (isalnum((unsigned char)*at) || (*at && strchr("=_-+:,./", *at)))
        at++;
    g_autofree char *quoted = g_shell_quote(word);
    buf_printf(command, " %s", *at ? quoted : word);
}

/* The record's tasks in full, where a listing would cut them short. */
static const char *target_of(const struct voice *voice, const Job *job)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = job->array ? job->array->id : job->id;
    ref.tasks = job->array ? job->array->tasks : "";
    AUTO_BUF struct buf text = {0};
    slurm_format_job_ref(&text, &ref);
    return arena_strdup(voice->arena, buf_text(&text));
}

static void add_change(struct buf *changes, const char *change)
{
    buf_printf(changes, "%s%s", changes->len ? " and " : "With ", change);
}

static void add_edit(const struct voice *voice, const JobEdit *edit, const JobEdit *next,
                     struct buf *changes, struct buf *command)
{
    const struct key *key = find_key(edit);
    if (!key)
        return;
    AUTO_BUF struct buf value = {0};
    key->add_value(&value, edit);
    if (next && next->field == JOB_FIELD__MAX_NODES && next->number != edit->number)
        buf_printf(&value, "-%" PRId64, next->number);
    add_word(command, SAY(voice, "%s=%s", name_of(key, edit), buf_text(&value)));
    if (edit->field == JOB_FIELD__DEPENDENCIES && value.len == 0)
        add_change(changes, "no dependency (if it can do without)");
    else if (key->after)
        add_change(changes, SAY(voice, "%s%s%s", key->before, buf_text(&value), key->after));
    else
        add_change(changes, key->before);
}

static const char *result(const struct voice *voice, const Prognosis *start, const Prognosis *was)
{
    const char *gain = "";
    if (was->kind == PROGNOSIS__KIND__AT_TIME)
        gain = SAY(voice, ", %s sooner", phrase_span(voice, was->start_ms - start->start_ms));
    switch (start->kind) {
    case PROGNOSIS__KIND__AT_ONCE:
        return SAY(voice, "it would start at once%s", gain);
    case PROGNOSIS__KIND__AT_TIME:
        return SAY(voice, "it would start at %s%s", phrase_instant(voice, start->start_ms), gain);
    case PROGNOSIS__KIND__AFTER_UNLIMITED:
        return "it would start when a job that has no time limit ends";
    case PROGNOSIS__KIND__BEYOND_HORIZON:
        return "it would take its turn in the queue";
    default:
        return "it would wait only for the rest; it cannot start without this";
    }
}

json_t *advice_json(const struct voice *voice, const Explanation *explanation, const Advice *advice)
{
    const char *target = target_of(voice, explanation->job);
    json_t *commands = json_array();
    AUTO_BUF struct buf changes = {0};
    AUTO_BUF struct buf command = {0};
    if (advice->n_edits > 0) {
        buf_add_text(&command, "scontrol update");
        add_word(&command, SAY(voice, "JobId=%s", target));
        for (size_t i = 0; i < advice->n_edits; i++)
            add_edit(voice, advice->edits[i], i + 1 < advice->n_edits ? advice->edits[i + 1] : NULL,
                     &changes, &command);
        json_array_append_new(commands, message_text_json(command.data));
    }
    if (advice->release) {
        buf_truncate(&command, 0);
        buf_add_text(&command, "scontrol release");
        add_word(&command, target);
        json_array_append_new(commands, message_text_json(command.data));
        add_change(&changes, "its hold lifted");
    }
    buf_printf(&changes, ", %s.", result(voice, advice->start, explanation->start));
    return json_pack("{s:o, s:o, s:o}", "text", message_text_json(changes.data), "commands",
                     commands, "start", message_to_brief_json(advice->start));
}
