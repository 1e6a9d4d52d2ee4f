/* attributes.c - the options of qsub and qalter and the attributes of -W: a row each, and what it
 * means. */

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/indexset.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/pbs/paths.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/limits.h"
#include "model/staging.h"
#include "model/wire.h"

enum {
    LOWEST_PRIORITY = -1024,
    HIGHEST_PRIORITY = 1023,
    WIDEST_UMASK = 0777,
};

static char *copy(const struct pbs_request *request, const char *text)
{
    return arena_strdup(request->options->notices.arena, text);
}

static char *from_here(const struct pbs_request *request, const char *path)
{
    if (strcmp(path, ".") == 0 || *path == '/')
        return copy(request, *path == '/' ? path : request->folder);
    return arena_printf(request->options->notices.arena, "%s/%s", request->folder, path);
}

static enum err_code check_letters(const char *text, const char *letters, struct err *err)
{
    if (!*text || text[strspn(text, letters)] || (strchr(text, 'n') && text[1]))
        return err_set(err, ERR_INVALID, "'%.60s' is not made of the letters %s%s", text, letters,
                       strchr(letters, 'n') ? ", with n only by itself" : "");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_name)
{
    if (!*setting->value || strlen(setting->value) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_INVALID, "a name has from 1 to %d bytes", LIMIT_NAME_BYTES);
    request->submit->request->name = copy(request, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_account)
{
    const char *account = pbs_value(request->options, "Account_Name");
    request->submit->request->account = copy(request, account ? account : setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_comment)
{
    request->submit->request->comment = copy(request, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_begin)
{
    return pbs_parse_instant(setting->value, request->now_ms, &request->submit->request->begin_ms,
                             err);
}

PBS_TRANSLATOR(set_checkpoint)
{
    static char *const never[] = {"n", "none", "u"};
    if (strcmp(setting->value, "wd") == 0)
        return err_set(err, ERR_INVALID,
                       "-cwd is Grid Engine's; in PBS, use `cd $PBS_O_WORKDIR` or -d .");
    if (!strings_contain(never, COUNT_OF(never), setting->value))
        pbs_notice_ignored(request, setting, "jobs are not checkpointed");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_folder)
{
    request->submit->request->batch->work_folder = from_here(request, setting->value);
    return ERR_NONE;
}

/* [HOST:]PATH. Every node writes the file itself, so a host only makes the path start at home. */
PBS_TRANSLATOR(set_path)
{
    struct arena *arena = request->options->notices.arena;
    const char *path = setting->value;
    size_t host = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-");
    if (host > 0 && path[host] == ':')
        path = arena_printf(arena, "%s%s", path[host + 1] == '/' ? "" : "~/", path + host + 1);
    struct stat status;
    bool is_folder = stat(from_here(request, path), &status) == 0 && S_ISDIR(status.st_mode);
    Batch *batch = request->submit->request->batch;
    *(*setting->name == 'O' ? &batch->output : &batch->error) = arena_printf(
        arena, "%s%s", path, is_folder && *path && path[strlen(path) - 1] != '/' ? "/" : "");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_arguments)
{
    struct words words = {.rules.hash_in_words = true};
    TRY(words_split(setting->value, request->options->notices.arena, &words, err));
    request->arguments = words.items;
    request->argument_count = words.count;
    return ERR_NONE;
}

PBS_TRANSLATOR(set_hold)
{
    request->submit->hold = strcmp(setting->value, "n") != 0;
    return check_letters(setting->value, "uosn", err);
}

PBS_TRANSLATOR(set_interactive)
{
    bool interactive = false;
    TRY(pbs_parse_flag(setting->value, &interactive, err));
    request->submit->request->interactive = interactive;
    return ERR_NONE;
}

PBS_TRANSLATOR(check_join)
{
    static char *const ways[] = {"oe", "eo", "n"};
    if (!strings_contain(ways, COUNT_OF(ways), setting->value))
        return err_set(err, ERR_INVALID, "'%.60s' is not one of oe, eo and n", setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(check_keep)
{
    return check_letters(setting->value, "oedn", err);
}

PBS_TRANSLATOR(set_removal)
{
    Batch *batch = request->submit->request->batch;
    batch->success_removes_output = strchr(setting->value, 'o') != NULL;
    batch->success_removes_error = strchr(setting->value, 'e') != NULL;
    return check_letters(setting->value, "oe", err);
}

PBS_TRANSLATOR(set_throttle)
{
    return pbs_parse_count(setting->value, 0, &request->submit->array_throttle, err);
}

PBS_TRANSLATOR(set_array)
{
    const char *other = *setting->name == 'a' ? "job_array_request" : "array_indices_submitted";
    const struct pbs_setting *rival = pbs_setting(request->options, other);
    if (rival && rival->layer == setting->layer)
        return err_set(err, ERR_INVALID, "-t and -J cannot go together");
    if (rival && rival->layer > setting->layer)
        return ERR_NONE;
    char *most = copy(request, setting->value);
    request->submit->array_tasks = strsep(&most, "%");
    if (most)
        TRY(pbs_parse_count(most, 0, &request->submit->array_throttle, err));
    AUTO_INDEXSET struct indexset checked = {0};
    return indexset_parse(&checked, request->submit->array_tasks, err);
}

PBS_TRANSLATOR(set_mail_events)
{
    static const uint32_t events[128] = {
        ['a'] = MAIL_EVENT__MAIL_ABORT,     ['b'] = MAIL_EVENT__MAIL_BEGIN,
        ['e'] = MAIL_EVENT__MAIL_END,       ['f'] = MAIL_EVENT__MAIL_FAIL,
        ['j'] = MAIL_EVENT__MAIL_EACH_TASK,
    };
    TRY(check_letters(setting->value, "abefjpn", err));
    JobRequest *job = request->submit->request;
    job->mail_events = 0;
    for (const char *at = setting->value; *at; at++)
        job->mail_events |= events[(size_t)*at];
    return ERR_NONE;
}

PBS_TRANSLATOR(set_mail_users)
{
    request->submit->request->mail_to = copy(request, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_exclusive)
{
    bool exclusive = false;
    TRY(pbs_parse_flag(setting->value, &exclusive, err));
    request->submit->request->resources->exclusive |= exclusive;
    return ERR_NONE;
}

PBS_TRANSLATOR(set_priority)
{
    int64_t priority = 0;
    TRY(number_parse(setting->value, LOWEST_PRIORITY, HIGHEST_PRIORITY, &priority, err));
    request->submit->request->nice = (int32_t)GREATER(-priority, 0);
    if (priority > 0)
        pbs_notice_ignored(request, setting, "a job cannot go ahead, but others can go below 0");
    return ERR_NONE;
}

PBS_TRANSLATOR(set_queue)
{
    Resources *resources = request->submit->request->resources;
    char *server = copy(request, setting->value);
    char *queue = strsep(&server, "@");
    request->server = server;
    if (*queue)
        ARENA_PUSH(request->options->notices.arena, resources->partitions, resources->n_partitions,
                   queue);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_rerunnable)
{
    bool rerunnable = false;
    TRY(pbs_parse_flag(setting->value, &rerunnable, err));
    request->submit->request->no_requeue = !rerunnable;
    return ERR_NONE;
}

/* Of VALUE[@HOST],..., the one for any host, or else the first. */
static char *for_any_host(const struct pbs_request *request, const char *text)
{
    char *list = copy(request, text);
    char *first = list;
    for (char *item = NULL; (item = strsep(&list, ","));)
        if (!strchr(item, '@'))
            return item;
    return strsep(&first, "@");
}

PBS_TRANSLATOR(set_shell)
{
    char *shell = for_any_host(request, setting->value);
    request->submit->request->batch->interpreter = shell;
    return *shell ? ERR_NONE : err_set(err, ERR_INVALID, "it names no shell");
}

PBS_TRANSLATOR(set_user)
{
    request->submit->as_user = for_any_host(request, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_group)
{
    request->group = for_any_host(request, setting->value);
    return ERR_NONE;
}

PBS_TRANSLATOR(set_depend)
{
    TRY(pbs_parse_depend(setting->value, request->options->notices.arena, &request->depend, err));
    request->submit->dependencies = request->depend.after;
    return ERR_NONE;
}

/* PBS has one symbol, for an array's index, and a '%' is only itself. */
PBS_TRANSLATOR(add_staging)
{
    AUTO_BUF struct buf list = {0};
    for (const char *at = setting->value; *at; at++) {
        if (text_starts_with(at, PBS_INDEX_SYMBOL)) {
            buf_add_text(&list, "%a");
            at += strlen(PBS_INDEX_SYMBOL) - 1;
        } else {
            buf_add_repeated(&list, *at, *at == '%' ? 2 : 1);
        }
    }
    bool is_inward = strcmp(setting->name, "stagein") == 0;
    return staging_ask_for(request->submit->request,
                           is_inward ? ERRAND__KIND__STAGE_IN : ERRAND__KIND__STAGE_OUT,
                           buf_text(&list), request->options->notices.arena, err);
}

PBS_TRANSLATOR(set_block)
{
    return pbs_parse_flag(setting->value, &request->blocks, err);
}

PBS_TRANSLATOR(set_umask)
{
    char *end = NULL;
    unsigned long mask = strtoul(setting->value, &end, 8);
    if (*end || mask > WIDEST_UMASK)
        return err_set(err, ERR_INVALID, "'%.60s' is not an octal mask such as 022",
                       setting->value);
    request->submit->request->batch->umask = (uint32_t)mask;
    request->has_umask = true;
    return ERR_NONE;
}

PBS_TRANSLATOR(set_sandbox)
{
    Batch *batch = request->submit->request->batch;
    batch->starts_in_tmp = strcasecmp(setting->value, "private") == 0;
    if (strcasecmp(setting->value, "o_workdir") == 0)
        batch->work_folder = copy(request, request->folder);
    else if (!batch->starts_in_tmp && strcasecmp(setting->value, "home") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither PRIVATE nor HOME", setting->value);
    return ERR_NONE;
}

/* Moab's extensions, as in x=advres:NAME, are resources by another spelling. */
PBS_TRANSLATOR(set_extensions)
{
    struct arena *arena = request->options->notices.arena;
    char *list = copy(request, setting->value);
    for (char *value = NULL; (value = strsep(&list, ";"));) {
        char *name = strsep(&value, ":=");
        for (char *at = name; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        struct pbs_setting resource = *setting;
        resource.name = arena_printf(arena, PBS_RESOURCE "%s", name);
        resource.value = value ? value : "true";
        if (*name && !pbs_setting(request->options, resource.name))
            ARENA_PUSH(arena, request->options->settings, request->options->count, resource);
        if (request->options->count > LIMIT_NAMED_RESOURCES)
            return err_set(err, ERR_TOO_BIG, "a job may have %d resources", LIMIT_NAMED_RESOURCES);
    }
    return ERR_NONE;
}

/* Those with a letter come first. -W sets any that has a name, and a row with a name but no
 * translator is read where it acts. qalter refuses one that does not end in ALTERS. */
static const struct pbs_name attributes[] = {
    {"Execution_Time", set_begin, "start no sooner than [[[[CC]YY]MM]DD]hhmm[.SS]", .letter = 'a',
     "TIME", ALTERS(BEGIN_MS)},
    {"Account_Name", set_account, "the account to charge", .letter = 'A', "ACCOUNT",
     ALTERS(ACCOUNT)},
    {.help = "qsub waits a minute for the controller", OPTION_IGNORED, 'b', "SECONDS"},
    {"Checkpoint", set_checkpoint, "n, as jobs are not checkpointed; any other value is ignored",
     .letter = 'c', "WHEN", ALTERS_APART},
    {"prefix", NULL, "what directives start with, in place of #PBS", .letter = 'C', "PREFIX"},
    {"init_work_dir", set_folder, "start there, and not at home (Torque)", .letter = 'd', "FOLDER",
     .traits = PBS_OF_TORQUE, ALTERS(MANNER_OF_RUNNING)},
    {.help = "a job cannot have a root directory of its own", OPTION_REFUSED, 'D', "FOLDER"},
    {"Error_Path", set_path, "the file or folder for standard error", .letter = 'e', "PATH",
     ALTERS(MANNER_OF_RUNNING)},
    {.help = "qsub leaves no process behind, and a job that loses a node is requeued",
     OPTION_IGNORED,
     'f'},
    {"job_arguments", set_arguments, "the script's arguments (Torque)", .letter = 'F', "ARGUMENTS",
     .traits = PBS_OF_TORQUE},
    {.help = "it is for Windows", OPTION_REFUSED, 'G'},
    {"Hold_Types", set_hold, "hold the job", .letter = 'h', ALTERS_APART},
    {.help = "an array's waiting tasks cost nothing", OPTION_IGNORED, 'i', "COUNT"},
    {"interactive", set_interactive, "give a shell on the job's first node", .letter = 'I'},
    {"Join_Path", check_join, "join the streams into the output file, or the error file",
     .letter = 'j', "oe|eo|n", .traits = PBS_KEPT, ALTERS(MANNER_OF_RUNNING)},
    {"array_indices_submitted", set_array, "an array (Pro)", .letter = 'J', "X-Y[:Z][%MOST]",
     .traits = PBS_KEPT | PBS_OF_PRO},
    {"Keep_Files", check_keep, "keep o and e in the home folder; with d, at their own paths",
     .letter = 'k', "STREAMS", .traits = PBS_KEPT, ALTERS(MANNER_OF_RUNNING)},
    {.help = "SIGKILL comes 30 seconds after SIGTERM", OPTION_IGNORED, 'K', "SECONDS"},
    {.help = "resources: nodes, select, place, walltime, mem...", .letter = 'l', "NAME=VALUE,..."},
    {"Resource_Request_2", NULL, "tasks, with lprocs, memory and gpus for each (Torque)",
     .letter = 'L', "tasks=N:...", .traits = PBS_KEPT | PBS_OF_TORQUE, ALTERS(ALL_RESOURCES)},
    {"Mail_Points", set_mail_events, "mail on abort, begin, end or failure, or n for never",
     .letter = 'm', "EVENTS", ALTERS(MAIL_EVENTS)},
    {"Mail_Users", set_mail_users, "where mail goes", .letter = 'M', "ADDRESSES", ALTERS(MAIL_TO)},
    {"node_exclusive", set_exclusive, "have whole nodes (Torque)", .letter = 'n',
     .traits = PBS_KEPT | PBS_OF_TORQUE, ALTERS(ALL_RESOURCES)},
    {"Job_Name", set_name, "the job's name", .letter = 'N', "NAME", ALTERS(NAME)},
    {"Output_Path", set_path, "the file or folder for standard output", .letter = 'o', "PATH",
     ALTERS(MANNER_OF_RUNNING)},
    {"Priority", set_priority, "below 0, go behind other jobs", .letter = 'p', "PRIORITY",
     ALTERS(NICE)},
    {"project", set_account, "the account to charge, unless -A gives one", .letter = 'P', "PROJECT",
     .traits = PBS_KEPT, ALTERS(ACCOUNT)},
    {"queue", set_queue, "the partition", .letter = 'q', "QUEUE[@SERVER]", ALTERS(PARTITIONS)},
    {"Rerunable", set_rerunnable, "whether the job may be run again", .letter = 'r', "y|n",
     ALTERS(NO_REQUEUE)},
    {"Remove_Files", set_removal, "remove these files if the job succeeds (Pro)", .letter = 'R',
     "o|e|oe", .traits = PBS_KEPT | PBS_OF_PRO, ALTERS(MANNER_OF_RUNNING)},
    {"Shell_Path_List", set_shell, "the program that reads the script", .letter = 'S', "SHELL",
     ALTERS(MANNER_OF_RUNNING)},
    {"job_array_request", set_array, "an array, as in 1,10,50-100%5 (Torque)", .letter = 't',
     "TASKS[%MOST]", .traits = PBS_KEPT | PBS_OF_TORQUE},
    {.help = "prologs are the site's", OPTION_REFUSED, 'T', "NAME"},
    {"User_List", set_user, "the user to run as, who must be the submitter", .letter = 'u', "USER"},
    {"Variable_List", NULL, "pass these variables", .letter = 'v', "NAME[=VALUE],...",
     .traits = PBS_ADDS_UP},
    {"all_variables", NULL, "pass all variables", .letter = 'V'},
    {"work_dir", NULL, "the value of PBS_O_WORKDIR (Torque)", .letter = 'w', "FOLDER",
     .traits = PBS_OF_TORQUE},
    {.help = "depend, block, group_list, umask, sandbox...", .letter = 'W', "NAME=VALUE,..."},
    {"run_script", NULL, "with -I, run the operand in place of a shell (Torque)", .letter = 'x',
     .traits = PBS_OF_TORQUE},
    {"forward_x11", NULL, "with -I, forward your display", .letter = 'X'},
    {"quiet", NULL, "do not print the job's id", .letter = 'z'},

    {"block", set_block, "wait for the job, and exit with its status", .traits = PBS_OF_PRO},
    {"comment", set_comment, "a comment", ALTERS(COMMENT)},
    {"depend", set_depend,
     "after, afterok, afternotok, afterany, their kin for arrays, before and on",
     .traits = PBS_KEPT, ALTERS(DEPENDENCIES)},
    {"group_list", set_group, "the group to run in, which must be one of the submitter's",
     .traits = PBS_KEPT},
    {"max_run_subjobs", set_throttle, "the most tasks of an array to run at once",
     .traits = PBS_OF_PRO, ALTERS(THROTTLE)},
    {"sandbox", set_sandbox, "PRIVATE starts the job in its own temporary folder",
     .traits = PBS_KEPT | PBS_OF_PRO, ALTERS(MANNER_OF_RUNNING)},
    {"stagein", add_staging, "LOCAL@HOST:PATH,..., copied in before the job starts",
     .traits = PBS_ADDS_UP},
    {"stageout", add_staging, "LOCAL@HOST:PATH,..., copied out after it ends",
     .traits = PBS_ADDS_UP},
    {"umask", set_umask, "the job's umask", ALTERS(MANNER_OF_RUNNING)},
    {"x", set_extensions, "NAME:VALUE;..., read as -l NAME=VALUE",
     .traits = PBS_ADDS_UP | PBS_OF_TORQUE, ALTERS(ALL_RESOURCES)},
    {"release_nodes_on_stageout", .help = "a job always gives up its nodes before its stage-out",
     OPTION_IGNORED},
    {"run_count", .help = "a job is not held for being run often", OPTION_IGNORED},
    {"tolerate_node_failures", .help = "a job that loses a node is requeued", OPTION_IGNORED},
};

const struct pbs_names pbs_attribute_names = {attributes, COUNT_OF(attributes)};
