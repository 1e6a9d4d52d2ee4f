#include "dialect/slurm/request.h"

#include <string.h>

#include "base/indexset.h"
#include "base/number.h"
#include "dialect/slurm/dependency.h"
#include "dialect/slurm/instants.h"
#include "dialect/slurm/mail.h"
#include "dialect/slurm/translate.h"
#include "dialect/slurm/values.h"
#include "model/container.h"
#include "model/limits.h"
#include "model/staging.h"
#include "model/wire.h"

enum {
    DEFAULT_NICE = 100,
    LARGEST_NICE = INT32_MAX - 2,
    DEFAULT_WARNING_S = 60,
    LONGEST_WARNING_S = UINT16_MAX,
};

#define TOP_PRIORITY (UINT32_MAX - 2)

static enum err_code set_label(struct slurm_request *request, const struct slurm_setting *setting,
                               struct err *err)
{
    JobRequest *job = request->submit->request;
    char **const fields[] = {
        [SLURM_OPT_ACCOUNT] = &job->account, [SLURM_OPT_COMMENT] = &job->comment,
        [SLURM_OPT_JOB_NAME] = &job->name,   [SLURM_OPT_QOS] = &job->qos,
        [SLURM_OPT_WCKEY] = &job->wckey,     [SLURM_OPT_EXTRA] = &job->extra,
    };
    size_t length = strlen(setting->value);
    if (setting->option->field == SLURM_OPT_JOB_NAME && length > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "it is %zu bytes long, and the limit is %d", length,
                       LIMIT_NAME_BYTES);
    *fields[setting->option->field] = arena_strdup(request->options->arena, setting->value);
    return ERR_NONE;
}

static void notice_unexpanded(struct slurm_request *request, const struct slurm_setting *setting)
{
    if (setting->layer == SLURM_FROM_SCRIPT &&
        (setting->value[0] == '~' || strchr(setting->value, '$')))
        slurm_add_notice(request->options,
                         "%s: '%.200s' is taken as it stands: directives expand neither $ nor ~",
                         setting->origin, setting->value);
}

static enum err_code set_file(struct slurm_request *request, const struct slurm_setting *setting,
                              UNUSED struct err *err)
{
    Batch *batch = request->submit->request->batch;
    char **const fields[] = {
        [SLURM_OPT_ERROR] = &batch->error,
        [SLURM_OPT_INPUT] = &batch->input,
        [SLURM_OPT_OUTPUT] = &batch->output,
    };
    const char *path = strcasecmp(setting->value, "none") == 0 ? "/dev/null" : setting->value;
    *fields[setting->option->field] = arena_strdup(request->options->arena, path);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

static enum err_code set_work_folder(struct slurm_request *request,
                                     const struct slurm_setting *setting, UNUSED struct err *err)
{
    request->submit->request->batch->work_folder = slurm_request_path(request, setting->value);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

static enum err_code set_software(struct slurm_request *request,
                                  const struct slurm_setting *setting, UNUSED struct err *err)
{
    Batch *batch = request->submit->request->batch;
    char *value = arena_strdup(request->options->arena, setting->value);
    if (setting->option->field == SLURM_OPT_STACK)
        batch->software_stack = value;
    else
        batch->container_image =
            container_is_remote(value) ? value : slurm_request_path(request, value);
    notice_unexpanded(request, setting);
    return ERR_NONE;
}

static enum err_code set_open_mode(struct slurm_request *request,
                                   const struct slurm_setting *setting, struct err *err)
{
    size_t length = strlen(setting->value);
    bool append = strncasecmp(setting->value, "append", length) == 0;
    if (!append && strncasecmp(setting->value, "truncate", length) != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither append nor truncate", setting->value);
    request->submit->request->batch->open_mode = append ? OPEN_MODE__APPEND : OPEN_MODE__TRUNCATE;
    return ERR_NONE;
}

static enum err_code set_time_limit(struct slurm_request *request,
                                    const struct slurm_setting *setting, struct err *err)
{
    return slurm_parse_time_limit(setting->value, &request->submit->request->time_limit_s, err);
}

static enum err_code set_least_time(struct slurm_request *request,
                                    const struct slurm_setting *setting, struct err *err)
{
    JobRequest *job = request->submit->request;
    TRY(slurm_parse_time_limit(setting->value, &job->least_time_s, err));
    job->least_time_s = GREATER(job->least_time_s, 0);
    if (job->time_limit_s > 0 && job->least_time_s > job->time_limit_s)
        return err_set(err, ERR_TIME_LIMIT, "--time-min is more than --time");
    return ERR_NONE;
}

/* The value is a timeout, which has no use, and then S to read no profile or L to read it. */
static enum err_code set_login(struct slurm_request *request, const struct slurm_setting *setting,
                               UNUSED struct err *err)
{
    Batch *batch = request->submit->request->batch;
    batch->login = batch->login_only_adds = !setting->value || !strpbrk(setting->value, "Ss");
    return ERR_NONE;
}

static enum err_code set_instant(struct slurm_request *request, const struct slurm_setting *setting,
                                 struct err *err)
{
    JobRequest *job = request->submit->request;
    int64_t *field = setting->option->field == SLURM_OPT_BEGIN ? &job->begin_ms : &job->deadline_ms;
    return slurm_parse_instant(setting->value, request->now_ms, SLURM_NEXT, field, err);
}

static enum err_code set_nice(struct slurm_request *request, const struct slurm_setting *setting,
                              struct err *err)
{
    int64_t nice = DEFAULT_NICE;
    if (setting->value)
        TRY(number_parse(setting->value, -LARGEST_NICE, LARGEST_NICE, &nice, err));
    request->submit->request->nice = (int32_t)nice;
    return ERR_NONE;
}

static enum err_code set_priority(struct slurm_request *request,
                                  const struct slurm_setting *setting, struct err *err)
{
    int64_t priority = TOP_PRIORITY;
    if (strcasecmp(setting->value, "TOP") != 0)
        TRY(number_parse(setting->value, 0, TOP_PRIORITY, &priority, err));
    request->submit->request->priority = (uint32_t)priority;
    request->submit->hold |= priority == 0;
    return ERR_NONE;
}

static enum err_code set_requeue(struct slurm_request *request, const struct slurm_setting *setting,
                                 UNUSED struct err *err)
{
    request->submit->request->no_requeue = strcmp(setting->option->name, "no-requeue") == 0;
    if (setting->value && setting->layer != SLURM_FROM_ENVIRONMENT)
        slurm_add_notice(request->options,
                         "--requeue=%.60s is taken as --requeue: a requeued job waits its turn",
                         setting->value);
    return ERR_NONE;
}

static enum err_code set_dependencies(struct slurm_request *request,
                                      const struct slurm_setting *setting, struct err *err)
{
    return slurm_parse_dependencies(setting->value, request->options->arena,
                                    &request->submit->dependencies, err);
}

static enum err_code set_dependency_failure(struct slurm_request *request,
                                            const struct slurm_setting *setting, struct err *err)
{
    bool yes = strcasecmp(setting->value, "yes") == 0;
    if (!yes && strcasecmp(setting->value, "no") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither yes nor no", setting->value);
    request->submit->request->cancel_if_dependency_fails = yes;
    return ERR_NONE;
}

/* [R][B]:SIGNAL[@SECONDS]. R lets a job overlap a reservation, which none may. */
static enum err_code set_warning(struct slurm_request *request, const struct slurm_setting *setting,
                                 struct err *err)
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
    TRY(slurm_parse_signal(signal, &warning->signal, err));
    if (warning->signal == 0)
        return err_set(err, ERR_INVALID, "signal 0 would warn nobody");
    if (*at_sign)
        TRY(number_parse(at_sign + 1, 0, LONGEST_WARNING_S, &seconds, err));
    warning->seconds_before = (uint32_t)seconds;
    request->submit->request->batch->warning = warning;
    return ERR_NONE;
}

/* "1-9:2%3", also in brackets as squeue shows it, with the throttle inside them or after. */
static enum err_code add_staging(struct slurm_request *request, const struct slurm_setting *setting,
                                 struct err *err)
{
    bool is_inward = setting->option->field == SLURM_OPT_STAGE_IN;
    return staging_ask_for(request->submit->request,
                           is_inward ? ERRAND__KIND__STAGE_IN : ERRAND__KIND__STAGE_OUT,
                           setting->value, request->options->arena, err);
}

static enum err_code set_array(struct slurm_request *request, const struct slurm_setting *setting,
                               struct err *err)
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

static enum err_code set_mail_events(struct slurm_request *request,
                                     const struct slurm_setting *setting, struct err *err)
{
    AUTO_BUF struct buf unknown = {0};
    TRY(slurm_parse_mail_events(setting->value, &request->submit->request->mail_events, &unknown,
                                err));
    if (unknown.len)
        slurm_add_notice(request->options, "--mail-type=%.60s is ignored: there is no such event",
                         unknown.data);
    return ERR_NONE;
}

static enum err_code set_mail_user(struct slurm_request *request,
                                   const struct slurm_setting *setting, UNUSED struct err *err)
{
    request->submit->request->mail_to = arena_strdup(request->options->arena, setting->value);
    return ERR_NONE;
}

static const struct slurm_translation translations[] = {
    {SLURM_OPT_ACCOUNT, set_label},
    {SLURM_OPT_QOS, set_label},
    {SLURM_OPT_ARRAY, set_array},
    {SLURM_OPT_STAGE_IN, add_staging},
    {SLURM_OPT_STAGE_OUT, add_staging},
    {SLURM_OPT_BEGIN, set_instant},
    {SLURM_OPT_CHDIR, set_work_folder},
    {SLURM_OPT_COMMENT, set_label},
    {SLURM_OPT_CONTAINER, set_software},
    {SLURM_OPT_DEADLINE, set_instant},
    {SLURM_OPT_DEPENDENCY, set_dependencies},
    {SLURM_OPT_ERROR, set_file},
    {SLURM_OPT_INPUT, set_file},
    {SLURM_OPT_JOB_NAME, set_label},
    {SLURM_OPT_KILL_ON_INVALID_DEP, set_dependency_failure},
    {SLURM_OPT_MAIL_TYPE, set_mail_events},
    {SLURM_OPT_MAIL_USER, set_mail_user},
    {SLURM_OPT_NICE, set_nice},
    {SLURM_OPT_OPEN_MODE, set_open_mode},
    {SLURM_OPT_OUTPUT, set_file},
    {SLURM_OPT_PRIORITY, set_priority},
    {SLURM_OPT_REQUEUE, set_requeue},
    {SLURM_OPT_SIGNAL, set_warning},
    {SLURM_OPT_STACK, set_software},
    {SLURM_OPT_TIME, set_time_limit},
    {SLURM_OPT_TIME_MIN, set_least_time},
    {SLURM_OPT_WCKEY, set_label},
    {SLURM_OPT_EXTRA, set_label},
    {SLURM_OPT_GET_USER_ENV, set_login},
};

char *slurm_request_path(const struct slurm_request *request, const char *path)
{
    struct arena *arena = request->options->arena;
    while (path[0] == '.' && (path[1] == '/' || !path[1]))
        path += 1 + strspn(path + 1, "/");
    if (path[0] == '/' || !path[0])
        return arena_strdup(arena, path[0] ? path : request->folder);
    return arena_printf(arena, "%s/%s", request->folder[1] ? request->folder : "", path);
}

enum err_code slurm_build_request(struct slurm_request *request, struct err *err)
{
    struct arena *arena = request->options->arena;
    JobRequest *job = wire_new(arena, &job_request__descriptor);
    job->batch = wire_new(arena, &batch__descriptor);
    job->batch->dialect = DIALECT__SLURM;
    job->batch->submit_folder = arena_strdup(arena, request->folder);
    job->batch->work_folder = job->batch->submit_folder;

    request->submit = wire_new(arena, &submit__descriptor);
    request->submit->request = job;
    request->submit->hold = slurm_option_given(request->options, SLURM_OPT_HOLD);
    request->submit->test_only = slurm_option_given(request->options, SLURM_OPT_TEST_ONLY);
    TRY(slurm_translate(request, translations, COUNT_OF(translations), err));
    TRY(slurm_translate_resources(request, err));
    TRY(slurm_translate_confinement(request, err));
    TRY(slurm_translate_sockets(request, err));
    return slurm_translate_gres(request, err);
}
