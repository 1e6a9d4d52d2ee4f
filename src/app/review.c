/* review.c - `drover app check` and `drover app list`. */
#include <grp.h>
#include <sys/stat.h>

#include "app/commands.h"
#include "base/say.h"
#include "base/strlist.h"
#include "base/subcommand.h"
#include "net/client.h"
#include "sheet/sheet.h"
#include "site/app.h"

struct settings {
    enum sheet_format format;
    bool help;
};

static const struct option_spec option_specs[] = {
    {"help", 'h', NULL, option_set_flag, offsetof(struct settings, help), "show this help"},
    SHEET_OPTIONS(struct settings),
};

static const struct option_table check_options = {option_specs, 1};
static const struct option_table list_options = {option_specs, COUNT_OF(option_specs)};

static void approve(const struct app *app)
{
    say("%s is sound: %s, a %s app", app->path, app->title, app_kind_name(app->kind));
    for (size_t i = 0; i < app->groups.count; i++)
        if (!getgrnam(app->groups.items[i]))
            say_warning("%s: this machine knows no group '%s'", app->path, app->groups.items[i]);
}

static bool check_folder(const char *folder, struct arena *arena)
{
    struct app_shelf shelf = app_shelf_load(folder, arena);
    for (size_t i = 0; i < shelf.app_count; i++)
        approve(shelf.apps[i]);
    for (size_t i = 0; i < shelf.problem_count; i++)
        say_error("%s", shelf.problems[i]);
    return shelf.problem_count == 0;
}

static bool check_path(const char *path, struct arena *arena)
{
    struct stat status;
    struct err err;
    const struct app *app = NULL;
    if (stat(path, &status) < 0) {
        err_fill_errno(&err, "cannot read %s", path);
    } else if (S_ISDIR(status.st_mode)) {
        return check_folder(path, arena);
    } else if (app_shelf_load_one(path, arena, &app, &err) == ERR_NONE) {
        approve(app);
        return true;
    }
    say_error("%s", err.message);
    return false;
}

enum err_code app_check_main(int argc, char **argv, int *status, struct err *err)
{
    static const struct subcommand check = {
        "app check",
        "[FILE or FOLDER]...",
        "Checks the files that define interactive apps; by default, the cluster's own.",
        &check_options,
        0,
        SIZE_MAX};
    struct settings settings = {0};
    int first = 0;
    TRY(subcommand_read(&check, argc, argv, &settings, &settings.help, &first, err));
    if (settings.help) {
        subcommand_print_help(&check);
        return ERR_NONE;
    }
    AUTO_ARENA struct arena arena = {0};
    if (first == argc &&
        !check_folder(app_shelf_folder(client_socket_path(&arena), &arena), &arena))
        *status = EXIT_FAILURE;
    for (int i = first; i < argc; i++)
        if (!check_path(argv[i], &arena))
            *status = EXIT_FAILURE;
    return ERR_NONE;
}

static void list_groups(struct sheet *sheet, const struct app *app)
{
    AUTO_BUF struct buf groups = {0};
    strings_join(&groups, app->groups.items, app->groups.count, ",");
    sheet_text(sheet, groups.data);
}

static void add_bound(struct sheet *sheet, int64_t seconds)
{
    if (seconds == APP_UNBOUNDED)
        sheet_nothing(sheet);
    else
        sheet_seconds(sheet, seconds);
}

#define CELL(name, statement) SHEET_CELL(name, struct app, statement)

CELL(add_name, sheet_text(sheet, row->name))
CELL(add_title, sheet_text(sheet, row->title))
CELL(add_kind, sheet_text(sheet, app_kind_name(row->kind)))
CELL(add_groups, list_groups(sheet, row))
CELL(add_max_time, add_bound(sheet, row->resources[APP_TIME_S].most))
CELL(add_file, sheet_text(sheet, row->path))

static const struct sheet_column columns[] = {
    {"name", "APP", add_name},
    {"title", "TITLE", add_title},
    {"kind", "KIND", add_kind},
    {"groups", "GROUPS", add_groups},
    {"max_time_s", "MAX TIME", add_max_time},
    {"file", "FILE", add_file},
};

enum err_code app_list_main(int argc, char **argv, UNUSED int *status, struct err *err)
{
    static const struct subcommand list = {
        "app list", NULL, "Lists the interactive apps that the portal offers.", &list_options};
    struct settings settings = {0};
    int first = 0;
    TRY(subcommand_read(&list, argc, argv, &settings, &settings.help, &first, err));
    if (settings.help) {
        subcommand_print_help(&list);
        return ERR_NONE;
    }
    AUTO_ARENA struct arena arena = {0};
    struct app_shelf shelf =
        app_shelf_load(app_shelf_folder(client_socket_path(&arena), &arena), &arena);
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "There are no apps.";
    for (size_t i = 0; i < shelf.app_count; i++)
        if (!shelf.apps[i]->hidden)
            sheet_add_row(&sheet, shelf.apps[i]);
    sheet_print(&sheet, settings.format, stdout);
    for (size_t i = 0; i < shelf.problem_count; i++)
        say_warning("%s", shelf.problems[i]);
    return ERR_NONE;
}
