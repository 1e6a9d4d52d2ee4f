#include "dialect/slurm/request.h"

#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "base/signal_name.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/mail.h"
#include "dialect/slurm/option_rows.h"
#include "dialect/slurm/values.h"
#include "model/container.h"
#include "model/gpus.h"
#include "model/limits.h"
#include "model/staging.h"
#include "model/ulimits.h"
#include "model/wire.h"

enum {
    DEFAULT_WARNING_S = 60,
    LONGEST_WARNING_S = UINT16_MAX,
};

#define TOP_PRIORITY (UINT32_MAX - 2)

SLURM_TRANSLATOR(slurm_set_name)
{
    size_t length = strlen(setting->value);
    if (length > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "it is %zu bytes long, and the limit is %d", length,
                       LIMIT_NAME_BYTES);
    return slurm_set_text(request, setting, &request->submit->request->name, err);
}

static void notice_unexpanded(struct slurm_request *request, const struct slurm_setting *setting)
{
    if (setting->layer == SLURM_FROM_SCRIPT &&
        (setting->value[0] == '~' || strchr(setting->value, '$')))
        slurm_add_notice(request->options,
                         "%s: '%.200s' is taken as it stands: directives expand neither $ nor ~",
                         setting->origin, setting->value);
}

SLURM_TRANSLATOR(slurm_set_file)
{
    const char *path = strcasecmp(setting->value, "none") == 0 ? "/dev/null" : setting->value;
    *(char **)field = arena_strdup(request->options->arena, path);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_work_folder)
{
    request->submit->request->batch->work_folder = slurm_request_path(request, setting->value);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_stack)
{
    notice_unexpanded(request, setting);
    return slurm_set_text(request, setting, &request->submit->request->batch->software_stack, err);
}

SLURM_TRANSLATOR(slurm_set_container)
{
    const char *image = setting->value;
    request->submit->request->batch->container_image =
        container_is_remote(image) ? arena_strdup(request->options->arena, image)
                                   : slurm_request_path(request, image);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_open_mode)
{
    size_t length = strlen(setting->value);
    bool append = strncasecmp(setting->value, "append", length) == 0;
    if (!append && strncasecmp(setting->value, "truncate", length) != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither append nor truncate", setting->value);
    request->submit->request->batch->open_mode = append ? OPEN_MODE__APPEND : OPEN_MODE__TRUNCATE;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_time_limit)
{
    return slurm_parse_time_limit(setting->value, &request->submit->request->time_limit_s, err);
}

SLURM_TRANSLATOR(slurm_set_least_time)
{
    JobRequest *job = request->submit->request;
    TRY(slurm_parse_time_limit(setting->value, &job->least_time_s, err));
    job->least_time_s = GREATER(job->least_time_s, 0);
    if (job->time_limit_s > 0 && job->least_time_s > job->time_limit_s)
        return err_set(err, ERR_TIME_LIMIT, "--time-min is more than --time");
    return ERR_NONE;
}

/* The value is a timeout, which has no use, and then S to read no profile or L to read it. */
SLURM_TRANSLATOR(slurm_set_login)
{
    Batch *batch = request->submit->request->batch;
    batch->login = batch->login_only_adds = !setting->value || !strpbrk(setting->value, "Ss");
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_instant)
{
    return slurm_parse_instant(setting->value, request->now_ms, SLURM_NEXT, field, err);
}

SLURM_TRANSLATOR(slurm_set_nice)
{
    int64_t nice = 0;
    TRY(slurm_parse_nice(setting->value, &nice, err));
    request->submit->request->nice = (int32_t)nice;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_priority)
{
    int64_t priority = TOP_PRIORITY;
    if (strcasecmp(setting->value, "TOP") != 0)
        TRY(number_parse(setting->value, 0, TOP_PRIORITY, &priority, err));
    request->submit->request->priority = (uint32_t)priority;
    request->submit->hold |= priority == 0;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_requeue)
{
    request->submit->request->no_requeue = strcmp(setting->option->name, "no-requeue") == 0;
    if (setting->value && setting->layer != SLURM_FROM_ENVIRONMENT)
        slurm_add_notice(request->options,
                         "--requeue=%.60s is taken as --requeue: a requeued job waits its turn",
                         setting->value);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_dependencies)
{
    return slurm_parse_dependencies(setting->value, request->options->arena,
                                    &request->submit->dependencies, err);
}

SLURM_TRANSLATOR(slurm_set_dependency_failure)
{
    bool yes = strcasecmp(setting->value, "yes") == 0;
    if (!yes && strcasecmp(setting->value, "no") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither yes nor no", setting->value);
    request->submit->request->cancel_if_dependency_fails = yes;
    return ERR_NONE;
}

/* [R][B]:SIGNAL[@SECONDS]. R lets a job overlap a reservation, which none may. */
SLURM_TRANSLATOR(slurm_set_warning)
{
    WarningSignal *warning = wire_new(request->options->arena, &warning_signal__descriptor);
    const char *name = setting->value;
    const char *colon = strrchr(name, ':');
    if (colon && strspn(name, "BbRr:") > (size_t)(colon - name)) {
        warning->to_script = strcspn(name, "Bb") < (size_t)(colon - name);
        name = colon + 1;
    }
    const char *at_sign = strchrnul(name, '@');
    AUTO_FREE char *signal = xstrndup(name, (size_t)(at_sign - name));
    int64_t seconds = DEFAULT_WARNING_S;
    TRY(signal_parse(signal, &warning->signal, err));
    if (warning->signal == 0)
        return err_set(err, ERR_INVALID, "signal 0 would warn nobody");
    if (*at_sign)
        TRY(number_parse(at_sign + 1, 0, LONGEST_WARNING_S, &seconds, err));
    warning->seconds_before = (uint32_t)seconds;
    request->submit->request->batch->warning = warning;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_add_staging)
{
    bool is_inward = setting->option->field == SLURM_OPT_STAGE_IN;
    return staging_ask_for(request->submit->request,
                           is_inward ? ERRAND__KIND__STAGE_IN : ERRAND__KIND__STAGE_OUT,
                           setting->value, request->options->arena, err);
}

/* "1-9:2%3", also in brackets as squeue shows it, with the throttle inside them or after. */
SLURM_TRANSLATOR(slurm_set_array)
{
    char *tasks = arena_strdup(request->options->arena, setting->value);
    char *closing = strchr(tasks, ']');
    if (tasks[0] == '[' && closing && (!closing[1] || closing[1] == '%')) {
        memmove(closing, closing + 1, strlen(closing));
        tasks++;
    }
    char *percent = strchr(tasks, '%');
    int64_t throttle = 0;
    if (percent) {
        *percent = '\0';
        if (number_parse(percent + 1, 0, INT32_MAX, &throttle, err))
            return err_set(err, ERR_BAD_ARRAY, "'%%%.60s' is not a number of tasks to run at once",
                           percent + 1);
    }
    AUTO_INDEXSET struct indexset checked = {0};
    TRY(indexset_parse(&checked, tasks, err));
    request->submit->array_tasks = tasks;
    request->submit->array_throttle = (uint32_t)throttle;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_mail_events)
{
    AUTO_BUF struct buf unknown = {0};
    TRY(slurm_parse_mail_events(setting->value, &request->submit->request->mail_events, &unknown,
                                err));
    if (unknown.len)
        slurm_add_notice(request->options, "--mail-type=%.60s is ignored: there is no such event",
                         unknown.data);
    return ERR_NONE;
}

static enum err_code gather_limits(struct slurm_request *request, const char *choice,
                                   struct err *err)
{
    Batch *batch = request->submit->request->batch;
    return ulimits_gather(choice, request->options->arena, &batch->limits, &batch->n_limits, err);
}

SLURM_TRANSLATOR(slurm_set_limits)
{
    return gather_limits(request, setting->value ? setting->value : "ALL", err);
}

/* Without --propagate, the usual ulimits are passed on. */
static enum err_code set_usual_limits(struct slurm_request *request, struct err *err)
{
    const struct slurm_setting *choice = &request->options->settings[SLURM_OPT_PROPAGATE];
    return slurm_setting_counts(choice) ? ERR_NONE : gather_limits(request, NULL, err);
}

char *slurm_request_path(const struct slurm_request *request, const char *path)
{
    struct arena *arena = request->options->arena;
    while (path[0] == '.' && (path[1] == '/' || !path[1]))
        path += 1 + strspn(path + 1, "/");
    if (path[0] == '/' || !path[0])
        return arena_strdup(arena, path[0] ? path : request->folder);
    return arena_printf(arena, "%s/%s", request->folder[1] ? request->folder : "", path);
}

static Submit *new_submission(const char *folder, struct arena *arena)
{
    JobRequest *job = wire_new(arena, &job_request__descriptor);
    job->batch = wire_new(arena, &batch__descriptor);
    job->batch->dialect = DIALECT__SLURM;
    job->batch->work_folder = job->batch->submit_folder = arena_strdup(arena, folder);
    job->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, job->resources->chunks, job->resources->n_chunks,
               wire_new(arena, &chunk__descriptor));
    Submit *submit = wire_new(arena, &submit__descriptor);
    submit->request = job;
    return submit;
}

enum err_code slurm_build_request(struct slurm_request *request, struct err *err)
{
    request->submit = new_submission(request->folder, request->options->arena);
    TRY(slurm_choose_memory_option(request, err));
    slurm_choose_gpu_option(request->options);
    TRY(set_usual_limits(request, err));
    for (enum slurm_option option = 0; option < SLURM_OPT_COUNT; option++)
        TRY(slurm_translate(request, option, slurm_option_rows[option].job, err));
    TRY(slurm_settle_sockets(request, err));
    return gpus_settle(slurm_request_chunk(request), request->options->arena, err);
}
