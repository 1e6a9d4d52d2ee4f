#include "core/why/remedies.h"

#include "base/strlist.h"
#include "core/why/obstacles.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MINUTES_IN_YEAR = 365 * 24 * 60,
    MEMORY_STEPS = 32, /* at least so many, and fewer than twice that */
    MOST_PARTITIONS_TRIED = 32,
    MOST_LICENCES_TRIED = 4,
};

/* What the job itself asked to wait for. */
enum {
    WAIT_FOR_TIME = 1 << 0,
    WAIT_FOR_JOBS = 1 << 1,
    WAIT_FOR_THROTTLE = 1 << 2,
};

/* In place of any earlier edit of that field. */
static JobEdit *edit(Advice *advice, JobField field, int64_t number, struct arena *arena)
{
    JobEdit *made = wire_new(arena, &job_edit__descriptor);
    made->field = field;
    made->number = number;
    for (size_t i = 0; i < advice->n_edits; i++)
        if (advice->edits[i]->field == field)
            return advice->edits[i] = made;
    ARENA_PUSH(arena, advice->edits, advice->n_edits, made);
    return made;
}

static void change_nothing(UNUSED const struct remedy *remedy, UNUSED const Job *record,
                           UNUSED int64_t setting, UNUSED struct arena *arena,
                           UNUSED Advice *advice)
{
}

static void set_value(const struct remedy *remedy, UNUSED const Job *record, UNUSED int64_t setting,
                      struct arena *arena, Advice *advice)
{
    edit(advice, remedy->field, remedy->number, arena);
}

/* `number` is the size of a step. */
static void turn_down(const struct remedy *remedy, UNUSED const Job *record, int64_t setting,
                      struct arena *arena, Advice *advice)
{
    edit(advice, remedy->field, setting * remedy->number, arena);
}

/* A range keeps its top, and a fixed number keeps its tasks to a node. */
static void cut_nodes(UNUSED const struct remedy *remedy, const Job *record, int64_t setting,
                      struct arena *arena, Advice *advice)
{
    const Chunk *chunk = record->request->resources->chunks[0];
    bool is_range = chunk->max_nodes > chunk->min_nodes;
    edit(advice, JOB_FIELD__MIN_NODES, setting, arena);
    edit(advice, JOB_FIELD__MAX_NODES, is_range ? chunk->max_nodes : setting, arena);
    if (chunk->tasks && !is_range)
        edit(advice, JOB_FIELD__TASKS, GREATER(chunk->tasks * setting / chunk->min_nodes, setting),
             arena);
}

static void cut_gpus(UNUSED const struct remedy *remedy, const Job *record, int64_t setting,
                     struct arena *arena, Advice *advice)
{
    Gres *gpus = wire_copy(arena, record->request->resources->chunks[0]->gres[0]);
    gpus->count = (uint64_t)setting;
    JobEdit *made = edit(advice, JOB_FIELD__GRES, gpus->basis, arena);
    ARENA_PUSH(arena, made->gres, made->n_gres, gpus);
}

/* `number` is its position in the job's list. */
static void cut_licence(const struct remedy *remedy, const Job *record, int64_t setting,
                        struct arena *arena, Advice *advice)
{
    const Resources *resources = wire_copy(arena, record->request->resources);
    resources->licences[remedy->number]->count = (uint32_t)setting;
    JobEdit *made = edit(advice, JOB_FIELD__LICENCE_LIST, 0, arena);
    made->licences = resources->licences;
    made->n_licences = resources->n_licences;
}

/* `number` is the partition's longest time. */
static void move(const struct remedy *remedy, const Job *record, UNUSED int64_t setting,
                 struct arena *arena, Advice *advice)
{
    edit(advice, JOB_FIELD__PARTITIONS, 0, arena)->text = (char *)remedy->text;
    int64_t limit_s = record->request->time_limit_s;
    if (remedy->number >= 60 && (limit_s == TIME_UNLIMITED || limit_s > remedy->number))
        edit(advice, JOB_FIELD__TIME_LIMIT_S, remedy->number / 60 * 60, arena);
}

/* `number` is the new throttle. */
static void stop_waiting(const struct remedy *remedy, UNUSED const Job *record,
                         UNUSED int64_t setting, struct arena *arena, Advice *advice)
{
    if (remedy->parts & WAIT_FOR_TIME)
        edit(advice, JOB_FIELD__BEGIN_MS, 1, arena);
    if (remedy->parts & WAIT_FOR_JOBS)
        edit(advice, JOB_FIELD__DEPENDENCIES, 0, arena);
    if (remedy->parts & WAIT_FOR_THROTTLE)
        edit(advice, JOB_FIELD__THROTTLE, remedy->number, arena);
}

struct list {
    struct arena *arena;
    struct remedy *items;
    size_t count;
};

static void add(struct list *list, struct remedy remedy)
{
    if (remedy.least < remedy.present)
        ARENA_PUSH(list->arena, list->items, list->count, remedy);
}

static void list_waits(struct list *list, const Explanation *explanation)
{
    const Obstacle *throttle = obstacles_look_up(explanation, OBSTACLE__KIND__THROTTLE);
    unsigned all = throttle ? WAIT_FOR_THROTTLE : 0;
    if (obstacles_look_up(explanation, OBSTACLE__KIND__BEGIN_TIME) ||
        obstacles_look_up(explanation, OBSTACLE__KIND__REQUEUE_PAUSE))
        all |= WAIT_FOR_TIME;
    if (obstacles_look_up(explanation, OBSTACLE__KIND__DEPENDENCY_UNMET))
        all |= WAIT_FOR_JOBS;
    for (unsigned parts = 1; parts <= all; parts++)
        if ((parts & all) == parts)
            add(list, (struct remedy){stop_waiting, 0, 1, .parts = parts,
                                      .number = throttle ? throttle->used + throttle->needed : 0});
}

static void list_memory(struct list *list, const Chunk *chunk)
{
    bool per_node = chunk->memory_basis == MEMORY_BASIS__PER_NODE;
    if (!per_node && chunk->memory_basis != MEMORY_BASIS__PER_CPU)
        return;
    int64_t mib = (int64_t)chunk->memory_mib;
    int64_t step = 1;
    while (mib / (step * 2) >= MEMORY_STEPS)
        step *= 2;
    add(list, (struct remedy){
                  turn_down, 1, (mib + step - 1) / step,
                  per_node ? JOB_FIELD__MEMORY_PER_NODE_MIB : JOB_FIELD__MEMORY_PER_CPU_MIB, step});
}

static void list_sizes(struct list *list, const Resources *resources)
{
    const Chunk *chunk = resources->chunks[0];
    if (resources->n_chunks > 1)
        return;
    add(list, (struct remedy){cut_nodes, 1, chunk->min_nodes});
    if (!resources->parallel)
        add(list, (struct remedy){turn_down, GREATER(chunk->min_nodes, 1), chunk->tasks,
                                  JOB_FIELD__TASKS, 1});
    if (!chunk->tasks)
        add(list,
            (struct remedy){turn_down, 1, chunk->tasks_per_node, JOB_FIELD__TASKS_PER_NODE, 1});
    add(list, (struct remedy){turn_down, 1, chunk->cpus_per_task, JOB_FIELD__CPUS_PER_TASK, 1});
    add(list,
        (struct remedy){turn_down, 1, chunk->min_cpus_per_node, JOB_FIELD__MIN_CPUS_PER_NODE, 1});
    list_memory(list, chunk);
    if (chunk->n_gres == 1)
        add(list, (struct remedy){cut_gpus, 1, (int64_t)chunk->gres[0]->count});
    for (size_t i = 0; i < LESSER(resources->n_licences, MOST_LICENCES_TRIED); i++)
        add(list,
            (struct remedy){cut_licence, 1, resources->licences[i]->count, .number = (int64_t)i});
}

/* What it asked for besides a size. */
static void list_wishes(struct list *list, const Explanation *explanation)
{
    const JobRequest *request = explanation->job->request;
    const Resources *resources = request->resources;
    add(list, (struct remedy){set_value, 0, request->nice > 0, JOB_FIELD__NICE});
    add(list, (struct remedy){set_value, 0, resources->exclusive != 0, JOB_FIELD__EXCLUSIVE});
    add(list,
        (struct remedy){set_value, 0, *resources->required_nodes != 0, JOB_FIELD__REQUIRED_NODES});
    add(list,
        (struct remedy){set_value, 0, *resources->reservation != 0, JOB_FIELD__RESERVATION_NAME});
    if (obstacles_look_up(explanation, OBSTACLE__KIND__ISLAND))
        add(list, (struct remedy){set_value, 0, 1, JOB_FIELD__ISLAND_WAIT_S, -1});
}

static void list_partitions(struct list *list, const struct site *site, const Resources *resources)
{
    for (size_t p = 0; p < LESSER(site->partition_count, MOST_PARTITIONS_TRIED); p++) {
        const struct site_partition *partition = &site->partitions[p];
        if (!strings_contain(resources->partitions, resources->n_partitions, partition->name))
            add(list, (struct remedy){move, 0, 1, JOB_FIELD__PARTITIONS, partition->max_time_s,
                                      arena_strdup(list->arena, partition->name)});
    }
}

size_t remedies_list(const struct site *site, const Explanation *explanation, struct arena *arena,
                     struct remedy **remedies)
{
    const JobRequest *request = explanation->job->request;
    int64_t minutes = request->time_limit_s == TIME_UNLIMITED ? MINUTES_IN_YEAR
                                                              : (request->time_limit_s + 59) / 60;
    struct list list = {arena};
    add(&list, (struct remedy){change_nothing, 0, 1});
    list_waits(&list, explanation);
    add(&list, (struct remedy){turn_down, 1, minutes, JOB_FIELD__TIME_LIMIT_S, 60});
    list_sizes(&list, request->resources);
    list_wishes(&list, explanation);
    list_partitions(&list, site, request->resources);
    *remedies = list.items;
    return list.count;
}

/* Unless some other will still do. */
static void drop_failed_dependencies(const Explanation *explanation, struct arena *arena,
                                     Advice *advice)
{
    const Dependencies *all = explanation->job->dependencies;
    Dependencies *kept = wire_new(arena, &dependencies__descriptor);
    for (size_t i = 0; i < all->n_terms; i++) {
        Dependency *term = all->terms[i];
        if (all->any && term->verdict != VERDICT__NEVER)
            return;
        if (term->verdict == VERDICT__UNDECIDED || term->kind == DEPENDENCY_KIND__SINGLETON ||
            term->met_ms > explanation->now_ms)
            ARENA_PUSH(arena, kept->terms, kept->n_terms, term);
    }
    edit(advice, JOB_FIELD__DEPENDENCIES, 0, arena)->dependencies = kept->n_terms ? kept : NULL;
}

Advice *remedy_advice(const struct remedy *remedy, const Explanation *explanation, int64_t setting,
                      struct arena *arena)
{
    Advice *advice = wire_new(arena, &advice__descriptor);
    advice->release = explanation->job->hold != HOLD__NOT_HELD;
    if (obstacles_look_up(explanation, OBSTACLE__KIND__DEPENDENCY_FAILED))
        drop_failed_dependencies(explanation, arena, advice);
    remedy->add_edits(remedy, explanation->job, setting, arena, advice);
    return advice;
}
