#include "dialect/pbs/export.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/variables.h"
#include "dialect/dialect.h"
#include "dialect/pbs/paths.h"
#include "dialect/pbs/values.h"
#include "model/limits.h"

enum {
    MOST_LISTED = 10000
};

/* A comma that a backslash protects, or that no name follows, belongs to the value before it. */
static bool goes_on(char *item, char *rest)
{
    static const char name[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    if (!rest || !strchr(item, '='))
        return false;
    if (rest - item >= 2 && rest[-2] == '\\')
        return true;
    return *rest && !strchr(name, rest[strspn(rest, " \t")]);
}

static void drop_backslashes(char *value)
{
    char *to = value;
    for (const char *from = value; *from; from++)
        if (*from != '\\' || from[1] != ',')
            *to++ = *from;
    *to = '\0';
}

static enum err_code add_listed(struct pbs_request *request, const struct pbs_setting *setting,
                                const struct variables *own, struct variables *sent,
                                struct err *err)
{
    const char *label = pbs_setting_label(request->options, setting);
    char *list = arena_strdup(sent->arena, setting->value);
    for (char *name = NULL; (name = pbs_next_item(&list, ','));) {
        while (goes_on(name, list)) {
            list[-1] = ',';
            pbs_next_item(&list, ',');
        }
        char *typed = pbs_cut_value(name);
        if (typed)
            drop_backslashes(typed);
        const char *value = typed ? typed : variables_get(own, name);
        if ((typed && !*name) || sent->count > own->count + MOST_LISTED)
            return err_set(err, ERR_INVALID, "%s: %s", label,
                           *name ? "it lists too many variables" : "a value has no name");
        if (value)
            variables_set(sent, name, value);
        else if (*name)
            notices_add(&request->options->notices, "%s: %.60s is not set, so it is not passed",
                        label, name);
    }
    return ERR_NONE;
}

static void add_origin(const struct pbs_request *request, const struct variables *own,
                       const char *host, struct variables *sent)
{
    static const char *const names[] = {"PBS_O_HOME", "PBS_O_LANG",  "PBS_O_LOGNAME", "PBS_O_MAIL",
                                        "PBS_O_PATH", "PBS_O_SHELL", "PBS_O_TZ"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = variables_get(own, names[i] + strlen("PBS_O_"));
        if (value)
            variables_set(sent, names[i], value);
    }
    const char *folder = pbs_value(request->options, "work_dir");
    if (folder && *folder != '/')
        folder = arena_printf(sent->arena, "%s/%s", request->folder, folder);
    variables_set(sent, "PBS_O_WORKDIR", folder ? folder : request->folder);
    variables_set(sent, "PBS_O_HOST", host);
    variables_set(sent, "PBS_O_SYSTEM", "Linux");
    if (pbs_setting(request->options, "init_work_dir"))
        variables_set(sent, "PBS_O_INITDIR", request->submit->request->batch->work_folder);
}

static bool is_of_another_job(const char *entry)
{
    return text_starts_with(entry, "PBS_O_") || dialect_describes_job(entry);
}

static const char *look_up(const void *sent, const char *name)
{
    return variables_get(sent, name);
}

static char *expand(const struct variables *sent, char *path)
{
    AUTO_BUF struct buf expanded = {0};
    pbs_expand_variables(&expanded, path, look_up, sent);
    return arena_strdup(sent->arena, buf_text(&expanded));
}

static enum err_code gather(struct pbs_request *request, const struct variables *own,
                            const char *host, struct variables *sent, struct err *err)
{
    const struct pbs_options *options = request->options;
    add_origin(request, own, host, sent);
    for (enum pbs_layer layer = PBS_FROM_SCRIPT; layer <= PBS_FROM_COMMAND_LINE; layer++)
        for (size_t i = 0; i < options->count; i++)
            if (options->settings[i].layer == layer &&
                strcmp(options->settings[i].name, "Variable_List") == 0)
                TRY(add_listed(request, &options->settings[i], own, sent, err));
    return ERR_NONE;
}

static enum err_code pack(const struct variables *sent, struct buf *out, struct err *err)
{
    for (size_t i = 0; i < sent->count; i++)
        buf_add_with_nul(out, sent->items[i]);
    if (out->len > LIMIT_ENVIRONMENT_BYTES)
        return err_set(
            err, ERR_TOO_BIG,
            "the environment is %zu bytes, and the limit is %d; -v can pass less than -V", out->len,
            LIMIT_ENVIRONMENT_BYTES);
    return ERR_NONE;
}

enum err_code pbs_export(struct pbs_request *request, char *const *own, const char *host,
                         bool expands, struct buf *out, struct err *err)
{
    struct arena *arena = request->options->notices.arena;
    struct variables all = {arena, (char **)own};
    struct variables sent = {arena};
    bool passes_all = pbs_setting(request->options, "all_variables");
    for (; own[all.count]; all.count++)
        if (passes_all && !is_of_another_job(own[all.count]))
            ARENA_PUSH(arena, sent.items, sent.count, own[all.count]);
    TRY(gather(request, &all, host, &sent, err));
    Batch *batch = request->submit->request->batch;
    if (expands) {
        batch->output = expand(&sent, batch->output);
        batch->error = expand(&sent, batch->error);
    }
    return pack(&sent, out, err);
}

enum err_code pbs_export_over(struct pbs_request *request, const char *host,
                              struct buf *environment, struct err *err)
{
    struct arena *arena = request->options->notices.arena;
    struct variables own = {arena, environ};
    while (environ[own.count])
        own.count++;
    struct variables sent = {arena};
    variables_append_strings(&sent, arena_copy(arena, buf_text(environment), environment->len),
                             environment->len);
    TRY(gather(request, &own, host, &sent, err));
    buf_truncate(environment, 0);
    return pack(&sent, environment, err);
}
