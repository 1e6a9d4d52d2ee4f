#include "model/container.h"

#include <string.h>
#include <unistd.h>

#include "base/strlist.h"
#include "base/words.h"

#define USUAL_FOLDERS "/usr/local/bin:/usr/bin"

bool container_is_remote(const char *image)
{
    size_t scheme = strspn(image, "abcdefghijklmnopqrstuvwxyz-");
    return scheme > 0 && image[scheme] == ':';
}

static enum err_code find_apptainer(const Software *software, const struct variables *variables,
                                    char **program, struct err *err)
{
    if (software && *software->apptainer) {
        *program = software->apptainer;
        if (access(*program, X_OK) < 0)
            return err_sys(err, "cannot run the site's Apptainer, %s", *program);
        return ERR_NONE;
    }
    const char *path = variables_get(variables, "PATH");
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, path ? path : "", ":");
    strlist_split(&folders, USUAL_FOLDERS, ":");
    for (size_t i = 0; i < folders.count; i++) {
        *program = arena_printf(variables->arena, "%s/apptainer", folders.items[i]);
        if (access(*program, X_OK) == 0)
            return ERR_NONE;
    }
    return err_set(err, ERR_UNSUPPORTED,
                   "--container needs Apptainer, which is neither on this node's PATH nor named "
                   "by software.apptainer in the site file");
}

static void add(struct words *words, struct arena *arena, const char *word)
{
    ARENA_PUSH(arena, words->items, words->count, arena_strdup(arena, word));
}

/* Apptainer reads the list as comma-separated values, so quotes protect a comma. */
static void add_bind(struct words *words, struct arena *arena, const char *path)
{
    AUTO_BUF struct buf mount = {0};
    for (int end = 0; end < 2; end++) {
        buf_add_text(&mount, end ? ",\"destination=" : "type=bind,\"source=");
        for (const char *c = path; *c; c++)
            buf_add_repeated(&mount, *c, *c == '"' ? 2 : 1);
        buf_add_char(&mount, '"');
    }
    add(words, arena, "--mount");
    add(words, arena, buf_text(&mount));
}

enum err_code container_wrap(const struct software_wish *wish, char ***arguments,
                             struct variables *variables, struct err *err)
{
    struct arena *arena = variables->arena;
    char *program = NULL;
    TRY(find_apptainer(wish->software, variables, &program, err));
    if (!container_is_remote(wish->image) && access(wish->image, R_OK) < 0)
        return err_sys(err, "cannot read the container image %s", wish->image);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return err_sys(err, "cannot find the working directory");

    struct words words = {0};
    add(&words, arena, program);
    add(&words, arena, "--quiet");
    add(&words, arena, "exec");
    add(&words, arena, "--no-eval");
    if (wish->has_gpus)
        add(&words, arena, "--nv");
    for (size_t i = 0; wish->software && i < wish->software->n_container_binds; i++) {
        add(&words, arena, "--bind");
        add(&words, arena, wish->software->container_binds[i]);
    }
    const char *tmp_folder = variables_get(variables, "TMPDIR");
    add_bind(&words, arena, "/tmp");
    if (tmp_folder && *tmp_folder == '/' && strcmp(tmp_folder, "/tmp") != 0 &&
        access(tmp_folder, X_OK) == 0)
        add_bind(&words, arena, tmp_folder);
    if (strcmp(folder, "/") != 0)
        add_bind(&words, arena, folder);
    if (wish->script)
        add_bind(&words, arena, (*arguments)[0]);
    add(&words, arena, "--pwd");
    add(&words, arena, folder);
    add(&words, arena, wish->image);
    *arguments = software_prepend(arena, words.items, words.count, *arguments);
    return ERR_NONE;
}
