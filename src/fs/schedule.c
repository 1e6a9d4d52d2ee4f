/* schedule.c - `drover fs schedule`. */
#include <string.h>

#include "fs/cluster.h"
#include "fs/commands.h"
#include "model/staging.h"
#include "net/client.h"
#include "sheet/sheet.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
};

static void add_result(struct sheet *sheet, const ScheduledRun *scheduled_run)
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

static void add_row(struct sheet *sheet, const ScheduledRun *scheduled_run)
{
    sheet_text(sheet, scheduled_run->filesystem);
    sheet_text(sheet, errand_kind_name(scheduled_run->kind));
    sheet_text(sheet, scheduled_run->schedule);
    if (scheduled_run->job_id)
        sheet_count(sheet, (int64_t)scheduled_run->job_id);
    else
        sheet_nothing(sheet);
    sheet_text_if_any(sheet, scheduled_run->node);
    sheet_instant(sheet, scheduled_run->start_ms);
    sheet_instant(sheet, scheduled_run->end_ms);
    add_result(sheet, scheduled_run);
    sheet_instant(sheet, scheduled_run->next_ms);
    const char *note =
        *scheduled_run->hindrance ? scheduled_run->hindrance : scheduled_run->failure;
    sheet_text_if_any(sheet, note);
}

static enum err_code run(const void *context, struct err *err)
{
    static const struct sheet_column columns[] = {{"filesystem", "NAME"},
                                                  {"kind", "KIND"},
                                                  {"schedule", "SCHEDULE"},
                                                  {"job", "JOB"},
                                                  {"node", "NODE"},
                                                  {"started", "LAST"},
                                                  {"ended"},
                                                  {"result", "RESULT"},
                                                  {"next", "NEXT"},
                                                  {"note", "NOTE"}};
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *only = NULL;
    if (settings->line.operand_count > 0)
        TRY(cluster_get_filesystem(settings->line.operands[0], &arena, &only, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_SCHEDULED_RUNS, NULL, &arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "The site file schedules nothing.";
    for (size_t i = 0; i < reply->scheduled_runs->n_scheduled_runs; i++)
        if (!only || strcmp(reply->scheduled_runs->scheduled_runs[i]->filesystem, only->name) == 0)
            add_row(&sheet, reply->scheduled_runs->scheduled_runs[i]);
    sheet_print(&sheet, settings->format, stdout);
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
