/* qstat_queues.c - the listings of queues and of the server. */
#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "cli/calls.h"
#include "cli/pbs/qstat.h"
#include "dialect/pbs/queue_columns.h"

static const struct pbs_kind queue_kind = {"Queue: ", 4, "Queue", "name", "Queue"};
static const struct pbs_kind server_kind = {"Server: ", 4, "Server", "name", "Server"};

struct queue_counts {
    const char *name; /* first, for compare_strings */
    struct pbs_state_counts counts;
};

struct census {
    struct qstat *qstat;
    ClusterInfo *cluster;
    struct queue_counts *queues; /* in order of name */
    struct pbs_state_counts all;
    struct buf out;
    size_t rows;
    size_t running;
    size_t waiting;
};

enum err_code qstat_find_queue(struct qstat *qstat, const ClusterInfo *cluster,
                               const char *destination, const PartitionInfo **queue,
                               struct err *err)
{
    char *server = arena_strdup(&qstat->command->arena, destination);
    const char *name = strsep(&server, "@");
    TRY(pbs_check_server(qstat->command, server ? server : "", err));
    *queue = NULL;
    for (size_t i = 0; *name && i < cluster->n_partitions; i++)
        if (strcmp(cluster->partitions[i]->name, name) == 0)
            *queue = cluster->partitions[i];
    if (*name && !*queue)
        return err_set(err, ERR_NO_SUCH_PARTITION, "there is no queue %.80s", name);
    return ERR_NONE;
}

static struct queue_counts *find_counts(const struct census *census, const char *name)
{
    return bsearch(&name, census->queues, census->cluster->n_partitions, sizeof *census->queues,
                   compare_strings);
}

static void count_jobs(struct census *census, const JobList *jobs)
{
    size_t count = census->cluster->n_partitions;
    census->queues =
        arena_alloc(&census->qstat->command->arena, (count + 1) * sizeof *census->queues);
    for (size_t i = 0; i < count; i++)
        census->queues[i].name = census->cluster->partitions[i]->name;
    qsort(census->queues, count, sizeof *census->queues, compare_strings);
    for (size_t at = 0; at < jobs->n_jobs;) {
        struct pbs_row row =
            pbs_first_row(&census->qstat->view, jobs->jobs + at, jobs->n_jobs - at);
        struct queue_counts *queue = find_counts(census, pbs_queue_of(row.job));
        if (queue)
            pbs_count_row(&queue->counts, &row);
        pbs_count_row(&census->all, &row);
        at += row.part_count;
    }
}

/* `queue` is NULL for the server. */
static void show(struct census *census, const PartitionInfo *queue)
{
    struct qstat *qstat = census->qstat;
    struct pbs_state_counts counts = queue ? find_counts(census, queue->name)->counts : census->all;
    bool is_first = census->rows++ == 0;
    AUTO_PBS_RECORD struct pbs_record record = {0};
    if (qstat->full) {
        if (queue)
            pbs_describe_queue(&record, &qstat->view, queue, &counts);
        else
            pbs_describe_server(&record, &qstat->view, census->cluster, &counts);
        pbs_print_record(&qstat->printer, &record);
    } else if (queue && qstat->lists_limits) {
        if (is_first)
            pbs_add_limits_header(&census->out, &qstat->view);
        pbs_add_limits(&census->out, queue, &counts);
        census->running += pbs_count_running(&counts);
        census->waiting += pbs_count_waiting(&counts);
    } else {
        if (is_first)
            pbs_add_counts_header(&census->out, !queue);
        pbs_add_counts(&census->out, &qstat->view, queue, &counts);
    }
}

static enum err_code show_operand(struct census *census, const char *operand, struct err *err)
{
    const PartitionInfo *queue = NULL;
    if (census->qstat->lists_server)
        TRY(pbs_check_server(census->qstat->command, operand, err));
    else
        TRY(qstat_find_queue(census->qstat, census->cluster, operand, &queue, err));
    if (queue || census->qstat->lists_server) {
        show(census, queue);
        return ERR_NONE;
    }
    for (size_t i = 0; i < census->cluster->n_partitions; i++)
        show(census, census->cluster->partitions[i]);
    return ERR_NONE;
}

enum err_code qstat_list_queues(struct qstat *qstat, struct err *err)
{
    struct census census = {qstat};
    ListJobs asked = LIST_JOBS__INIT;
    asked.brief = true;
    TRY(call_list_cluster(&qstat->command->arena, &census.cluster, err));
    JobList *jobs = NULL;
    TRY(pbs_list_jobs(qstat->command, &asked, &jobs, err));
    count_jobs(&census, jobs);
    qstat->printer.kind = qstat->lists_server ? &server_kind : &queue_kind;
    char *everything[] = {"", NULL};
    for (char **operand = *qstat->operands ? qstat->operands : everything; *operand; operand++)
        if (show_operand(&census, *operand, err))
            qstat->status = pbs_fail(qstat->command, err, *operand);
    if (qstat->lists_limits && !qstat->lists_server && census.out.len)
        pbs_add_limits_total(&census.out, census.running, census.waiting);
    fputs(buf_text(&census.out), stdout);
    buf_free(&census.out);
    return ERR_NONE;
}
