/* The rows of qsub, qrsh, qlogin and qalter, and what each does to the options. */
#include <string.h>

#include "base/number.h"
#include "dialect/sge/options.h"
#include "dialect/sge/resources.h"

enum {
    LOWEST_PRIORITY = -1023,
    HIGHEST_PRIORITY = 1024,
};

#define AT(member) offsetof(struct sge_options, member)
#define SETTER(name) \
    static enum err_code name(void *settings, UNUSED const struct option_spec *option, \
                              UNUSED const char *value, UNUSED struct err *err)

static struct arena *arena_of(const struct sge_options *options)
{
    return options->reading.notices.arena;
}

static struct sge_wishes *wishes_of(struct sge_options *options)
{
    return options->reads_soft ? &options->soft : &options->hard;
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
    ((struct sge_options *)settings)->job.name = (char *)value;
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
    return sge_parse_date(value, options->reading.now_ms, &options->begin_ms, err);
}

SETTER(set_priority)
{
    struct sge_options *options = settings;
    options->has_priority = true;
    if (number_parse(value, LOWEST_PRIORITY, HIGHEST_PRIORITY, &options->priority, err))
        return err_prefix(err, "invalid priority");
    return ERR_NONE;
}

SETTER(set_throttle)
{
    struct sge_options *options = settings;
    options->has_throttle = true;
    return number_parse(value, 0, INT32_MAX, &options->throttle, err);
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
    options->has_mail = true;
    TRY(sge_parse_mail(value, &options->mail_events, err));
    if (strchr(value, 's'))
        sge_notice(options, "-m s is ignored: no mail tells of a suspension");
    return ERR_NONE;
}

SETTER(set_validation)
{
    if (strlen(value) != 1 || !strchr("ewnpv", *value))
        return err_set(err, ERR_INVALID, "invalid option argument \"%.60s\"; give e, w, n, p or v",
                       value);
    ((struct sge_options *)settings)->only_tests = strchr("pv", *value);
    return ERR_NONE;
}

/* -ac adds, -dc deletes, and -sc starts afresh. */
SETTER(change_context)
{
    struct sge_options *options = settings;
    struct sge_list entries = {0};
    TRY(sge_list_add(&entries, value, ",", arena_of(options), err));
    options->has_context = true;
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
    struct sge_options *options = settings;
    *options = (struct sge_options){options->reading};
    return ERR_NONE;
}

SETTER(read_file)
{
    return sge_read_option_file(settings, value, err);
}

#define IGNORED(name, value, why) \
    { \
        name, 0, value, .help = (why), .support = OPTION_IGNORED \
    }
#define REFUSED(name, value, why) \
    { \
        name, 0, value, .help = (why), .support = OPTION_REFUSED \
    }

static const struct option_spec shared[] = {
    {"@", 0, "FILE", read_file, 0, "read options from a file"},
    {"A", 0, "TEXT", option_set_text, AT(job.wckey), "a label for accounting: the job's wckey"},
    {"a", 0, "TIME", set_begin, 0, "start no sooner than [[CC]YY]MMDDhhmm[.SS]"},
    {"ac", 0, "NAME=VALUE,...", change_context, 0, "add to the job's context"},
    {"ar", 0, "NAME", option_set_text, AT(reservation), "run in this reservation"},
    IGNORED("binding", "{env|pe|set} STRATEGY", "a job is always confined to its own cores"),
    IGNORED("c", "WHEN", "there are no checkpoints; exit with 99 to be run again"),
    IGNORED("ckpt", "NAME", "there are no checkpoints; exit with 99 to be run again"),
    {"clear", 0, NULL, clear, 0, "forget all earlier options"},
    {"cwd", 0, NULL, set_current_folder, 0, "start in the current directory, not at home"},
    {"dc", 0, "NAME,...", change_context, 0, "delete from the job's context"},
    IGNORED("dl", "TIME", "priority does not rise towards a deadline"),
    {"e", 0, "PATH", option_set_text, AT(batch.error), "the file or directory for standard error"},
    {"hard", 0, NULL, set_hardness, 0, "the -l and -q that follow must be met"},
    {"help", 0, NULL, option_set_flag, AT(help), "show this help"},
    {"hold_jid", 0, "JOBS", add_to_list, AT(predecessors),
     "wait for these ids, names or patterns to end"},
    {"i", 0, "PATH", option_set_text, AT(batch.input), "the file for standard input"},
    {"j", 0, "y|n", set_answer, AT(join), "send errors to the output file"},
    REFUSED("jc", "CLASS", "there are no job classes; give the class's own options"),
    IGNORED("js", "SHARE", "a user's jobs are ordered by -p"),
    REFUSED("jsv", "URL", "only the site's submit_hook checks jobs"),
    {"l", 0, "NAME=VALUE,...", add_resources, 0, "ask for resources; memory is for each slot"},
    {"M", 0, "ADDRESSES", add_to_list, AT(mail_to), "where to send mail"},
    {"m", 0, "b|e|a|n", add_mail_events, 0, "mail at the beginning, the end, an abort, or never"},
    {"masterq", 0, "QUEUES", add_to_list, AT(master_queues),
     "the queue of the first slot, and so of all"},
    {"N", 0, "NAME", set_name, 0, "the job's name"},
    {"notify", 0, NULL, option_set_flag, AT(notify),
     "send SIGUSR2 before a kill, and SIGUSR1 before a suspension"},
    {"o", 0, "PATH", option_set_text, AT(batch.output),
     "the file or directory for standard output"},
    IGNORED("ot", "TICKETS", "there are no tickets"),
    {"P", 0, "PROJECT", option_set_text, AT(job.account), "the account to charge"},
    {"p", 0, "PRIORITY", set_priority, 0, "from -1023 to 1024; only the staff may go above 0"},
    {"pe", 0, "NAME SLOTS", set_parallel, AT(parallel),
     "n, n-m, -m or n- slots in one matching parallel environment"},
    {"q", 0, "QUEUES", add_queues, 0, "run in one of these: QUEUE, QUEUE@HOST or QUEUE@@FEATURE"},
    {"R", 0, "y|n", set_answer, AT(reserve), "keep room while it waits, as is done for any job"},
    {"r", 0, "y|n", set_answer, AT(rerun), "run it again if a node fails"},
    {"S", 0, "PATH", option_set_text, AT(shell), "the program that reads the script"},
    {"sc", 0, "NAME=VALUE,...", change_context, 0, "replace the job's context"},
    {"soft", 0, NULL, set_hardness, 0, "hosts and queues later on the line are only tried first"},
    {"wd", 0, "DIRECTORY", option_set_text, AT(work_folder), "start in this directory"},
};

static const struct option_spec submitting[] = {
    {"b", 0, "y|n", set_answer, AT(binary), "the operand is a command, not a script"},
    {"C", 0, "PREFIX", option_set_text, AT(prefix), "what directives start with, in place of #$"},
    {"h", 0, NULL, option_set_flag, AT(hold), "hold it until qrls"},
    {"now", 0, "y|n", set_answer, AT(now), "start at once or not at all"},
    {"V", 0, NULL, option_set_flag, AT(all_variables), "pass on the whole environment"},
    {"v", 0, "NAME[=VALUE],...", add_variables, AT(variables), "pass on these variables"},
    {"verify", 0, NULL, option_set_flag, AT(only_shows), "show the job, and submit nothing"},
    {"w", 0, "e|w|n|p|v", set_validation, 0, "with p or v, only ask whether it could run"},
};

static const struct option_spec arrays[] = {
    {"hold_jid_ad", 0, "JOBS", add_to_list, AT(array_predecessors),
     "each task waits for its counterpart in these arrays"},
    {"tc", 0, "COUNT", set_throttle, 0, "run at most this many tasks at once"},
};

static const struct option_spec batch[] = {
    {"shell", 0, "y|n", set_answer, AT(through_shell), "with -b y, have a shell read the command"},
    {"sync", 0, "y|n", set_answer, AT(sync), "wait for the end, and exit with the job's status"},
    {"t", 0, "FIRST-LAST:STEP", set_range, AT(range), "make an array of these tasks"},
    {"terse", 0, NULL, option_set_flag, AT(terse), "print only the job's id"},
    IGNORED("pty", "y|n", "a batch job has no terminal"),
};

static const struct option_spec interactive[] = {
    {"display", 0, "DISPLAY", option_set_text, AT(display), "set DISPLAY to this"},
    {"inherit", 0, NULL, option_set_flag, AT(inherit),
     "run HOST COMMAND within the job that this is in"},
    {"noshell", 0, NULL, option_set_flag, AT(no_shell), "start the command without a shell"},
    {"nostdin", 0, NULL, option_set_flag, AT(no_stdin), "leave standard input unread"},
    {"pty", 0, "y|n", set_answer, AT(pty), "give the command a terminal"},
    {"verbose", 0, NULL, option_set_flag, AT(verbose), "tell of the job's progress"},
};

static const struct option_spec altering[] = {
    {"h", 0, "u|s|o|n|U|S|O", option_set_text, AT(holds), "set a hold, or in upper case lift it"},
    {"t", 0, "FIRST-LAST:STEP", set_range, AT(range), "change only these tasks"},
    {"u", 0, "USERS", option_set_text, AT(users), "change all these users' jobs"},
    REFUSED("V", NULL, "a job's environment is fixed when it is submitted"),
    REFUSED("v", "NAME[=VALUE],...", "a job's environment is fixed when it is submitted"),
    REFUSED("w", "e|w|n|p|v", "`drover why JOB` tells why a job waits"),
};

enum {
    INTERACTIVE = 1 << SGE_QRSH | 1 << SGE_QLOGIN
};

static const struct {
    struct option_table rows;
    unsigned commands;
} parts[] = {
    {{shared, COUNT_OF(shared)}, ~0U},
    {{submitting, COUNT_OF(submitting)}, 1 << SGE_QSUB | INTERACTIVE},
    {{arrays, COUNT_OF(arrays)}, 1 << SGE_QSUB | 1 << SGE_QALTER},
    {{batch, COUNT_OF(batch)}, 1 << SGE_QSUB},
    {{interactive, COUNT_OF(interactive)}, INTERACTIVE},
    {{altering, COUNT_OF(altering)}, 1 << SGE_QALTER},
};

bool sge_has_option(const char *name)
{
    for (size_t p = 0; p < COUNT_OF(parts); p++)
        for (size_t i = 0; i < parts[p].rows.count; i++)
            if (strcmp(parts[p].rows.options[i].name, name) == 0)
                return true;
    return false;
}

struct option_table sge_option_table(enum sge_command command, struct arena *arena)
{
    struct option_spec *rows = NULL;
    size_t count = 0;
    for (size_t p = 0; p < COUNT_OF(parts); p++)
        for (size_t i = 0; parts[p].commands & 1U << command && i < parts[p].rows.count; i++)
            ARENA_PUSH(arena, rows, count, parts[p].rows.options[i]);
    return (struct option_table){rows, count, .stops_at_operand = command != SGE_QALTER};
}
