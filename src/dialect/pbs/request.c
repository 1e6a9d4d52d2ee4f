#include "dialect/pbs/request.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/indexset.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/pbs/paths.h"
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

void pbs_notice_ignored(struct pbs_request *request, const struct pbs_setting *setting,
                        const char *why)
{
    if (setting->layer != PBS_FROM_JOB)
        notices_add(&request->options->notices, "%s is ignored: %s",
                    pbs_setting_label(request->options, setting), why);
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

/* A row with no translator is read elsewhere. */
static const struct pbs_name attributes[] = {
    {"Account_Name", set_account},
    {"Checkpoint", set_checkpoint},
    {"Error_Path", set_path},
    {"Execution_Time", set_begin},
    {"Hold_Types", set_hold},
    {"Job_Name", set_name},
    {"Join_Path", check_join},
    {"Keep_Files", check_keep},
    {"Mail_Points", set_mail_events},
    {"Mail_Users", set_mail_users},
    {"Output_Path", set_path},
    {"Priority", set_priority},
    {"Remove_Files", set_removal},
    {"Rerunable", set_rerunnable},
    {"Resource_Request_2"},
    {"Shell_Path_List", set_shell},
    {"User_List", set_user},
    {"Variable_List"},
    {"all_variables"},
    {"array_indices_submitted", set_array},
    {"forward_x11"},
    {"init_work_dir", set_folder},
    {"interactive", set_interactive},
    {"job_arguments", set_arguments},
    {"job_array_request", set_array},
    {"node_exclusive", set_exclusive},
    {"prefix"},
    {"project", set_account},
    {"queue", set_queue},
    {"quiet"},
    {"run_script"},
    {"work_dir"},

    {"block", set_block, "wait for the job, and exit with its status"},
    {"comment", set_comment, "a comment"},
    {"depend", set_depend,
     "after, afterok, afternotok, afterany, their kin for arrays, before and on"},
    {"group_list", set_group, "the group to run in, which must be one of the submitter's"},
    {"max_run_subjobs", set_throttle, "the most tasks of an array to run at once"},
    {"sandbox", set_sandbox, "PRIVATE starts the job in its own temporary folder"},
    {"stagein", add_staging, "LOCAL@HOST:PATH,..., copied in before the job starts"},
    {"stageout", add_staging, "LOCAL@HOST:PATH,..., copied out after it ends"},
    {"umask", set_umask, "the job's umask"},
    {"x", set_extensions, "NAME:VALUE;..., read as -l NAME=VALUE"},
    {"release_nodes_on_stageout", .help = "a job always gives up its nodes before its stage-out",
     OPTION_IGNORED},
    {"run_count", .help = "a job is not held for being run often", OPTION_IGNORED},
    {"tolerate_node_failures", .help = "a job that loses a node is requeued", OPTION_IGNORED},
};

const struct pbs_names pbs_attribute_names = {attributes, COUNT_OF(attributes)};

const struct pbs_name *pbs_find_name(const struct pbs_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->rows[i].name, name) == 0)
            return &names->rows[i];
    return NULL;
}

enum err_code pbs_translate(struct pbs_request *request, const struct pbs_setting *setting,
                            pbs_translate_fn *translate, struct err *err)
{
    if (translate(request, setting, err) == ERR_NONE)
        return ERR_NONE;
    err_prefix(err, "%s", pbs_setting_label(request->options, setting));
    return err->code;
}

enum err_code pbs_apply_name(struct pbs_request *request, const struct pbs_name *row,
                             const struct pbs_setting *setting, struct err *err)
{
    if (row->support == OPTION_REFUSED)
        return err_set(err, ERR_UNSUPPORTED, "%s is not supported: %s",
                       pbs_setting_label(request->options, setting), row->help);
    if (row->support == OPTION_IGNORED)
        pbs_notice_ignored(request, setting, row->help);
    return row->translate ? pbs_translate(request, setting, row->translate, err) : ERR_NONE;
}

PBS_TRANSLATOR(refuse_unknown)
{
    struct spelling spelling = {.typed = setting->name};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        spelling_offer(&spelling, attributes[i].name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "Undefined attribute; did you mean %s?", spelling.nearest);
    return err_set(err, ERR_INVALID, "Undefined attribute");
}

/* What the rest of the request does not tell is kept, for qstat and qalter. Anyone can list it. */
static void keep_attributes(struct pbs_request *request)
{
    static char *const kept[] = {
        "Join_Path",         "Keep_Files",        "array_indices_submitted",
        "job_array_request", "Remove_Files",      "depend",
        "group_list",        "node_exclusive",    "project",
        "sandbox",           "Resource_Request_2"};
    struct arena *arena = request->options->notices.arena;
    Batch *batch = request->submit->request->batch;
    for (size_t i = 0; i < request->options->count; i++) {
        const struct pbs_setting *setting = &request->options->settings[i];
        if (!text_starts_with(setting->name, PBS_RESOURCE) &&
            !strings_contain(kept, COUNT_OF(kept), setting->name))
            continue;
        Attribute *attribute = wire_new(arena, &attribute__descriptor);
        attribute->name = copy(request, setting->name);
        attribute->value = copy(request, setting->value);
        ARENA_PUSH(arena, batch->attributes, batch->n_attributes, attribute);
    }
}

enum err_code pbs_build_request(struct pbs_request *request, struct err *err)
{
    struct arena *arena = request->options->notices.arena;
    JobRequest *job = wire_new(arena, &job_request__descriptor);
    job->resources = wire_new(arena, &resources__descriptor);
    job->batch = wire_new(arena, &batch__descriptor);
    job->batch->fresh_environment = job->batch->login = true;
    job->mail_events = MAIL_EVENT__MAIL_ABORT;
    request->submit = wire_new(arena, &submit__descriptor);
    request->submit->request = job;
    for (size_t i = 0; i < request->options->count; i++) {
        struct pbs_setting setting = request->options->settings[i];
        if (text_starts_with(setting.name, PBS_RESOURCE))
            continue;
        const struct pbs_name *row = pbs_find_name(&pbs_attribute_names, setting.name);
        TRY(row ? pbs_apply_name(request, row, &setting, err)
                : pbs_translate(request, &setting, refuse_unknown, err));
    }
    static const char *const interactive_only[] = {"forward_x11", "run_script"};
    for (size_t i = 0; !job->interactive && i < COUNT_OF(interactive_only); i++)
        if (pbs_setting(request->options, interactive_only[i]))
            pbs_notice_ignored(request, pbs_setting(request->options, interactive_only[i]),
                               "it goes with -I");
    request->submit->hold |= request->depend.on > 0;
    TRY(pbs_translate_resources(request, err));
    keep_attributes(request);
    return ERR_NONE;
}
