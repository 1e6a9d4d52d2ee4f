#include "core/listing/shelves.h"

#include <string.h>

#include "base/alloc.h"
#include "base/strlist.h"
#include "core/jobs/jobs.h"
#include "model/staging.h"

struct shelves {
    GTree *by_label; /* not a hash table, since users choose what is in a label */
    struct job_cursor filled;
    struct buf label;
};

static void free_shelf(void *item)
{
    struct shelf *shelf = item;
    job_table_clear(&shelf->jobs);
    free(shelf->label);
    free(shelf);
}

void shelves_free(struct core *core)
{
    if (!core->shelves)
        return;
    g_tree_destroy(core->shelves->by_label);
    buf_free(&core->shelves->label);
    free(g_steal_pointer(&core->shelves));
}

static int compare_labels(const void *a, const void *b, UNUSED void *nothing)
{
    return strcmp(a, b);
}

/* It has all that job_is_in_partition reads. The account, which may be any text, comes last. */
static void write_label(struct buf *out, const Job *job)
{
    const Resources *resources = job->request->resources;
    const Placement *placement = job->placement;
    buf_truncate(out, 0);
    buf_printf(out, "%u %d %s %s ", job->owner->uid, job->state, job->owner->user_name,
               job->request->qos);
    if (placement)
        buf_add_text(out, placement->partition);
    else
        strings_join(out, resources->partitions, resources->n_partitions, ",");
    for (size_t i = 0; placement && resources->n_components && i < placement->n_pieces; i++)
        buf_printf(out, ",%s", placement->pieces[i]->partition);
    for (size_t i = 0; !placement && i < resources->n_components; i++) {
        const Component *component = resources->components[i];
        buf_add_char(out, ',');
        strings_join(out, component->partitions, component->n_partitions, ",");
    }
    buf_add_char(out, ' ');
    buf_add_text(out, job->request->account);
}

static void shelve(struct shelves *shelves, struct job *job)
{
    if (job_is_transfer(&job->record))
        return;
    write_label(&shelves->label, &job->record);
    struct shelf *shelf = g_tree_lookup(shelves->by_label, shelves->label.data);
    if (!shelf) {
        shelf = xmalloc(sizeof *shelf);
        *shelf = (struct shelf){.label = xstrdup(shelves->label.data)};
        g_tree_insert(shelves->by_label, shelf->label, shelf);
    }
    job_table_add(&shelf->jobs, job->record.id, job);
    shelf->task_count += job_task_count(job);
    job->shelf = shelf;
}

void shelves_add(struct core *core, struct job *job)
{
    if (!core->shelves || job->record.id > core->shelves->filled.passed_id)
        return;
    shelves_remove(core, job);
    shelve(core->shelves, job);
}

void shelves_remove(struct core *core, struct job *job)
{
    struct shelf *shelf = g_steal_pointer(&job->shelf);
    if (!shelf)
        return;
    shelf->task_count -= job_task_count(job);
    job_table_remove(&shelf->jobs, job->record.id);
    if (shelf->jobs.count == 0)
        g_tree_remove(core->shelves->by_label, shelf->label);
}

bool shelves_fill(struct core *core, size_t most)
{
    if (!core->shelves) {
        core->shelves = xcalloc(1, sizeof *core->shelves);
        core->shelves->by_label = g_tree_new_full(compare_labels, NULL, NULL, free_shelf);
        core->shelves->filled.table = &core->jobs;
    }
    struct shelves *shelves = core->shelves;
    for (struct job *job = NULL; most > 0 && (job = job_cursor_next(&shelves->filled)); most--)
        shelve(shelves, job);
    if (most > 0)
        shelves->filled.passed_id = UINT64_MAX;
    return most > 0;
}

GTreeNode *shelves_first(const struct core *core)
{
    return g_tree_node_first(core->shelves->by_label);
}
