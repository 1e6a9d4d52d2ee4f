#include "dialect/pbs/options.h"

#include <ctype.h>
#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/limits.h"

/* The attribute that each letter sets. */
static const char *const attributes[128] = {
    ['a'] = "Execution_Time",
    ['A'] = "Account_Name",
    ['c'] = "Checkpoint",
    ['C'] = "prefix",
    ['d'] = "init_work_dir",
    ['e'] = "Error_Path",
    ['F'] = "job_arguments",
    ['h'] = "Hold_Types",
    ['I'] = "interactive",
    ['j'] = "Join_Path",
    ['J'] = "array_indices_submitted",
    ['k'] = "Keep_Files",
    ['L'] = "Resource_Request_2",
    ['m'] = "Mail_Points",
    ['M'] = "Mail_Users",
    ['n'] = "node_exclusive",
    ['N'] = "Job_Name",
    ['o'] = "Output_Path",
    ['p'] = "Priority",
    ['P'] = "project",
    ['q'] = "queue",
    ['r'] = "Rerunable",
    ['R'] = "Remove_Files",
    ['S'] = "Shell_Path_List",
    ['t'] = "job_array_request",
    ['u'] = "User_List",
    ['v'] = "Variable_List",
    ['V'] = "all_variables",
    ['w'] = "work_dir",
    ['x'] = "run_script",
    ['X'] = "forward_x11",
    ['z'] = "quiet",
};

static struct pbs_setting *find(const struct pbs_options *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++)
        if (*options->settings[i].name == *name && strcmp(options->settings[i].name, name) == 0)
            return &options->settings[i];
    return NULL;
}

const struct pbs_setting *pbs_setting(const struct pbs_options *options, const char *name)
{
    return find(options, name);
}

const char *pbs_value(const struct pbs_options *options, const char *name)
{
    const struct pbs_setting *setting = find(options, name);
    return setting ? setting->value : NULL;
}

const char *pbs_attribute(const JobRequest *request, const char *name)
{
    for (size_t i = 0; request->batch && i < request->batch->n_attributes; i++)
        if (strcmp(request->batch->attributes[i]->name, name) == 0)
            return request->batch->attributes[i]->value;
    return NULL;
}

static enum err_code record(struct pbs_options *options, char letter, const char *name,
                            const char *value, struct err *err)
{
    struct arena *arena = options->notices.arena;
    struct pbs_setting setting = {name, value, options->layer, options->line, letter};
    bool adds_up = letter == 'v' || strcmp(name, "x") == 0 || text_starts_with(name, "stage");
    struct pbs_setting *earlier = adds_up ? NULL : find(options, name);
    if (earlier && letter == 'L' && earlier->layer == setting.layer)
        setting.value = arena_printf(arena, "%s+%s", earlier->value, value);
    if (earlier && earlier->layer <= setting.layer)
        *earlier = setting;
    else if (!earlier)
        ARENA_PUSH(arena, options->settings, options->count, setting);
    if (options->count > LIMIT_NAMED_RESOURCES ||
        (letter == 'L' && strlen(setting.value) > LIMIT_DISPLAYED_COMMAND_BYTES))
        return err_set(err, ERR_TOO_BIG,
                       "a job may have %d options and resources, and %d bytes of -L",
                       LIMIT_NAMED_RESOURCES, LIMIT_DISPLAYED_COMMAND_BYTES);
    return ERR_NONE;
}

static enum err_code set(void *options, const struct option_spec *option, const char *value,
                         struct err *err)
{
    const char *unsaid = option->letter == 'h' ? "u" : "True";
    return record(options, option->letter, attributes[(size_t)option->letter],
                  value ? value : unsaid, err);
}

static const struct pbs_name *find_resource(const char *name)
{
    for (size_t i = 0; i < pbs_resource_names.count; i++)
        if (strcasecmp(pbs_resource_names.rows[i].name, name) == 0)
            return &pbs_resource_names.rows[i];
    return NULL;
}

/* "name=value,name=value". A value may hold commas, as depend=afterok:1,afterany:2 does. */
static enum err_code set_each(void *settings, const struct option_spec *option, const char *value,
                              struct err *err)
{
    struct pbs_options *options = settings;
    struct arena *arena = options->notices.arena;
    if (strlen(value) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "-%c has more than %d bytes", option->letter,
                       LIMIT_REQUEST_BYTES);
    char *list = arena_strdup(arena, value);
    for (char *item = NULL; (item = pbs_next_item(&list, ','));) {
        if (!*item)
            continue;
        bool takes_commas = option->letter == 'W' || text_starts_with(item, "hostlist=");
        while (takes_commas && list && *list && list[strcspn(list, ",=")] != '=') {
            list[-1] = ',';
            pbs_next_item(&list, ',');
        }
        const char *text = pbs_cut_value(item);
        const struct pbs_name *known = option->letter == 'l' ? find_resource(item) : NULL;
        /* A bare name is a yes; but in "walltime = 5" it is a mistake. */
        if (!text && option->letter == 'l' && isalpha((unsigned char)*item) &&
            (!known || strcmp(known->name, "wd") == 0))
            text = "true";
        if (!text || !*text || !*item)
            return err_set(err, ERR_INVALID,
                           "illegal -%c value: '%.60s' is not NAME=VALUE, which takes no blanks",
                           option->letter, item);
        const char *name = known ? known->name : item;
        if (option->letter == 'l')
            name = arena_printf(arena, PBS_RESOURCE "%s", name);
        TRY(record(options, option->letter, name, text, err));
    }
    return ERR_NONE;
}

static void notice_ignored(void *settings, const char *text)
{
    struct pbs_options *options = settings;
    notices_add(&options->notices, "%s%s%s", options->line ? options->line : "",
                options->line ? ": " : "", text);
}

#define AT(member) offsetof(struct pbs_options, member)

static const struct option_spec rows[] = {
    {NULL, 'a', "TIME", set, 0, "start no sooner than [[[[CC]YY]MM]DD]hhmm[.SS]"},
    {NULL, 'A', "ACCOUNT", set, 0, "the account to charge"},
    {NULL, 'b', "SECONDS", .help = "qsub waits a minute for the controller",
     .support = OPTION_IGNORED},
    {NULL, 'c', "WHEN", set, 0, "n, as jobs are not checkpointed; any other value is ignored"},
    {NULL, 'C', "PREFIX", set, 0, "what directives start with, in place of #PBS"},
    {NULL, 'd', "FOLDER", set, 0, "start there, and not at home (Torque)"},
    {NULL, 'D', "FOLDER", .help = "a job cannot have a root directory of its own",
     .support = OPTION_REFUSED},
    {NULL, 'e', "PATH", set, 0, "the file or folder for standard error"},
    {NULL, 'f', .help = "qsub leaves no process behind, and a job that loses a node is requeued",
     .support = OPTION_IGNORED},
    {NULL, 'F', "ARGUMENTS", set, 0, "the script's arguments (Torque)"},
    {NULL, 'G', .help = "it is for Windows", .support = OPTION_REFUSED},
    {NULL, 'h', NULL, set, 0, "hold the job"},
    {NULL, 'i', "COUNT", .help = "an array's waiting tasks cost nothing",
     .support = OPTION_IGNORED},
    {NULL, 'I', NULL, set, 0, "give a shell on the job's first node"},
    {NULL, 'j', "oe|eo|n", set, 0, "join the streams into the output file, or the error file"},
    {NULL, 'J', "X-Y[:Z][%MOST]", set, 0, "an array (Pro)"},
    {NULL, 'k', "STREAMS", set, 0, "keep o and e in the home folder; with d, at their own paths"},
    {NULL, 'K', "SECONDS", .help = "SIGKILL comes 30 seconds after SIGTERM",
     .support = OPTION_IGNORED},
    {NULL, 'l', "NAME=VALUE,...", set_each, 0, "resources: nodes, select, place, walltime, mem..."},
    {NULL, 'L', "tasks=N:...", set, 0, "tasks, with lprocs, memory and gpus for each (Torque)"},
    {NULL, 'm', "EVENTS", set, 0, "mail on abort, begin, end or failure, or n for never"},
    {NULL, 'M', "ADDRESSES", set, 0, "where mail goes"},
    {NULL, 'n', NULL, set, 0, "have whole nodes (Torque)"},
    {NULL, 'N', "NAME", set, 0, "the job's name"},
    {NULL, 'o', "PATH", set, 0, "the file or folder for standard output"},
    {NULL, 'p', "PRIORITY", set, 0, "below 0, go behind other jobs"},
    {NULL, 'P', "PROJECT", set, 0, "the account to charge, unless -A gives one"},
    {NULL, 'q', "QUEUE[@SERVER]", set, 0, "the partition"},
    {NULL, 'r', "y|n", set, 0, "whether the job may be run again"},
    {NULL, 'R', "o|e|oe", set, 0, "remove these files if the job succeeds (Pro)"},
    {NULL, 'S', "SHELL", set, 0, "the program that reads the script"},
    {NULL, 't', "TASKS[%MOST]", set, 0, "an array, as in 1,10,50-100%5 (Torque)"},
    {NULL, 'T', "NAME", .help = "prologs are the site's", .support = OPTION_REFUSED},
    {NULL, 'u', "USER", set, 0, "the user to run as, who must be the submitter"},
    {NULL, 'v', "NAME[=VALUE],...", set, 0, "pass these variables"},
    {NULL, 'V', NULL, set, 0, "pass all variables"},
    {NULL, 'w', "FOLDER", set, 0, "the value of PBS_O_WORKDIR (Torque)"},
    {NULL, 'W', "NAME=VALUE,...", set_each, 0, "depend, block, group_list, umask, sandbox..."},
    {NULL, 'x', NULL, set, 0, "with -I, run the operand in place of a shell (Torque)"},
    {NULL, 'X', NULL, set, 0, "with -I, forward your display"},
    {NULL, 'z', NULL, set, 0, "do not print the job's id"},
    {"help", 0, NULL, option_set_flag, AT(wants_help), "show this help"},
    {"version", 0, NULL, option_set_flag, AT(wants_version), "show the version"},
};

const struct option_table pbs_job_options = {rows, COUNT_OF(rows), .on_ignored = notice_ignored};

/* In `-v a=1, b=2` the list goes on after the blank. The copy is NULL-ended. */
static char **join_lists(char **words, size_t *count, struct arena *arena)
{
    char **joined = NULL;
    size_t length = 0;
    for (size_t i = 0; i < *count; i++) {
        AUTO_BUF struct buf word = {0};
        buf_add_text(&word, words[i]);
        while (i + 1 < *count && word.len && word.data[word.len - 1] == ',' &&
               *words[i + 1] != '-' && strchr(words[i + 1], '='))
            buf_add_text(&word, words[++i]);
        ARENA_PUSH(arena, joined, length, arena_strdup(arena, buf_text(&word)));
    }
    *count = length;
    ARENA_PUSH(arena, joined, length, NULL);
    return joined;
}

enum err_code pbs_read_command_line(struct pbs_options *options, int argc, char **argv,
                                    struct err *err)
{
    size_t count = 1;
    while (count < (size_t)argc && strcmp(argv[count], "--") != 0)
        count++;
    if (count < (size_t)argc)
        options->command = argv + count + 1;
    char **words = join_lists(argv, &count, options->notices.arena);
    options->layer = PBS_FROM_COMMAND_LINE;
    int first = 0;
    TRY(options_parse(&pbs_job_options, (int)count, words, options, &first, err));
    options->operands = words + first;
    options->operand_count = count - (size_t)first;
    return ERR_NONE;
}

static enum err_code obey(void *context, const char *where, char **words, size_t count,
                          struct err *err)
{
    struct pbs_options *options = context;
    options->line = where;
    words = join_lists(words, &count, options->notices.arena);
    int first = 0;
    TRY(options_parse(&pbs_job_options, (int)count, words, options, &first, err));
    if ((size_t)first < count)
        notices_add(
            &options->notices,
            "%s: '%.60s'%s is ignored: it is no option, and a value with blanks needs quotes",
            where, words[first], (size_t)first + 1 < count ? " with what follows" : "");
    return ERR_NONE;
}

enum err_code pbs_read_directives(struct pbs_options *options, const struct buf *script,
                                  const char *name, const char *prefix, struct err *err)
{
    struct directive_rules rules = {
        .prefix = prefix ? prefix : PBS_PREFIX,
        .indented = true,
        .continues = true,
        .minds_others = true,
        .words = {.hash_in_words = true, .single_dashes = true},
    };
    options->layer = PBS_FROM_SCRIPT;
    TRY(directives_read(script, name, &rules, obey, options, &options->notices, err));
    options->line = NULL;
    return ERR_NONE;
}

void pbs_read_job(struct pbs_options *options, const JobRequest *request)
{
    for (size_t i = 0; i < LESSER(request->batch->n_attributes, LIMIT_NAMED_RESOURCES); i++) {
        struct pbs_setting setting = {request->batch->attributes[i]->name,
                                      request->batch->attributes[i]->value, PBS_FROM_JOB,
                                      .letter = 'W'};
        if (!find(options, setting.name))
            ARENA_PUSH(options->notices.arena, options->settings, options->count, setting);
    }
}

const char *pbs_setting_label(const struct pbs_options *options, const struct pbs_setting *setting)
{
    bool is_resource = text_starts_with(setting->name, PBS_RESOURCE);
    bool is_named = is_resource || setting->letter == 'W';
    return arena_printf(options->notices.arena, "%s%s-%c%s%.60s",
                        setting->origin ? setting->origin : "", setting->origin ? ": " : "",
                        is_resource ? 'l' : setting->letter, is_named ? " " : "",
                        is_named ? setting->name + (is_resource ? strlen(PBS_RESOURCE) : 0) : "");
}

Dialect pbs_flavour(const struct pbs_options *options, Dialect otherwise)
{
    static char *const of_pro[] = {PBS_RESOURCE "select", PBS_RESOURCE "place", "block", "sandbox",
                                   "max_run_subjobs"};
    static char *const of_torque[] = {PBS_RESOURCE "procs", PBS_RESOURCE "feature", "x"};
    bool pro = options->command;
    bool torque = false;
    for (size_t i = 0; i < options->count; i++) {
        const struct pbs_setting *setting = &options->settings[i];
        pro |= strchr("JR", setting->letter) ||
               strings_contain(of_pro, COUNT_OF(of_pro), setting->name);
        torque |= strchr("dFLntwx", setting->letter) ||
                  strings_contain(of_torque, COUNT_OF(of_torque), setting->name);
    }
    if (pro == torque)
        return otherwise;
    return pro ? DIALECT__PBS_PRO : DIALECT__TORQUE;
}
