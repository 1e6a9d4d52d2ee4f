/* scontrol_show.c - the commands of scontrol that show the cluster. */
#include <inttypes.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/indexset.h"
#include "cli/calls.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/node_listing.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/keywords.h"
#include "dialect/slurm/names.h"
#include "dialect/slurm/reservations.h"
#include "dialect/slurm/topology.h"
#include "dialect/slurm/version.h"
#include "model/limits.h"
#include "net/people.h"

void scontrol_say(const struct scontrol_request *request, const char *line)
{
    if (!request->scontrol->quiet)
        fprintf(request->scontrol->json ? stderr : stdout, "%s\n", line);
}

static void print_and_clear(struct buf *out)
{
    fputs(buf_text(out), stdout);
    buf_truncate(out, 0);
}

/* On standard output, as in Slurm. */
static void say_not_found(struct scontrol_request *request, const char *kind, const char *name)
{
    scontrol_say(request, arena_printf(request->arena, "%s %s not found", kind, name));
    request->failed = true;
}

static enum err_code print_jobs_as_json(const JobList *list, struct err *err)
{
    AUTO_LISTING struct listing listing = {.view.now_ms = clock_wall_ms()};
    TRY(slurm_cluster_name(&listing.arena, &listing.view.cluster, err));
    for (size_t i = 0; i < list->n_jobs; i++)
        listing_add(&listing, (struct slurm_row){.job = list->jobs[i]});
    listing_print_json(&listing, &slurm_queue_json, NULL);
    return ERR_NONE;
}

static enum err_code show_jobs(struct scontrol_request *request, const char *name, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    struct slurm_job_ids ids = {0};
    if (name && slurm_parse_job_ids(name, request->arena, &ids, err))
        return err->code = ERR_NO_SUCH_JOB;
    if (name && ids.count == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "the job id is empty");
    for (size_t i = 0; i < ids.count; i++)
        ARENA_PUSH(request->arena, filter.jobs, filter.n_jobs, ids.items[i].ref);
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = &filter;
    asked.with_estimates = asked.only_quick_estimates = true;
    JobList *list = NULL;
    TRY(call_for_listing(&asked, request->arena, &list, err));
    slurm_split_components(list, &ids, &filter, request->arena);
    if (list->n_jobs == 0 && name)
        say_not_found(request, "Job", name);
    else if (list->n_jobs == 0)
        scontrol_say(request, "No jobs in the system");

    if (request->scontrol->json)
        return print_jobs_as_json(list, err);
    AUTO_BUF struct buf out = {0};
    int64_t now_ms = clock_wall_ms();
    for (size_t i = 0; i < list->n_jobs; i++) {
        slurm_add_job_record(&out, list->jobs[i], now_ms, request->scontrol->style);
        print_and_clear(&out);
    }
    return ERR_NONE;
}

static enum err_code gather_steps(struct listing *listing, struct selection *selection,
                                  const char *name, struct err *err)
{
    if (name && selection_add_jobs(selection, name, err))
        return err->code = ERR_NO_SUCH_JOB;
    if (!name)
        selection_set_states(selection, SLURM_ACTIVE_STATES);
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &selection->filter;
    list.brief = list.with_steps = true;
    JobList jobs;
    TRY(listing_fetch_queue(listing, selection, &list, &jobs, err));
    for (size_t i = 0; i < jobs.n_jobs; i++) {
        if (job_state_is_active(jobs.jobs[i]->state))
            listing_add_script(listing, selection, jobs.jobs[i]);
        listing_add_steps(listing, selection, jobs.jobs[i]);
    }
    return ERR_NONE;
}

static enum err_code show_steps(struct scontrol_request *request, const char *name, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    AUTO_LISTING struct listing listing = {0};
    TRY(gather_steps(&listing, &selection, name, err));
    if (listing.count == 0 && name)
        say_not_found(request, "Job step", name);
    else if (listing.count == 0)
        scontrol_say(request, "No job steps in the system");
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < listing.count; i++) {
        slurm_add_step_record(&out, &listing.rows[i], request->scontrol->style);
        print_and_clear(&out);
    }
    return ERR_NONE;
}

static int compare_to_node(const void *name, const void *node)
{
    return strcmp(name, ((const struct slurm_listed_node *)node)->info->status->name);
}

static int compare_nodes(const void *left, const void *right)
{
    return compare_to_node(((const struct slurm_listed_node *)left)->info->status->name, right);
}

static enum err_code choose_nodes(struct scontrol_request *request, const char *name,
                                  struct slurm_listed_node **nodes, size_t *count, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(name, &names, err));
    struct slurm_listed_node *chosen = arena_alloc(request->arena, names.count * sizeof *chosen);
    size_t found = 0;
    qsort(*nodes, *count, sizeof *chosen, compare_nodes);
    for (size_t i = 0; i < names.count; i++) {
        const struct slurm_listed_node *node =
            bsearch(names.items[i], *nodes, *count, sizeof *chosen, compare_to_node);
        if (node)
            chosen[found++] = *node;
        else
            say_not_found(request, "Node", names.items[i]);
    }
    *nodes = chosen;
    *count = found;
    return ERR_NONE;
}

static enum err_code show_nodes(struct scontrol_request *request, const char *name, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__EVERYTHING, name, request->arena, &cluster, err));
    struct slurm_listed_node *nodes = node_listing_new(cluster, request->arena);
    size_t count = cluster->n_nodes;
    if (name)
        TRY(choose_nodes(request, name, &nodes, &count, err));
    if (request->scontrol->json) {
        node_listing_print_json(nodes, count);
        return ERR_NONE;
    }
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < count; i++) {
        slurm_add_node_record(&out, &nodes[i], request->scontrol->style);
        print_and_clear(&out);
    }
    return ERR_NONE;
}

/* For records in which no value has a blank. `list` is their key in JSON. */
static void print_records(const struct scontrol_request *request, const char *list,
                          struct buf *records)
{
    if (!request->scontrol->json) {
        print_and_clear(records);
        return;
    }
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(records), "\n");
    AUTO_BUF struct buf out = {0};
    slurm_json_begin(&out, list);
    for (size_t i = 0; i < lines.count; i++) {
        slurm_json_separate(&out, i);
        slurm_json_add_words(&out, lines.items[i]);
    }
    slurm_json_end(&out);
    print_and_clear(&out);
}

static enum err_code show_partitions(struct scontrol_request *request, const char *name,
                                     struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(request->arena, &cluster, err));
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < cluster->n_partitions; i++)
        if (!name || strcmp(name, cluster->partitions[i]->name) == 0)
            slurm_add_partition_record(&out, cluster, cluster->partitions[i],
                                       request->scontrol->style);
    if (name && out.len == 0)
        say_not_found(request, "Partition", name);
    print_records(request, "partitions", &out);
    return ERR_NONE;
}

static enum err_code show_reservations(struct scontrol_request *request, const char *name,
                                       struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, request->arena, &cluster, err));
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < cluster->n_reservations; i++)
        if (!name || strcmp(name, cluster->reservations[i]->name) == 0)
            slurm_add_reservation_record(&out, cluster->reservations[i], request->scontrol->style);
    if (cluster->n_reservations == 0)
        scontrol_say(request, "No reservations in the system");
    else if (out.len == 0)
        say_not_found(request, "Reservation", name);
    request->failed = name && out.len == 0;
    print_records(request, "reservations", &out);
    return ERR_NONE;
}

static enum err_code show_licences(struct scontrol_request *request, const char *name,
                                   struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, request->arena, &cluster, err));
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < cluster->n_licences; i++) {
        const LicenceInfo *licence = cluster->licences[i];
        if (name && strcmp(name, licence->name) != 0)
            continue;
        buf_printf(&out, "LicenseName=%s%sTotal=%u Used=%u Free=%u Reserved=0 Remote=no\n",
                   licence->name, request->scontrol->style.one_line ? " " : "\n    ",
                   licence->total, licence->used,
                   licence->total - LESSER(licence->used, licence->total));
    }
    if (cluster->n_licences == 0)
        scontrol_say(request, "No licenses configured in Slurm.");
    else if (out.len == 0)
        say_not_found(request, "License", name);
    print_records(request, "licenses", &out);
    return ERR_NONE;
}

static enum err_code show_topology(struct scontrol_request *request, const char *name,
                                   struct err *err)
{
    ClusterInfo *cluster = NULL;
    AUTO_BUF struct buf out = {0};
    TRY(call_list_cluster(request->arena, &cluster, err));
    TRY(slurm_add_topology(&out, cluster, name, err));
    printf("%s", buf_text(&out));
    return ERR_NONE;
}

static enum err_code show_config(struct scontrol_request *request, const char *name,
                                 struct err *err)
{
    if (name)
        return err_set(err, ERR_INVALID, "too many arguments for keyword:show config");
    struct arena *arena = request->arena;
    Health *health = NULL;
    TRY(call_ping(arena, &health, err));
    const char *const settings[][2] = {
        {"ClusterName", health->cluster},
        {"JobRequeue", "1"},
        {"KillWait", arena_printf(arena, "%d sec", KILL_GRACE_S)},
        {"MaxArraySize", arena_printf(arena, "%d", INDEXSET_LARGEST + 1)},
        {"MessageTimeout", arena_printf(arena, "%d sec", CALL_PATIENCE_S)},
        {"MinJobAge", arena_printf(arena, "%d sec", ENDED_JOBS_LISTED_S)},
        {"SchedulerParameters", arena_printf(arena, "max_script_size=%d", LIMIT_SCRIPT_BYTES)},
        {"SlurmctldHost[0]", health->host},
        {"SLURM_VERSION", SLURM_VERSION},
        {"DROVER_VERSION", health->version},
    };
    AUTO_BUF struct buf now = {0};
    slurm_format_instant(&now, clock_wall_ms(), "Unknown");
    printf("Configuration data as of %s\n", buf_text(&now));
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        printf("%-23s = %s\n", settings[i][0], settings[i][1]);
    printf("\nSlurmctld(primary) at %s is UP\n", health->host);
    return ERR_NONE;
}

/* A row has either `show` or `refusal`. */
static const struct entity {
    struct slurm_keyword keyword;
    scontrol_show_fn *show;
    const char *refusal;
    bool has_json;
} entities[] = {
    {{"jobs", 1}, show_jobs, .has_json = true},
    {{"jobid", 1}, show_jobs, .has_json = true},
    {{"nodes", 1}, show_nodes, .has_json = true},
    {{"nodename", 1}, show_nodes, .has_json = true},
    {{"partitions", 1}, show_partitions, .has_json = true},
    {{"partitionname", 1}, show_partitions, .has_json = true},
    {{"configuration", 1}, show_config},
    {{"hostnames", 4}, scontrol_show_hostnames},
    {{"hostlist", 5}, scontrol_show_hostlist},
    {{"hostlistsorted", 9}, scontrol_show_sorted_hostlist},
    {{"licenses", 1}, show_licences, .has_json = true},
    {{"reservations", 1}, show_reservations, .has_json = true},
    {{"reservationname", 1}, show_reservations, .has_json = true},
    {{"steps", 1}, show_steps},
    {{"aliases", 1}, .refusal = "a node has only one name"},
    {{"assoc_mgr", 2}, .refusal = "use sacctmgr and sshare"},
    {{"bbstat", 2}, .refusal = "there are no burst buffers"},
    {{"burstbuffer", 2}, .refusal = "there are no burst buffers"},
    {{"daemons", 1}, .refusal = "use 'scontrol ping' and 'sinfo --dead'"},
    {{"dwstat", 2}, .refusal = "there are no burst buffers"},
    {{"federation", 1}, .refusal = "there is no federation"},
    {{"frontend", 2}, .refusal = "there are no front ends"},
    {{"slurmd", 2}, .refusal = "use 'scontrol show node'"},
    {{"topology", 1}, show_topology},
};

void scontrol_catalogue_entities(void)
{
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        catalogue_add("show", entities[i].keyword.name,
                      entities[i].show ? OPTION_HONOURED : OPTION_REFUSED, entities[i].refusal);
}

enum err_code scontrol_show(struct scontrol_request *request, struct err *err)
{
    const struct entity *entity = SLURM_KEYWORD_FIND(entities, request->words[0]);
    if (!entity)
        return err_set(err, ERR_INVALID, "invalid entity:%.80s for keyword:show",
                       request->words[0]);
    const char *name = slurm_keyword_value(request->words[0]);
    if (name && request->count > 1)
        return err_set(err, ERR_INVALID, "too many arguments for keyword:show");
    if (request->count > 1)
        name = request->words[1];
    if (entity->show && request->scontrol->json && !entity->has_json)
        return err_set(err, ERR_UNSUPPORTED, "show %s has no --json", entity->keyword.name);
    request->scontrol->style.one_line |= request->scontrol->json;
    if (entity->show)
        return entity->show(request, name, err);
    return err_set(err, ERR_INVALID, "show %s is not supported: %s", entity->keyword.name,
                   entity->refusal);
}

enum err_code scontrol_completing(struct scontrol_request *request, struct err *err)
{
    JobState completing = JOB_STATE__COMPLETING;
    JobFilter filter = JOB_FILTER__INIT;
    filter.states = &completing;
    filter.n_states = 1;
    JobList *list = NULL;
    TRY(call_list_jobs(&filter, true, request->arena, &list, err));
    for (size_t i = 0; i < list->n_jobs; i++) {
        AUTO_BUF struct buf nodes = {0};
        placement_format_nodes(&nodes, list->jobs[i]->placement);
        printf("JobId=%" PRIu64 " Nodes(COMPLETING)=%s\n", list->jobs[i]->id, buf_text(&nodes));
    }
    return ERR_NONE;
}
