#include "demo/stream.h"

#include <glib.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/paths.h"
#include "base/strlist.h"
#include "demo/trades.h"
#include "net/client.h"

enum {
    NODES_FOR_EACH_WAITING = 30,
    MOST_RECORDS = 600,
    OWN_CONDO_STRIDE = 2,
    STEP_S = 10,
};

struct wish {
    const struct trade *trade;
    const char *partition; /* NULL for the site's choice */
    uint32_t nodes;
    uint32_t cpus; /* on each node */
    uint32_t gpus;
    int tasks; /* of an array; else 0 */
    int minutes;
};

static bool is_own(const struct site *site, const struct site_condo *condo)
{
    return (condo - site->condos) % OWN_CONDO_STRIDE == 0;
}

enum err_code stream_join_condos(const struct site *site, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    ChangeCondoMembers change = CHANGE_CONDO_MEMBERS__INIT;
    ARENA_PUSH(&arena, change.users, change.n_users, (char *)g_get_user_name());
    for (size_t i = 0; i < site->condo_count; i++) {
        change.condo = (char *)site->condos[i].name;
        if (is_own(site, &site->condos[i]))
            TRY(client_ask(CALL__BODY_CHANGE_CONDO_MEMBERS, &change, &arena, NULL, err));
    }
    return ERR_NONE;
}

/* For nodes like one that is picked at random, so that every kind gets work. */
static struct wish make_wish(const struct site *site, const struct site_partition *partition)
{
    int before = g_random_int_range(0, (int32_t)bitmap_count(partition->nodes));
    const struct site_node *node = site->nodes;
    BITMAP_FOR_EACH (position, partition->nodes)
        if (before-- == 0)
            node = &site->nodes[position];
    struct wish wish = {trade_pick(), partition->is_default ? NULL : partition->name,
                        trade_pick_node_count(site, node), node->cpus,
                        .minutes = 15 * g_random_int_range(2, 13)};
    if (node->hardware->n_gpus) {
        wish.gpus = 1;
        wish.cpus /= (uint32_t)node->hardware->n_gpus;
    } else if (wish.nodes == 1 && g_random_int_range(0, 4) == 0) {
        wish.cpus /= 4;
        wish.tasks = g_random_boolean() * g_random_int_range(4, 12);
    }
    wish.cpus = GREATER(wish.cpus, 1);
    return wish;
}

static void add_slurm(struct buf *out, const struct wish *wish)
{
    buf_printf(out, "#SBATCH -N %u --ntasks-per-node=%u -t %d\n", wish->nodes, wish->cpus,
               wish->minutes);
    if (wish->gpus)
        buf_printf(out, "#SBATCH --gres=gpu:%u\n", wish->gpus);
    if (wish->tasks)
        buf_printf(out, "#SBATCH --array=1-%d\n", wish->tasks);
    if (wish->partition)
        buf_printf(out, "#SBATCH -p %s\n", wish->partition);
}

static void add_pbs(struct buf *out, const struct wish *wish)
{
    buf_printf(out, "#PBS -j oe -l walltime=%d,nodes=%u:ppn=%u%s\n", wish->minutes * 60,
               wish->nodes, wish->cpus, wish->gpus ? ":gpus=1" : "");
    if (wish->tasks)
        buf_printf(out, "#PBS -J 1-%d\n", wish->tasks);
    if (wish->partition)
        buf_printf(out, "#PBS -q %s\n", wish->partition);
}

static void add_sge(struct buf *out, const struct wish *wish)
{
    buf_printf(out, "#$ -cwd -j y -S /bin/sh -pe * %u -l h_rt=%d%s\n", wish->nodes * wish->cpus,
               wish->minutes * 60, wish->gpus ? ",gpu=1" : "");
    if (wish->tasks)
        buf_printf(out, "#$ -t 1-%d\n", wish->tasks);
    if (wish->partition)
        buf_printf(out, "#$ -q %s\n", wish->partition);
}

static const struct submit_command {
    const char *program;
    void (*add_directives)(struct buf *out, const struct wish *wish);
} slurm = {"sbatch", add_slurm}, pbs = {"qsub", add_pbs}, sge = {"qsub", add_sge};

/* Every site takes every dialect, so Slurm's is the usual one and the site's own is mixed in. */
static const struct submit_command *pick_command(const struct site *site)
{
    if (g_random_int_range(0, 3) > 0)
        return &slurm;
    return site->dialect == DIALECT__GRID_ENGINE ? &sge : &pbs;
}

/* A wish that the site's rules refuse is dropped, as a user's would be. */
static enum err_code submit(const struct site *site, const struct site_partition *partition,
                            struct err *err)
{
    struct wish wish = make_wish(site, partition);
    const struct submit_command *submit_command = pick_command(site);
    AUTO_BUF struct buf script = {0};
    int steps = g_random_int_range(6, 60);
    buf_add_text(&script, "#!/bin/sh\n");
    submit_command->add_directives(&script, &wish);
    buf_printf(&script, "for n in $(seq %d); do echo \"%s $n of %d\"; sleep %d; done\nexit %d\n",
               steps, wish.trade->unit, steps, STEP_S, g_random_int_range(0, 15) == 0);
    AUTO_FREE char *name = xasprintf("%s-%d", wish.trade->task, g_random_int_range(1, 100));
    AUTO_FREE char *folder = paths_program_folder();
    AUTO_FREE char *program = xasprintf("%s/%s", folder, submit_command->program);
    g_autoptr(GError) fault = NULL;
    if (!g_file_set_contents_full(name, script.data, (gssize)script.len, 0, 0644, &fault) ||
        !g_spawn_sync(NULL, (char *[]){program, name, NULL}, NULL,
                      G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                      NULL, NULL, &fault))
        return err_set(err, ERR_SYSTEM, "%s", fault->message);
    return ERR_NONE;
}

static size_t count_waiting(const JobList *list, const struct site_partition *partition)
{
    size_t count = 0;
    for (size_t i = 0; i < list->n_jobs; i++) {
        const Resources *resources = list->jobs[i]->request->resources;
        count += list->jobs[i]->state == JOB_STATE__PENDING &&
                 strings_contain(resources->partitions, resources->n_partitions, partition->name);
    }
    return count;
}

static bool is_used(const struct site *site, const struct site_partition *partition)
{
    if (partition->is_default)
        return partition == &site->partitions[site->default_partition];
    return !partition->condo || is_own(site, partition->condo);
}

enum err_code stream_top_up(const struct site *site, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    JobFilter filter = JOB_FILTER__INIT;
    ListJobs list = LIST_JOBS__INIT;
    Reply *reply = NULL;
    ARENA_PUSH(&arena, filter.states, filter.n_states, JOB_STATE__PENDING);
    ARENA_PUSH(&arena, filter.states, filter.n_states, JOB_STATE__RUNNING);
    list.filter = &filter;
    list.brief = true;
    TRY(client_ask(CALL__BODY_LIST_JOBS, &list, &arena, &reply, err));
    for (size_t i = 0; reply->job_list->n_jobs < MOST_RECORDS && i < site->partition_count; i++) {
        const struct site_partition *partition = &site->partitions[i];
        size_t wanted = 1 + bitmap_count(partition->nodes) / NODES_FOR_EACH_WAITING;
        if (!is_used(site, partition))
            continue;
        for (size_t count = count_waiting(reply->job_list, partition); count < wanted; count++)
            TRY(submit(site, partition, err));
    }
    return ERR_NONE;
}
