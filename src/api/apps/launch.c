/* launch.c - an app and a filled form become an ordinary Submission. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "api/apps/apps.h"
#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/submit.h"
#include "base/duration.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/size.h"
#include "base/strlist.h"

#define OUTPUT_FOLDER ".drover-apps" /* in the home */

static void add_quoted(struct buf *script, const char *before, const char *text)
{
    g_autofree char *quoted = g_shell_quote(text);
    buf_printf(script, "%s%s", before, quoted);
}

/* Only the site's text is in it. A module's name has nothing that double quotes heed, but for the
 * variables of fields. */
static const char *write_script(const struct app *app, struct arena *arena)
{
    AUTO_BUF struct buf script = {0};
    AUTO_FREE char *programs = paths_program_folder();
    add_quoted(&script, "#!/bin/bash\nPATH=$PATH:", programs);
    for (size_t i = 0; i < app->modules.count; i++)
        buf_printf(&script,
                   "\nmodule load \"%s\" ||\n  exec " APP_PROGRAM
                   " run --fail \"the module %s cannot be loaded\"",
                   app->modules.items[i], app->modules.items[i]);
    buf_printf(&script, "\nexec " APP_PROGRAM " run%s",
               app->kind == APP_DESKTOP ? " --desktop" : "");
    for (size_t i = 0; i < app->needs.count; i++)
        add_quoted(&script, " --needs=", app->needs.items[i]);
    add_quoted(&script, " -- /bin/bash -c ",
               arena_printf(arena, "%s\n%s\n", app->setup, app->command));
    return arena_printf(arena, "%s %s\n", script.data, app->name);
}

static enum err_code refuse_amount(const struct app *app, enum app_resource resource,
                                   struct err *err)
{
    int64_t most = app->resources[resource].most;
    AUTO_BUF struct buf limit = {0};
    if (resource == APP_TIME_S)
        duration_format_full(&limit, most);
    else if (resource == APP_MEMORY_MIB)
        size_format(&limit, (uint64_t)most);
    else
        buf_printf(&limit, "%" PRId64, most);
    static const char *const nouns[] = {[APP_CPUS] = "CPUs",
                                        [APP_MEMORY_MIB] = "memory",
                                        [APP_GPUS] = "GPUs",
                                        [APP_TIME_S] = "time"};
    return err_set(err, ERR_OVER_LIMIT, "the limit on %s for %s is %s", nouns[resource], app->title,
                   limit.data);
}

static enum err_code add_resources(const struct api_request *request, const struct app *app,
                                   json_t *submission, struct err *err)
{
    for (enum app_resource resource = 0; resource < APP_RESOURCE_COUNT; resource++) {
        const char *key = app_resource_keys[resource];
        int64_t amount =
            argument(request, key) ? argument_number(request, key) : app->resources[resource].usual;
        if (amount > app->resources[resource].most)
            return refuse_amount(app, resource, err);
        if (amount > 0)
            put_count(submission, key, amount);
    }
    return ERR_NONE;
}

static enum err_code add_place(const struct api_request *request, const struct app *app,
                               json_t *submission, struct err *err)
{
    const char *partition = argument_text(request, "partition");
    struct app_words allowed = app->partitions;
    if (!partition && allowed.count > 0)
        partition = allowed.items[0];
    if (allowed.count > 0 && !strings_contain(allowed.items, allowed.count, partition)) {
        AUTO_BUF struct buf names = {0};
        strings_join(&names, allowed.items, allowed.count, ", ");
        return err_set(err, ERR_INVALID, "%s runs only in these partitions: %s", app->title,
                       names.data);
    }
    if (partition)
        put_text(submission, "partition", partition);
    json_object_set(submission, "account", argument(request, "account"));
    return ERR_NONE;
}

static enum err_code add_values(const struct api_request *request, const struct app *app,
                                json_t *submission, struct err *err)
{
    json_auto_t *values = json_copy(argument(request, "values"));
    json_t *variables = json_object();
    put(submission, "environment", variables);
    for (const struct app_field *field = app->fields; field < app->fields + app->field_count;
         field++) {
        const json_t *given = json_object_get(values, field->name);
        AUTO_FREE char *spelt =
            given && !json_is_string(given) ? json_dumps(given, JSON_ENCODE_ANY) : NULL;
        const char *value = NULL;
        TRY(app_field_settle(field, spelt ? spelt : json_string_value(given), request->arena,
                             &value, err));
        put_text(variables, app_field_variable(field, request->arena), value);
        json_object_del(values, field->name);
    }
    if (json_object_size(values) > 0)
        return err_set(err, ERR_INVALID, "%s has no field '%.60s'", app->title,
                       json_object_iter_key(json_object_iter(values)));
    return ERR_NONE;
}

/* A server's log may hold what only its user should read. */
static enum err_code add_output(const struct app *app, struct arena *arena, json_t *submission,
                                struct err *err)
{
    const char *home = getenv("HOME");
    put_text(submission, "output", arena_printf(arena, OUTPUT_FOLDER "/%s-%%j.out", app->name));
    return io_make_folders(arena_printf(arena, "%s/" OUTPUT_FOLDER, home ? home : ""), S_IRWXU,
                           err);
}

static void add_options(const struct app *app, struct arena *arena, json_t *submission)
{
    AUTO_STRLIST struct strlist options = {0};
    for (size_t i = 0; i < app->options.count; i++)
        strlist_add(&options, app->options.items[i]);
    strlist_add(&options, "--export=ALL");
    strlist_add(&options, "--no-requeue"); /* nobody would be there when it started again */
    strlist_adopt(
        &options,
        xasprintf("--extra=%s", app_mark_format((struct app_mark){app->kind, app->name}, arena)));
    put_texts(submission, "options", options.items, options.count);
}

enum err_code apps_launch(struct api_request *request, struct err *err)
{
    struct app_shelf shelf = apps_shelf(request);
    const char *name = argument_text(request, "app");
    const struct app *app = apps_find(&shelf, name);
    if (!app || app->hidden)
        return api_refuse(request, STATUS_NOT_FOUND, "no_such_app", "there is no app '%.60s'",
                          name);
    if (!apps_admit_caller(app)) {
        AUTO_BUF struct buf groups = {0};
        strings_join(&groups, app->groups.items, app->groups.count, " or ");
        return err_set(err, ERR_DENIED, "%s is only for members of the group %s", app->title,
                       groups.data);
    }
    json_auto_t *submission = json_pack("{sssssiss}", "name", app->name, "dialect", "slurm",
                                        "nodes", 1, "script", write_script(app, request->arena));
    TRY(add_resources(request, app, submission, err));
    TRY(add_place(request, app, submission, err));
    TRY(add_values(request, app, submission, err));
    TRY(add_output(app, request->arena, submission, err));
    add_options(app, request->arena, submission);
    struct api_request as_job = *request;
    as_job.body = submission;
    return submit_job(&as_job, err);
}
