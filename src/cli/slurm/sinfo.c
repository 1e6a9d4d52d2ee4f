/* sinfo.c - lists partitions and nodes. */
#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "cli/slurm/listing_help.h"
#include "cli/slurm/node_listing.h"
#include "dialect/slurm/display.h"
#include "dialect/slurm/node_rows.h"
#include "dialect/slurm/node_state.h"
#include "dialect/slurm/order.h"
#include "dialect/slurm/reservations.h"
#include "net/people.h"

enum {
    NARROWEST_FITTED_COLUMN = 9
};

struct settings {
    struct slurm_common common;
    bool json;
    const char *format;
    bool format_has_names; /* else letters */
    const char *sort;
    const char *nodes;
    const char *partitions;
    const char *states;
    int64_t iterate_s;
    struct listing_help lists;
    bool dead, responding, exact, in_full, by_node, no_header, reasons, reservations, summarize;
};

/* What the settings come to. */
struct view {
    struct slurm_layout layout;
    struct slurm_order order;
    struct strlist nodes; /* sorted */
    struct strlist partitions;
    struct slurm_node_states states;
};

/* `field` is whether the format has names. */
static enum err_code set_format(void *target, const struct option_spec *option, const char *value,
                                UNUSED struct err *err)
{
    struct settings *settings = target;
    settings->format = value;
    settings->format_has_names = option->field;
    return ERR_NONE;
}

#define FLAG(member) NULL, option_set_flag, offsetof(struct settings, member)
#define TEXT(value, member) value, option_set_text, offsetof(struct settings, member)

static const struct option_spec options[] = {
    {"all", 'a', .help = "show every partition, as is always done", "SINFO_ALL"},
    {"dead", 'd', FLAG(dead), "only nodes that do not respond"},
    {"exact", 'e', FLAG(exact), "put nodes of different sizes on different lines"},
    {"federation", .help = "show every cluster, which is this one", "SINFO_FEDERATION"},
    {"format", 'o', "FORMAT", set_format, false, "columns by letter: '%P %.6D'", "SINFO_FORMAT"},
    {"Format", 'O', "FIELDS", set_format, true, "columns by name: 'Partition,Nodes:.6'"},
    {"future", 'F', .help = "show future nodes, of which there are none", "SINFO_FUTURE"},
    LISTING_HELP_OPTIONS(struct settings),
    {"hide", .help = "leave out hidden partitions, of which there are none"},
    {"iterate", 'i', "SECONDS", slurm_option_count, offsetof(struct settings, iterate_s),
     "list again and again"},
    {"list-reasons", 'R', FLAG(reasons), "show why nodes are out of service"},
    {"local", .help = "show only this cluster", "SINFO_LOCAL"},
    {"long", 'l', FLAG(in_full), "show more columns"},
    {"noconvert", .help = "keep sizes in MiB, as is always done"},
    {"Node", 'N', FLAG(by_node), "a line for each node in each partition"},
    {"nodes", 'n', TEXT("NODES", nodes), "only these nodes"},
    {"noheader", 'h', FLAG(no_header), "leave out the header"},
    {"partition", 'p', TEXT("NAMES", partitions), "only these partitions", "SINFO_PARTITION"},
    {"reservation", 'T', FLAG(reservations), "list reservations instead"},
    {"responding", 'r', FLAG(responding), "only nodes that respond"},
    {"sort", 'S', TEXT("FIELDS", sort), "the order of the lines: '#P,-t'", "SINFO_SORT"},
    {"states", 't', TEXT("STATES", states), "only nodes in these states: 'idle,mix'"},
    {"summarize", 's', FLAG(summarize), "a line for each partition"},
    {"verbose", 'v', .help = "there is nothing more to tell", .support = OPTION_IGNORED},
    SLURM_JSON_OPTIONS(offsetof(struct settings, json)),
    SLURM_COMMON_OPTIONS(struct settings, 0),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const char *usual_format(const struct settings *settings)
{
    if (settings->summarize)
        return "%9P %.5a %.10l %.16F %N";
    if (settings->by_node)
        return settings->in_full ? "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                                 : "%9N %.6D %.9P %6t";
    if (settings->reasons)
        return settings->in_full ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    return settings->in_full ? "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                             : "%9P %.5a %.10l %.6D %.6t %N";
}

static enum err_code plan_every_column(struct slurm_layout *layout, struct err *err)
{
    TRY(slurm_layout_parse_letters(layout, &slurm_node_fields, "%all", err));
    /* Slurm puts a blank after the fields whose letter is a capital. */
    for (size_t i = 0; i < layout->count; i++)
        if (isupper((unsigned char)layout->columns[i].field->letter))
            layout->columns[i].suffix = i + 1 < layout->count ? " |" : " ";
    return ERR_NONE;
}

static enum err_code plan_columns(const struct settings *settings, struct slurm_layout *layout,
                                  struct err *err)
{
    const char *format = settings->format ? settings->format : usual_format(settings);
    if (strcasecmp(format, settings->format_has_names ? "all" : "%all") == 0)
        return plan_every_column(layout, err);
    if (settings->format_has_names)
        TRY(slurm_layout_parse_names(layout, &slurm_node_fields, format, err));
    else
        TRY(slurm_layout_parse_letters(layout, &slurm_node_fields, format, err));
    if (layout->unknown.len > 0)
        report_error("Invalid node format specification: %s", buf_text(&layout->unknown));
    return ERR_NONE;
}

static enum err_code plan(const struct settings *settings, struct view *view, struct err *err)
{
    const char *states = settings->reasons ? "down,drain,no_respond" : "all";
    const char *sort = settings->by_node ? "N" : "#P,-t";
    TRY(slurm_parse_node_states(settings->states ? settings->states : states, &view->states, err));
    TRY(slurm_order_parse(&view->order, &slurm_node_fields, settings->sort ? settings->sort : sort,
                          err));
    if (settings->nodes)
        TRY(hostlist_expand(settings->nodes, &view->nodes, err));
    hostlist_sort(view->nodes.items, view->nodes.count);
    if (settings->partitions)
        strlist_split(&view->partitions, settings->partitions, ",");
    return plan_columns(settings, &view->layout, err);
}

static int compare_to_name(const void *name, const void *item)
{
    return hostlist_compare(name, *(char *const *)item);
}

static bool wants_node(const struct settings *settings, const struct view *view,
                       const NodeInfo *node)
{
    if (node->responding ? settings->dead : settings->responding)
        return false;
    bool has_mount_to_tell = settings->reasons && !settings->states && node->lacks_mount;
    if (!view->states.has[slurm_node_state(node)] && !has_mount_to_tell)
        return false;
    const struct strlist *names = &view->nodes;
    return !settings->nodes ||
           (names->count > 0 && bsearch(node->status->name, names->items, names->count,
                                        sizeof(char *), compare_to_name));
}

static struct slurm_node_row *make_rows(const struct settings *settings, const struct view *view,
                                        const struct node_reader *reader, struct arena *arena,
                                        size_t *count)
{
    const ClusterInfo *cluster = reader->cluster;
    AUTO_FREE struct bitmap *nodes = bitmap_new(reader->count);
    AUTO_FREE struct bitmap *partitions = bitmap_new(cluster->n_partitions);
    for (size_t i = 0; i < reader->count; i++)
        bitmap_set(nodes, i, wants_node(settings, view, node_reader_lend(reader, i)));
    for (size_t i = 0; i < cluster->n_partitions; i++)
        bitmap_set(partitions, i,
                   !settings->partitions ||
                       strings_contain(view->partitions.items, view->partitions.count,
                                       cluster->partitions[i]->name));
    struct slurm_grouping grouping = {
        .layout = &view->layout,
        .partitions = partitions,
        .nodes = nodes,
        .exact = settings->exact,
        .line_per_node = settings->by_node,
        .user_name = people_user_name,
    };
    struct slurm_node_row *rows = slurm_group_nodes(reader, &grouping, arena, count);
    slurm_order_sort(&view->order, rows, *count, sizeof *rows);
    return rows;
}

/* In the usual formats, the names of partitions and nodes are never cut. */
static void fit_names(struct slurm_layout *layout, const struct slurm_node_row *rows, size_t count)
{
    AUTO_BUF struct buf cell = {0};
    for (size_t i = 0; i < layout->count; i++) {
        struct slurm_column *column = &layout->columns[i];
        if (column->width == 0 || !strchr("PN", column->field->letter))
            continue;
        column->width = NARROWEST_FITTED_COLUMN;
        for (size_t row = 0; row < count; row++) {
            buf_truncate(&cell, 0);
            slurm_field_print(&cell, column->field, &rows[row]);
            column->width = GREATER(column->width, cell.len);
        }
    }
}

static bool wants_any(const struct view *view, const char *partitions)
{
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, partitions, ",");
    for (size_t i = 0; i < names.count; i++)
        if (strings_contain(view->partitions.items, view->partitions.count, names.items[i]))
            return true;
    return false;
}

static enum err_code list_as_json(const struct settings *settings, const struct view *view,
                                  struct err *err)
{
    if (settings->reservations)
        return err_set(err, ERR_UNSUPPORTED, "use 'scontrol --json show reservations'");
    AUTO_ARENA struct arena arena = {0};
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__BRIEFEST, settings->nodes, &arena, &cluster,
                            err));
    struct slurm_listed_node *nodes = node_listing_new(cluster, &arena);
    size_t count = 0;
    for (size_t i = 0; i < cluster->n_nodes; i++)
        if (wants_node(settings, view, nodes[i].info) &&
            (!settings->partitions || wants_any(view, nodes[i].partitions)))
            nodes[count++] = nodes[i];
    node_listing_print_json(nodes, count);
    return ERR_NONE;
}

static enum err_code list_reservations(const struct settings *settings, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__NO_NODES, NULL, &arena, &cluster, err));
    AUTO_BUF struct buf out = {0};
    slurm_add_reservation_table(&out, cluster, !settings->no_header);
    fputs(buf_text(&out), stdout);
    return ERR_NONE;
}

static enum err_code list(const struct settings *settings, struct view *view, struct err *err)
{
    if (settings->json)
        return list_as_json(settings, view, err);
    if (settings->reservations)
        return list_reservations(settings, err);
    AUTO_ARENA struct arena arena = {0};
    struct node_reader nodes;
    TRY(client_read_nodes(settings->nodes, &arena, &nodes, err));
    AUTO_BUF struct buf out = {0};
    size_t count = 0;
    const struct slurm_node_row *rows = make_rows(settings, view, &nodes, &arena, &count);
    if (!settings->format)
        fit_names(&view->layout, rows, count);
    if (!settings->no_header && (settings->in_full || settings->iterate_s))
        slurm_add_date_line(&out);
    if (!settings->no_header && settings->common.clusters)
        buf_printf(&out, "CLUSTER: %s\n", nodes.cluster->name);
    if (!settings->no_header)
        slurm_layout_add_header(&out, &view->layout);
    for (size_t i = 0; i < count; i++)
        slurm_layout_add_row(&out, &view->layout, &rows[i]);
    fputs(buf_text(&out), stdout);
    return ERR_NONE;
}

static void view_free(struct view *view)
{
    slurm_layout_free(&view->layout);
    strlist_free(&view->nodes);
    strlist_free(&view->partitions);
}

int sinfo_main(int argc, char **argv)
{
    struct settings settings = {0};
    struct err err;
    int first = 0;
    int status = 0;
    if (options_read_environment(&table, argv[0], &settings, &err) ||
        options_parse(&table, argc, argv, &settings, &first, &err))
        return slurm_report_usage(&err);
    if (settings.common.help)
        slurm_catalogue_fields("Fields", &slurm_node_fields);
    if (slurm_common_finishes(&settings.common, &table, "[OPTION]...", &status))
        return status;
    if (listing_help_finishes(settings.lists, &slurm_node_fields, slurm_print_node_state_names))
        return EXIT_SUCCESS;
    if (first < argc)
        report_warning("'%s' is ignored: choose partitions with -p and nodes with -n", argv[first]);

    __attribute__((cleanup(view_free))) struct view view = {0};
    if (plan(&settings, &view, &err))
        return slurm_report_failure(NULL, &err);
    for (;;) {
        if (list(&settings, &view, &err))
            return slurm_report_failure("slurm_load_partitions", &err);
        if (!settings.iterate_s || putchar('\n') == EOF || fflush(stdout) != 0)
            return EXIT_SUCCESS;
        clock_sleep_ms(settings.iterate_s * 1000);
    }
}
