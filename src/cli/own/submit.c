/* submit.c - `drover submit`: its options become those of the script's own dialect. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/size.h"
#include "base/strlist.h"
#include "base/subcommand.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/own/logs.h"
#include "cli/own/script_dialects.h"
#include "cli/own/wait.h"
#include "cli/own/wishes.h"
#include "cli/programs.h"
#include "cli/report.h"
#include "cli/submit_child.h"

struct settings {
    bool help;
    bool waits;
    bool follows;
    bool only_id;
    struct {
        const struct option_spec *option;
        const char *value;
    } wishes[WISH_COUNT];
    struct arena arena;
};

/* Times and sizes need their units here, since each dialect would assume others. */
static enum err_code wish(void *target, const struct option_spec *option, const char *value,
                          struct err *err)
{
    struct settings *settings = target;
    int64_t seconds = 0;
    uint64_t mib = 0;
    if (option->field == WISH_TIME) {
        if (duration_parse(value, &seconds, err))
            return err_prefix(err, "--time");
        value = arena_printf(&settings->arena, "%" PRId64, seconds);
    } else if (option->field == WISH_MEMORY) {
        if (size_parse(value, 0, &mib, err))
            return err_prefix(err, "--memory");
        value = arena_printf(&settings->arena, "%" PRIu64, mib);
    } else if (option->field == WISH_AFTER) {
        AUTO_STRLIST struct strlist ids = {0};
        AUTO_BUF struct buf joined = {0};
        strlist_split(&ids,
                      settings->wishes[WISH_AFTER].value ? settings->wishes[WISH_AFTER].value : "",
                      ":");
        strlist_split(&ids, value, ", ");
        strings_join(&joined, ids.items, ids.count, ":");
        value = arena_strdup(&settings->arena, buf_text(&joined));
    }
    settings->wishes[option->field].option = option;
    settings->wishes[option->field].value = value;
    return ERR_NONE;
}

#define FLAG(member) NULL, option_set_flag, offsetof(struct settings, member)

static const struct option_spec options[] = {
    {"time", 't', "TIME", wish, WISH_TIME, "the time limit, such as 90m or 2d"},
    {"cpus", 'c', "N", wish, WISH_CPUS, "CPUs for each task"},
    {"memory", 'm', "SIZE", wish, WISH_MEMORY, "memory on each node, such as 8G"},
    {"gpus", 'g', "N|TYPE:N", wish, WISH_GPUS, "GPUs on each node"},
    {"nodes", 'N', "N", wish, WISH_NODES, "how many nodes"},
    {"tasks", 'n', "N", wish, WISH_TASKS, "how many tasks, for srun or mpirun to start"},
    {"features", 0, "LIST", wish, WISH_FEATURES, "what the nodes must have"},
    {"partition", 'p', "NAME", wish, WISH_PARTITION, "where it may run"},
    {"account", 'A', "NAME", wish, WISH_ACCOUNT, "whom to charge"},
    {"name", 0, "NAME", wish, WISH_NAME, "the job's name"},
    {"output", 'o', "FILE", wish, WISH_OUTPUT, "where its output goes"},
    {"array", 'a', "TASKS", wish, WISH_ARRAY, "run it for each of these numbers, such as 1-100"},
    {"after", 0, "JOBS", wish, WISH_AFTER, "start only when these have succeeded"},
    {"wait", 'w', FLAG(waits), "return when it ends, with its status"},
    {"follow", 'f', FLAG(follows), "the same, and show its output meanwhile"},
    {"id", 0, FLAG(only_id), "print only the job's id"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options), .stops_at_operand = true};

static const struct subcommand command = {
    "submit",
    "SCRIPT|COMMAND [ARGUMENT]...",
    "Queues a Slurm, PBS or Grid Engine script, or any command. The options override the script's\n"
    "own. A command runs in this folder, with these variables.",
    &table,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
};

/* What is submitted. */
struct work {
    enum script_kind kind;
    struct buf input;       /* the script, unless it is the first operand */
    const char *usual_name; /* with `input`, if that was made for a command */
};

static void add_quoted(struct buf *out, const char *word)
{
    buf_add_text(out, " '");
    for (; *word; word++)
        buf_printf(out, *word == '\'' ? "%c\\''" : "%c", *word);
    buf_add_char(out, '\'');
}

static enum err_code find_work(struct operands operands, struct arena *arena, struct work *work,
                               struct err *err)
{
    const char *first = operands.words[0];
    AUTO_BUF struct buf script = {0};
    bool is_text = !script_load(first, &script, err) && strlen(buf_text(&script)) > 0 &&
                   !text_starts_with(script.data, "\177ELF");
    work->kind = is_text ? script_kind_of(&script) : SCRIPT_SLURM;
    if (is_text && strcmp(first, "-") == 0)
        buf_add_text(&work->input, script.data);
    if (is_text)
        return ERR_NONE;
    buf_add_text(&work->input, "#!/bin/sh\n");
    if (program_find(first, strchr(first, '/') ? "." : NULL, arena)) {
        buf_add_text(&work->input, "exec");
        for (size_t i = 0; i < operands.count; i++)
            add_quoted(&work->input, operands.words[i]);
    } else if (operands.count == 1 && strpbrk(first, " ;|&<>")) {
        buf_add_text(&work->input, first);
    } else {
        return err_set(err, ERR_INVALID, "'%.80s' is neither a script nor a program on your PATH",
                       first);
    }
    work->usual_name = basename(arena_strndup(arena, first, strcspn(first, " ;|&<>")));
    return ERR_NONE;
}

static enum err_code list_words(const struct settings *settings, const struct work *work,
                                struct operands operands, struct strlist *argv, struct err *err)
{
    /* Each has it print the id first; PBS does that anyway. */
    static const char *const openings[] = {"--parsable", "", "-terse"};
    strlist_add(argv, program_invocation_short_name);
    strlist_split(argv, openings[work->kind], " ");
    if (work->usual_name)
        strlist_adopt(argv, xasprintf("--job-name=%s", work->usual_name));
    for (enum wish wish = 0; wish < WISH_COUNT; wish++) {
        if (!settings->wishes[wish].value)
            continue;
        AUTO_FREE char *name = xasprintf("--%s", settings->wishes[wish].option->name);
        TRY(wish_spell(wish, name, settings->wishes[wish].value, work->kind, argv, err));
    }
    if (work->input.len > 0 && !work->usual_name && operands.count > 1)
        return err_set(err, ERR_INVALID, "a script on standard input takes no arguments");
    for (size_t i = 0; work->input.len == 0 && i < operands.count; i++)
        strlist_add(argv, operands.words[i]);
    return ERR_NONE;
}

static enum err_code submit(struct settings *settings, struct operands operands, uint64_t *job_id,
                            struct err *err)
{
    if (settings->follows && settings->wishes[WISH_ARRAY].value)
        return err_set(err, ERR_INVALID, "--follow shows one job; for an array give --wait");
    struct work work = {0};
    AUTO_STRLIST struct strlist argv = {0};
    bool failed =
        find_work(operands, &settings->arena, &work, err) ||
        list_words(settings, &work, operands, &argv, err) ||
        submit_child_run(&(struct submit_child){work.kind == SCRIPT_SLURM ? "sbatch" : "qsub",
                                                argv.items, environ, work.input.data},
                         job_id, err);
    buf_free(&work.input);
    return failed ? err->code : ERR_NONE;
}

static int attend(const struct settings *settings, uint64_t job_id)
{
    FILE *out = settings->follows && !settings->only_id ? stderr : stdout;
    if (settings->only_id)
        fprintf(out, "%" PRIu64 "\n", job_id);
    else if (settings->waits || settings->follows)
        fprintf(out, "Submitted job %" PRIu64 ".\n", job_id);
    else
        fprintf(out,
                "Submitted job %" PRIu64 ". See it with 'drover jobs' or 'drover logs -f %" PRIu64
                "'.\n",
                job_id, job_id);
    fflush(stdout);
    JobRef job = JOB_REF__INIT;
    job.id = job_id;
    struct err err;
    if (settings->follows)
        report_status(logs_show(&job, true, -1, &err), &err);
    return settings->waits || settings->follows ? wait_for_jobs(&(JobRef *){&job}, 1)
                                                : EXIT_SUCCESS;
}

int drover_submit_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct operands operands;
    struct err err;
    uint64_t job_id = 0;
    int status = 0;
    if (!subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status)) {
        enum err_code code = submit(&settings, operands, &job_id, &err);
        if (code)
            status = code == ERR_DENIED ? EXIT_FAILURE : report_failure(&err);
        else
            status = attend(&settings, job_id);
    }
    arena_free(&settings.arena);
    return status;
}
