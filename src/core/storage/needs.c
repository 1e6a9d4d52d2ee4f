#include "core/storage/needs.h"

#include "core/accounts/bounds.h"
#include "core/jobs/jobs.h"
#include "core/reservations/reserved_jobs.h"
#include "core/storage/job_paths.h"
#include "core/storage/mounts.h"
#include "core/storage/staging_paths.h"
#include "model/job.h"
#include "sched/demand/reach.h"

static const char *const use_names[] = {
    [OWN_PATH__USE__WORK_FOLDER] = "working directory",
    [OWN_PATH__USE__INPUT] = "input",
    [OWN_PATH__USE__OUTPUT] = "output",
    [OWN_PATH__USE__ERROR] = "error output",
};

struct inquiry {
    struct core *core;
    const struct applicant *applicant;
    const Job *record;
    struct arena *arena;
    filesystem_set firm;                  /* by its own paths, or by option */
    filesystem_set named;                 /* only by its script or its arguments */
    const char *causes[FILESYSTEMS_MOST]; /* as in "its output /x is on" */
};

static void note_own(struct inquiry *inquiry, struct whereabouts found, const char *use)
{
    if (found.filesystem == SITE_NOT_FOUND || inquiry->causes[found.filesystem])
        return;
    inquiry->firm |= FILESYSTEM_BIT(found.filesystem);
    inquiry->causes[found.filesystem] = arena_printf(inquiry->arena, "its %s %.200s%s is on", use,
                                                     found.path, found.is_prefix ? "*" : "");
}

static void survey_own(struct inquiry *inquiry)
{
    const JobRequest *request = inquiry->record->request;
    for (OwnPath__Use use = 0; use <= OWN_PATH__USE__ERROR; use++) {
        struct own_path own =
            job_paths_locate_own(inquiry->core, request->batch, use, inquiry->arena);
        note_own(inquiry, own.real, use_names[use]);
        note_own(inquiry, own.written, use_names[use]);
    }
    struct whereabouts *staged = NULL;
    size_t count =
        staging_paths_list(inquiry->core, request->staging, true, inquiry->arena, &staged);
    for (size_t i = 0; i < count; i++)
        note_own(inquiry, staged[i], "staged path");
}

static enum err_code survey(struct inquiry *inquiry, struct err *err)
{
    const JobRequest *request = inquiry->record->request;
    request->resources->n_used_filesystems = 0;
    TRY(reach_find_needed(inquiry->core->site, request->resources, &inquiry->firm, err));
    survey_own(inquiry);
    const Footprint *footprint = request->batch->footprint;
    for (size_t i = 0; footprint && i < footprint->n_named; i++) {
        const char *path = footprint->named[i]->path;
        size_t on = job_paths_locate(inquiry->core, path, inquiry->arena).filesystem;
        if (on == SITE_NOT_FOUND || (inquiry->firm | inquiry->named) & FILESYSTEM_BIT(on))
            continue;
        inquiry->named |= FILESYSTEM_BIT(on);
        inquiry->causes[on] = arena_printf(inquiry->arena, "it names %.200s, on", path);
    }
    return ERR_NONE;
}

static void set_used(const struct inquiry *inquiry, filesystem_set used)
{
    const struct site *site = inquiry->core->site;
    Resources *resources = inquiry->record->request->resources;
    resources->used_filesystems = NULL;
    resources->n_used_filesystems = 0;
    for (size_t i = 0; i < site->filesystem_count; i++)
        if (used & FILESYSTEM_BIT(i))
            ARENA_PUSH(inquiry->arena, resources->used_filesystems, resources->n_used_filesystems,
                       site->filesystems[i].record->name);
}

static enum err_code get_shape(const struct inquiry *inquiry, filesystem_set used,
                               struct shape **shape, struct err *err)
{
    set_used(inquiry, used);
    Reason reason = REASON__NO_REASON;
    TRY(bounds_get_shape(inquiry->core, inquiry->record, shape, &reason, err));
    if (!used || !reserved_job_check_room(inquiry->core, inquiry->record->request,
                                          shape_demand(*shape), err))
        return ERR_NONE;
    queue_release_shape(inquiry->core->queue, g_steal_pointer(shape));
    return err->code;
}

/* Those that it asks for count only if they are in `used`. */
static enum err_code try_with(const struct inquiry *inquiry, filesystem_set used, struct err *err)
{
    Resources *resources = inquiry->record->request->resources;
    size_t asked = resources->n_filesystems;
    resources->n_filesystems = 0;
    struct shape *shape = NULL;
    enum err_code code = get_shape(inquiry, used, &shape, err);
    resources->n_filesystems = asked;
    if (!code)
        queue_release_shape(inquiry->core->queue, shape);
    return code;
}

static char *describe_conflict(const struct inquiry *inquiry, size_t position,
                               const struct err *misfit)
{
    const FileSystem *filesystem = inquiry->core->site->filesystems[position].record;
    const char *cause = inquiry->causes[position] ? inquiry->causes[position] : "it asks for";
    if (!*filesystem->nodes)
        return arena_printf(inquiry->arena, "%s file system %s, which no compute node reaches",
                            cause, filesystem->name);
    return arena_printf(inquiry->arena,
                        "%s file system %s, which is reached only from %.200s, and it cannot run "
                        "there: %.400s",
                        cause, filesystem->name, filesystem->nodes, misfit->message);
}

/* Adds them one by one, to find which are at fault. */
static enum err_code find_bearable(const struct inquiry *inquiry, filesystem_set *used,
                                   struct err *err)
{
    size_t count = inquiry->core->site->filesystem_count;
    TRY(try_with(inquiry, 0, err));
    struct err misfit;
    for (size_t i = 0; i < count; i++) {
        *used |= inquiry->firm & FILESYSTEM_BIT(i);
        if (inquiry->firm & FILESYSTEM_BIT(i) && try_with(inquiry, *used, &misfit))
            return err_set(err, ERR_CANNOT_FIT, "%s", describe_conflict(inquiry, i, &misfit));
    }
    for (size_t i = 0; i < count; i++) {
        if (!(inquiry->named & FILESYSTEM_BIT(i)))
            continue;
        if (try_with(inquiry, *used | FILESYSTEM_BIT(i), &misfit) == ERR_NONE)
            *used |= FILESYSTEM_BIT(i);
        else
            applicant_tell(inquiry->applicant, inquiry->arena,
                           arena_printf(inquiry->arena, "the job may not find its files: %s",
                                        describe_conflict(inquiry, i, &misfit)));
    }
    return ERR_NONE;
}

/* Where a parallel job writes, but should not. */
struct misuse {
    const FileSystem *filesystem; /* NULL if there is none */
    const char *what;
    struct whereabouts where;
};

static void note_writing(const struct core *core, struct misuse *worst, struct whereabouts found,
                         OwnPath__Use use)
{
    if (found.filesystem == SITE_NOT_FOUND)
        return;
    const FileSystem *filesystem = core->site->filesystems[found.filesystem].record;
    if (filesystem->parallel_writes > (worst->filesystem ? worst->filesystem->parallel_writes : 0))
        *worst = (struct misuse){filesystem, use_names[use], found};
}

/* A script that changes folder works where it goes. Its output stays where it started. */
static struct misuse find_misuse(const struct core *core, const Job *record, struct arena *arena)
{
    struct misuse worst = {0};
    struct job_size size = job_requested_size(record->request->resources);
    if (size.nodes <= 1 && size.tasks <= 1)
        return worst;
    const Batch *batch = record_batch(core, record, arena);
    const Footprint *footprint = batch->footprint;
    struct whereabouts start =
        job_paths_locate_own(core, batch, OWN_PATH__USE__WORK_FOLDER, arena).real;
    if (!footprint || !footprint->changes_folder)
        note_writing(core, &worst, start, OWN_PATH__USE__WORK_FOLDER);
    else if (footprint->n_entered > 0)
        note_writing(core, &worst, job_paths_locate(core, footprint->entered[0], arena),
                     OWN_PATH__USE__WORK_FOLDER);
    for (OwnPath__Use use = OWN_PATH__USE__OUTPUT; use <= OWN_PATH__USE__ERROR; use++)
        note_writing(core, &worst, job_paths_locate_own(core, batch, use, arena).real, use);
    return worst;
}

/* The site's choice, or else the largest that all nodes reach and that has a place for the user. */
static size_t find_alternative(const struct site *site, const FileSystem *shunned)
{
    size_t best = site_find_filesystem(site, shunned->write_instead);
    for (size_t i = 0; !*shunned->write_instead && i < site->filesystem_count; i++) {
        const FileSystem *other = site->filesystems[i].record;
        if (!other->parallel_writes && other->everywhere &&
            other->type != FILE_SYSTEM__TYPE__LOCAL &&
            (best == SITE_NOT_FOUND ||
             other->size_bytes > site->filesystems[best].record->size_bytes))
            best = i;
    }
    return best;
}

static const char *advise(const struct inquiry *inquiry, const FileSystem *shunned)
{
    size_t other = find_alternative(inquiry->core->site, shunned);
    if (other == SITE_NOT_FOUND)
        return "'drover fs list' shows where else to write";
    const char *variable = inquiry->core->site->filesystems[other].record->variable;
    const char *folder =
        mounts_folder_of(inquiry->core, other, inquiry->record->owner, inquiry->arena);
    return *variable ? arena_printf(inquiry->arena, "write to $%s (%s) instead", variable, folder)
                     : arena_printf(inquiry->arena, "write to %s instead", folder);
}

/* A change to a job is not held up by what was so before it. */
static enum err_code check_writing(const struct inquiry *inquiry, struct err *err)
{
    const struct job *old = inquiry->applicant->job;
    struct misuse misuse = find_misuse(inquiry->core, inquiry->record, inquiry->arena);
    if (!misuse.filesystem ||
        (old &&
         find_misuse(inquiry->core, &old->record, inquiry->arena).filesystem == misuse.filesystem))
        return ERR_NONE;
    char *sentence = arena_printf(
        inquiry->arena,
        "this parallel job has its %s in %.200s%s, and file system %s is not meant for parallel "
        "writes; %s",
        misuse.what, misuse.where.path, misuse.where.is_prefix ? "*" : "", misuse.filesystem->name,
        advise(inquiry, misuse.filesystem));
    if (misuse.filesystem->parallel_writes == FILE_SYSTEM__PARALLEL_WRITES__REFUSE)
        return err_set(err, ERR_DENIED, "%s", sentence);
    applicant_tell(inquiry->applicant, inquiry->arena, sentence);
    return ERR_NONE;
}

enum err_code needs_get_shape(struct core *core, const struct applicant *applicant,
                              const Job *record, struct arena *arena, struct shape **shape,
                              struct err *err)
{
    struct inquiry inquiry = {core, applicant, record, arena};
    if (core->site->filesystem_count == 0)
        return get_shape(&inquiry, 0, shape, err);
    TRY(survey(&inquiry, err));
    TRY(check_writing(&inquiry, err));
    if (get_shape(&inquiry, inquiry.firm | inquiry.named, shape, err) == ERR_NONE)
        return ERR_NONE;
    filesystem_set used = 0;
    TRY(find_bearable(&inquiry, &used, err));
    return get_shape(&inquiry, used, shape, err);
}

/* One whose file systems can be changed. */
static Job *copy_record(const Job *record, struct arena *arena)
{
    Job *copy = arena_copy(arena, record, sizeof *copy);
    JobRequest *request = copy->request = arena_copy(arena, record->request, sizeof *request);
    request->resources = arena_copy(arena, request->resources, sizeof *request->resources);
    return copy;
}

void needs_explain_misfit(struct core *core, const Job *record, struct err *err)
{
    filesystem_set needed = 0;
    struct err blame;
    if (reach_find_needed(core->site, record->request->resources, &needed, &blame) || !needed)
        return;
    AUTO_ARENA struct arena arena = {0};
    struct inquiry inquiry = {core, NULL, copy_record(record, &arena), &arena, needed};
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        inquiry.causes[i] = "it needs";
    filesystem_set used = 0;
    if (find_bearable(&inquiry, &used, &blame))
        *err = blame;
}

const Job *needs_follow_site(struct core *core, const Job *record, struct arena *arena)
{
    const JobRequest *request = record->request;
    filesystem_set known = 0;
    struct err err;
    if (core->site->filesystem_count == 0 || job_state_is_final(record->state) || request->errand ||
        reach_find_needed(core->site, request->resources, &known, &err))
        return record;
    struct inquiry inquiry = {core, NULL, record, arena};
    survey_own(&inquiry);
    if (!(inquiry.firm & ~known))
        return record;
    inquiry.record = copy_record(record, arena);
    set_used(&inquiry, known | inquiry.firm);
    return inquiry.record;
}
