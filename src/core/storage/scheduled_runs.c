#include "core/storage/scheduled_runs.h"

#include <inttypes.h>
#include <string.h>

#include "base/time_units.h"
#include "core/access/permission.h"
#include "core/audit/notices.h"
#include "core/jobs/cron_times.h"
#include "core/reservations/reservations.h"
#include "core/storage/errands.h"
#include "core/storage/mounts.h"
#include "model/staging.h"
#include "model/wire.h"

struct scheduled_run {
    size_t filesystem;
    const Schedule *schedule;
    ScheduledRun *record; /* a clone */
    bool is_stored;
    int64_t next_ms;
    const char *hindrance; /* NULL unless it is due and could not start */
    int64_t alert_ms;      /* when the want of a node is told; 0 until there is one */
};

struct scheduled_runs {
    struct scheduled_run *items;
    size_t count;
    GPtrArray *dropped; /* the names of stored ones that the site no longer has */
    GTimeZone *zone;
    int64_t wake_ms; /* 0 for never */
};

static const char no_node[] = "no node that reaches the file system is in service with it mounted";

static const struct {
    const char *noun;
    const char *command; /* of `drover fs`, and the topic of its notices */
} kinds[] = {
    [ERRAND__KIND__SCAN] = {"scan", "scan"},
    [ERRAND__KIND__PURGE] = {"purge", "purge"},
    [ERRAND__KIND__BACKUP] = {"backup", "backup"},
    [ERRAND__KIND__VERIFY] = {"backup verification", "backup"},
};

static const Schedule *schedule_of(const FileSystem *filesystem, Errand__Kind kind)
{
    if (kind == ERRAND__KIND__SCAN)
        return filesystem->scan;
    if (kind == ERRAND__KIND__PURGE)
        return filesystem->purge ? filesystem->purge->schedule : NULL;
    if (!filesystem->backup)
        return NULL;
    return kind == ERRAND__KIND__BACKUP ? filesystem->backup->schedule : filesystem->backup->verify;
}

void scheduled_runs_init(struct core *core)
{
    const struct site *site = core->site;
    struct scheduled_runs *runs = core->scheduled_runs = xcalloc(1, sizeof *runs);
    runs->items = xcalloc(site->filesystem_count * COUNT_OF(kinds), sizeof *runs->items);
    runs->dropped = g_ptr_array_new_with_free_func(free);
    for (size_t i = 0; i < site->filesystem_count; i++) {
        for (Errand__Kind kind = ERRAND__KIND__SCAN; kind < COUNT_OF(kinds); kind++) {
            const Schedule *schedule = schedule_of(site->filesystems[i].record, kind);
            ScheduledRun record = SCHEDULED_RUN__INIT;
            record.filesystem = site->filesystems[i].record->name;
            record.kind = kind;
            if (schedule)
                runs->items[runs->count++] =
                    (struct scheduled_run){i, schedule, wire_clone(&record)};
        }
    }
    runs->zone = reservations_site_zone(core, NULL);
    runs->wake_ms = runs->count > 0;
}

void scheduled_runs_free(struct core *core)
{
    struct scheduled_runs *runs = core->scheduled_runs;
    for (size_t i = 0; i < runs->count; i++)
        free(runs->items[i].record);
    free(runs->items);
    g_ptr_array_free(runs->dropped, true);
    g_time_zone_unref(runs->zone);
    free(runs);
}

size_t scheduled_runs_record_count(const struct core *core)
{
    size_t count = core->scheduled_runs->dropped->len;
    for (size_t i = 0; i < core->scheduled_runs->count; i++)
        count += core->scheduled_runs->items[i].is_stored;
    return count;
}

static struct scheduled_run *find(const struct core *core, const char *filesystem,
                                  Errand__Kind kind)
{
    for (size_t i = 0; i < core->scheduled_runs->count; i++) {
        struct scheduled_run *run = &core->scheduled_runs->items[i];
        if (run->record->kind == kind && strcmp(run->record->filesystem, filesystem) == 0)
            return run;
    }
    return NULL;
}

static char *name_of(const ScheduledRun *record)
{
    return xasprintf("%s-%s", errand_kind_name(record->kind), record->filesystem);
}

static int64_t next_after(const struct core *core, const Schedule *schedule, int64_t after_ms)
{
    if (schedule->kind == SCHEDULE__KIND__EVERY)
        return after_ms + GREATER(schedule->interval_s, 1) * 1000;
    CronTimes times = CRON_TIMES__INIT;
    times.minutes = UINT64_C(1) << schedule->minute_of_day % 60;
    times.hours = UINT64_C(1) << schedule->minute_of_day / 60;
    times.months = UINT32_MAX;
    times.days = schedule->kind == SCHEDULE__KIND__MONTHLY ? 1U << schedule->day : UINT32_MAX;
    times.weekdays =
        schedule->kind == SCHEDULE__KIND__WEEKLY ? 1U << schedule->day % 7 : UINT32_MAX;
    return cron_next_ms(&times, core->scheduled_runs->zone, after_ms);
}

static void keep(const struct core *core, struct scheduled_run *run, const ScheduledRun *record)
{
    UNUSED AUTO_FREE ScheduledRun *old = run->record;
    run->record = wire_clone(record);
    run->is_stored = true;
    run->next_ms = next_after(core, run->schedule, record->settled_ms);
}

static void store(struct core *core, struct scheduled_run *run, const ScheduledRun *record)
{
    AUTO_FREE char *name = name_of(record);
    changes_put_message(&core->changes, RECORD_SCHEDULED_RUN, (struct bytes){name, strlen(name)},
                        record);
    keep(core, run, record);
}

enum err_code scheduled_runs_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const ScheduledRun *record =
        wire_unpack(&arena, &scheduled_run__descriptor, body.data, body.length);
    if (!record)
        return err_set(err, ERR_DAMAGED, "a stored schedule is malformed");
    struct scheduled_run *run = find(core, record->filesystem, record->kind);
    if (run)
        keep(core, run, record);
    else
        g_ptr_array_add(core->scheduled_runs->dropped, name_of(record));
    core->scheduled_runs->wake_ms = 1;
    return ERR_NONE;
}

/* An interval keeps its beat, however late a run is. */
static int64_t settled_by(const struct scheduled_run *run, int64_t at_ms)
{
    int64_t since_ms = run->record->settled_ms;
    if (run->schedule->kind != SCHEDULE__KIND__EVERY || at_ms <= since_ms)
        return GREATER(at_ms, since_ms);
    return at_ms - (at_ms - since_ms) % (run->next_ms - since_ms);
}

static const struct job *find_running(const struct core *core, const char *filesystem,
                                      Errand__Kind kind)
{
    const GPtrArray *running = errands_running(core);
    for (guint i = 0; i < running->len; i++) {
        const struct job *job = running->pdata[i];
        const Errand *errand = job->record.request->errand;
        if (errand->kind == kind && strcmp(errand->filesystem, filesystem) == 0)
            return job;
    }
    return NULL;
}

const char *scheduled_runs_topic(Errand__Kind kind)
{
    return kinds[kind].command;
}

static void tell(struct core *core, Errand__Kind kind, char *subject, char *text)
{
    Notice notice = NOTICE__INIT;
    notice.topic = (char *)scheduled_runs_topic(kind);
    notice.subject = subject;
    notice.text = text;
    notice.to_administrators = true;
    notices_send(core, &notice);
}

/* Root, unless the node's agent is that of a cluster which somebody runs without root. */
static const Owner *steward_of(const struct core *core, size_t node, struct arena *arena)
{
    const struct agent *agent = g_hash_table_lookup(core->agents, &core->nodes[node].agent);
    if (agent->user)
        return agent->user;
    Owner *root = wire_new(arena, &owner__descriptor);
    root->user_name = root->group_name = "root";
    root->home = "/root";
    return root;
}

static void add_command(struct buf *arguments, const FileSystem *filesystem, Errand__Kind kind)
{
    buf_add_with_nul(arguments, "fs");
    buf_add_with_nul(arguments, kind == ERRAND__KIND__SCAN ? "count" : kinds[kind].command);
    if (kind == ERRAND__KIND__VERIFY)
        buf_add_with_nul(arguments, "--verify");
    buf_add_with_nul(arguments, "--");
    buf_add_with_nul(arguments, filesystem->name);
}

static void start(struct core *core, struct scheduled_run *run, size_t node)
{
    const FileSystem *filesystem = core->site->filesystems[run->filesystem].record;
    ScheduledRun record = *run->record;
    AUTO_BUF struct buf arguments = {0};
    add_command(&arguments, filesystem, record.kind);
    Errand errand = ERRAND__INIT;
    errand.kind = record.kind;
    errand.filesystem = filesystem->name;
    AUTO_ARENA struct arena arena = {0};
    AUTO_FREE char *name = name_of(&record);
    const struct job *job = errands_start(
        core, &(struct errand_order){&errand, steward_of(core, node, &arena), name, 022,
                                     FILESYSTEM_BIT(run->filesystem), node, &arguments});
    record.settled_ms = settled_by(run, core->now_ms);
    record.job_id = job->record.id;
    record.state = JOB_STATE__RUNNING;
    record.node = (char *)core->site->nodes[node].name;
    record.start_ms = core->now_ms;
    record.end_ms = 0;
    record.failure = "";
    store(core, run, &record);
}

/* Not at once, since after a restart the agents need a moment to come back. */
static void miss_node(struct core *core, struct scheduled_run *run)
{
    run->hindrance = no_node;
    if (!run->alert_ms)
        run->alert_ms = core->now_ms + core->site->node_timeout_s * 1000;
    if (run->alert_ms > core->now_ms)
        return;
    run->alert_ms = INT64_MAX;
    AUTO_FREE char *subject = xasprintf("The %s of %s cannot start", kinds[run->record->kind].noun,
                                        run->record->filesystem);
    AUTO_FREE char *text =
        xasprintf("It was due at %s, but %s. It starts as soon as one is.",
                  zone_show(core->scheduled_runs->zone, run->next_ms).text, no_node);
    tell(core, run->record->kind, subject, text);
}

/* A backup and a verification each lock the repository against the other. */
static const char *find_rival(const struct core *core, const ScheduledRun *record)
{
    if (find_running(core, record->filesystem, record->kind))
        return "the last run has not ended";
    if (record->kind == ERRAND__KIND__BACKUP &&
        find_running(core, record->filesystem, ERRAND__KIND__VERIFY))
        return "the backups are being verified";
    if (record->kind == ERRAND__KIND__VERIFY &&
        find_running(core, record->filesystem, ERRAND__KIND__BACKUP))
        return "a backup is being made";
    return NULL;
}

static void try_to_start(struct core *core, struct scheduled_run *run)
{
    run->hindrance =
        core->alarm.code ? "the controller's store is in trouble" : find_rival(core, run->record);
    if (!run->hindrance && mounts_is_stand_in(core, run->filesystem))
        run->hindrance = "the file system is only rehearsed here";
    if (run->hindrance)
        return;
    size_t node = errands_pick_node(core, FILESYSTEM_BIT(run->filesystem), false);
    if (node == SITE_NOT_FOUND) {
        miss_node(core, run);
        return;
    }
    run->alert_ms = 0;
    start(core, run, node);
}

/* A schedule that is new or changed counts from now, so that declaring one runs nothing. */
static void follow_schedule(struct core *core, struct scheduled_run *run)
{
    ScheduledRun record = *run->record;
    bool clock_went_back =
        run->schedule->kind == SCHEDULE__KIND__EVERY && record.settled_ms > core->now_ms;
    if (strcmp(record.schedule, run->schedule->text) == 0 && !clock_went_back)
        return;
    record.schedule = run->schedule->text;
    record.settled_ms = core->now_ms;
    store(core, run, &record);
}

void scheduled_runs_work(struct core *core)
{
    struct scheduled_runs *runs = core->scheduled_runs;
    if (!runs->wake_ms || runs->wake_ms > core->now_ms)
        return;
    for (guint i = 0; i < runs->dropped->len; i++) {
        const char *name = runs->dropped->pdata[i];
        changes_drop_record(&core->changes, RECORD_SCHEDULED_RUN,
                            (struct bytes){name, strlen(name)});
    }
    g_ptr_array_set_size(runs->dropped, 0);
    runs->wake_ms = 0;
    for (size_t i = 0; i < runs->count; i++) {
        struct scheduled_run *run = &runs->items[i];
        follow_schedule(core, run);
        run->hindrance = NULL;
        if (run->next_ms <= core->now_ms)
            try_to_start(core, run);
        runs->wake_ms = sooner_ms(runs->wake_ms, run->hindrance ? core->now_ms + ERRANDS_PATIENCE_MS
                                                                : run->next_ms);
    }
}

int64_t scheduled_runs_next_wake_ms(const struct core *core)
{
    return core->scheduled_runs->wake_ms;
}

void scheduled_runs_errand_ended(struct core *core, const Job *record)
{
    AUTO_ARENA struct arena arena = {0};
    const Errand *errand = record->request->errand;
    char *failure = record->state == JOB_STATE__COMPLETED ? "" : errands_failure(record, &arena);
    if (*failure)
        tell(core, errand->kind,
             arena_printf(&arena, "The %s of %s failed", kinds[errand->kind].noun,
                          errand->filesystem),
             arena_printf(&arena, "Job %" PRIu64 ", on %s: %s\nSee: drover logs %" PRIu64,
                          record->id, record->placement->shares[0]->node, failure, record->id));
    struct scheduled_run *run = find(core, errand->filesystem, errand->kind);
    if (!run || !run->is_stored)
        return;
    ScheduledRun ended = *run->record;
    /* A run stands for those that fell due while it went on. */
    ended.settled_ms = settled_by(run, LESSER(record->end_ms, core->now_ms));
    ended.state = record->state;
    ended.end_ms = record->end_ms;
    ended.failure = failure;
    store(core, run, &ended);
    core->scheduled_runs->wake_ms = core->now_ms;
}

ScheduledRunList *scheduled_runs_list(const struct core *core, const struct caller *caller,
                                      struct arena *arena)
{
    ScheduledRunList *list = wire_new(arena, &scheduled_run_list__descriptor);
    for (size_t i = 0; i < core->scheduled_runs->count; i++) {
        const struct scheduled_run *run = &core->scheduled_runs->items[i];
        ScheduledRun *view = wire_copy(arena, run->record);
        view->schedule = run->schedule->text;
        view->next_ms = run->next_ms;
        view->hindrance = run->hindrance ? (char *)run->hindrance : "";
        if (!permission_allows(caller, OPERATION_MANAGE_STORAGE, NULL))
            view->failure = ""; /* it may name a repository, or others' files */
        ARENA_PUSH(arena, list->scheduled_runs, list->n_scheduled_runs, view);
    }
    return list;
}
