#include "core/storage/quotas.h"

#include <string.h>

#include "base/duration.h"
#include "base/pathname.h"
#include "base/strlist.h"
#include "base/time_units.h"
#include "core/access/permission.h"
#include "core/audit/notices.h"
#include "core/jobs/jobs.h"
#include "core/jobs/user_jobs.h"
#include "core/storage/job_paths.h"
#include "core/storage/run_rights.h"
#include "model/quota.h"
#include "model/wire.h"

#define WAY_OUT "once there is less, 'drover quota --recount'"

struct entry {
    Space *space;          /* a clone */
    const QuotaRule *rule; /* the site's; NULL unless it is over a limit */
};

struct quotas {
    GHashTable *entries; /* by quota_key */
    /* Lists of those that are over a limit: by uid, by gid, and all the projects under 0. */
    GHashTable *over[QUOTA_RULE__SUBJECT__PROJECT + 1];
    size_t over_count;
};

static void free_entry(void *entry)
{
    free(((struct entry *)entry)->space);
    free(entry);
}

struct quotas *quotas_new(void)
{
    struct quotas *quotas = xcalloc(1, sizeof *quotas);
    quotas->entries = g_hash_table_new_full(g_str_hash, g_str_equal, free, free_entry);
    for (size_t i = 0; i < COUNT_OF(quotas->over); i++)
        quotas->over[i] = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    return quotas;
}

void quotas_free(struct quotas *quotas)
{
    for (size_t i = 0; i < COUNT_OF(quotas->over); i++)
        g_hash_table_destroy(quotas->over[i]);
    g_hash_table_destroy(quotas->entries);
    free(quotas);
}

size_t quotas_record_count(const struct quotas *quotas)
{
    return g_hash_table_size(quotas->entries);
}

static const QuotaRule *rule_of(const struct core *core, const Space *space)
{
    size_t position = site_find_filesystem(core->site, space->filesystem);
    return position == SITE_NOT_FOUND
               ? NULL
               : quota_find_rule(core->site->filesystems[position].record, space);
}

static GQueue *list_of(struct quotas *quotas, const Space *space)
{
    void *id = GUINT_TO_POINTER(space->subject == QUOTA_RULE__SUBJECT__PROJECT ? 0 : space->id);
    if (!g_hash_table_contains(quotas->over[space->subject], id))
        g_hash_table_insert(quotas->over[space->subject], id, g_queue_new());
    return g_hash_table_lookup(quotas->over[space->subject], id);
}

static void unindex(struct quotas *quotas, struct entry *entry)
{
    if (!g_steal_pointer(&entry->rule))
        return;
    g_queue_remove(list_of(quotas, entry->space), entry);
    quotas->over_count--;
}

static void index_if_over(struct core *core, struct entry *entry)
{
    const QuotaRule *rule = rule_of(core, entry->space);
    if (quota_standing(entry->space, rule, core->now_ms) == STANDING__WITHIN_QUOTA)
        return;
    entry->rule = rule;
    g_queue_push_tail(list_of(core->quotas, entry->space), entry);
    core->quotas->over_count++;
}

static struct entry *add_entry(struct core *core, const Space *space)
{
    struct entry *entry = xcalloc(1, sizeof *entry);
    entry->space = wire_clone(space);
    g_hash_table_replace(core->quotas->entries, quota_key(space), entry);
    index_if_over(core, entry);
    return entry;
}

static bool is_sound(const Space *space)
{
    return (unsigned)space->subject <= QUOTA_RULE__SUBJECT__PROJECT && space->bytes <= INT64_MAX &&
           space->files <= INT64_MAX && space->grace_end_ms >= 0;
}

enum err_code quotas_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Space *space = wire_unpack(&arena, &space__descriptor, body.data, body.length);
    if (!space || !is_sound(space))
        return err_set(err, ERR_DAMAGED, "a record of used space is malformed");
    add_entry(core, space);
    return ERR_NONE;
}

static bool works_in(const struct core *core, const Job *record, const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    const Batch *batch = record_batch(core, record, &arena);
    for (OwnPath__Use use = 0; use <= OWN_PATH__USE__ERROR; use++)
        if (pathname_below(job_paths_locate_own(core, batch, use, &arena).real.path, folder))
            return true;
    for (size_t i = 0; batch->footprint && i < batch->footprint->n_named; i++)
        if (pathname_below(batch->footprint->named[i]->path, folder))
            return true;
    return false;
}

static bool is_needed(const struct core *core, const Job *record, const Space *space)
{
    const Resources *resources = record->request->resources;
    return strings_contain(resources->used_filesystems, resources->n_used_filesystems,
                           space->filesystem) &&
           (space->subject != QUOTA_RULE__SUBJECT__PROJECT || works_in(core, record, space->path));
}

static void gather(GHashTable *over, uint32_t id, GPtrArray *found)
{
    GQueue *entries = g_hash_table_lookup(over, GUINT_TO_POINTER(id));
    for (GList *link = entries ? entries->head : NULL; link; link = link->next)
        if (!g_ptr_array_find(found, link->data, NULL))
            g_ptr_array_add(found, link->data);
}

/* The entries that are over a limit and bear on the job. NULL if there can be none: root's jobs
 * are those that count and purge. */
static GPtrArray *find_excesses(const struct core *core, const Job *record)
{
    const Owner *owner = record->owner;
    GHashTable *const *over = core->quotas->over;
    if (core->quotas->over_count == 0 || owner->uid == 0)
        return NULL;
    GPtrArray *found = g_ptr_array_new();
    gather(over[QUOTA_RULE__SUBJECT__USER], owner->uid, found);
    gather(over[QUOTA_RULE__SUBJECT__GROUP], owner->gid, found);
    for (size_t i = 0; i < owner->n_groups; i++)
        gather(over[QUOTA_RULE__SUBJECT__GROUP], owner->groups[i], found);
    GQueue *projects = g_hash_table_lookup(over[QUOTA_RULE__SUBJECT__PROJECT], NULL);
    for (GList *link = projects ? projects->head : NULL; link; link = link->next) {
        const Space *space = ((const struct entry *)link->data)->space;
        if (quota_concerns(space, owner) || is_needed(core, record, space))
            g_ptr_array_add(found, link->data);
    }
    return found;
}

/* From when it holds jobs: 1 if it does whatever the time, and 0 if it never will. */
static int64_t holds_from_ms(const struct entry *entry)
{
    if (!entry || !entry->rule || entry->space->is_native)
        return 0;
    return quota_standing(entry->space, entry->rule, 0) == STANDING__OVER_HARD_LIMIT
               ? 1
               : entry->space->grace_end_ms;
}

static bool holds(const struct core *core, const Job *record, const struct entry *entry)
{
    int64_t from_ms = holds_from_ms(entry);
    return from_ms && from_ms <= core->now_ms && is_needed(core, record, entry->space);
}

bool quotas_hold(const struct core *core, const Job *record, int64_t *from_ms)
{
    if (record->request->resources->n_used_filesystems == 0)
        return false;
    g_autoptr(GPtrArray) found = find_excesses(core, record);
    int64_t soonest_ms = 0;
    for (guint i = 0; found && i < found->len; i++) {
        const struct entry *entry = found->pdata[i];
        if (is_needed(core, record, entry->space))
            soonest_ms = sooner_ms(soonest_ms, holds_from_ms(entry));
    }
    if (soonest_ms > core->now_ms)
        *from_ms = sooner_ms(*from_ms, soonest_ms);
    return soonest_ms && soonest_ms <= core->now_ms;
}

static char *describe(const struct core *core, const struct entry *entry, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    quota_describe(&text, entry->space, entry->rule);
    Standing standing = quota_standing(entry->space, entry->rule, core->now_ms);
    if (standing == STANDING__GRACE_ENDED)
        buf_add_text(&text, ", whose grace has ended");
    if (standing == STANDING__IN_GRACE && entry->space->grace_end_ms) {
        buf_add_text(&text, ", whose grace ends in ");
        duration_format_full(&text, (entry->space->grace_end_ms - core->now_ms + 999) / 1000);
    }
    return arena_strdup(arena, buf_text(&text));
}

void quotas_warn(const struct core *core, const Job *record, struct arena *arena,
                 Submitted *submitted)
{
    g_autoptr(GPtrArray) found = find_excesses(core, record);
    for (guint i = 0; found && i < found->len; i++) {
        const struct entry *entry = found->pdata[i];
        ARENA_PUSH(arena, submitted->notices, submitted->n_notices,
                   arena_printf(arena, "over quota: %s; %s", describe(core, entry, arena),
                                holds(core, record, entry) ? "the job will wait; " WAY_OUT
                                                             " lets it start"
                                                           : "see 'drover quota'"));
    }
}

void finding_tell_quotas(const struct finding *finding)
{
    const Job *record = &finding->job->record;
    g_autoptr(GPtrArray) found = find_excesses(finding->core, record);
    for (guint i = 0; found && i < found->len; i++) {
        const struct entry *entry = found->pdata[i];
        if (!holds(finding->core, record, entry))
            continue;
        Obstacle *obstacle = finding_add(finding, OBSTACLE__KIND__QUOTA);
        obstacle->name = entry->space->filesystem;
        obstacle->detail = describe(finding->core, entry, finding->arena);
        obstacle->from_ms = entry->space->at_ms;
    }
}

static void tell(struct core *core, const struct entry *entry, const Space *reported)
{
    AUTO_ARENA struct arena arena = {0};
    const Space *space = entry->space;
    Notice notice = NOTICE__INIT;
    notice.topic = "quota";
    notice.subject = arena_printf(&arena, "Over quota: %s", describe(core, entry, &arena));
    notice.text = arena_printf(
        &arena, "%s %s.\nDelete or move files; " WAY_OUT " takes note of it.\n",
        space->standing == STANDING__IN_GRACE ? "When the grace ends," : "Until there is less,",
        space->is_native ? "writes there will fail" : "jobs that need it will not start");
    notice.users = reported->people;
    notice.n_users = reported->n_people;
    notice.to_administrators = reported->n_people == 0;
    notices_send(core, &notice);
}

/* True if jobs must be looked at again. */
static bool record_one(struct core *core, const Space *reported)
{
    AUTO_FREE char *key = quota_key(reported);
    struct bytes name = {key, strlen(key)};
    struct entry *old = g_hash_table_lookup(core->quotas->entries, key);
    if (old ? reported->at_ms < LESSER(old->space->at_ms, core->now_ms) : reported->is_gone)
        return false;
    int64_t held_from_ms = holds_from_ms(old);
    Standing told = old ? old->space->standing : STANDING__WITHIN_QUOTA;
    int64_t grace_end_ms = old ? old->space->grace_end_ms : 0;
    if (old)
        unindex(core->quotas, old);
    if (reported->is_gone) {
        changes_drop_record(&core->changes, RECORD_SPACE, name);
        g_hash_table_remove(core->quotas->entries, key);
        return held_from_ms != 0;
    }

    Space space = *reported;
    const QuotaRule *rule = rule_of(core, &space);
    space.n_people = 0;
    space.at_ms = LESSER(space.at_ms, core->now_ms);
    if (!quota_is_over_soft(&space, rule))
        space.grace_end_ms = 0;
    else if (!space.grace_end_ms)
        space.grace_end_ms = grace_end_ms ? grace_end_ms : core->now_ms + rule->grace_s * 1000;
    space.standing = quota_standing(&space, rule, core->now_ms);
    const struct entry *entry = add_entry(core, &space);
    changes_put_message(&core->changes, RECORD_SPACE, name, &space);
    if (space.standing > told)
        tell(core, entry, reported);
    return holds_from_ms(entry) != held_from_ms;
}

static void review_jobs(struct core *core, const struct job_table *jobs)
{
    JOBS_FOR_EACH (job, jobs) {
        if (job->record.state != JOB_STATE__PENDING)
            continue;
        int64_t from_ms = 0;
        bool was_held = job->record.reason == REASON__OVER_QUOTA;
        if (quotas_hold(core, &job->record, &from_ms) != was_held || from_ms)
            job_touch(core, job);
    }
}

/* A group's quota, or a project's, may hold any user's job. */
static void review_jobs_under(struct core *core, const GPtrArray *spaces)
{
    for (guint i = 0; i < spaces->len; i++) {
        if (((const Space *)spaces->pdata[i])->subject != QUOTA_RULE__SUBJECT__USER) {
            review_jobs(core, &core->jobs);
            return;
        }
    }
    for (guint i = 0; i < spaces->len; i++) {
        const struct user_jobs *user = user_jobs_find(core, ((const Space *)spaces->pdata[i])->id);
        if (user)
            review_jobs(core, &user->jobs);
    }
}

static enum err_code check(const struct site *site, const Space *space, struct err *err)
{
    if (site_find_filesystem(site, space->filesystem) == SITE_NOT_FOUND)
        return err_set(err, ERR_INVALID, "there is no file system '%.64s'", space->filesystem);
    if (!is_sound(space))
        return err_set(err, ERR_INVALID, "a report of used space is malformed");
    TRY(site_check_text(space->name, err));
    for (size_t i = 0; i < space->n_people; i++)
        TRY(site_check_text(space->people[i], err));
    return ERR_NONE;
}

enum err_code quotas_record(struct core *core, const SpaceList *report, struct err *err)
{
    for (size_t i = 0; i < report->n_spaces; i++)
        TRY(check(core->site, report->spaces[i], err));
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (size_t i = 0; i < report->n_spaces; i++)
        if (record_one(core, report->spaces[i]))
            g_ptr_array_add(changed, report->spaces[i]);
    review_jobs_under(core, changed);
    return ERR_NONE;
}

enum err_code quotas_list(const struct core *core, const struct caller *caller,
                          const ListSpace *asked, struct arena *arena, SpaceList **list,
                          struct err *err)
{
    if (asked->everyone && !run_rights_held(core, caller, asked->filesystem, ERRAND__KIND__SCAN))
        TRY(permission_check(caller, OPERATION_MANAGE_STORAGE, NULL, err));
    *list = wire_new(arena, &space_list__descriptor);
    GHashTableIter at;
    g_hash_table_iter_init(&at, core->quotas->entries);
    for (void *value = NULL; g_hash_table_iter_next(&at, NULL, &value);) {
        const struct entry *entry = value;
        if ((!asked->everyone && !quota_concerns(entry->space, caller->identity)) ||
            (*asked->filesystem && strcmp(asked->filesystem, entry->space->filesystem) != 0))
            continue;
        Space *view = arena_copy(arena, entry->space, sizeof *view);
        view->standing = quota_standing(view, entry->rule, core->now_ms);
        ARENA_PUSH(arena, (*list)->spaces, (*list)->n_spaces, view);
    }
    return ERR_NONE;
}
