#include "cli/sge/submission.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/say.h"
#include "cli/batch.h"
#include "cli/report.h"
#include "cli/sge/common.h"
#include "dialect/sge/paths.h"

#define DEFAULTS_FILE ".sge_request"

enum err_code sge_read_defaults(struct q_command *command, enum sge_command which,
                                struct sge_options *options, struct err *err)
{
    sge_options_begin(options, which, clock_wall_ms(), &command->arena);
    /* The files are written for qsub, and may have options that the others lack. */
    struct option_table own = options->reading.table;
    options->reading.table = sge_option_table(SGE_QSUB, &command->arena);
    const char *home = getenv("HOME");
    const char *path = arena_printf(&command->arena, "%s/" DEFAULTS_FILE, home ? home : "");
    struct stat at_home = {0};
    struct stat here;
    if (home && stat(path, &at_home) == 0)
        TRY(sge_read_option_file(options, path, err));
    if (stat(DEFAULTS_FILE, &here) == 0 &&
        (here.st_ino != at_home.st_ino || here.st_dev != at_home.st_dev))
        TRY(sge_read_option_file(options, DEFAULTS_FILE, err));
    options->reading.table = own;
    return ERR_NONE;
}

enum err_code sge_read_arguments(const struct q_command *command, struct sge_options *options,
                                 struct sge_list *operands, struct err *err)
{
    return sge_read_command_line(options, command->argv + 1, (size_t)command->argc - 1, operands,
                                 err);
}

int sge_reject(const struct err *err)
{
    static const char *const phrases[] = {
        [ERR_NO_SUCH_PARTITION] = "Job was rejected because job requests unknown queue: ",
        [ERR_CANNOT_FIT] = "error: no suitable queues: ",
    };
    const char *phrase = err->code < COUNT_OF(phrases) ? phrases[err->code] : NULL;
    say_to(stderr, "Unable to run job: %s%s", phrase ? phrase : "", err->message);
    say_to(stderr, "Exiting.");
    return err->code == ERR_TOO_MANY_JOBS ? SGE_EXIT_TRY_LATER : EXIT_FAILURE;
}

int sge_refuse_options(const struct err *err)
{
    if (err->code != ERR_UNSUPPORTED && err->code != ERR_INVALID) {
        say_to(stderr, "Unable to run job: %s", err->message);
        return EXIT_FAILURE;
    }
    report_note("%s", err->message);
    return err->code == ERR_INVALID ? SGE_EXIT_BAD_VALUE : SGE_EXIT_BAD_OPTION;
}

static void mark_folder(char **pattern, const Job *job, enum job_stream stream, struct arena *arena)
{
    if (!**pattern || (*pattern)[strlen(*pattern) - 1] == '/')
        return;
    AUTO_BUF struct buf path = {0};
    sge_stream_path(&path, job, stream);
    struct stat status;
    if (stat(buf_text(&path), &status) == 0 && S_ISDIR(status.st_mode))
        *pattern = arena_printf(arena, "%s/", *pattern);
}

void sge_mark_folders(JobRequest *request, struct arena *arena)
{
    Owner owner = OWNER__INIT;
    owner.home = sge_own_path("$HOME", NULL, arena);
    owner.user_name = sge_own_path("$USER", NULL, arena);
    Batch batch = *request->batch;
    batch.n_attributes = 0; /* so that the error's own path is seen, even if it is joined */
    if (!*batch.work_folder)
        batch.work_folder = owner.home;
    JobRequest guess = *request;
    guess.batch = &batch;
    Job job = JOB__INIT;
    job.owner = &owner;
    job.request = &guess;
    mark_folder(&request->batch->output, &job, JOB_STDOUT, arena);
    mark_folder(&request->batch->error, &job, JOB_STDERR, arena);
}

enum err_code sge_prepare(struct q_command *command, struct sge_options *options, const char *name,
                          Submit **submit, struct err *err)
{
    char *folder = NULL;
    TRY(batch_find_folder(&command->arena, &folder, err));
    enum err_code code = sge_build_submit(options, folder, name, submit, err);
    report_notices(options->reading.notices.items, options->reading.notices.count);
    TRY(code);
    sge_mark_folders((*submit)->request, &command->arena);
    return q_describe(command, (*submit)->request->batch, err);
}

char *sge_command_name(const char *text, struct arena *arena)
{
    text += strspn(text, " \t\n(");
    char *name = basename(arena_strndup(arena, text, strcspn(text, " \t\n;|&<>")));
    return *name ? name : "COMMAND";
}
