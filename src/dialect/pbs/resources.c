/* resources.c - the resources of -l that are for the whole job. */
#include <string.h>
#include <sys/resource.h>

#include "base/text.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/job.h"
#include "model/wire.h"

static Resources *resources_of(const struct pbs_request *request)
{
    return request->submit->request->resources;
}

static const char *short_name(const struct pbs_setting *setting)
{
    return setting->name + strlen(PBS_RESOURCE);
}

void pbs_add_named(struct pbs_request *request, const char *name, const char *value, size_t chunk,
                   Meaning usual)
{
    struct arena *arena = request->options->notices.arena;
    NamedResource *resource = wire_new(arena, &named_resource__descriptor);
    resource->name = arena_strdup(arena, name);
    resource->value = arena_strdup(arena, value);
    resource->chunk = (uint32_t)chunk;
    resource->usual = usual;
    struct err unread;
    if (pbs_parse_size(value, &resource->mib, &unread))
        resource->mib = 0;
    if (pbs_parse_duration(value, &resource->seconds, &unread))
        resource->seconds = 0;
    JobRequest *job = request->submit->request;
    ARENA_PUSH(arena, job->named_resources, job->n_named_resources, resource);
}

enum err_code pbs_read_memory(struct pbs_request *request, const struct pbs_setting *setting,
                              const char *text, uint64_t *mib, struct err *err)
{
    TRY(pbs_parse_size(text, mib, err));
    if (*mib == 1 && !text[strspn(text, "0123456789")])
        notices_add(&request->options->notices, "%s: %s counts bytes; write %smb for megabytes",
                    pbs_setting_label(request->options, setting), text, text);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_walltime)
{
    if (*short_name(setting) == 'm' && pbs_setting(request->options, PBS_RESOURCE "walltime"))
        return err_set(err, ERR_INVALID, "it cannot go with walltime");
    return pbs_parse_duration(setting->value, &request->submit->request->time_limit_s, err);
}

PBS_TRANSLATOR(set_place)
{
    Resources *resources = resources_of(request);
    char *list = arena_strdup(request->options->notices.arena, setting->value);
    for (char *word = NULL; (word = pbs_next_item(&list, ':'));) {
        if (text_starts_with(word, "group="))
            resources->group_by = pbs_cut_value(word);
        else if (strcmp(word, "free") == 0)
            resources->arrangement = ARRANGEMENT__ARRANGE_FREELY;
        else if (strcmp(word, "pack") == 0)
            resources->arrangement = ARRANGEMENT__ARRANGE_PACKED;
        else if (strcmp(word, "scatter") == 0 || strcmp(word, "vscatter") == 0)
            resources->arrangement = ARRANGEMENT__ARRANGE_SCATTERED;
        else if (strcmp(word, "excl") == 0 || strcmp(word, "exclhost") == 0)
            resources->exclusive = true;
        else if (strcmp(word, "shared") != 0)
            return err_set(err, ERR_INVALID,
                           "'%.60s' is not one of free, pack, scatter, vscatter, excl, exclhost, "
                           "shared and group=NAME",
                           word);
    }
    return ERR_NONE;
}

/* What a resource comes to for the whole job; 0 if it is not given. */
static uint64_t memory_in_all(const struct pbs_request *request, const char *name)
{
    const char *text = pbs_value(
        request->options, arena_printf(request->options->notices.arena, PBS_RESOURCE "%s", name));
    uint64_t mib = 0;
    struct err reported_elsewhere;
    if (!text || pbs_parse_size(text, &mib, &reported_elsewhere))
        return 0;
    return *name == 'p' ? mib * job_requested_size(resources_of(request)).cpus : mib;
}

/* The larger of mem and pmem holds. Only memory in use is bounded, so virtual memory counts only
 * where neither is given. */
static const char *deciding_memory(const struct pbs_request *request)
{
    static const char *const pairs[][2] = {{"mem", "pmem"}, {"vmem", "pvmem"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        uint64_t whole = memory_in_all(request, pairs[i][0]);
        uint64_t by_cpu = memory_in_all(request, pairs[i][1]);
        if (whole || by_cpu)
            return pairs[i][by_cpu > whole];
    }
    return "";
}

PBS_TRANSLATOR(set_memory)
{
    const char *name = short_name(setting);
    uint64_t mib = 0;
    TRY(pbs_read_memory(request, setting, setting->value, &mib, err));
    if (strcmp(name, deciding_memory(request)) == 0)
        pbs_add_named(request, name, setting->value, 0,
                      *name == 'p' ? MEANING__MEANS_MEMORY_PER_CPU : MEANING__MEANS_MEMORY_IN_ALL);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_gpus)
{
    uint32_t count = 0;
    TRY(pbs_parse_count(setting->value, 0, &count, err));
    pbs_add_named(request, short_name(setting), setting->value, 0, MEANING__MEANS_GPUS);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_hosts)
{
    struct arena *arena = request->options->notices.arena;
    const Resources *resources = resources_of(request);
    char **hosts = NULL;
    size_t count = 0;
    char *list = arena_strdup(arena, setting->value);
    for (char *host = NULL; (host = strsep(&list, "+,"));)
        if (*host)
            ARENA_PUSH(arena, hosts, count, strsep(&host, ":^*"));
    for (size_t i = 0; i < resources->n_chunks; i++) {
        if (resources->chunks[i]->n_hosts == 0) {
            resources->chunks[i]->hosts = hosts;
            resources->chunks[i]->n_hosts = count;
        }
    }
    return ERR_NONE;
}

PBS_TRANSLATOR(set_features)
{
    char *list = arena_strdup(request->options->notices.arena, setting->value);
    for (char *feature = NULL; (feature = strsep(&list, ":&"));)
        if (*feature)
            pbs_add_named(request, "feature", feature, 0, MEANING__MEANS_FEATURE);
    return ERR_NONE;
}

/* NAME[+COUNT], joined by '%'. Where software has no licence, its name is only a label. */
PBS_TRANSLATOR(set_licences)
{
    char *list = arena_strdup(request->options->notices.arena, setting->value);
    bool is_software = strcmp(short_name(setting), "software") == 0;
    for (char *count = NULL; (count = strsep(&list, "%"));) {
        const char *name = strsep(&count, "+:");
        pbs_add_named(request, name, count ? count : "1", 0,
                      is_software ? MEANING__MEANS_NOTHING : MEANING__MEANS_NOTHING_KNOWN);
    }
    return ERR_NONE;
}

PBS_TRANSLATOR(set_process_limit)
{
    struct arena *arena = request->options->notices.arena;
    ResourceLimit *limit = wire_new(arena, &resource_limit__descriptor);
    int64_t seconds = 0;
    if (strcmp(short_name(setting), "file") == 0) {
        TRY(pbs_parse_size(setting->value, &limit->soft, err));
        limit->resource = RLIMIT_FSIZE;
        limit->soft <<= 20;
    } else {
        TRY(pbs_parse_duration(setting->value, &seconds, err));
        limit->resource = RLIMIT_CPU;
        limit->soft = (uint64_t)seconds;
    }
    limit->asked_for = true;
    Batch *batch = request->submit->request->batch;
    if (limit->soft)
        ARENA_PUSH(arena, batch->limits, batch->n_limits, limit);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_access)
{
    if (strcasecmp(setting->value, "singlejob") == 0)
        resources_of(request)->exclusive = true;
    else if (strcasecmp(setting->value, "shared") != 0)
        pbs_notice_ignored(request, setting, "only singlejob and shared are known");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_reservation)
{
    resources_of(request)->reservation =
        arena_strdup(request->options->notices.arena, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_flags)
{
    static const char reservation[] = "advres:";
    if (strncasecmp(setting->value, reservation, strlen(reservation)) == 0)
        resources_of(request)->reservation =
            arena_strdup(request->options->notices.arena, setting->value + strlen(reservation));
    else
        pbs_notice_ignored(request, setting, "only advres:NAME is known");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_filesystems)
{
    pbs_add_named(request, "filesystems", setting->value, 0, MEANING__MEANS_FILESYSTEMS);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_qos)
{
    pbs_add_named(request, "qos", setting->value, 0, MEANING__MEANS_QOS);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_partition)
{
    pbs_add_named(request, "partition", setting->value, 0, MEANING__MEANS_PARTITION);
    return ERR_NONE;
}

PBS_TRANSLATOR(start_here)
{
    bool wanted = false;
    TRY(pbs_parse_flag(setting->value, &wanted, err));
    if (wanted)
        request->submit->request->batch->work_folder =
            arena_strdup(request->options->notices.arena, request->folder);
    return ERR_NONE;
}

void pbs_add_architecture(struct pbs_request *request, const char *name, size_t chunk)
{
    if (strcasecmp(name, "linux") != 0)
        pbs_add_named(request, "arch", name, chunk, MEANING__MEANS_FEATURE);
}

PBS_TRANSLATOR(set_architecture)
{
    pbs_add_architecture(request, setting->value, 0);
    return ERR_NONE;
}

/* The tasks of procs or mppwidth. */
PBS_TRANSLATOR(lay_out_tasks)
{
    Chunk *chunk = resources_of(request)->chunks[0];
    if (!chunk->tasks)
        return err_set(err, ERR_INVALID,
                       "it goes with procs or mppwidth; nodes has ppn, as in nodes=2:ppn=4");
    bool is_depth = strcmp(short_name(setting), "mppdepth") == 0;
    return pbs_parse_count(setting->value, 1,
                           is_depth ? &chunk->cpus_per_task : &chunk->tasks_per_node, err);
}

/* A row with no translator gives the job its shape, which comes first. */
static const struct pbs_name rows[] = {
    {"nodes", .help = "COUNT or HOST, with :ppn=N, :gpus=N and :FEATURE; + joins unlike parts"},
    {"select", .help = "chunks, with ncpus, mpiprocs, ompthreads, mem, ngpus and host",
     .traits = PBS_OF_PRO},
    {"procs", .help = "CPUs on any nodes", .traits = PBS_OF_TORQUE},
    {"ncpus", .help = "CPUs on one node"},
    {"mppwidth", .help = "the same as procs"},
    {"mppdepth", lay_out_tasks, "CPUs for each task of procs or mppwidth"},
    {"mppnppn", lay_out_tasks, "the most of those tasks on a node"},
    {"tpn", lay_out_tasks, "the most of those tasks on a node"},
    {"place", set_place, "free, pack or scatter; excl; group=NAME", .traits = PBS_OF_PRO},
    {"walltime", set_walltime, "the time limit", ALTERS(TIME_LIMIT_S)},
    {"max_walltime", set_walltime, "the time limit", ALTERS(TIME_LIMIT_S)},
    {"mem", set_memory, "memory for the whole job"},
    {"pmem", set_memory, "memory for each CPU"},
    {"vmem", set_memory, "as mem, unless mem or pmem is given"},
    {"pvmem", set_memory, "as pmem, unless mem or pmem is given"},
    {"gpus", set_gpus, "GPUs on each node"},
    {"ngpus", set_gpus, "GPUs on each node"},
    {"host", set_hosts, "the node"},
    {"hostlist", set_hosts, "the nodes to choose from"},
    {"feature", set_features, "features of every node", .traits = PBS_OF_TORQUE},
    {"arch", set_architecture, "linux, or a feature"},
    {"gres", set_licences, "licences, as NAME[+COUNT]"},
    {"software", set_licences, "licences, as NAME[+COUNT]"},
    {"filesystems", set_filesystems, "those that its nodes must reach, as NAME:NAME"},
    {"cput", set_process_limit, "the CPU time of each process"},
    {"pcput", set_process_limit, "the CPU time of each process"},
    {"file", set_process_limit, "the size of each file"},
    {"naccesspolicy", set_access, "singlejob, for whole nodes"},
    {"advres", set_reservation, "the reservation"},
    {"flags", set_flags, "advres:NAME"},
    {"jobflags", set_flags, "advres:NAME"},
    {"qos", set_qos, "the quality of service"},
    {"partition", set_partition, "the partition"},
    {"wd", start_here, "start where it was submitted", ALTERS(MANNER_OF_RUNNING)},
    {"nmatchpolicy", .help = "nodes always counts separate nodes", OPTION_IGNORED},
    {"min_walltime", .help = "a job's time is not shortened to fit", OPTION_IGNORED},
    {"soft_walltime", .help = "run times are foreseen from earlier jobs", OPTION_IGNORED},
    {"nice", .help = "a job has its CPUs to itself", OPTION_IGNORED},
    {"nodect", .help = "it follows from nodes or select", OPTION_IGNORED},
    {"ppn", .help = "it goes after a colon, as in nodes=2:ppn=4", OPTION_REFUSED},
    {"prologue", .help = "prologs are the site's", OPTION_REFUSED},
    {"epilogue", .help = "epilogs are the site's", OPTION_REFUSED},
};

const struct pbs_names pbs_resource_names = {rows, COUNT_OF(rows)};

PBS_TRANSLATOR(add_procs)
{
    return pbs_parse_count(setting->value, 1, &pbs_add_chunk(request)->tasks, err);
}

PBS_TRANSLATOR(add_cpus)
{
    Chunk *chunk = pbs_add_chunk(request);
    chunk->copies = chunk->ranks_per_copy = 1;
    TRY(pbs_parse_count(setting->value, 1, &chunk->cpus_per_task, err));
    chunk->threads_per_rank = chunk->cpus_per_task;
    return ERR_NONE;
}

PBS_TRANSLATOR(widen_nodes)
{
    Chunk *chunk = resources_of(request)->chunks[0];
    uint32_t cpus = 0;
    TRY(pbs_parse_count(setting->value, 1, &cpus, err));
    chunk->min_cpus_per_node = (cpus + chunk->copies - 1) / chunk->copies;
    return ERR_NONE;
}

static const struct pbs_name shapes[] = {
    {PBS_RESOURCE "select", pbs_translate_select}, {"Resource_Request_2", pbs_translate_tasks},
    {PBS_RESOURCE "nodes", pbs_translate_nodes},   {PBS_RESOURCE "procs", add_procs},
    {PBS_RESOURCE "mppwidth", add_procs},          {PBS_RESOURCE "ncpus", add_cpus},
};

/* A shape from the command line takes the place of any from the script, which are forgotten. */
static void forget_overridden_shapes(struct pbs_options *options)
{
    const struct pbs_names names = {shapes, COUNT_OF(shapes)};
    enum pbs_layer top = PBS_FROM_JOB;
    for (size_t i = 0; i < options->count; i++)
        if (pbs_find_name(&names, options->settings[i].name))
            top = GREATER(top, options->settings[i].layer);
    size_t kept = 0;
    for (size_t i = 0; i < options->count; i++)
        if (options->settings[i].layer == top || !pbs_find_name(&names, options->settings[i].name))
            options->settings[kept++] = options->settings[i];
    options->count = kept;
}

/* Torque adds procs to nodes, and lets ncpus stand beside them. */
static enum err_code translate_shape(struct pbs_request *request, struct err *err)
{
    forget_overridden_shapes(request->options);
    const struct pbs_setting *first = NULL;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const struct pbs_setting *setting = pbs_setting(request->options, shapes[i].name);
        if (!setting)
            continue;
        if (first && strcmp(first->name, PBS_RESOURCE "nodes") != 0)
            return err_set(err, ERR_INVALID, "%s cannot be used with %s",
                           pbs_setting_label(request->options, setting),
                           pbs_setting_label(request->options, first));
        if (first && shapes[i].translate == add_cpus && resources_of(request)->n_chunks == 1)
            TRY(pbs_translate(request, setting, widen_nodes, err));
        else if (first && shapes[i].translate == add_cpus)
            pbs_notice_ignored(request, setting, "nodes says how many CPUs the job has");
        else
            TRY(pbs_translate(request, setting, shapes[i].translate, err));
        first = first ? first : setting;
    }
    if (!first)
        pbs_add_chunk(request);
    return ERR_NONE;
}

enum err_code pbs_translate_resources(struct pbs_request *request, struct err *err)
{
    TRY(translate_shape(request, err));
    for (size_t i = 0; i < request->options->count; i++) {
        const struct pbs_setting *setting = &request->options->settings[i];
        if (!text_starts_with(setting->name, PBS_RESOURCE))
            continue;
        const struct pbs_name *row = pbs_find_name(&pbs_resource_names, short_name(setting));
        if (row)
            TRY(pbs_apply_name(request, row, setting, err));
        else
            pbs_add_named(request, short_name(setting), setting->value, 0,
                          MEANING__MEANS_NOTHING_KNOWN);
    }
    return ERR_NONE;
}
