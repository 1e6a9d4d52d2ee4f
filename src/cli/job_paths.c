#include "cli/job_paths.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/pathname.h"
#include "base/text.h"
#include "cli/mentions.h"
#include "cli/real_paths.h"
#include "dialect/dialect.h"
#include "model/wire.h"

enum {
    MOST_UPDATED_JOBS = 10000, /* the paths of any more are judged as they are written */
    MOST_SEARCHED = 64,        /* of the latest links, for one that is the same */
};

struct links {
    struct path_link **items;
    size_t count;
};

static struct path_link *add_link(struct links *links, char *path, struct arena *arena)
{
    for (size_t i = links->count; i > 0 && links->count - i < MOST_SEARCHED; i--)
        if (strcmp(links->items[i - 1]->path, path) == 0)
            return links->items[i - 1];
    struct path_link *link = arena_alloc(arena, sizeof *link);
    link->path = path;
    ARENA_PUSH(arena, links->items, links->count, link);
    return link;
}

static bool leads_elsewhere(const struct path_link *link, struct arena *arena)
{
    return strcmp(link->real_path, pathname_tidy(arena, "/", link->path)) != 0;
}

/* As if the job's id, task, node and whatever else is not yet known were all made of `digit`. */
static void imagine_stream(struct buf *out, const Job *given, enum job_stream stream, int digit)
{
    char *unknown = digit == 1 ? "1111111111" : "2222222222";
    Share share = SHARE__INIT;
    share.node = unknown;
    Placement placement = PLACEMENT__INIT;
    placement.shares = &(Share *){&share};
    placement.n_shares = 1;
    Owner owner = *given->owner;
    owner.user_name = *owner.user_name ? owner.user_name : unknown;
    Job job = *given;
    job.id = UINT64_C(1111111111) * (uint64_t)digit;
    ArrayPart array = ARRAY_PART__INIT;
    array.id = job.id;
    array.tasks = unknown;
    job.array = given->array ? &array : NULL;
    job.owner = &owner;
    job.placement = &placement;
    dialect_stream_path(out, &job, stream);
}

/* What is known of a stream's path is what two such jobs would have in common. */
static void find_stream(OwnPath *own, const Job *job, enum job_stream stream, struct arena *arena)
{
    AUTO_BUF struct buf one = {0};
    AUTO_BUF struct buf other = {0};
    imagine_stream(&one, job, stream, 1);
    imagine_stream(&other, job, stream, 2);
    const char *path = buf_text(&one);
    const char *folder = job->request->batch->work_folder;
    size_t known = text_starts_with(path, folder) ? strlen(folder) : 0;
    /* A "%" that is left is a symbol for each task of a step. */
    while (path[known] && path[known] != '%' && known < other.len &&
           path[known] == other.data[known])
        known++;
    own->path = arena_strndup(arena, path, known);
    own->is_prefix = path[known] && known > 0 && path[known - 1] != '/';
}

/* One job's own paths, while their links are found. */
struct own_paths {
    OwnPath items[FOOTPRINT_USES];
    struct path_link *links[FOOTPRINT_USES]; /* NULL for one that it does not have */
};

static void begin_own(struct own_paths *own, const Job *job, struct links *links,
                      struct arena *arena)
{
    const Batch *batch = job->request->batch;
    const char *const typed[] = {batch->input, batch->output, batch->error};
    for (OwnPath__Use use = 0; use < (OwnPath__Use)FOOTPRINT_USES; use++) {
        OwnPath *item = &own->items[use];
        own_path__init(item);
        item->use = use;
        enum job_stream stream = (enum job_stream)(use - OWN_PATH__USE__INPUT);
        if (use == OWN_PATH__USE__WORK_FOLDER)
            item->path = batch->work_folder;
        else if (!job->request->interactive || *typed[stream])
            find_stream(item, job, stream, arena);
        bool matters = *item->path == '/' && strcmp(item->path, "/dev/null") != 0;
        own->links[use] = matters ? add_link(links, item->path, arena) : NULL;
    }
}

static size_t finish_own(const struct own_paths *own, OwnPath ***paths, struct arena *arena)
{
    size_t count = 0;
    for (size_t use = 0; use < FOOTPRINT_USES; use++) {
        if (!own->links[use])
            continue;
        OwnPath *path = arena_copy(arena, &own->items[use], sizeof *path);
        if (leads_elsewhere(own->links[use], arena))
            path->real_path = own->links[use]->real_path;
        ARENA_PUSH(arena, *paths, count, path);
    }
    return count;
}

static void read_payload(struct mentions *mentions, const Payload *payload)
{
    mentions->environment = payload->environment;
    if (payload->script.len)
        mentions_read_text(mentions, (const char *)payload->script.data, payload->script.len);
    const char *arguments = (const char *)payload->arguments.data;
    for (size_t at = 0; at < payload->arguments.len; at += strlen(arguments + at) + 1)
        mentions_read_argument(mentions, arguments + at);
}

static void add_named(Footprint *footprint, const char *path, bool is_prefix, struct arena *arena)
{
    NamedPath *named = wire_new(arena, &named_path__descriptor);
    named->path = pathname_tidy(arena, "/", path);
    named->is_prefix = is_prefix;
    ARENA_PUSH(arena, footprint->named, footprint->n_named, named);
}

/* A set of named paths, while their links are found. */
struct named_paths {
    const struct path_set *set;
    size_t count;
    struct path_link *links[FOOTPRINT_MOST_NAMED];
};

static void begin_named(struct named_paths *named, struct links *links, struct arena *arena)
{
    for (; named->count < named->set->count; named->count++)
        named->links[named->count] = add_link(links, named->set->items[named->count].path, arena);
}

/* With `folder`, only where they lead is listed, and only if that is outside it. */
static void finish_named(const struct named_paths *named, const struct path_link *folder,
                         Footprint *footprint, struct arena *arena)
{
    for (size_t i = 0; i < named->count; i++) {
        const struct path_link *link = named->links[i];
        bool is_prefix = named->set->items[i].is_prefix;
        if (!folder)
            add_named(footprint, link->path, is_prefix, arena);
        if (folder ? !pathname_below(link->real_path, folder->real_path)
                   : leads_elsewhere(link, arena))
            add_named(footprint, link->real_path, is_prefix, arena);
    }
}

/* The environment stands in for the user database, which would cost more than all the rest. */
static Job *imagine_job(const Submit *submit, struct arena *arena)
{
    char *name = getenv("USER");
    char *home = getenv("HOME");
    Job *job = wire_new(arena, &job__descriptor);
    job->owner = wire_new(arena, &owner__descriptor);
    job->owner->user_name = name ? name : "";
    job->owner->home = home && *home == '/' ? home : "/";
    job->array = *submit->array_tasks ? wire_new(arena, &array_part__descriptor) : NULL;
    job->request = arena_copy(arena, submit->request, sizeof *job->request);
    Batch *batch = job->request->batch = arena_copy(arena, job->request->batch, sizeof *batch);
    if (*batch->work_folder != '/')
        batch->work_folder = job->owner->home;
    return job;
}

/* The current folder, if the script has just been read from it. */
static const char *answering_folder(const Batch *batch, struct arena *arena)
{
    char folder[PATH_MAX];
    if (*batch->command != '/' || !getcwd(folder, sizeof folder))
        return NULL;
    return pathname_below(batch->command, folder) ? arena_strdup(arena, folder) : NULL;
}

struct staged_paths {
    Transfer **transfers;
    const struct path_link **links;
    size_t count;
};

/* The controller deals with a path that starts with a variable. */
static void begin_staged(struct staged_paths *staged, const JobRequest *request,
                         struct links *links, struct arena *arena)
{
    const Staging *staging = request->staging;
    size_t most = staging ? staging->n_in + staging->n_out : 0;
    *staged = (struct staged_paths){arena_alloc(arena, (most + 1) * sizeof(Transfer *)),
                                    arena_alloc(arena, (most + 1) * sizeof(struct path_link *))};
    for (size_t i = 0; i < most; i++) {
        Transfer *transfer = i < staging->n_in ? staging->in[i] : staging->out[i - staging->n_in];
        if (strchr(transfer->local, '$') || *transfer->local == '~')
            continue;
        char *known = arena_strndup(arena, transfer->local, strcspn(transfer->local, "%"));
        if (*known != '/')
            known = arena_printf(arena, "%s/%s", request->batch->work_folder, known);
        staged->transfers[staged->count] = transfer;
        staged->links[staged->count++] = add_link(links, known, arena);
    }
}

static void finish_staged(const struct staged_paths *staged, struct arena *arena)
{
    for (size_t i = 0; i < staged->count; i++)
        if (leads_elsewhere(staged->links[i], arena))
            staged->transfers[i]->real_local = staged->links[i]->real_path;
}

Footprint *job_paths_of_submission(const Submit *submit, struct arena *arena)
{
    const Job *job = imagine_job(submit, arena);
    struct mentions mentions = {job->request->batch, .arena = arena};
    const char *arguments = strchr(job->request->batch->submit_line, ' ');
    if (submit->payload)
        read_payload(&mentions, submit->payload);
    else if (arguments)
        mentions_read_text(&mentions, arguments, strlen(arguments));

    struct links links = {0};
    struct own_paths own;
    struct named_paths full = {&mentions.full};
    struct named_paths relative = {&mentions.relative};
    begin_own(&own, job, &links, arena);
    begin_named(&full, &links, arena);
    begin_named(&relative, &links, arena);
    struct staged_paths staged;
    JobRequest request = *submit->request;
    request.batch = job->request->batch;
    begin_staged(&staged, &request, &links, arena);
    const struct path_link *entered =
        mentions.entered_path ? add_link(&links, mentions.entered_path, arena) : NULL;
    const char *here = answering_folder(job->request->batch, arena);
    char *unanswered = real_paths_find(links.items, links.count, here, arena);

    Footprint *footprint = wire_new(arena, &footprint__descriptor);
    footprint->unanswered = unanswered ? unanswered : "";
    footprint->n_own = finish_own(&own, &footprint->own, arena);
    finish_staged(&staged, arena);
    finish_named(&full, NULL, footprint, arena);
    finish_named(&relative, own.links[OWN_PATH__USE__WORK_FOLDER], footprint, arena);
    path_set_list(&mentions.variables, footprint, arena);
    footprint->changes_folder = mentions.changes_folder;
    if (mentions.entered_variable)
        ARENA_PUSH(arena, footprint->entered, footprint->n_entered, mentions.entered_variable);
    if (entered)
        ARENA_PUSH(arena, footprint->entered, footprint->n_entered, entered->real_path);
    return footprint;
}

void job_paths_of_update(ActOnJobs *act, const JobList *jobs, struct arena *arena)
{
    size_t count = LESSER(jobs->n_jobs, MOST_UPDATED_JOBS);
    struct own_paths *own = arena_alloc(arena, count * sizeof *own);
    struct links links = {0};
    for (size_t i = 0; i < count; i++) {
        const Job *job = jobs->jobs[i];
        if (job->state == JOB_STATE__PENDING && footprint_apply_edits(job->request->batch, act))
            begin_own(&own[i], job, &links, arena);
    }
    real_paths_find(links.items, links.count, NULL, arena);
    act->own_paths = NULL;
    act->n_own_paths = 0;
    for (size_t i = 0; i < count; i++) {
        OwnPaths *traced = wire_new(arena, &own_paths__descriptor);
        traced->job_id = jobs->jobs[i]->id;
        traced->n_paths = finish_own(&own[i], &traced->paths, arena);
        ARENA_PUSH(arena, act->own_paths, act->n_own_paths, traced);
    }
}
