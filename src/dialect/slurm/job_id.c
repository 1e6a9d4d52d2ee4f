#include "dialect/slurm/job_id.h"

#include <inttypes.h>
#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "model/components.h"
#include "model/job.h"
#include "model/job_number.h"
#include "model/limits.h"

#define DIGITS "0123456789"
#define NOT_ONE_TASK UINT64_MAX

enum {
    DEFAULT_TASK_LIST_BYTES = 64
};

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

static bool is_step(const char *text)
{
    return is_number(text) || strcmp(text, SLURM_BATCH_STEP) == 0 || strcmp(text, "extern") == 0 ||
           strcmp(text, "interactive") == 0;
}

static enum err_code parse_tasks(char *text, struct arena *arena, JobRef *ref, struct err *err)
{
    if (strcmp(text, "*") == 0)
        return ERR_NONE;
    size_t length = strlen(text);
    if (text[0] == '[' && text[length - 1] == ']') {
        text[length - 1] = '\0';
        text++;
        char *throttle = strchr(text, '%');
        if (throttle && is_number(throttle + 1))
            *throttle = '\0';
    }
    AUTO_INDEXSET struct indexset tasks = {0};
    TRY(indexset_parse(&tasks, text, err));
    AUTO_BUF struct buf tidy = {0};
    indexset_format(&tidy, &tasks);
    ref->tasks = arena_strdup(arena, buf_text(&tidy));
    return ERR_NONE;
}

/* True also if there is none. */
static bool scan_component(const char **rest, JobRef *ref)
{
    if (**rest != '+')
        return true;
    uint64_t position = 0;
    ++*rest;
    bool is_sound = number_scan(rest, &position) && position < LIMIT_COMPONENTS && !**rest;
    ref->component = (uint32_t)position + 1;
    return is_sound;
}

enum err_code slurm_parse_job_id(const char *text, struct arena *arena, struct slurm_job_id *id,
                                 struct err *err)
{
    JobRef *ref = arena_alloc(arena, sizeof *ref);
    job_ref__init(ref);
    *id = (struct slurm_job_id){.ref = ref, .text = arena_strdup(arena, text)};

    char *job = arena_strdup(arena, text);
    char *dot = strchr(job, '.');
    if (dot) {
        *dot = '\0';
        id->step = dot + 1;
    }
    const char *rest = job;
    if (!number_scan(&rest, &ref->id) || !scan_component(&rest, ref) || ref->id == 0 ||
        ref->id > INT64_MAX || (*rest && *rest != '_') || (id->step && !is_step(id->step)))
        return err_set(err, ERR_INVALID, "Invalid job id: %.80s", text);
    if (*rest && parse_tasks(job + (rest - job) + 1, arena, ref, err)) {
        err->code = ERR_INVALID;
        return err_prefix(err, "Invalid job id: %.80s", text);
    }
    return ERR_NONE;
}

const char *slurm_respell_job_id(const char *text, struct arena *arena)
{
    int digits = (int)strspn(text, DIGITS);
    const char *tasks = text[digits] == '[' ? text + digits + 1 : "";
    const char *closing = strchr(tasks, ']');
    const char *rest = closing ? closing + 1 : text + digits;
    bool has_suffix = *rest == '.' && rest[1] && !is_step(rest + 1) && !strpbrk(rest, ", \t\n");
    if (digits == 0 || (*rest && !has_suffix))
        return text;
    if (closing && closing > tasks)
        return arena_printf(arena, "%.*s_[%.*s]", digits, text, (int)(closing - tasks), tasks);
    if (has_suffix && !rest[1 + strspn(rest + 1, DIGITS "-:")])
        return arena_printf(arena, "%.*s_[%s]", digits, text, rest + 1);
    return arena_strndup(arena, text, (size_t)digits);
}

static size_t id_length(const char *text)
{
    size_t length = 0;
    for (bool in_brackets = false; text[length]; length++) {
        if (text[length] == '[' || text[length] == ']')
            in_brackets = text[length] == '[';
        else if (!in_brackets && strchr(", \t\r\n", text[length]))
            break;
    }
    return length;
}

enum err_code slurm_parse_job_ids(const char *text, struct arena *arena, struct slurm_job_ids *ids,
                                  struct err *err)
{
    while (*text) {
        size_t length = id_length(text);
        if (length > 0) {
            struct slurm_job_id id = {0};
            TRY(slurm_parse_job_id(arena_strndup(arena, text, length), arena, &id, err));
            ARENA_PUSH(arena, ids->items, ids->count, id);
        }
        text += GREATER(length, 1);
    }
    return ERR_NONE;
}

static bool names_job(const JobRef *ref, const Job *job)
{
    if (ref->component)
        return job->component && ref->id == component_record_id(job) &&
               ref->component == job->component->position + 1;
    if (job->component && ref->id == component_record_id(job))
        return !*ref->tasks;
    if (!job->array || ref->id != job->array->id)
        return ref->id == job->id && !*ref->tasks;
    if (!*ref->tasks)
        return true;
    AUTO_INDEXSET struct indexset wanted = {0};
    AUTO_INDEXSET struct indexset present = {0};
    struct err err;
    return indexset_parse(&wanted, ref->tasks, &err) == ERR_NONE &&
           indexset_parse(&present, job->array->tasks, &err) == ERR_NONE &&
           indexset_overlaps(&wanted, &present);
}

struct slurm_indexed_id {
    uint64_t number;
    uint64_t task; /* NOT_ONE_TASK unless the id names exactly one */
    const struct slurm_job_id *id;
};

static uint64_t lone_task(const char *tasks)
{
    uint64_t task = 0;
    return number_scan(&tasks, &task) && !*tasks ? task : NOT_ONE_TASK;
}

static int compare_indexed(const void *left, const void *right)
{
    const struct slurm_indexed_id *a = left;
    const struct slurm_indexed_id *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->task, b->task);
}

struct slurm_id_index slurm_index_job_ids(const struct slurm_job_ids *ids, struct arena *arena)
{
    struct slurm_id_index index = {arena_alloc(arena, (ids->count + 1) * sizeof *index.items),
                                   ids->count};
    for (size_t i = 0; i < ids->count; i++) {
        const JobRef *ref = ids->items[i].ref;
        index.items[i] = (struct slurm_indexed_id){ref->id, lone_task(ref->tasks), &ids->items[i]};
    }
    qsort(index.items, index.count, sizeof *index.items, compare_indexed);
    return index;
}

struct search {
    struct slurm_id_index index;
    const Job *job;
    const char *step;
    bool any_step; /* an id counts whichever step it names */
};

static bool is_named_among(const struct search *search, uint64_t number, uint64_t first_task,
                           uint64_t last_task)
{
    const struct slurm_indexed_id *items = search->index.items;
    size_t at = 0;
    for (size_t end = search->index.count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare_indexed(&items[middle], &(struct slurm_indexed_id){number, first_task}) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < search->index.count && items[at].number == number && items[at].task <= last_task;
         at++) {
        const char *step = items[at].id->step;
        if ((search->any_step || !step || (search->step && strcmp(step, search->step) == 0)) &&
            names_job(items[at].id->ref, search->job))
            return true;
    }
    return false;
}

static bool is_named(const struct search *search)
{
    const Job *job = search->job;
    const uint64_t numbers[] = {job->id, job_number(job), component_record_id(job)};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (is_named_among(search, numbers[i], NOT_ONE_TASK, NOT_ONE_TASK))
            return true;
    uint64_t first = job_first_task(job);
    return job->array && is_named_among(search, job->array->id, first,
                                        slurm_is_folded(job) ? INDEXSET_LARGEST : first);
}

bool slurm_job_ids_name(struct slurm_id_index index, const Job *job, const char *step)
{
    return is_named(&(struct search){index, job, step});
}

static bool is_wanted(const Job *job, struct slurm_id_index ids, const JobFilter *filter)
{
    bool named = ids.count == 0 || is_named(&(struct search){ids, job, .any_step = true});
    bool is_in_partition = filter->n_partitions == 0;
    for (size_t i = 0; !is_in_partition && i < filter->n_partitions; i++)
        is_in_partition = job_is_in_partition(job, filter->partitions[i]);
    return named && is_in_partition;
}

void slurm_split_components(JobList *list, const struct slurm_job_ids *ids, const JobFilter *filter,
                            struct arena *arena)
{
    bool splits = false;
    for (size_t i = 0; i < ids->count; i++)
        splits |= ids->items[i].ref->component > 0;
    for (size_t i = 0; !splits && i < list->n_jobs; i++)
        splits = list->jobs[i]->request->resources->n_components > 0;
    if (!splits)
        return;
    struct slurm_id_index index = slurm_index_job_ids(ids, arena);
    JobList whole = *list;
    list->jobs = NULL;
    list->n_jobs = 0;
    for (size_t i = 0; i < whole.n_jobs; i++) {
        size_t count = components_count(whole.jobs[i]->request->resources);
        for (size_t position = 0; position < GREATER(count, 1); position++) {
            Job *job = count ? component_view(whole.jobs[i], position, arena) : whole.jobs[i];
            if (is_wanted(job, index, filter))
                ARENA_PUSH(arena, list->jobs, list->n_jobs, job);
        }
    }
}

bool slurm_is_folded(const Job *job)
{
    return job->array && !is_number(job->array->tasks);
}

static size_t task_list_limit(void)
{
    const char *cursor = getenv("SLURM_BITSTR_LEN");
    uint64_t limit = 0;
    if (!cursor || !number_scan(&cursor, &limit))
        return DEFAULT_TASK_LIST_BYTES;
    return limit ? GREATER(limit, sizeof "...") : SIZE_MAX;
}

void slurm_format_tasks(struct buf *out, const Job *job)
{
    const char *tasks = job->array->tasks;
    if (!slurm_is_folded(job)) {
        buf_add_text(out, tasks);
        return;
    }
    size_t limit = task_list_limit();
    if (strlen(tasks) < limit) {
        buf_add_text(out, tasks);
    } else {
        buf_add(out, tasks, limit - sizeof "...");
        buf_add_text(out, "...");
    }
    if (job->array->throttle) {
        buf_add_char(out, '%');
        number_format(out, job->array->throttle, 0);
    }
}

void slurm_format_job_id(struct buf *out, const Job *job)
{
    number_format(out, job->array ? job->array->id : component_record_id(job), 0);
    if (job->component)
        buf_printf(out, "+%u", job->component->position);
    if (!job->array)
        return;
    bool folded = slurm_is_folded(job);
    buf_add_text(out, folded ? "_[" : "_");
    slurm_format_tasks(out, job);
    if (folded)
        buf_add_char(out, ']');
}

bool slurm_format_leader(struct buf *out, const Job *job)
{
    if (job->component)
        number_format(out, component_record_id(job), 0);
    return job->component;
}

bool slurm_format_component_ids(struct buf *out, const Job *job)
{
    if (slurm_format_leader(out, job))
        buf_printf(out, "-%" PRIu64, component_record_id(job) + job->component->count - 1);
    return job->component;
}

bool slurm_format_component(struct buf *out, const Job *job)
{
    if (job->component)
        number_format(out, job->component->position, 0);
    return job->component;
}

void slurm_format_job_ref(struct buf *out, const JobRef *ref)
{
    number_format(out, ref->id, 0);
    if (ref->component)
        buf_printf(out, "+%u", ref->component - 1);
    if (*ref->tasks)
        buf_printf(out, is_number(ref->tasks) ? "_%s" : "_[%s]", ref->tasks);
    if (ref->has_step)
        buf_printf(out, ".%u", ref->step);
}
