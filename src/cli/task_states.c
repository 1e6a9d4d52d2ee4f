#include "cli/task_states.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "cli/report.h"
#include "tree/layout.h"

enum task_state {
    STARTING,
    RUNNING,
    EXITED_BADLY,
    EXITED,
};

struct bad_end {
    uint32_t node;
    uint32_t rank;
    char *how;
    char *failure;
};

struct task_states {
    const Step *step;
    uint32_t count;
    uint8_t *states;
    struct bad_end *ends;
    size_t end_count;
};

/* Gathers ascending ranks as "0-3,7". */
struct rank_list {
    struct buf text;
    uint32_t count;
    uint32_t first; /* of the run that is still open */
    uint32_t last;
};

static void close_run(struct rank_list *list)
{
    buf_printf(&list->text, "%s%u", list->text.len ? "," : "", list->first);
    if (list->last > list->first)
        buf_printf(&list->text, "-%u", list->last);
}

static void add_rank(struct rank_list *list, uint32_t rank)
{
    bool follows = list->count > 0 && rank == list->last + 1;
    if (list->count++ > 0 && !follows)
        close_run(list);
    list->first = follows ? list->first : rank;
    list->last = rank;
}

/* "task 2" or "tasks 0-3,7", for the caller to free. */
static char *take_tasks(struct rank_list *list)
{
    close_run(list);
    char *words = xasprintf("task%s %s", list->count > 1 ? "s" : "", list->text.data);
    buf_free(&list->text);
    return words;
}

struct task_states *task_states_new(const Step *step)
{
    struct task_states *tasks = xmalloc(sizeof *tasks);
    uint32_t count = layout_task_count(step);
    *tasks = (struct task_states){step, count, xcalloc(count, 1)};
    return tasks;
}

static void forget_ends(struct task_states *tasks)
{
    for (size_t i = 0; i < tasks->end_count; i++) {
        free(tasks->ends[i].how);
        free(tasks->ends[i].failure);
    }
    free(tasks->ends);
    tasks->ends = NULL;
    tasks->end_count = 0;
}

void task_states_free(struct task_states *tasks)
{
    if (!tasks)
        return;
    forget_ends(tasks);
    free(tasks->states);
    free(tasks);
}

void task_states_node_started(struct task_states *tasks, uint32_t node)
{
    const StepShare *share = tasks->step->shares[node];
    for (size_t i = 0; i < share->n_ranks; i++)
        tasks->states[share->ranks[i]] = GREATER(tasks->states[share->ranks[i]], RUNNING);
}

void task_states_task_ended(struct task_states *tasks, const TaskExit *exit, bool expected)
{
    bool bad = exit->exit_status || exit->signal;
    if (exit->rank < tasks->count)
        tasks->states[exit->rank] = bad ? EXITED_BADLY : EXITED;
    if (!bad || expected)
        return;
    char *how = exit->signal ? xasprintf("%s%s", strsignal((int)exit->signal),
                                         exit->core_dumped ? " (core dumped)" : "")
                             : xasprintf("Exited with exit code %u", exit->exit_status);
    tasks->ends = xgrow(tasks->ends, tasks->end_count, sizeof *tasks->ends);
    tasks->ends[tasks->end_count++] =
        (struct bad_end){exit->node, exit->rank, how, xstrdup(exit->failure)};
}

static int compare_kinds(const struct bad_end *a, const struct bad_end *b)
{
    if (a->node != b->node)
        return COMPARE(a->node, b->node);
    int order = strcmp(a->how, b->how);
    return order ? order : strcmp(a->failure, b->failure);
}

static int compare_ends(const void *left, const void *right)
{
    const struct bad_end *a = left;
    const struct bad_end *b = right;
    int order = compare_kinds(a, b);
    return order ? order : COMPARE(a->rank, b->rank);
}

void task_states_report(struct task_states *tasks)
{
    if (tasks->end_count > 1)
        qsort(tasks->ends, tasks->end_count, sizeof *tasks->ends, compare_ends);
    for (size_t next = 0; next < tasks->end_count;) {
        const struct bad_end *first = &tasks->ends[next];
        struct rank_list ranks = {0};
        for (; next < tasks->end_count && compare_kinds(first, &tasks->ends[next]) == 0; next++)
            add_rank(&ranks, tasks->ends[next].rank);
        AUTO_FREE char *which = take_tasks(&ranks);
        const char *node = tasks->step->shares[first->node]->node;
        if (*first->failure)
            report_error("%s: %s", node, first->failure);
        report_error("%s: %s: %s", node, which, first->how);
    }
    forget_ends(tasks);
}

void task_states_show(const struct task_states *tasks)
{
    static const char *const names[] = {[STARTING] = "starting",
                                        [RUNNING] = "running",
                                        [EXITED_BADLY] = "exited abnormally",
                                        [EXITED] = "exited"};
    for (size_t state = 0; state < COUNT_OF(names); state++) {
        struct rank_list ranks = {0};
        for (uint32_t rank = 0; rank < tasks->count; rank++)
            if (tasks->states[rank] == state)
                add_rank(&ranks, rank);
        if (ranks.count == 0)
            continue;
        AUTO_FREE char *which = take_tasks(&ranks);
        report_note("StepId=%" PRIu64 ".%u %s: %s", tasks->step->job_id, tasks->step->id, which,
                    names[state]);
    }
}
