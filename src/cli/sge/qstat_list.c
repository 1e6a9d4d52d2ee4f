/* The rows of qstat's listings, and their order. */
#include <string.h>

#include "base/indexset.h"
#include "cli/sge/qstat.h"
#include "dialect/sge/record.h"
#include "model/job.h"
#include "model/job_number.h"

struct listing {
    struct buf *out;
    const struct qstat *qstat;
    const struct qstat_printer *printer;
};

static void add_row(const struct listing *listing, struct qstat_row row)
{
    listing->printer->row(listing->out, listing->qstat, &row);
}

static void add_seat(const struct listing *listing, struct sge_seat seat, uint64_t slots)
{
    const Job *job = seat.job;
    AUTO_FREE char *queue =
        xasprintf("%s@%s", job->placement->partition, job->placement->shares[seat.position]->node);
    struct qstat_row row = {job, listing->qstat->by_queue ? NULL : queue, slots, NULL,
                            job->array ? job->array->tasks : ""};
    if (!listing->qstat->each_slot) {
        add_row(listing, row);
        return;
    }
    row.role = "MASTER";
    if (seat.position == 0)
        add_row(listing, row);
    row.role = "SLAVE";
    bool is_parallel = job->request->resources->parallel || sge_slots(job) > 1;
    for (uint64_t slot = 0; is_parallel && slot < slots; slot++) {
        row.continues = slot > 0 || seat.position == 0;
        add_row(listing, row);
    }
}

static void add_active(const struct listing *listing)
{
    const JobList *list = listing->qstat->jobs;
    for (size_t i = 0; i < list->n_jobs; i++) {
        const Job *job = list->jobs[i];
        if (!job_state_is_active(job->state))
            continue;
        if (!listing->qstat->each_slot)
            add_seat(listing, (struct sge_seat){job, 0}, sge_slots(job));
        for (size_t n = 0; listing->qstat->each_slot && n < job->placement->n_shares; n++)
            add_seat(listing, (struct sge_seat){job, n}, sge_slots_on(job, n));
    }
}

static bool is_seated_in(struct sge_seat seat, const struct sge_instance *instance)
{
    return job_state_is_active(seat.job->state) &&
           strcmp(seat.job->placement->partition, instance->queue->name) == 0;
}

static void add_queues(const struct listing *listing)
{
    const struct qstat *qstat = listing->qstat;
    AUTO_ARENA struct arena arena = {0};
    struct sge_seats all = sge_list_seats(qstat->jobs->jobs, qstat->jobs->n_jobs, &arena);
    for (size_t i = 0; i < qstat->instances.count; i++) {
        const struct sge_instance *instance = &qstat->instances.items[i];
        struct sge_seats here = sge_seats_on(all, instance->node->status->name);
        bool is_empty = true;
        for (size_t n = 0; n < here.count; n++)
            is_empty &= !is_seated_in(here.items[n], instance);
        if (is_empty && qstat->hides_empty)
            continue;
        listing->printer->begin_queue(listing->out, qstat, instance);
        for (size_t n = 0; n < here.count; n++)
            if (is_seated_in(here.items[n], instance))
                add_seat(listing, here.items[n],
                         sge_slots_on(here.items[n].job, here.items[n].position));
        if (listing->printer->end_queue)
            listing->printer->end_queue(listing->out);
    }
}

/* Records that are equal by this share a row. */
static int compare_waiting(const void *left, const void *right)
{
    const Job *a = *(const Job *const *)left;
    const Job *b = *(const Job *const *)right;
    int order = COMPARE(job_state_is_final(a->state), job_state_is_final(b->state));
    order = order ? order : COMPARE(sge_priority(b), sge_priority(a));
    order = order ? order : COMPARE(job_number(a), job_number(b));
    return order ? order : strcmp(sge_state(b).text, sge_state(a).text);
}

static void add_alike(const struct listing *listing, const Job *const *records, size_t count)
{
    const struct qstat *qstat = listing->qstat;
    struct qstat_row row = {records[0], qstat->by_queue ? NULL : "", sge_slots(records[0]),
                            qstat->each_slot ? "" : NULL, ""};
    AUTO_BUF struct buf all = {0};
    AUTO_BUF struct buf shown = {0};
    AUTO_INDEXSET struct indexset tasks = {0};
    for (size_t i = 0; i < count && records[i]->array; i++)
        buf_printf(&all, "%s%s", i ? "," : "", records[i]->array->tasks);
    struct err unreadable;
    if (all.len && qstat->each_task && !indexset_parse(&tasks, all.data, &unreadable)) {
        INDEXSET_FOR_EACH (task, &tasks) {
            buf_truncate(&shown, 0);
            buf_printf(&shown, "%u", task);
            row.tasks = shown.data;
            add_row(listing, row);
        }
        return;
    }
    if (all.len)
        sge_format_tasks(&shown, all.data);
    row.tasks = buf_text(&shown);
    add_row(listing, row);
}

static void add_waiting(const struct listing *listing)
{
    const JobList *list = listing->qstat->jobs;
    AUTO_FREE const Job **waiting = xcalloc(list->n_jobs + 1, sizeof(Job *));
    size_t count = 0;
    for (size_t i = 0; i < list->n_jobs; i++)
        if (!job_state_is_active(list->jobs[i]->state))
            waiting[count++] = list->jobs[i];
    qsort(waiting, count, sizeof(Job *), compare_waiting);
    listing->printer->begin_waiting(listing->out, listing->qstat, count > 0);
    for (size_t first = 0, next = 0; first < count; first = next) {
        for (next++; next < count && compare_waiting(&waiting[first], &waiting[next]) == 0;)
            next++;
        add_alike(listing, waiting + first, next - first);
    }
}

void qstat_list(struct buf *out, const struct qstat *qstat)
{
    struct listing listing = {out, qstat, qstat->xml ? &qstat_xml : &qstat_text};
    listing.printer->begin(out, qstat);
    if (qstat->by_queue)
        add_queues(&listing);
    else
        add_active(&listing);
    add_waiting(&listing);
    if (listing.printer->end)
        listing.printer->end(out);
}
