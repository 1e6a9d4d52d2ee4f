/* app_shelf.c - finds and loads all of a cluster's apps; see app.h. */
#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "site/app.h"

#define FOLDER_NAME "apps"

enum {
    MOST_FILES = 1000,
    MOST_GENERATIONS = 16,
};

struct entry {
    char *name;
    char *path;
    bool is_sites;
    bool is_replaced;
    bool is_loading;
    const struct app *app;
    const struct err *fault;
};

/* Drover's own entries come before the site's. */
struct stock {
    struct arena *arena;
    struct entry *entries;
    size_t count;
    struct entry *loading;
    unsigned depth;
    struct app_shelf shelf;
};

static void add_problem(struct stock *stock, const struct err *err)
{
    ARENA_PUSH(stock->arena, stock->shelf.problems, stock->shelf.problem_count,
               arena_strdup(stock->arena, err->message));
}

/* NULL for a file that is not YAML, or that an editor has left. */
static char *name_of(const char *file, struct arena *arena)
{
    const char *dot = strrchr(file, '.');
    if (*file == '.' || !dot || (strcasecmp(dot, ".yaml") != 0 && strcasecmp(dot, ".yml") != 0))
        return NULL;
    return arena_strndup(arena, file, (size_t)(dot - file));
}

static void add_entry(struct stock *stock, struct entry entry)
{
    for (struct entry *other = stock->entries; other < stock->entries + stock->count; other++) {
        if (strcmp(other->name, entry.name) != 0)
            continue;
        other->is_replaced = true;
        if (other->is_sites != entry.is_sites)
            continue;
        struct err *fault = arena_alloc(stock->arena, sizeof *fault);
        err_fill(fault, ERR_EXISTS, "%s and %s both define the app '%s'", other->path, entry.path,
                 entry.name);
        entry.fault = fault;
    }
    ARENA_PUSH(stock->arena, stock->entries, stock->count, entry);
}

static enum err_code add_folder(struct stock *stock, const char *folder, bool is_sites,
                                struct err *err)
{
    struct dirent **files = NULL;
    int count = scandir(folder, &files, NULL, alphasort);
    if (count < 0)
        return errno == ENOENT && is_sites ? ERR_NONE : err_sys(err, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        char *name = count <= MOST_FILES ? name_of(files[i]->d_name, stock->arena) : NULL;
        if (name)
            add_entry(stock,
                      (struct entry){name,
                                     arena_printf(stock->arena, "%s/%s", folder, files[i]->d_name),
                                     is_sites});
        free(files[i]);
    }
    free(files);
    if (count > MOST_FILES)
        return err_set(err, ERR_TOO_BIG, "%s has over %d files", folder, MOST_FILES);
    return ERR_NONE;
}

static enum err_code take_stock(struct stock *stock, const char *folder, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_FREE char *own = xasprintf("%s/" FOLDER_NAME, programs);
    TRY(add_folder(stock, own, false, err));
    return add_folder(stock, folder, true, err);
}

static app_finder_fn find_parent;

static void load(struct stock *stock, struct entry *entry)
{
    if (entry->app || entry->fault)
        return;
    struct entry *child = stock->loading;
    stock->loading = entry;
    stock->depth++;
    entry->is_loading = true;
    struct err err;
    if (app_load(entry->path, entry->name, find_parent, stock, stock->arena, &entry->app, &err))
        entry->fault = arena_copy(stock->arena, &err, sizeof err);
    entry->is_loading = false;
    stock->depth--;
    stock->loading = child;
}

/* A site's file that names itself extends Drover's app of that name. */
static enum err_code find_parent(void *context, const char *name, const struct app **found,
                                 struct err *err)
{
    struct stock *stock = context;
    struct spelling spelling = {.typed = name};
    struct entry *parent = NULL;
    for (struct entry *entry = stock->entries; entry < stock->entries + stock->count; entry++) {
        if (entry == stock->loading)
            continue;
        spelling_offer(&spelling, entry->name);
        if (strcmp(entry->name, name) == 0)
            parent = entry;
    }
    if (!parent && spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "there is no app '%.60s'; did you mean '%s'?", name,
                       spelling.nearest);
    if (!parent)
        return err_set(err, ERR_INVALID, "there is no other app '%.60s'", name);
    if (parent->is_loading)
        return err_set(err, ERR_INVALID, "'%s' extends this app in its turn", name);
    if (stock->depth >= MOST_GENERATIONS)
        return err_set(err, ERR_TOO_BIG, "over %d apps extend one another", MOST_GENERATIONS);
    load(stock, parent);
    *found = parent->app;
    return parent->fault ? err_set(err, ERR_INVALID, "%s", parent->fault->message) : ERR_NONE;
}

char *app_shelf_folder(const char *socket_path, struct arena *arena)
{
    g_autofree char *cluster = g_path_get_dirname(socket_path);
    return arena_printf(arena, "%s/" FOLDER_NAME, cluster);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct app *const *)a)->name, (*(const struct app *const *)b)->name);
}

struct app_shelf app_shelf_load(const char *folder, struct arena *arena)
{
    struct stock stock = {arena};
    struct err err;
    /* A folder that cannot be read may be what restricts Drover's own apps, so none is offered. */
    if (take_stock(&stock, folder, &err)) {
        add_problem(&stock, &err);
        return stock.shelf;
    }
    for (struct entry *entry = stock.entries; entry < stock.entries + stock.count; entry++) {
        if (entry->is_replaced)
            continue;
        load(&stock, entry);
        if (entry->fault)
            add_problem(&stock, entry->fault);
        else
            ARENA_PUSH(arena, stock.shelf.apps, stock.shelf.app_count, entry->app);
    }
    if (stock.shelf.app_count > 0)
        qsort(stock.shelf.apps, stock.shelf.app_count, sizeof(struct app *), compare_names);
    return stock.shelf;
}

enum err_code app_shelf_load_one(const char *path, struct arena *arena, const struct app **app,
                                 struct err *err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *name = name_of(basename(path), arena);
    if (!name)
        return err_set(err, ERR_INVALID, "%s: the name of an app's file ends in .yaml", path);
    struct stock stock = {arena};
    TRY(take_stock(&stock, folder, err));
    for (struct entry *entry = stock.entries; entry < stock.entries + stock.count; entry++) {
        if (!entry->is_sites || entry->is_replaced || strcmp(entry->name, name) != 0)
            continue;
        load(&stock, entry);
        *app = entry->app;
        return entry->fault ? err_set(err, ERR_INVALID, "%s", entry->fault->message) : ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "there is no file %s", path);
}
