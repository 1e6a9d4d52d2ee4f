/* list.c - `drover fs list`: the site's file systems, who reaches them, and their rules. */
#include <inttypes.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/size.h"
#include "base/strlist.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "model/filesystem.h"
#include "sheet/sheet.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *node;
};

static const struct sheet_column columns[] = {
    {"name", "NAME"},         {"path", "PATH"},
    {"variable", "VARIABLE"}, {"type", "TYPE"},
    {"size_bytes", "SIZE"},   {"nodes", "NODES"},
    {"login_nodes"},          {"transfer_nodes"},
    {"quota", "QUOTA"},       {"purge_after_s", "PURGE"},
    {"backup", "BACKUP"},     {"state", "STATE"},
    {"description"},          {"root"},
    {"other_paths"},          {"parallel_writes"},
    {"write_instead"},        {"globus_endpoint"},
    {"globus_name"},          {"globus_path"},
};

static void add_limit(struct buf *out, const QuotaRule *rule)
{
    static const char *const subjects[] = {"user", "group", "project"};
    uint64_t bytes = rule->bytes ? rule->bytes : rule->soft_bytes;
    uint64_t files = rule->files ? rule->files : rule->soft_files;
    if (*rule->name || !(bytes || files) || (size_t)rule->subject >= COUNT_OF(subjects))
        return;
    buf_add_text(out, out->len ? "; " : "");
    if (bytes)
        size_format(out, bytes >> 20);
    if (files)
        buf_printf(out, "%s%" PRIu64 " files", bytes ? ", " : "", files);
    buf_printf(out, " a %s", subjects[rule->subject]);
}

static void add_rules(struct sheet *sheet, const FileSystem *filesystem)
{
    AUTO_BUF struct buf quota = {0};
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        add_limit(&quota, filesystem->quotas[i]);
    sheet_text_if_any(sheet, !quota.len && filesystem->n_quotas ? "allocated" : buf_text(&quota));
    if (filesystem->purge)
        sheet_seconds(sheet, filesystem->purge->after_s);
    else
        sheet_nothing(sheet);
    sheet_text_if_any(sheet, filesystem->backup ? filesystem->backup->schedule->text : "");
}

static void add_state(struct sheet *sheet, const FileSystem *filesystem)
{
    AUTO_BUF struct buf state = {0};
    for (size_t i = 0; i < filesystem->n_troubles; i++)
        buf_printf(&state, "%s%s on %s", i ? "; " : "",
                   mount_state_name(filesystem->troubles[i]->state),
                   filesystem->troubles[i]->nodes);
    sheet_text(sheet, state.len ? state.data : "ok");
    sheet_tone(sheet, state.len ? SHEET_BAD : SHEET_GOOD);
}

static void add_row(struct sheet *sheet, const FileSystem *filesystem, bool is_table)
{
    sheet_text_if_any(sheet, filesystem->name);
    sheet_text_if_any(sheet, filesystem_shown_path(filesystem, &sheet->arena));
    sheet_text_if_any(sheet, filesystem->variable);
    sheet_text_if_any(sheet, filesystem_type_name(filesystem->type));
    if (filesystem->size_bytes)
        sheet_bytes(sheet, filesystem->size_bytes);
    else
        sheet_nothing(sheet);
    sheet_text_if_any(sheet, is_table && filesystem->everywhere ? "all" : filesystem->nodes);
    sheet_text_if_any(sheet, filesystem->login_nodes);
    sheet_text_if_any(sheet, filesystem->transfer_nodes);
    add_rules(sheet, filesystem);
    add_state(sheet, filesystem);
    sheet_text_if_any(sheet, filesystem->description);
    sheet_text_if_any(sheet, filesystem->path);
    AUTO_BUF struct buf others = {0};
    strings_join(&others, filesystem->other_paths, filesystem->n_other_paths, ":");
    sheet_text_if_any(sheet, buf_text(&others));
    sheet_text_if_any(sheet, filesystem_parallel_writes_name(filesystem->parallel_writes));
    sheet_text_if_any(sheet, filesystem->write_instead);
    const GlobusEndpoint *globus = filesystem->globus;
    sheet_text_if_any(sheet, globus ? globus->id : "");
    sheet_text_if_any(sheet, globus ? globus->name : "");
    sheet_text_if_any(sheet, globus ? globus->path : "");
}

static void add_note(struct buf *notes, const char *label, const char *text)
{
    if (*text)
        buf_printf(notes, "  %s%s\n", label, text);
}

/* What would make the table too wide. The controller has made all of it printable. */
static void print_notes(const FileSystem *filesystem)
{
    AUTO_BUF struct buf notes = {0};
    add_note(&notes, "", filesystem->description);
    for (size_t i = 0; i < filesystem->n_other_paths; i++)
        add_note(&notes, "Also at ", filesystem->other_paths[i]);
    add_note(&notes, "Login nodes: ", filesystem->login_nodes);
    add_note(&notes, "Transfer nodes: ", filesystem->transfer_nodes);
    if (filesystem->parallel_writes)
        buf_printf(&notes, "  Not for parallel jobs to write to%s%s\n",
                   *filesystem->write_instead ? "; use " : "", filesystem->write_instead);
    const GlobusEndpoint *globus = filesystem->globus;
    if (globus)
        buf_printf(&notes, "  Globus: %s%s%s, at %s\n", globus->name, *globus->name ? " " : "",
                   globus->id, globus->path);
    for (size_t i = 0; i < filesystem->n_troubles; i++) {
        const MountTrouble *trouble = filesystem->troubles[i];
        if (*trouble->detail)
            buf_printf(&notes, "  On %s: %s\n", trouble->nodes, trouble->detail);
    }
    if (notes.len)
        printf("\n%s\n%s", filesystem->name, notes.data);
}

static enum err_code is_reached(const FileSystem *filesystem, const char *node, bool *reached,
                                struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(filesystem->nodes, &names, err));
    TRY(hostlist_expand(filesystem->login_nodes, &names, err));
    *reached = strings_contain(names.items, names.count, node);
    return ERR_NONE;
}

static enum err_code run(const void *given, struct err *err)
{
    const struct settings *settings = given;
    AUTO_ARENA struct arena arena = {0};
    FileSystemList *list = NULL;
    TRY(cluster_list_declared_filesystems(&arena, &list, err));
    const char *name = settings->line.operand_count ? settings->line.operands[0] : NULL;
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = settings->node ? "That node reaches none of the site's file systems."
                                    : "The site declares no file systems.";
    const FileSystem **shown = NULL;
    size_t count = 0;
    bool is_known = !name;
    for (size_t i = 0; i < list->n_filesystems; i++) {
        const FileSystem *filesystem = list->filesystems[i];
        bool wanted = !name || strcmp(name, filesystem->name) == 0;
        is_known |= wanted;
        if (wanted && settings->node)
            TRY(is_reached(filesystem, settings->node, &wanted, err));
        if (!wanted)
            continue;
        add_row(&sheet, filesystem, settings->format == SHEET_TABLE);
        ARENA_PUSH(&arena, shown, count, filesystem);
    }
    if (!is_known)
        return err_set(err, ERR_INVALID, "there is no file system '%.80s'", name);
    sheet_print(&sheet, settings->format, stdout);
    for (size_t i = 0; settings->format == SHEET_TABLE && i < count; i++)
        print_notes(shown[i]);
    return ERR_NONE;
}

static const struct option_spec options[] = {
    {"node", 'n', "NAME", option_set_text, offsetof(struct settings, node),
     "only those that this node reaches"},
    SHEET_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command list_command = {
    .name = "fs list",
    .operands = "[NAME]",
    .summary = "the site's file systems, their rules, and the nodes that reach them",
    .purpose = "Lists the site's file systems, with their rules, the nodes that reach them, their\n"
               "Globus endpoints, and any mount that is missing or hung.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = run,
};
