/* schedule.c - `drover fs schedule`. */
#include <string.h>

#include "base/local_zone.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/show.h"
#include "model/staging.h"
#include "net/client.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
};

static void put_result(struct sheet *sheet, const ScheduledRun *scheduled_run)
{
    if (!scheduled_run->job_id) {
        sheet_nothing(sheet);
    } else if (scheduled_run->state == JOB_STATE__RUNNING) {
        sheet_text(sheet, "running");
    } else {
        bool succeeded = scheduled_run->state == JOB_STATE__COMPLETED;
        sheet_text(sheet, succeeded ? "succeeded" : "failed");
        sheet_tone(sheet, succeeded ? SHEET_GOOD : SHEET_BAD);
    }
}

#define CELL(name, statement) SHEET_CELL(name, ScheduledRun, statement)

CELL(add_filesystem, sheet_text(sheet, row->filesystem))
CELL(add_kind, sheet_text(sheet, errand_kind_name(row->kind)))
CELL(add_schedule, sheet_text(sheet, row->schedule))
CELL(add_job, show_count_if_any(sheet, row->job_id))
CELL(add_node, sheet_text_if_any(sheet, row->node))
CELL(add_started, sheet_instant(sheet, row->start_ms))
CELL(add_ended, sheet_instant(sheet, row->end_ms))
CELL(add_result, put_result(sheet, row))
CELL(add_next, sheet_instant(sheet, row->next_ms))
CELL(add_note, sheet_text_if_any(sheet, *row->hindrance ? row->hindrance : row->failure))

static const struct sheet_column columns[] = {
    {"filesystem", "NAME", add_filesystem},
    {"kind", "KIND", add_kind},
    {"schedule", "SCHEDULE", add_schedule},
    {"job", "JOB", add_job},
    {"node", "NODE", add_node},
    {"started", "LAST", add_started},
    {"ended", NULL, add_ended},
    {"result", "RESULT", add_result},
    {"next", "NEXT", add_next},
    {"note", "NOTE", add_note},
};

/* Every schedule has the site's. NULL if there is none. */
static const char *zone_of_schedules(const FileSystemList *all)
{
    for (size_t i = 0; i < all->n_filesystems; i++) {
        const FileSystem *filesystem = all->filesystems[i];
        if (filesystem->scan)
            return filesystem->scan->time_zone;
        if (filesystem->purge && filesystem->purge->schedule)
            return filesystem->purge->schedule->time_zone;
        if (filesystem->backup)
            return filesystem->backup->schedule->time_zone;
    }
    return NULL;
}

static void print_zones(const FileSystemList *all, struct arena *arena)
{
    const char *site = zone_of_schedules(all);
    const char *own = local_zone_name(arena);
    if (!site)
        return;
    putchar('\n');
    if (strcmp(site, own) == 0)
        say("Times are in %s.", site);
    else
        say("Schedules are in the site's time zone, %s. LAST and NEXT are in yours%s%s.", site,
            *own ? ", " : "", own);
}

static enum err_code run(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystemList *all = NULL;
    FileSystem *only = NULL;
    TRY(cluster_list_declared_filesystems(&arena, &all, err));
    if (settings->line.operand_count)
        TRY(cluster_pick_filesystem(all, settings->line.operands[0], &only, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_SCHEDULED_RUNS, NULL, &arena, &reply, err));
    const ScheduledRunList *list = reply->scheduled_runs;
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "The site file schedules nothing.";
    for (size_t i = 0; i < list->n_scheduled_runs; i++)
        if (!only || strcmp(list->scheduled_runs[i]->filesystem, only->name) == 0)
            sheet_add_row(&sheet, list->scheduled_runs[i]);
    sheet_print(&sheet, settings->format, stdout);
    if (settings->format == SHEET_TABLE && sheet.cell_count > 0)
        print_zones(all, &arena);
    return ERR_NONE;
}

static const struct option_spec options[] = {SHEET_OPTIONS(struct settings), COMMAND_HELP_OPTION};

const struct command schedule_command = {
    .name = "fs schedule",
    .operands = "[NAME]",
    .summary = "show the last and next scans, purges and backups",
    .purpose = "Shows the last and the next run of each scan, purge, backup and verification that\n"
               "the site file schedules. 'drover logs JOB' shows what a run printed.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = run,
};
