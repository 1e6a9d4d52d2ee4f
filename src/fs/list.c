/* list.c - `drover fs list`: the site's file systems, who reaches them, and their rules. */
#include <inttypes.h>

#include "base/hostlist.h"
#include "base/prose.h"
#include "base/size.h"
#include "base/strlist.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/show.h"
#include "model/filesystem.h"
#include "model/quota.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *node;
};

struct row {
    const FileSystem *filesystem;
    const GlobusEndpoint *globus; /* never NULL */
    bool is_for_people;
};

static void describe_limit(struct buf *out, const QuotaRule *rule)
{
    uint64_t bytes = rule->bytes ? rule->bytes : rule->soft_bytes;
    uint64_t files = rule->files ? rule->files : rule->soft_files;
    if (*rule->name || !(bytes || files))
        return;
    buf_add_text(out, out->len ? "; " : "");
    if (bytes)
        size_format(out, bytes >> 20);
    if (files)
        buf_printf(out, "%s%" PRIu64 " files", bytes ? ", " : "", files);
    buf_printf(out, " a %s", quota_subject_name(rule->subject));
}

static void put_quota(struct sheet *sheet, const FileSystem *filesystem)
{
    AUTO_BUF struct buf quota = {0};
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        describe_limit(&quota, filesystem->quotas[i]);
    sheet_text_if_any(sheet, !quota.len && filesystem->n_quotas ? "allocated" : buf_text(&quota));
}

static void put_purge(struct sheet *sheet, const PurgeRule *rule, bool is_for_people)
{
    if (!rule)
        sheet_nothing(sheet);
    else if (is_for_people)
        sheet_text(sheet, prose_time(&sheet->arena, rule->after_s));
    else
        sheet_seconds(sheet, rule->after_s);
}

static void put_nodes(struct sheet *sheet, const FileSystem *filesystem, bool is_for_people)
{
    sheet_text_if_any(sheet, is_for_people && filesystem->everywhere ? "all" : filesystem->nodes);
}

static void put_backup(struct sheet *sheet, const BackupRule *rule)
{
    sheet_text_if_any(sheet, rule ? rule->schedule->text : "");
}

static void put_state(struct sheet *sheet, const FileSystem *filesystem)
{
    AUTO_BUF struct buf state = {0};
    for (size_t i = 0; i < filesystem->n_troubles; i++)
        buf_printf(&state, "%s%s on %s", i ? "; " : "",
                   mount_state_name(filesystem->troubles[i]->state),
                   filesystem->troubles[i]->nodes);
    sheet_text(sheet, state.len ? state.data : "ok");
    sheet_tone(sheet, state.len ? SHEET_BAD : SHEET_GOOD);
}

static void put_other_paths(struct sheet *sheet, const FileSystem *filesystem)
{
    AUTO_BUF struct buf others = {0};
    strings_join(&others, filesystem->other_paths, filesystem->n_other_paths, ":");
    sheet_text_if_any(sheet, buf_text(&others));
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_name, sheet_text_if_any(sheet, row->filesystem->name))
CELL(add_path, sheet_text_if_any(sheet, filesystem_shown_path(row->filesystem, &sheet->arena)))
CELL(add_variable, sheet_text_if_any(sheet, row->filesystem->variable))
CELL(add_type, sheet_text_if_any(sheet, filesystem_type_name(row->filesystem->type)))
CELL(add_size, show_bytes_if_any(sheet, row->filesystem->size_bytes))
CELL(add_nodes, put_nodes(sheet, row->filesystem, row->is_for_people))
CELL(add_login_nodes, sheet_text_if_any(sheet, row->filesystem->login_nodes))
CELL(add_transfer_nodes, sheet_text_if_any(sheet, row->filesystem->transfer_nodes))
CELL(add_quota, put_quota(sheet, row->filesystem))
CELL(add_purge, put_purge(sheet, row->filesystem->purge, row->is_for_people))
CELL(add_backup, put_backup(sheet, row->filesystem->backup))
CELL(add_state, put_state(sheet, row->filesystem))
CELL(add_description, sheet_text_if_any(sheet, row->filesystem->description))
CELL(add_root, sheet_text_if_any(sheet, row->filesystem->path))
CELL(add_other_paths, put_other_paths(sheet, row->filesystem))
CELL(add_parallel_writes,
     sheet_text_if_any(sheet, filesystem_parallel_writes_name(row->filesystem->parallel_writes)))
CELL(add_write_instead, sheet_text_if_any(sheet, row->filesystem->write_instead))
CELL(add_globus_endpoint, sheet_text_if_any(sheet, row->globus->id))
CELL(add_globus_name, sheet_text_if_any(sheet, row->globus->name))
CELL(add_globus_path, sheet_text_if_any(sheet, row->globus->path))

static const struct sheet_column columns[] = {
    {"name", "NAME", add_name},
    {"path", "PATH", add_path},
    {"variable", "VARIABLE", add_variable},
    {"type", "TYPE", add_type},
    {"size_bytes", "SIZE", add_size},
    {"nodes", "NODES", add_nodes},
    {"login_nodes", NULL, add_login_nodes},
    {"transfer_nodes", NULL, add_transfer_nodes},
    {"quota", "QUOTA", add_quota},
    {"purge_after_s", "PURGE", add_purge},
    {"backup", "BACKUP", add_backup},
    {"state", "STATE", add_state},
    {"description", NULL, add_description},
    {"root", NULL, add_root},
    {"other_paths", NULL, add_other_paths},
    {"parallel_writes", NULL, add_parallel_writes},
    {"write_instead", NULL, add_write_instead},
    {"globus_endpoint", NULL, add_globus_endpoint},
    {"globus_name", NULL, add_globus_name},
    {"globus_path", NULL, add_globus_path},
};

static void add_row(struct sheet *sheet, const FileSystem *filesystem, enum sheet_format format)
{
    static const GlobusEndpoint no_endpoint = GLOBUS_ENDPOINT__INIT;
    struct row row = {filesystem, filesystem->globus ? filesystem->globus : &no_endpoint,
                      format == SHEET_TABLE};
    sheet_add_row(sheet, &row);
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
    FileSystem *only = NULL;
    if (settings->line.operand_count)
        TRY(cluster_pick_filesystem(list, settings->line.operands[0], &only, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = settings->node ? "That node reaches none of the site's file systems."
                                    : "The site declares no file systems.";
    const FileSystem **shown = NULL;
    size_t count = 0;
    for (size_t i = 0; i < list->n_filesystems; i++) {
        const FileSystem *filesystem = list->filesystems[i];
        bool wanted = !only || filesystem == only;
        if (wanted && settings->node)
            TRY(is_reached(filesystem, settings->node, &wanted, err));
        if (!wanted)
            continue;
        add_row(&sheet, filesystem, settings->format);
        ARENA_PUSH(&arena, shown, count, filesystem);
    }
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
