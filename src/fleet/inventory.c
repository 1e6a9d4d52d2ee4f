/* inventory.c - `drover inventory`. */
#include <glib.h>
#include <string.h>

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/say.h"
#include "fleet/commands.h"
#include "fleet/date_spelling.h"
#include "fleet/inventory_import.h"
#include "fleet/inventory_sheets.h"
#include "model/wire.h"
#include "net/client.h"

struct settings {
    struct common_settings common;
    const char *values[ASSET_FIELD_END]; /* by field; in a listing, those that must match */
    const char *component;
    const char *status;
    const char *ending;
    const char *until;
    const char *by;
    const char *reference;
    bool flagged;
    bool only_nodes;
    bool drop_extensions;
    bool dry_run;
    bool force;
    struct import_settings import;
};

struct filter {
    const struct settings *settings;
    int cover;
    struct date_text last_day;
};

static enum err_code fetch(const struct invocation *invocation, const char *nodes,
                           const Inventory **inventory, struct err *err)
{
    ListInventory query = LIST_INVENTORY__INIT;
    query.nodes = (char *)nodes;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_INVENTORY, &query, invocation->arena, &reply, err));
    *inventory = reply->inventory;
    return ERR_NONE;
}

static bool matches(const char *wanted, const char *text)
{
    return !wanted || strcasecmp(wanted, text) == 0;
}

static bool is_wanted(const struct filter *filter, const AssetInfo *info)
{
    const struct settings *settings = filter->settings;
    const Asset *asset = info->asset;
    return (!settings->status || (int)info->cover == filter->cover) &&
           (!settings->flagged || info->short_warranty) &&
           (!settings->only_nodes || !*asset->component) &&
           matches(settings->values[ASSET_MODEL], asset->model) &&
           (matches(settings->values[ASSET_OWNER], asset->owner) ||
            matches(settings->values[ASSET_OWNER], info->condo)) &&
           (!settings->ending || (info->cover == COVER__COVER_WARRANTY &&
                                  strcmp(info->covered_until, filter->last_day.text) <= 0));
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    static const struct choice covers[] = {{"warranty", COVER__COVER_WARRANTY},
                                           {"best-effort", COVER__COVER_BEST_EFFORT},
                                           {"retired", COVER__COVER_RETIRED},
                                           {"unknown", COVER__COVER_UNKNOWN},
                                           {0}};
    const struct settings *settings = invocation->settings;
    struct filter filter = {settings};
    int64_t within_s = 0;
    if (settings->status)
        TRY(choice_read(covers, "--status", settings->status, &filter.cover, err));
    if (settings->ending && duration_parse(settings->ending, &within_s, err))
        return err_prefix(err, "--ending");
    const Inventory *inventory = NULL;
    TRY(fetch(invocation, command_join_operands(invocation, 0, ","), &inventory, err));
    filter.last_day = date_format(date_wall_s(inventory->now) + within_s);
    AUTO_SHEET struct sheet sheet = inventory_listing();
    for (size_t i = 0; i < inventory->n_assets; i++)
        if (is_wanted(&filter, inventory->assets[i]))
            sheet_add_row(&sheet, inventory->assets[i]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static enum err_code export_assets(const struct invocation *invocation, struct err *err)
{
    const Inventory *inventory = NULL;
    TRY(fetch(invocation, command_join_operands(invocation, 0, ","), &inventory, err));
    AUTO_SHEET struct sheet sheet = inventory_export();
    for (size_t i = 0; i < inventory->n_assets; i++)
        sheet_add_row(&sheet, inventory->assets[i]);
    sheet_print(&sheet, invocation->common->format == SHEET_JSON ? SHEET_JSON : SHEET_CSV, stdout);
    return ERR_NONE;
}

static enum err_code send_change(const struct invocation *invocation, ChangeInventory *change,
                                 struct err *err)
{
    const struct settings *settings = invocation->settings;
    change->dry_run = settings->dry_run;
    change->force = settings->force;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_INVENTORY, change, invocation->arena, &reply, err));
    const InventoryChanged *changed = reply->inventory_changed;
    for (size_t i = 0; i < changed->n_notices; i++)
        say_warning("%s", changed->notices[i]);
    for (size_t i = 0; i < changed->n_changes; i++) {
        const AssetChange *one = changed->changes[i];
        say("%s%s%s: %s", one->node, *one->component ? " " : "", one->component, one->words);
    }
    say("%s %u node%s and %u component%s.", change->dry_run ? "Would change" : "Changed",
        changed->nodes, PLURAL(changed->nodes), changed->components, PLURAL(changed->components));
    return ERR_NONE;
}

/* Makes one edit to each node of the operands. */
static enum err_code edit_nodes(const struct invocation *invocation, AssetEdit *pattern,
                                struct err *err)
{
    const struct settings *settings = invocation->settings;
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(command_join_operands(invocation, 0, ","), &names, err));
    if (names.count == 0)
        return err_set(err, ERR_INVALID, "no node was named");
    pattern->component = settings->component ? (char *)settings->component : "";
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    ChangeInventory change = CHANGE_INVENTORY__INIT;
    for (size_t i = 0; i < names.count; i++) {
        pattern->node = names.items[i];
        if (g_hash_table_add(seen, pattern->node))
            ARENA_PUSH(invocation->arena, change.edits, change.n_edits,
                       arena_copy(invocation->arena, pattern, sizeof *pattern));
    }
    return send_change(invocation, &change, err);
}

/* "now" is the controller's, since the site may be in another time zone than this command. */
static enum err_code read_date(const struct invocation *invocation, const char *text,
                               bool keeps_time, char **date, struct err *err)
{
    const struct settings *settings = invocation->settings;
    if (strcasecmp(text, "now") == 0 || strcasecmp(text, "today") == 0) {
        const Inventory *inventory = NULL;
        TRY(fetch(invocation, invocation->operands[0], &inventory, err));
        text = inventory->now;
    }
    unsigned order = settings->import.date_order;
    struct date_text read;
    TRY(date_spelling_read(
        text, (struct date_manner){order ? order : DATE_ANY_ORDER, order != 0, keeps_time}, &read,
        err));
    *date = arena_strdup(invocation->arena, read.text);
    return ERR_NONE;
}

static enum err_code set(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    AssetEdit edit = ASSET_EDIT__INIT;
    edit.drop_extensions = settings->drop_extensions;
    for (unsigned field = 0; field < ASSET_FIELD_END; field++) {
        char *text = (char *)settings->values[field];
        if (!text)
            continue;
        if (*text && asset_field_is_date(field) &&
            read_date(invocation, text, field == ASSET_RETIRES, &text, err))
            return err_prefix(err, "%s", asset_field_name(field));
        inventory_add_value(&edit, field, text, invocation->arena);
    }
    if (edit.n_values == 0 && !edit.drop_extensions && !settings->component)
        return err_set(err, ERR_INVALID, "nothing is set; see 'drover inventory set --help'");
    return edit_nodes(invocation, &edit, err);
}

static enum err_code extend(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    if (!settings->until == !settings->by)
        return err_set(err, ERR_INVALID, "give one of --until and --by");
    Extension extension = EXTENSION__INIT;
    extension.reference = settings->reference ? (char *)settings->reference : "";
    AssetEdit edit = ASSET_EDIT__INIT;
    edit.must_exist = true;
    TRY(settings->by ? date_parse_term(settings->by, &edit.extend_months, err)
                     : read_date(invocation, settings->until, false, &extension.until, err));
    ARENA_PUSH(invocation->arena, edit.extensions, edit.n_extensions, &extension);
    return edit_nodes(invocation, &edit, err);
}

static enum err_code remove_component(const struct invocation *invocation, struct err *err)
{
    AssetEdit edit = ASSET_EDIT__INIT;
    edit.remove = true;
    return edit_nodes(invocation, &edit, err);
}

static enum err_code import_file(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    const Inventory *present = NULL;
    TRY(fetch(invocation, "", &present, err));
    ChangeInventory change = CHANGE_INVENTORY__INIT;
    TRY(inventory_import(invocation->operands[0], &settings->import, present, invocation->arena,
                         &change, err));
    return send_change(invocation, &change, err);
}

static enum err_code set_date_order(void *target, UNUSED const struct option_spec *option,
                                    const char *value, struct err *err)
{
    int order = 0;
    TRY(choice_read(date_orders, "it", value, &order, err));
    ((struct settings *)target)->import.date_order = (unsigned)order;
    return ERR_NONE;
}

static enum err_code set_column(void *target, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    return column_choose(&((struct settings *)target)->import.columns, value, err);
}

/* clang-format off */
#define TEXT(member) option_set_text, offsetof(struct settings, member)
#define FLAG(member) NULL, option_set_flag, offsetof(struct settings, member)
#define COMPONENT_OPTION \
    {"component", 'c', "NAME", TEXT(component), "this component of each node, such as gpu0"}
#define DATE_ORDER_OPTION \
    {"date-order", 0, "ORDER", set_date_order, 0, "dmy, mdy or ymd, for dates such as 01/02/2030"}
#define FORCE_OPTION {"force", 0, FLAG(force), "let a retirement stop jobs that are running"}
#define CHANGE_OPTIONS \
    {"dry-run", 'n', FLAG(dry_run), "show what would change, and change nothing"}, \
    REASON_OPTION, HELP_OPTION
/* clang-format on */

static const struct option_spec list_options[] = {
    {"owner", 0, "NAME", TEXT(values[ASSET_OWNER]), "only of this owner or condo"},
    {"model", 0, "NAME", TEXT(values[ASSET_MODEL]), "only of this model"},
    {"status", 0, "WORD", TEXT(status), "only warranty, best-effort, retired or unknown"},
    {"ending", 0, "TIME", TEXT(ending), "only warranties that end within this, such as 90d"},
    {"short", 0, FLAG(flagged), "only nodes with less than the site's minimum warranty"},
    {"nodes-only", 0, FLAG(only_nodes), "leave out components"},
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct option_spec set_options[] = {
    COMPONENT_OPTION,
    {"model", 0, "TEXT", TEXT(values[ASSET_MODEL]), "the model, which advisories can name"},
    {"serial", 0, "TEXT", TEXT(values[ASSET_SERIAL]), "the serial number"},
    {"vendor", 0, "TEXT", TEXT(values[ASSET_VENDOR]), "who sold it"},
    {"owner", 0, "TEXT", TEXT(values[ASSET_OWNER]), "who bought it; by default its condo"},
    {"purchased", 0, "DATE", TEXT(values[ASSET_PURCHASED]), "when"},
    {"warranty-ends", 0, "DATE", TEXT(values[ASSET_WARRANTY_ENDS]),
     "the last day of the initial warranty"},
    {"retires", 0, "DATE", TEXT(values[ASSET_RETIRES]), "when the node leaves service, or now"},
    {"note", 0, "TEXT", TEXT(values[ASSET_NOTE]), "anything else"},
    {"drop-extensions", 0, FLAG(drop_extensions), "forget the warranty's extensions"},
    DATE_ORDER_OPTION,
    FORCE_OPTION,
    CHANGE_OPTIONS,
};

static const struct option_spec extend_options[] = {
    {"until", 0, "DATE", TEXT(until), "the new last day"},
    {"by", 0, "TERM", TEXT(by), "from the present end, such as 2y or 18m"},
    {"reference", 0, "TEXT", TEXT(reference), "the order or contract"},
    COMPONENT_OPTION,
    DATE_ORDER_OPTION,
    CHANGE_OPTIONS,
};

static const struct option_spec remove_options[] = {COMPONENT_OPTION, CHANGE_OPTIONS};

static const struct option_spec import_options[] = {
    {"column", 0, "FIELD=HEADING", set_column, 0, "the column that holds a field; may be repeated"},
    {"encoding", 0, "NAME", TEXT(import.encoding), "if it is not UTF-8, UTF-16 or Windows-1252"},
    {"skip-unknown", 0, FLAG(import.skip_unknown), "pass over nodes that the site file lacks"},
    DATE_ORDER_OPTION,
    FORCE_OPTION,
    CHANGE_OPTIONS,
};

static const struct option_spec export_options[] = {LISTING_OPTIONS, HELP_OPTION};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists nodes and components, with their warranties.",
     "[NODES]...", 0, ANY_NUMBER},
    {"set", set, TABLE_OF(set_options),
     "Sets what is known of nodes, or of a component. An empty value clears it.", "NODES...", 1,
     ANY_NUMBER},
    {"extend", extend, TABLE_OF(extend_options), "Records an extension of warranty.", "NODES...", 1,
     ANY_NUMBER},
    {"remove", remove_component, TABLE_OF(remove_options), "Takes a component out of nodes.",
     "NODES...", 1, ANY_NUMBER},
    {"import", import_file, TABLE_OF(import_options),
     "Reads a spreadsheet that was saved as CSV: all of it, or nothing.", "FILE", 1, 1},
    {"export", export_assets, TABLE_OF(export_options), "Writes CSV that import reads back.",
     "[NODES]...", 0, ANY_NUMBER},
};

const struct command inventory_command = {"inventory", sizeof(struct settings), verbs,
                                          COUNT_OF(verbs)};
