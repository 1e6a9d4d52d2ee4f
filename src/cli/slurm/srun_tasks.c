#include "cli/slurm/srun_tasks.h"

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

struct srun_tasks {
    const Step *step;
    uint32_t tasks;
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

struct srun_tasks *srun_tasks_new(const Step *step)
{
    struct srun_tasks *tally = xmalloc(sizeof *tally);
    uint32_t tasks = layout_task_count(step);
    *tally = (struct srun_tasks){step, tasks, xcalloc(tasks, 1)};
    return tally;
}

static void forget_ends(struct srun_tasks *tally)
{
    for (size_t i = 0; i < tally->end_count; i++) {
        free(tally->ends[i].how);
        free(tally->ends[i].failure);
    }
    free(tally->ends);
    tally->ends = NULL;
    tally->end_count = 0;
}

void srun_tasks_free(struct srun_tasks *tally)
{
    if (!tally)
        return;
    forget_ends(tally);
    free(tally->states);
    free(tally);
}

void srun_tasks_node_started(struct srun_tasks *tally, uint32_t node)
{
    const StepShare *share = tally->step->shares[node];
    for (size_t i = 0; i < share->n_ranks; i++)
        tally->states[share->ranks[i]] = GREATER(tally->states[share->ranks[i]], RUNNING);
}

void srun_tasks_one_ended(struct srun_tasks *tally, const TaskExit *exit, bool expected)
{
    bool bad = exit->exit_status || exit->signal;
    if (exit->rank < tally->tasks)
        tally->states[exit->rank] = bad ? EXITED_BADLY : EXITED;
    if (!bad || expected)
        return;
    char *how = exit->signal ? xasprintf("%s%s", strsignal((int)exit->signal),
                                         exit->core_dumped ? " (core dumped)" : "")
                             : xasprintf("Exited with exit code %u", exit->exit_status);
    tally->ends = xgrow(tally->ends, tally->end_count, sizeof *tally->ends);
    tally->ends[tally->end_count++] =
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

void srun_tasks_report(struct srun_tasks *tally)
{
    if (tally->end_count > 1)
        qsort(tally->ends, tally->end_count, sizeof *tally->ends, compare_ends);
    for (size_t next = 0; next < tally->end_count;) {
        const struct bad_end *first = &tally->ends[next];
        struct rank_list ranks = {0};
        for (; next < tally->end_count && compare_kinds(first, &tally->ends[next]) == 0; next++)
            add_rank(&ranks, tally->ends[next].rank);
        AUTO_FREE char *tasks = take_tasks(&ranks);
        const char *node = tally->step->shares[first->node]->node;
        if (*first->failure)
            report_error("%s: %s", node, first->failure);
        report_error("%s: %s: %s", node, tasks, first->how);
    }
    forget_ends(tally);
}

void srun_tasks_show_states(const struct srun_tasks *tally)
{
    static const char *const names[] = {[STARTING] = "starting",
                                        [RUNNING] = "running",
                                        [EXITED_BADLY] = "exited abnormally",
                                        [EXITED] = "exited"};
    for (size_t state = 0; state < COUNT_OF(names); state++) {
        struct rank_list ranks = {0};
        for (uint32_t rank = 0; rank < tally->tasks; rank++)
            if (tally->states[rank] == state)
                add_rank(&ranks, rank);
        if (ranks.count == 0)
            continue;
        AUTO_FREE char *tasks = take_tasks(&ranks);
        report_note("StepId=%" PRIu64 ".%u %s: %s", tally->step->job_id, tally->step->id, tasks,
                    names[state]);
    }
}
