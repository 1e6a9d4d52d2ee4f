/* submit.c - a Submission becomes the command line of sbatch or qsub, as for `drover submit`. */
#include "api/resources/submit.h"

#include <inttypes.h>
#include <string.h>

#include "api/file.h"
#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/hosting.h"
#include "api/resources/remarks.h"
#include "api/tables.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/script.h"
#include "cli/own/wishes.h"
#include "dialect/slurm/job_id.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/valet.h"

#define DIGITS "0123456789"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

static const char *const keys[WISH_COUNT] = {
    [WISH_NAME] = "name",
    [WISH_TIME] = "time_limit_s",
    [WISH_PARTITION] = "partition",
    [WISH_ACCOUNT] = "account",
    [WISH_OUTPUT] = "output",
    [WISH_ERROR] = "error",
    [WISH_AFTER] = "after",
    [WISH_HOLD] = "hold",
    [WISH_CPUS] = "cpus",
    [WISH_MEMORY] = "memory_mib",
    [WISH_GPUS] = "gpus",
    [WISH_NODES] = "nodes",
    [WISH_TASKS] = "tasks",
    [WISH_FEATURES] = "features",
    [WISH_ARRAY] = "array",
    [WISH_QOS] = "qos",
    [WISH_RESERVATION] = "reservation",
};

static const char *in_full(const char *path, const char *folder, struct arena *arena)
{
    return *path == '/' ? path : arena_printf(arena, "%s/%s", folder, path);
}

/* Paths are spelt as the file routes spell them, but one that is relative stays so. */
static const char *argument_path(const struct api_request *request, const char *name)
{
    const char *text = argument_text(request, name);
    if (!text)
        return NULL;
    const char *path = file_name_of_text(request->arena, text);
    if (path[0] != '~' || (path[1] && path[1] != '/'))
        return path;
    return arena_printf(request->arena, "%s%s", file_path_of_text(request->arena, NULL), path + 1);
}

/* A script that cannot be read is left for sbatch to report. */
static enum script_kind kind_of(const struct api_request *request, const char *text,
                                const char *path)
{
    const char *dialect = argument_text(request, "dialect");
    for (enum script_kind kind = 0; dialect && kind < SCRIPT_KINDS; kind++)
        if (strcmp(dialect, script_dialects[kind].name) == 0)
            return kind;
    AUTO_BUF struct buf script = {0};
    struct err unreported;
    buf_add_text(&script, text ? text : "");
    if (path ? script_load(path, &script, &unreported) : script_clean(&script, &unreported))
        return SCRIPT_SLURM;
    return script_kind_of(&script);
}

static enum err_code join_predecessors(const struct api_request *request, const char **joined,
                                       struct err *err)
{
    size_t count = 0;
    char **jobs = argument_list(request, "after", &count);
    for (size_t i = 0; i < count; i++) {
        struct slurm_job_id id;
        if (slurm_parse_job_id(jobs[i], request->arena, &id, err))
            return err_set(err, ERR_INVALID, "after: '%.60s' is not a job's id", jobs[i]);
    }
    AUTO_BUF struct buf ids = {0};
    strings_join(&ids, jobs, count, ":");
    *joined = count ? arena_strdup(request->arena, ids.data) : NULL;
    return ERR_NONE;
}

static enum err_code add_wishes(const struct api_request *request, struct hosted *hosted,
                                struct err *err)
{
    for (enum wish wish = 0; wish < WISH_COUNT; wish++) {
        const char *value = argument_text(request, keys[wish]);
        const char *command = argument_text(request, "command");
        if (wish == WISH_HOLD)
            value = argument_flag(request, keys[wish]) ? "" : NULL;
        else if (wish == WISH_OUTPUT || wish == WISH_ERROR)
            value = argument_path(request, keys[wish]);
        else if (wish == WISH_AFTER)
            TRY(join_predecessors(request, &value, err));
        else if (wish == WISH_NAME && !value && command)
            value = basename(arena_strndup(
                request->arena, command, LESSER(strcspn(command, " \t\n;|&<>"), LIMIT_NAME_BYTES)));
        if (value && (*value || wish == WISH_HOLD))
            TRY(wish_spell(wish, keys[wish], value, hosted->kind, &hosted->argv, err));
    }
    return ERR_NONE;
}

/* qsub passes on only the variables that it is told to. */
static enum err_code add_variables(const struct api_request *request, struct hosted *hosted,
                                   struct err *err)
{
    json_t *given = argument(request, "environment");
    AUTO_BUF struct buf names = {0};
    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at)) {
        const char *name = json_object_iter_key(at);
        if (!*name || strchr(DIGITS, *name) || name[strspn(name, NAME_LETTERS)])
            return err_set(err, ERR_INVALID, "environment: '%.60s' is not a variable's name", name);
        strlist_adopt(&hosted->variables,
                      xasprintf("%s=%s", name, json_string_value(json_object_iter_value(at))));
        buf_printf(&names, "%s%s", names.len ? "," : "", name);
    }
    if (!json_object_get(given, "PWD"))
        strlist_adopt(&hosted->variables, xasprintf("PWD=%s", hosted->folder));
    if (names.len > 0 && hosted->kind != SCRIPT_SLURM) {
        strlist_add(&hosted->argv, "-v");
        strlist_add(&hosted->argv, names.data);
    }
    return ERR_NONE;
}

static void add_list(const struct api_request *request, const char *name, struct strlist *argv)
{
    size_t count = 0;
    char **words = argument_list(request, name, &count);
    for (size_t i = 0; i < count; i++)
        strlist_add(argv, words[i]);
}

static enum err_code check_work(const struct api_request *request, enum script_kind kind,
                                struct err *err)
{
    bool has_path = argument(request, "path");
    if (has_path + !!argument(request, "script") + !!argument(request, "command") != 1)
        return err_set(err, ERR_INVALID, "give one of script, path and command");
    if (json_array_size(argument(request, "arguments")) == 0)
        return ERR_NONE;
    if (!has_path)
        return err_set(err, ERR_INVALID, "arguments are for a script that is given by its path");
    if (kind == SCRIPT_PBS)
        return err_set(err, ERR_UNSUPPORTED,
                       "a PBS script takes its arguments by -F, in options; or give environment");
    return ERR_NONE;
}

static enum err_code prepare(const struct api_request *request, struct hosted *hosted,
                             struct err *err)
{
    struct arena *arena = request->arena;
    const char *home = getenv("HOME") ? getenv("HOME") : "/";
    const char *folder = argument_path(request, "folder");
    const char *path = argument_path(request, "path");
    const char *command = argument_text(request, "command");
    const char *script = argument_text(request, "script");
    hosted->folder = folder ? in_full(folder, home, arena) : home;
    hosted->input = command ? arena_printf(arena, "#!/bin/sh\n%s\n", command) : script;
    path = path ? in_full(path, hosted->folder, arena) : NULL;
    hosted->kind = kind_of(request, script, path);
    TRY(check_work(request, hosted->kind, err));

    strlist_add(&hosted->argv, hosted->kind == SCRIPT_SLURM ? "sbatch" : "qsub");
    TRY(add_wishes(request, hosted, err));
    TRY(add_variables(request, hosted, err));
    add_list(request, "options", &hosted->argv);
    if (path)
        strlist_add(&hosted->argv, path);
    add_list(request, "arguments", &hosted->argv);
    return ERR_NONE;
}

/* The answer has only its warnings so far. */
static enum err_code submit(struct api_request *request, bool only_forecasts, Submitted *submitted,
                            json_t **answer, struct err *err)
{
    AUTO_HOSTED struct hosted hosted = {.embedding = {request->arena, only_forecasts}};
    TRY(prepare(request, &hosted, err));
    TRY(hosting_run(&hosted, err));
    const struct embedding *outcome = &hosted.embedding;
    const char *program = hosted.argv.items[0];
    if (outcome->refusal.code) {
        *err = outcome->refusal;
        return err->code;
    }
    if (!hosted.succeeded)
        return remarks_as_error(program, buf_text(&hosted.remarks), err);
    if (!outcome->submitted || outcome->was_test != only_forecasts)
        return err_set(err, ERR_INVALID, "an option or a directive told %s to queue nothing",
                       program);
    *submitted = *outcome->submitted;
    *answer = json_object();
    if (getenv(VALET_NO_PROFILE_VARIABLE))
        buf_add_text(&hosted.remarks,
                     "\nyour login profile exited or hung, so the job has none of its variables or "
                     "modules; the portal reads a mended one within 15 minutes\n");
    put(*answer, "warnings", remarks_as_warnings(program, buf_text(&hosted.remarks)));
    return ERR_NONE;
}

enum err_code submit_job(struct api_request *request, struct err *err)
{
    Submitted submitted = SUBMITTED__INIT;
    json_t *answer = NULL;
    TRY(submit(request, false, &submitted, &answer, err));
    const char *job = arena_printf(request->arena, "%" PRIu64, submitted.job_id);
    put_text(answer, "job", job);
    put_count(answer, "id", (int64_t)submitted.job_id);
    api_add_header(request, "Location", arena_printf(request->arena, "/api/v1/jobs/%s", job));
    return api_answer(request, STATUS_CREATED, answer);
}

static enum err_code forecast_job(struct api_request *request, struct err *err)
{
    Submitted submitted = SUBMITTED__INIT;
    json_t *answer = NULL;
    TRY(submit(request, true, &submitted, &answer, err));
    const Placement *placement = submitted.placement;
    int64_t wait_s = GREATER(submitted.start_ms - clock_wall_ms(), 0) / 1000;
    put_instant(answer, "start", submitted.start_ms);
    put(answer, "wait_s", submitted.start_ms > 0 ? json_integer(wait_s) : NULL);
    put_text_if_any(answer, "partition", placement ? placement->partition : NULL);
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, placement);
    put_text_if_any(answer, "nodes", nodes.data);
    int64_t cpus = 0;
    for (size_t i = 0; placement && i < placement->n_shares; i++)
        cpus += placement->shares[i]->cpus;
    put_count_if_any(answer, "cpus", cpus);
    return api_answer(request, STATUS_OK, answer);
}

const struct api_handler api_submit_handlers[] = {
    {"submit_job", submit_job, .is_one_call = true},
    {"forecast_job", forecast_job, .is_one_call = true},
    {0},
};
