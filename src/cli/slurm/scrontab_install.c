#include "cli/slurm/scrontab_install.h"

#include <string.h>

#include "base/local_zone.h"
#include "base/script.h"
#include "base/strlist.h"
#include "cli/calls.h"
#include "cli/job_command.h"
#include "cli/report.h"
#include "cli/submit_child.h"
#include "dialect/slurm/crontab.h"
#include "model/wire.h"

enum {
    LONGEST_NAME = 200
};

static enum err_code check_options(const struct words *options, struct err *err)
{
    static const enum slurm_option unsuited[] = {
        SLURM_OPT_ARRAY, SLURM_OPT_BEGIN,     SLURM_OPT_DEADLINE, SLURM_OPT_HOLD,
        SLURM_OPT_QUIET, SLURM_OPT_TEST_ONLY, SLURM_OPT_WAIT,     SLURM_OPT_WRAP};
    AUTO_STRLIST struct strlist argv = {0};
    strlist_add(&argv, "scrontab");
    for (size_t i = 0; i < options->count; i++)
        strlist_add(&argv, options->items[i]);
    struct job_command command = {0};
    enum err_code code =
        job_command_begin(&command, SLURM_SBATCH, (int)argv.count, argv.items, err);
    if (!code && command.operand_count > 0)
        code = err_set(err, ERR_INVALID, "'%.60s' is not an option", command.operands[0]);
    for (size_t i = 0; !code && i < COUNT_OF(unsuited); i++)
        if (slurm_option_given(&command.options, unsuited[i]))
            code = err_set(err, ERR_UNSUPPORTED, "--%s does not suit a job that recurs",
                           command.options.settings[unsuited[i]].option->name);
    arena_free(&command.arena);
    return code;
}

static void list_words(struct strlist *argv, const struct slurm_cron_job *job)
{
    strlist_add(argv, "sbatch");
    strlist_split(argv, "--hold --parsable --export=NONE --open-mode=truncate", " ");
    strlist_adopt(argv,
                  xasprintf("--job-name=%.*s",
                            (int)LESSER(strcspn(job->command, " \t"), LONGEST_NAME), job->command));
    for (size_t i = 0; i < job->options.count; i++)
        strlist_add(argv, job->options.items[i]);
}

static enum err_code submit_held(const struct slurm_cron_job *job, const char *home,
                                 struct arena *arena, struct err *err)
{
    AUTO_STRLIST struct strlist argv = {0};
    list_words(&argv, job);
    char *variables[] = {arena_printf(arena, "DROVER_SOCKET=%s", client_socket_path(arena)), NULL};
    return submit_child_run(
        &(struct submit_child){"sbatch", argv.items, variables, job->script, home},
        &job->entry->job_id, err);
}

static enum err_code submit_all(const struct slurm_cron_jobs *jobs, const char *home,
                                struct arena *arena, Crontab *table, struct err *err)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (check_options(&jobs->items[i].options, err))
            return err_prefix(err, "the options for line %u", jobs->items[i].entry->line);
    for (size_t i = 0; i < jobs->count; i++) {
        if (submit_held(&jobs->items[i], home, arena, err))
            return err_prefix(err, "line %u", jobs->items[i].entry->line);
        ARENA_PUSH(arena, table->entries, table->n_entries, jobs->items[i].entry);
    }
    return client_ask(CALL__BODY_SET_CRONTAB, table, arena, NULL, err);
}

static void withdraw(const Crontab *table, struct arena *arena)
{
    JobFilter filter = JOB_FILTER__INIT;
    for (size_t i = 0; i < table->n_entries; i++)
        ARENA_PUSH(arena, filter.jobs, filter.n_jobs,
                   job_ref_new(table->entries[i]->job_id, arena));
    struct err err;
    if (filter.n_jobs > 0 && call_cancel_jobs(&filter, arena, &err))
        report_warning("some held jobs are left for you to cancel: %s", err.message);
}

enum err_code scrontab_install(struct buf *text, const char *home, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct slurm_cron_jobs jobs = {0};
    TRY(script_clean(text, err));
    TRY(slurm_read_crontab(text, &arena, &jobs, err));
    Crontab table = CRONTAB__INIT;
    table.text = (ProtobufCBinaryData){text->len, (uint8_t *)text->data};
    char *zone = local_zone_machine_name(&arena);
    table.time_zone = *zone ? zone : "UTC";
    enum err_code code = submit_all(&jobs, home, &arena, &table, err);
    if (code)
        withdraw(&table, &arena);
    else if (!*zone && jobs.count > 0)
        report_warning("the times are in UTC, unless the site file has 'time_zone': this machine's "
                       "zone has no name, since /etc/localtime is not a link into zoneinfo");
    return code;
}
