/* The options of qsub, qrsh, qlogin and qalter: a row each, which puts its value in the job and
 * says how qalter changes it. */
#include <signal.h>
#include <string.h>

#include "base/number.h"
#include "dialect/sge/options.h"
#include "dialect/sge/paths.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    LOWEST_PRIORITY = -1023,
    HIGHEST_PRIORITY = 1024,
};

#define AT(member) offsetof(struct sge_options, member)
#define SETTER(name) \
    static enum err_code name(UNUSED void *settings, UNUSED const struct option_spec *option, \
                              UNUSED const char *value, UNUSED struct err *err)

static struct arena *arena_of(const struct sge_options *options)
{
    return options->reading.notices.arena;
}

static struct sge_wishes *wishes_of(struct sge_options *options)
{
    return options->reads_soft ? &options->soft : &options->hard;
}

SETTER(set_switch)
{
    *(protobuf_c_boolean *)option_member(settings, option) = true;
    return ERR_NONE;
}

SETTER(set_count)
{
    int64_t count = 0;
    TRY(number_parse(value, 0, INT32_MAX, &count, err));
    *(uint32_t *)option_member(settings, option) = (uint32_t)count;
    return ERR_NONE;
}

SETTER(check_answer)
{
    bool yes = false;
    return sge_parse_answer(value, &yes, err);
}

SETTER(set_answer)
{
    bool yes = false;
    TRY(sge_parse_answer(value, &yes, err));
    *(enum sge_answer *)option_member(settings, option) = yes ? SGE_YES : SGE_NO;
    return ERR_NONE;
}

SETTER(add_to_list)
{
    return sge_list_add(option_member(settings, option), value, ", ", arena_of(settings), err);
}

SETTER(add_variables)
{
    return sge_list_add(option_member(settings, option), value, ",", arena_of(settings), err);
}

SETTER(add_queues)
{
    return sge_list_add(&wishes_of(settings)->queues, value, ", ", arena_of(settings), err);
}

SETTER(add_resources)
{
    return sge_add_resources(settings, wishes_of(settings), value, err);
}

SETTER(set_hardness)
{
    ((struct sge_options *)settings)->reads_soft = strcmp(option->name, "soft") == 0;
    return ERR_NONE;
}

SETTER(set_name)
{
    ((struct sge_options *)settings)->request.name = (char *)value;
    return sge_check_name(value, err);
}

SETTER(set_current_folder)
{
    ((struct sge_options *)settings)->work_folder = ".";
    return ERR_NONE;
}

SETTER(set_begin)
{
    struct sge_options *options = settings;
    return sge_parse_date(value, options->reading.now_ms, &options->request.begin_ms, err);
}

SETTER(set_priority)
{
    int64_t priority = 0;
    if (number_parse(value, LOWEST_PRIORITY, HIGHEST_PRIORITY, &priority, err))
        return err_prefix(err, "invalid priority");
    ((struct sge_options *)settings)->request.nice = (int32_t)-priority;
    return ERR_NONE;
}

SETTER(set_rerun)
{
    JobRequest *request = &((struct sge_options *)settings)->request;
    bool yes = false;
    TRY(sge_parse_answer(value, &yes, err));
    request->no_requeue = !yes;
    request->requeue_if_preempted = false;
    return ERR_NONE;
}

SETTER(set_join)
{
    struct sge_options *options = settings;
    bool yes = false;
    TRY(sge_parse_answer(value, &yes, err));
    sge_set_attribute(&options->batch, SGE_JOINED, yes ? "y" : "", arena_of(options));
    return ERR_NONE;
}

SETTER(set_notify)
{
    Batch *batch = &((struct sge_options *)settings)->batch;
    batch->stop_signal = SIGUSR2;
    batch->suspend_signal = SIGUSR1;
    return ERR_NONE;
}

SETTER(set_shell)
{
    struct sge_options *options = settings;
    struct arena *arena = arena_of(options);
    options->batch.interpreter = sge_own_path(sge_pick_path(value, NULL, arena), NULL, arena);
    return ERR_NONE;
}

static enum err_code add_predecessors(struct sge_options *options, const char *text,
                                      DependencyKind kind, struct err *err)
{
    Dependencies *all = &options->dependencies;
    struct sge_list jobs = {0};
    TRY(sge_list_add(&jobs, text, ", ", arena_of(options), err));
    if (all->n_terms + jobs.count > LIMIT_DEPENDENCIES)
        return err_set(err, ERR_TOO_BIG, "a list may have at most %d items", LIMIT_DEPENDENCIES);
    for (size_t i = 0; i < jobs.count; i++) {
        Dependency *term = wire_new(arena_of(options), &dependency__descriptor);
        term->kind = kind;
        term->loose = true;
        /* Scripts pass on what -terse printed, which for an array has its range too. */
        const char *at = jobs.items[i];
        if (!number_scan(&at, &term->job_id) || (*at && at[strspn(at, ".0123456789-:")]))
            term->name_pattern = jobs.items[i];
        ARENA_PUSH(arena_of(options), all->terms, all->n_terms, term);
    }
    return ERR_NONE;
}

SETTER(wait_for_jobs)
{
    return add_predecessors(settings, value, DEPENDENCY_KIND__AFTER_END, err);
}

SETTER(wait_for_tasks)
{
    return add_predecessors(settings, value, DEPENDENCY_KIND__AFTER_SAME_TASK, err);
}

SETTER(set_range)
{
    return sge_parse_range(value, arena_of(settings), option_member(settings, option), err);
}

SETTER(set_parallel)
{
    return sge_parse_parallel(value, arena_of(settings), option_member(settings, option), err);
}

SETTER(add_mail_events)
{
    struct sge_options *options = settings;
    TRY(sge_parse_mail(value, &options->request.mail_events, err));
    if (options->request.mail_events)
        options->request.mail_events |= MAIL_EVENT__MAIL_EACH_TASK;
    if (strchr(value, 's'))
        sge_notice(options, "-m s is ignored: no mail tells of a suspension");
    return ERR_NONE;
}

SETTER(add_addresses)
{
    struct sge_options *options = settings;
    struct sge_list addresses = {0};
    TRY(sge_list_add(&addresses, options->request.mail_to, ",", arena_of(options), err));
    TRY(sge_list_add(&addresses, value, ", ", arena_of(options), err));
    options->request.mail_to = sge_list_text(&addresses, arena_of(options));
    return ERR_NONE;
}

SETTER(set_validation)
{
    if (strlen(value) != 1 || !strchr("ewnpv", *value))
        return err_set(err, ERR_INVALID, "invalid option argument \"%.60s\"; give e, w, n, p or v",
                       value);
    ((struct sge_options *)settings)->submit.test_only = strchr("pv", *value) != NULL;
    return ERR_NONE;
}

/* -ac adds, -dc deletes, and -sc starts afresh. */
SETTER(change_context)
{
    struct sge_options *options = settings;
    struct sge_list entries = {0};
    TRY(sge_list_add(&entries, value, ",", arena_of(options), err));
    if (*option->name == 's')
        options->context.count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        sge_drop_named(&options->context, entries.items[i]);
        if (*option->name != 'd')
            TRY(sge_list_add(&options->context, entries.items[i], "", arena_of(options), err));
    }
    return ERR_NONE;
}

SETTER(clear)
{
    return sge_options_clear(settings, err);
}

SETTER(read_file)
{
    return sge_read_option_file(settings, value, err);
}

/* clang-format off */
/* A row's function and member, for a text, a switch or a count. */
#define SETS(member) \
    _Generic(((struct sge_options *)NULL)->member, char *: option_set_text, \
             const char *: option_set_text, bool: option_set_flag, protobuf_c_boolean: set_switch, \
             uint32_t: set_count), AT(member)
#define IGNORED(name, value, why) {{name, 0, value, .help = (why), .support = OPTION_IGNORED}}
#define REFUSED(name, value, why) {{name, 0, value, .help = (why), .support = OPTION_REFUSED}}
/* clang-format on */

/* A row that ends in neither this nor ALTERS_APART is refused by qalter. */
#define MODIFIES(field, ...) ALTERS(field), .modifies = {__VA_ARGS__}

static const struct sge_option shared[] = {
    {{"@", 0, "FILE", read_file, 0, "read options from a file"}, ALTERS_APART},
    {{"A", 0, "TEXT", SETS(request.wckey), "a label for accounting: the job's wckey"},
     MODIFIES(WCKEY, "account")},
    {{"a", 0, "TIME", set_begin, 0, "start no sooner than [[CC]YY]MMDDhhmm[.SS]"},
     MODIFIES(BEGIN_MS, "start time")},
    {{"ac", 0, "NAME=VALUE,...", change_context, 0, "add to the job's context"},
     MODIFIES(MANNER_OF_RUNNING, "context")},
    {{"ar", 0, "NAME", SETS(resources.reservation), "run in this reservation"},
     MODIFIES(ALL_RESOURCES, "advance reservation")},
    {{"b", 0, "y|n", set_answer, AT(binary), "the operand is a command, not a script"}},
    IGNORED("binding", "{env|pe|set} STRATEGY", "a job is always confined to its own cores"),
    {{"C", 0, "PREFIX", SETS(prefix), "what directives start with, in place of #$"}},
    IGNORED("c", "WHEN", "there are no checkpoints; exit with 99 to be run again"),
    IGNORED("ckpt", "NAME", "there are no checkpoints; exit with 99 to be run again"),
    {{"clear", 0, NULL, clear, 0, "forget all earlier options"}, ALTERS_APART},
    {{"cwd", 0, NULL, set_current_folder, 0, "start in the current directory, not at home"},
     MODIFIES(MANNER_OF_RUNNING, "working directory")},
    {{"dc", 0, "NAME,...", change_context, 0, "delete from the job's context"},
     MODIFIES(MANNER_OF_RUNNING, "context")},
    IGNORED("dl", "TIME", "priority does not rise towards a deadline"),
    {{"e", 0, "PATH", SETS(batch.error), "the file or directory for standard error"},
     MODIFIES(MANNER_OF_RUNNING, "stderr path list")},
    {{"h", 0, NULL, SETS(submit.hold), "hold it until qrls"}},
    {{"hard", 0, NULL, set_hardness, 0, "the -l and -q that follow must be met"}, ALTERS_APART},
    {{"help", 0, NULL, SETS(help), "show this help"}, ALTERS_APART},
    {{"hold_jid", 0, "JOBS", wait_for_jobs, 0, "wait for these ids, names or patterns to end"},
     MODIFIES(DEPENDENCIES, "job id hold list")},
    {{"i", 0, "PATH", SETS(batch.input), "the file for standard input"},
     MODIFIES(MANNER_OF_RUNNING, "stdin path list")},
    {{"j", 0, "y|n", set_join, 0, "send errors to the output file"},
     MODIFIES(MANNER_OF_RUNNING, "output merge behaviour")},
    REFUSED("jc", "CLASS", "there are no job classes; give the class's own options"),
    IGNORED("js", "SHARE", "a user's jobs are ordered by -p"),
    REFUSED("jsv", "URL", "only the site's submit_hook checks jobs"),
    {{"l", 0, "NAME=VALUE,...", add_resources, 0, "ask for resources; memory is for each slot"},
     ALTERS_APART},
    {{"M", 0, "ADDRESSES", add_addresses, 0, "where to send mail"}, MODIFIES(MAIL_TO, "mail list")},
    {{"m", 0, "b|e|a|n", add_mail_events, 0, "mail at the beginning, the end, an abort, or never"},
     MODIFIES(MAIL_EVENTS, "mail options")},
    {{"masterq", 0, "QUEUES", add_to_list, AT(master_queues),
      "the queue of the first slot, and so of all"},
     MODIFIES(ALL_RESOURCES, "master hard queue list")},
    {{"N", 0, "NAME", set_name, 0, "the job's name"}, MODIFIES(NAME, "job name")},
    {{"notify", 0, NULL, set_notify, 0,
      "send SIGUSR2 before a kill, and SIGUSR1 before a suspension"},
     MODIFIES(MANNER_OF_RUNNING, "notify behaviour")},
    {{"now", 0, "y|n", set_answer, AT(now), "start at once or not at all"}},
    {{"o", 0, "PATH", SETS(batch.output), "the file or directory for standard output"},
     MODIFIES(MANNER_OF_RUNNING, "stdout path list")},
    IGNORED("ot", "TICKETS", "there are no tickets"),
    {{"P", 0, "PROJECT", SETS(request.account), "the account to charge"},
     MODIFIES(ACCOUNT, "project")},
    {{"p", 0, "PRIORITY", set_priority, 0, "from -1023 to 1024; only the staff may go above 0"},
     MODIFIES(NICE, "priority")},
    {{"pe", 0, "NAME SLOTS", set_parallel, AT(resources.parallel),
      "n, n-m, -m or n- slots in one matching parallel environment"},
     MODIFIES(ALL_RESOURCES, "parallel environment", "slot range")},
    {{"q", 0, "QUEUES", add_queues, 0, "run in one of these: QUEUE, QUEUE@HOST or QUEUE@@FEATURE"},
     ALTERS_APART},
    {{"R", 0, "y|n", check_answer, 0, "keep room while it waits, as is done for any job"},
     ALTERS_APART},
    {{"r", 0, "y|n", set_rerun, 0, "run it again if a node fails"},
     MODIFIES(NO_REQUEUE, "restart behaviour")},
    {{"S", 0, "PATH", set_shell, 0, "the program that reads the script"},
     MODIFIES(MANNER_OF_RUNNING, "shell list")},
    {{"sc", 0, "NAME=VALUE,...", change_context, 0, "replace the job's context"},
     MODIFIES(MANNER_OF_RUNNING, "context")},
    {{"soft", 0, NULL, set_hardness, 0, "hosts and queues later on the line are only tried first"},
     ALTERS_APART},
    {{"V", 0, NULL, SETS(all_variables), "pass on the whole environment"}},
    {{"v", 0, "NAME[=VALUE],...", add_variables, AT(variables), "pass on these variables"}},
    {{"verify", 0, NULL, SETS(only_shows), "show the job, and submit nothing"}},
    {{"w", 0, "e|w|n|p|v", set_validation, 0, "with p or v, only ask whether it could run"}},
    {{"wd", 0, "DIRECTORY", SETS(work_folder), "start in this directory"},
     MODIFIES(MANNER_OF_RUNNING, "working directory")},
};

static const struct sge_option batch[] = {
    {{"hold_jid_ad", 0, "JOBS", wait_for_tasks, 0,
      "each task waits for its counterpart in these arrays"},
     MODIFIES(DEPENDENCIES, "job id hold list")},
    IGNORED("pty", "y|n", "a batch job has no terminal"),
    {{"shell", 0, "y|n", set_answer, AT(through_shell),
      "with -b y, have a shell read the command"}},
    {{"sync", 0, "y|n", set_answer, AT(sync), "wait for the end, and exit with the job's status"}},
    {{"t", 0, "FIRST-LAST:STEP", set_range, AT(range), "make an array of these tasks"}},
    {{"tc", 0, "COUNT", SETS(submit.array_throttle), "run at most this many tasks at once"},
     MODIFIES(THROTTLE, "task concurrency")},
    {{"terse", 0, NULL, SETS(terse), "print only the job's id"}},
};

static const struct sge_option interactive[] = {
    {{"display", 0, "DISPLAY", SETS(display), "set DISPLAY to this"}},
    {{"inherit", 0, NULL, SETS(inherit), "run HOST COMMAND within the job that this is in"}},
    {{"noshell", 0, NULL, SETS(no_shell), "start the command without a shell"}},
    {{"nostdin", 0, NULL, SETS(no_stdin), "leave standard input unread"}},
    {{"pty", 0, "y|n", set_answer, AT(pty), "give the command a terminal"}},
    {{"verbose", 0, NULL, SETS(verbose), "tell of the job's progress"}},
};

/* For qalter, each takes the place of any namesake above. */
static const struct sge_option altering[] = {
    {{"h", 0, "u|s|o|n|U|S|O", SETS(holds), "set a hold, or in upper case lift it"}, ALTERS_APART},
    {{"t", 0, "FIRST-LAST:STEP", set_range, AT(range), "change only these tasks"}, ALTERS_APART},
    {{"u", 0, "USERS", SETS(users), "change all these users' jobs"}, ALTERS_APART},
    REFUSED("V", NULL, "a job's environment is fixed when it is submitted"),
    REFUSED("v", "NAME[=VALUE],...", "a job's environment is fixed when it is submitted"),
    REFUSED("w", "e|w|n|p|v", "`drover why JOB` tells why a job waits"),
};

static const struct part {
    const struct sge_option *rows;
    size_t count;
    unsigned commands;
} parts[] = {
    {shared, COUNT_OF(shared), ~0U},
    {batch, COUNT_OF(batch), 1 << SGE_QSUB | 1 << SGE_QALTER},
    {interactive, COUNT_OF(interactive), 1 << SGE_QRSH | 1 << SGE_QLOGIN},
    {altering, COUNT_OF(altering), 1 << SGE_QALTER},
};

static bool has_row(const struct sge_option *rows, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i].spec.name, name) == 0)
            return true;
    return false;
}

bool sge_has_option(const char *name)
{
    for (size_t p = 0; p < COUNT_OF(parts); p++)
        if (has_row(parts[p].rows, parts[p].count, name))
            return true;
    return false;
}

static void note_given(struct sge_options *options, const struct sge_option *row)
{
    for (size_t i = 0; i < options->given_count; i++)
        if (options->given[i] == row)
            return;
    ARENA_PUSH(arena_of(options), options->given, options->given_count, row);
}

/* The function of every option of a command, whose `field` says which row it stands for. */
SETTER(apply_row)
{
    const struct sge_option *row =
        &parts[option->field % COUNT_OF(parts)].rows[option->field / COUNT_OF(parts)];
    note_given(settings, row);
    return row->spec.apply(settings, &row->spec, value, err);
}

struct option_table sge_option_table(enum sge_command command, struct arena *arena)
{
    bool alters = command == SGE_QALTER;
    struct option_spec *specs = NULL;
    size_t count = 0;
    for (size_t p = 0; p < COUNT_OF(parts); p++) {
        for (size_t i = 0; parts[p].commands & 1U << command && i < parts[p].count; i++) {
            struct option_spec spec = parts[p].rows[i].spec;
            if (alters && parts[p].rows != altering &&
                has_row(altering, COUNT_OF(altering), spec.name))
                continue;
            if (alters && !spec.support && !parts[p].rows[i].alteration.kind) {
                spec.support = OPTION_REFUSED;
                spec.help = "it " ALTERATION_REFUSAL;
            }
            spec.apply = apply_row;
            spec.field = i * COUNT_OF(parts) + p;
            ARENA_PUSH(arena, specs, count, spec);
        }
    }
    return (struct option_table){specs, count, .stops_at_operand = !alters};
}
