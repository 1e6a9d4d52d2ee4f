/* offer.c - the apps that a user is offered. */
#include <string.h>
#include <unistd.h>

#include "api/apps/apps.h"
#include "api/resources/document.h"
#include "api/tables.h"
#include "net/client.h"
#include "net/people.h"

const char *const app_resource_keys[APP_RESOURCE_COUNT] = {
    [APP_CPUS] = "cpus",
    [APP_MEMORY_MIB] = "memory_mib",
    [APP_GPUS] = "gpus",
    [APP_TIME_S] = "time_limit_s",
};

struct app_shelf apps_shelf(const struct api_request *request)
{
    struct arena *arena = request->arena;
    return app_shelf_load(app_shelf_folder(client_socket_path(arena), arena), arena);
}

const struct app *apps_find(const struct app_shelf *shelf, const char *name)
{
    for (size_t i = 0; i < shelf->app_count; i++)
        if (strcmp(shelf->apps[i]->name, name) == 0)
            return shelf->apps[i];
    return NULL;
}

bool apps_admit_caller(const struct app *app)
{
    if (app->groups.count == 0)
        return true;
    AUTO_STRLIST struct strlist groups = {0};
    people_groups_of(people_user_name(geteuid()), &groups);
    for (size_t i = 0; i < app->groups.count; i++)
        if (strings_contain(groups.items, groups.count, app->groups.items[i]))
            return true;
    return false;
}

static void describe_field(json_t *row, const struct app_field *field)
{
    put_text(row, "name", field->name);
    put_text(row, "label", field->label);
    put_text(row, "help", field->help);
    put_text(row, "type", app_field_type_name(field->type));
    put_text(row, "default", field->usual);
    put_flag(row, "required", field->required);
    put_texts(row, "choices", field->choices.items, field->choices.count);
    put_count(row, "min", field->least);
    put_count(row, "max", field->most);
}

static void describe(json_t *row, const struct app *app)
{
    put_text(row, "name", app->name);
    put_text(row, "title", app->title);
    put_text(row, "description", app->description);
    put_text(row, "kind", app_kind_name(app->kind));
    put_texts(row, "groups", app->groups.items, app->groups.count);
    put_texts(row, "partitions", app->partitions.items, app->partitions.count);
    json_t *fields = put_array(row, "fields");
    for (size_t i = 0; i < app->field_count; i++)
        describe_field(add_object(fields), &app->fields[i]);
    for (enum app_resource resource = 0; resource < APP_RESOURCE_COUNT; resource++) {
        struct app_bounds bounds = app->resources[resource];
        json_t *shown = json_object();
        put_count_if_any(shown, "default", bounds.usual);
        put(shown, "max", bounds.most == APP_UNBOUNDED ? NULL : json_integer(bounds.most));
        put(row, app_resource_keys[resource], shown);
    }
}

static enum err_code list_apps(struct api_request *request, UNUSED struct err *err)
{
    struct app_shelf shelf = apps_shelf(request);
    json_t *items = json_array();
    for (size_t i = 0; i < shelf.app_count; i++)
        if (!shelf.apps[i]->hidden && apps_admit_caller(shelf.apps[i]))
            describe(add_object(items), shelf.apps[i]);
    json_t *list = document_list(items, NULL, (int64_t)json_array_size(items));
    put_texts(list, "problems", shelf.problems, shelf.problem_count);
    return api_answer(request, STATUS_OK, list);
}

/* The last two have no route: src/portal/apps asks for them. */
const struct api_handler api_app_handlers[] = {
    {"list_apps", list_apps},
    {"launch_app", apps_launch, .is_one_call = true},
    {"list_app_sessions", apps_list_sessions},
    {"get_app_session", apps_get_session},
    {"open_app_screen", apps_reach_screen},
    {"check_web_app", apps_check_web},
    {"reach_web_app", apps_reach_web},
    {0},
};
