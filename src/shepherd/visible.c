#include "shepherd/visible.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/text.h"
#include "dialect/dialect.h"

enum {
    MOST_LINKS = 40, /* as in the kernel */
    MOST_STEP_PATHS = 8,
    OUTPUT_MODE = 0666,
    FOLDER_MODE = 0777,
};

enum purpose {
    TO_READ,
    TO_WORK_IN,
    TO_WRITE,     /* a file that the script is about to create */
    FOR_EACH_TASK /* one of many files with like names */
};

/* A path being resolved one name at a time, as the kernel would. */
struct walk {
    struct places *places;
    enum purpose purpose;
    struct buf resolved; /* empty for the root */
    struct buf rest;
    int links;
};

void places_free(struct places *places)
{
    for (enum place_kind kind = 0; kind < PLACE_COUNT; kind++) {
        free(places->of[kind].path);
        strlist_free(&places->of[kind].kept);
    }
}

static struct place *place_reached(const struct walk *walk)
{
    for (enum place_kind kind = 0; kind < PLACE_COUNT; kind++) {
        struct place *place = &walk->places->of[kind];
        if (place->path && strcmp(place->path, buf_text(&walk->resolved)) == 0)
            return place;
    }
    return NULL;
}

/* Going through the kernel's own checks on the host's sticky folder matters: they keep a user from
 * a link or file that another has planted, and would not apply in the job's. */
static bool make_reachable(const struct walk *walk, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return false;
    if (walk->purpose == FOR_EACH_TASK)
        return exists && walk->rest.len;
    if (walk->purpose != TO_WRITE)
        return true;
    if (walk->rest.len)
        return exists || mkdir(path, FOLDER_MODE) == 0 || errno == EEXIST;
    if (exists && !S_ISREG(status.st_mode)) /* opening a FIFO would disturb its reader */
        return !S_ISFIFO(status.st_mode);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, OUTPUT_MODE);
    return fd >= 0;
}

/* What cannot be kept is left for the job to meet on the host, and to fail on if it must. */
static void keep(const struct walk *walk, struct place *place, const char *name)
{
    if (strings_contain(place->kept.items, place->kept.count, name) && walk->rest.len)
        return;
    if (!make_reachable(walk, buf_text(&walk->resolved)))
        place->stays_shared = true;
    else if (!strings_contain(place->kept.items, place->kept.count, name))
        strlist_add(&place->kept, name);
}

static void go_up(struct walk *walk)
{
    if (walk->resolved.len)
        buf_truncate(&walk->resolved,
                     (size_t)(strrchr(walk->resolved.data, '/') - walk->resolved.data));
}

/* False if the walk can go no further. */
static bool go_down(struct walk *walk, const char *name)
{
    struct place *place = place_reached(walk);
    buf_add_char(&walk->resolved, '/');
    buf_add_text(&walk->resolved, name);
    if (place)
        keep(walk, place, name);
    char target[PATH_MAX];
    ssize_t length = readlink(buf_text(&walk->resolved), target, sizeof target);
    if (length <= 0)
        return errno == EINVAL;
    go_up(walk);
    if (*target == '/')
        buf_truncate(&walk->resolved, 0);
    AUTO_FREE char *after = buf_take(&walk->rest);
    buf_printf(&walk->rest, "%.*s/%s", (int)length, target, after);
    return ++walk->links <= MOST_LINKS;
}

static char *take_name(struct buf *rest)
{
    buf_drop_front(rest, strspn(buf_text(rest), "/"));
    char *name = xstrndup(buf_text(rest), strcspn(buf_text(rest), "/"));
    size_t length = strlen(name);
    buf_drop_front(rest, length + strspn(buf_text(rest) + length, "/"));
    return name;
}

/* Returns whether all of the path exists. */
static bool follow(struct places *places, const char *path, enum purpose purpose)
{
    if (*path != '/')
        return false;
    struct walk walk = {places, purpose};
    buf_add_text(&walk.rest, path);
    bool exists = true;
    while (exists && walk.rest.len) {
        AUTO_FREE char *name = take_name(&walk.rest);
        if (strcmp(name, "..") == 0)
            go_up(&walk);
        else if (*name && strcmp(name, ".") != 0)
            exists = go_down(&walk, name);
    }
    struct place *place = exists && purpose == TO_WORK_IN ? place_reached(&walk) : NULL;
    if (place)
        place->stays_shared = true;
    buf_free(&walk.resolved);
    buf_free(&walk.rest);
    return exists;
}

static bool is_plainly_inside(const char *path)
{
    return text_starts_with(path, "/tmp/") || text_starts_with(path, "/dev/shm/");
}

/* For paths that the job may never use, so that no file system is woken for them. */
static void follow_if_plainly_inside(struct places *places, const char *path)
{
    if (is_plainly_inside(path))
        follow(places, path, TO_READ);
}

static void follow_streams(struct places *places, const Launch *launch, bool can_start)
{
    const Job *job = launch->job;
    enum purpose output = can_start && launch->position == 0 ? TO_WRITE : TO_READ;
    for (enum job_stream stream = JOB_STDIN; stream <= JOB_STDERR; stream++) {
        if (stream == JOB_STDERR && !*job->request->batch->error &&
            dialect_of(job) == DIALECT__SLURM)
            break;
        AUTO_BUF struct buf path = {0};
        dialect_stream_path(&path, job, stream);
        if (job->request->interactive)
            follow(places, buf_text(&path), FOR_EACH_TASK);
        else
            follow(places, buf_text(&path), stream == JOB_STDIN ? TO_READ : output);
    }
}

static void follow_software(struct places *places, const Software *software)
{
    follow_if_plainly_inside(places, software->lmod_init);
    follow_if_plainly_inside(places, software->apptainer);
    for (size_t i = 0; i < software->n_container_binds; i++)
        follow_if_plainly_inside(places, software->container_binds[i]);
    for (size_t i = 0; i < software->n_stacks; i++)
        for (size_t j = 0; j < software->stacks[i]->n_module_path; j++)
            follow_if_plainly_inside(places, software->stacks[i]->module_path[j]);
}

static void locate(struct places *places)
{
    places->of[PLACE_TMP].path = realpath("/tmp", NULL);
    places->of[PLACE_SHM].path = realpath("/dev/shm", NULL);
}

void visible_find(struct places *places, const Launch *launch, const struct node *node,
                  const char *space)
{
    locate(places);
    const Batch *batch = launch->job->request->batch;
    /* Making the output's folders could make a missing working directory. */
    bool can_start = follow(places, batch->work_folder, TO_WORK_IN);
    if (strcmp(batch->submit_folder, batch->work_folder) != 0)
        follow(places, batch->submit_folder, TO_WORK_IN);
    follow_streams(places, launch, can_start);
    follow(places, node->folder, TO_WORK_IN);
    follow(places, node->program_folder, TO_WORK_IN);
    follow_if_plainly_inside(places, launch->job->owner->home);
    follow_if_plainly_inside(places, batch->container_image);
    for (size_t i = 0; i < launch->n_storage; i++)
        if (launch->storage[i]->is_mounted)
            follow_if_plainly_inside(places, launch->storage[i]->check->path);
    AUTO_FREE char *program = xstrndup(batch->command, strcspn(batch->command, " "));
    follow_if_plainly_inside(places, program);
    if (launch->settings && launch->settings->software)
        follow_software(places, launch->settings->software);
    if (places->of[PLACE_TMP].stays_shared)
        follow(places, space, TO_READ);
}

static bool may_be_hidden(const Job *job, const char *path)
{
    return is_plainly_inside(path) && strcmp(path, job->request->batch->work_folder) != 0;
}

bool visible_step_has_paths(const Job *job, const StepRequest *step)
{
    for (size_t i = 0; step && i < step->n_paths; i++)
        if (may_be_hidden(job, step->paths[i]))
            return true;
    return false;
}

void visible_find_for_step(struct places *wanted, struct places *needed, const Job *job,
                           const StepRequest *step)
{
    locate(wanted);
    for (size_t i = 0; i < LESSER(step->n_paths, MOST_STEP_PATHS); i++)
        if (may_be_hidden(job, step->paths[i]))
            follow(wanted, step->paths[i], TO_READ);
    if (may_be_hidden(job, step->unseen_folder) &&
        faccessat(AT_FDCWD, step->unseen_folder, F_OK, AT_EACCESS) == 0) {
        locate(needed);
        follow(needed, step->unseen_folder, TO_READ);
    }
}
