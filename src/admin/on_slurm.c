#include "admin/on_slurm.h"

#include <glib.h>
#include <string.h>

#include "admin/detect.h"
#include "base/alloc.h"
#include "base/number.h"
#include "base/paths.h"

static void add_quoted(struct buf *out, const char *before, const char *text)
{
    buf_printf(out, "%s'", before);
    for (; *text; text++)
        buf_add_repeated(out, *text, *text == '\'' ? 2 : 1);
    buf_add_char(out, '\'');
}

/* What finds Slurm is kept, so that a later `drover up` does not depend on its shell. */
static enum err_code add_way_to_slurm(struct buf *out, bool with_memory, struct err *err)
{
    static const struct {
        const char *name;
        bool is_memory;
    } variables[] = {
        {"SLURM_CONF"},
        {"SLURM_CONF_SERVER"},
        {"SLURM_MEM_PER_NODE", true},
        {"SLURM_MEM_PER_CPU", true},
        {"SLURM_MEM_PER_GPU", true},
    };
    AUTO_FREE char *commands = NULL;
    TRY(paths_find_slurm(NULL, &commands, err));
    add_quoted(out, "    commands: ", commands);
    buf_add_text(out, "\n    environment: [");
    const char *comma = "";
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i].name);
        if (!value || (variables[i].is_memory && !with_memory))
            continue;
        AUTO_FREE char *entry = xasprintf("%s=%s", variables[i].name, value);
        add_quoted(out, comma, entry);
        comma = ", ";
    }
    buf_add_text(out, "]\n");
    return ERR_NONE;
}

bool on_slurm_is_within(void)
{
    return getenv("SLURM_JOB_ID") && !getenv(PATHS_SOCKET_VARIABLE);
}

static enum err_code read_variable(const char *name, int64_t *number, struct err *err)
{
    const char *text = getenv(name);
    if (!text)
        return err_set(err, ERR_INVALID, "%s is not set, so this is no allocation of Slurm's",
                       name);
    return number_parse(text, 1, INT32_MAX, number, err) ? err_prefix(err, "%s", name) : ERR_NONE;
}

enum err_code on_slurm_describe_allocation(struct buf *text, struct err *err)
{
    int64_t id = 0;
    int64_t nodes = 0;
    TRY(read_variable("SLURM_JOB_ID", &id, err));
    TRY(read_variable("SLURM_JOB_NUM_NODES", &nodes, err));
    AUTO_BUF struct buf body = {0};
    buf_printf(&body, "pools:\n  - name: slurm\n    within: %d\n    options: --nodes=%d\n", (int)id,
               (int)nodes);
    TRY(add_way_to_slurm(&body, true, err));
    detect_add_marked(text, body.data);
    return ERR_NONE;
}

enum err_code on_slurm_describe(const struct arguments *arguments, struct buf *text,
                                struct err *err)
{
    if (arguments->site)
        return err_set(err, ERR_INVALID,
                       "--on writes the site file; with --site, list 'pools' there");
    if (strcmp(arguments->on, "allocation") == 0)
        return on_slurm_describe_allocation(text, err);
    if (strcmp(arguments->on, "slurm") != 0)
        return err_set(err, ERR_INVALID, "--on takes slurm or allocation, not '%.60s'",
                       arguments->on);
    buf_add_text(text, "pools:\n  - name: slurm\n    options: [");
    for (size_t i = 0; arguments->operands[i]; i++)
        add_quoted(text, i ? ", " : "", arguments->operands[i]);
    buf_add_text(text, "]\n");
    if (arguments->max_allocations) {
        add_quoted(text, "    max_allocations: ", arguments->max_allocations);
        buf_add_char(text, '\n');
    }
    if (arguments->idle) {
        add_quoted(text, "    idle: ", arguments->idle);
        buf_add_char(text, '\n');
    }
    return add_way_to_slurm(text, false, err);
}
