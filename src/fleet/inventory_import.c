#include "fleet/inventory_import.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/say.h"
#include "fleet/date_spelling.h"
#include "fleet/node_spelling.h"
#include "model/limits.h"
#include "model/wire.h"

struct import {
    const char *name;
    const struct import_settings *settings;
    struct arena *arena;
    ChangeInventory *change;
    struct column_layout layout;
    const struct spreadsheet_row *header;
    struct date_manner dates;
    GHashTable *nodes;
    GHashTable *said;       /* by node, component and field: the edit that gave it a value */
    const char *last_nodes; /* for rows under a merged cell */
    struct strlist unknown;
    size_t passed_over; /* names, in rows that say nothing */
};

static const enum column date_columns[] = {COLUMN_PURCHASED, COLUMN_WARRANTY_ENDS,
                                           COLUMN_EXTENDED_UNTIL, COLUMN_RETIRES};

void inventory_add_value(AssetEdit *edit, unsigned field, const char *text, struct arena *arena)
{
    AssetValue *value = wire_new(arena, &asset_value__descriptor);
    value->field = field;
    value->text = (char *)text;
    ARENA_PUSH(arena, edit->values, edit->n_values, value);
}

/* Empty for what people write where they have nothing to say. */
static const char *cell(const struct import *import, const struct spreadsheet_row *row,
                        enum column column)
{
    static char *const nothings[] = {"-",    "--", "–",   "—",       "?",    "n/a", "#n/a",
                                     "n.a.", "na", "tbd", "unknown", "none", "null"};
    const char *text = spreadsheet_cell(row, import->layout.positions[column]);
    bool is_word = column == COLUMN_NODE || column == COLUMN_NOTE;
    return !is_word && strings_contain_any_case(nothings, COUNT_OF(nothings), text) ? "" : text;
}

/* From a heading such as "Bought (dd/mm/yyyy)". */
static unsigned order_in_heading(const char *heading)
{
    g_autofree char *lower = g_ascii_strdown(heading, -1);
    const char *day = strstr(lower, "dd");
    const char *month = strstr(lower, "mm");
    const char *year = strstr(lower, "yy");
    if (!day || !month || !year || year < day)
        return DATE_ANY_ORDER;
    return day < month ? DATE_DMY : DATE_MDY;
}

/* The orders that fit every date of the file; all of them if its dates contradict each other. */
static unsigned settle_orders(const struct import *import, const struct spreadsheet_row *end)
{
    unsigned orders = DATE_ANY_ORDER;
    for (size_t i = 0; i < COUNT_OF(date_columns); i++) {
        orders &= order_in_heading(cell(import, import->header, date_columns[i]));
        for (const struct spreadsheet_row *row = import->header + 1; row < end; row++)
            if (*cell(import, row, date_columns[i]))
                orders &= date_spelling_orders(cell(import, row, date_columns[i]));
    }
    return orders ? orders : DATE_ANY_ORDER;
}

static enum err_code read_date(const struct import *import, enum column column, const char *text,
                               char **date, struct err *err)
{
    struct date_manner manner = import->dates;
    manner.keeps_time = column == COLUMN_RETIRES;
    struct date_text read;
    TRY(date_spelling_read(text, manner, &read, err));
    *date = arena_strdup(import->arena, read.text);
    return ERR_NONE;
}

static const char *value_of(const AssetEdit *edit, unsigned field)
{
    for (size_t i = 0; i < edit->n_values; i++)
        if (edit->values[i]->field == field)
            return edit->values[i]->text;
    return NULL;
}

/* An end that the row gives as a date comes first. */
static enum err_code add_term(const struct import *import, uint32_t months, AssetEdit *edit,
                              struct err *err)
{
    const char *purchased = value_of(edit, ASSET_PURCHASED);
    if (value_of(edit, ASSET_WARRANTY_ENDS))
        return ERR_NONE;
    if (!purchased)
        return err_set(err, ERR_INVALID, "a term needs a date of purchase in the same row");
    struct date_text end = date_format(date_end_of_term(date_wall_s(purchased), (int)months));
    inventory_add_value(edit, ASSET_WARRANTY_ENDS, arena_strdup(import->arena, end.text),
                        import->arena);
    return ERR_NONE;
}

static enum err_code read_term(const struct import *import, enum column column, const char *text,
                               AssetEdit *edit, struct err *err)
{
    bool is_bare = !text[strspn(text, G_CSET_DIGITS ".,")];
    const char *unit = column == COLUMN_WARRANTY_YEARS ? " years" : " months";
    AUTO_FREE char *term = xasprintf("%s%s", text, is_bare ? unit : "");
    uint32_t months = 0;
    TRY(date_parse_term(g_strdelimit(term, ",", '.'), &months, err));
    return add_term(import, months, edit, err);
}

static enum err_code read_extensions(const struct import *import, const struct spreadsheet_row *row,
                                     AssetEdit *edit, struct err *err)
{
    g_auto(GStrv) dates = g_strsplit(cell(import, row, COLUMN_EXTENDED_UNTIL), "|", -1);
    g_auto(GStrv) references = g_strsplit(cell(import, row, COLUMN_EXTENSION_REFERENCE), "|", -1);
    for (guint i = 0, given = g_strv_length(references); dates[i]; i++) {
        Extension *extension = wire_new(import->arena, &extension__descriptor);
        TRY(read_date(import, COLUMN_EXTENDED_UNTIL, g_strstrip(dates[i]), &extension->until, err));
        if (i < given)
            extension->reference = arena_strdup(import->arena, g_strstrip(references[i]));
        ARENA_PUSH(import->arena, edit->extensions, edit->n_extensions, extension);
    }
    return ERR_NONE;
}

/* As in 1.23457E+11, to which a spreadsheet rounds a long number. */
static bool is_rounded(const char *text)
{
    const char *rest = text + strspn(text, G_CSET_DIGITS ".,");
    return rest > text && g_ascii_strncasecmp(rest, "e+", 2) == 0;
}

static enum err_code read_cell(const struct import *import, const struct spreadsheet_row *row,
                               enum column column, AssetEdit *edit, struct err *err)
{
    char *text = (char *)cell(import, row, column);
    unsigned field = column_field(column);
    uint32_t months = 0;
    if (column == COLUMN_EXTENDED_UNTIL)
        return read_extensions(import, row, edit, err);
    if (column == COLUMN_WARRANTY_YEARS || column == COLUMN_WARRANTY_MONTHS)
        return read_term(import, column, text, edit, err);
    if (column == COLUMN_WARRANTY_ENDS && !date_parse_term(text, &months, err))
        return add_term(import, months, edit, err);
    if (column == COLUMN_SERIAL && is_rounded(text))
        return err_set(err, ERR_INVALID,
                       "the spreadsheet has rounded it to '%.60s'; format the column as text",
                       text);
    if (asset_field_is_date(field))
        TRY(read_date(import, column, text, &text, err));
    if (field)
        inventory_add_value(edit, field, text, import->arena);
    return ERR_NONE;
}

static enum err_code check_agreement(struct import *import, const AssetEdit *edit, struct err *err)
{
    for (size_t i = 0; i < edit->n_values; i++) {
        const AssetValue *value = edit->values[i];
        char *key =
            arena_printf(import->arena, "%s\t%s\t%u", edit->node, edit->component, value->field);
        const AssetEdit *earlier = g_hash_table_lookup(import->said, key);
        if (earlier && !g_str_equal(value_of(earlier, value->field), value->text))
            return err_set(err, ERR_INVALID, "%s of %s is '%.60s' here, but '%.60s' on line %u",
                           asset_field_name(value->field), edit->node, value->text,
                           value_of(earlier, value->field), earlier->line);
        g_hash_table_insert(import->said, key, (void *)edit);
    }
    return ERR_NONE;
}

static enum err_code add_edits(struct import *import, const struct strlist *names,
                               const AssetEdit *pattern, struct err *err)
{
    ChangeInventory *change = import->change;
    if (change->n_edits + names->count > LIMIT_ASSETS)
        return err_set(err, ERR_TOO_BIG, "a file may be about at most %d nodes and components",
                       LIMIT_ASSETS);
    for (size_t i = 0; i < names->count; i++) {
        AssetEdit *edit = arena_copy(import->arena, pattern, sizeof *edit);
        edit->node = arena_strdup(import->arena, names->items[i]);
        TRY(check_agreement(import, edit, err));
        ARENA_PUSH(import->arena, change->edits, change->n_edits, edit);
    }
    return ERR_NONE;
}

static enum err_code read_nodes(struct import *import, const struct spreadsheet_row *row,
                                struct strlist *names, struct err *err)
{
    const char *text = cell(import, row, COLUMN_NODE);
    if (!*text && *cell(import, row, COLUMN_COMPONENT))
        text = import->last_nodes;
    if (!*text)
        return err_set(err, ERR_INVALID, "the row names no node");
    import->last_nodes = text;
    TRY(node_spelling_read(import->nodes, text, names, &import->unknown, err));
    if (import->unknown.count > 0 && !import->settings->skip_unknown)
        return err_set(err, ERR_NO_SUCH_NODE,
                       "the site file has no node '%.80s'; --skip-unknown passes over such rows",
                       import->unknown.items[0]);
    return ERR_NONE;
}

static bool has_data(const struct import *import, const struct spreadsheet_row *row)
{
    for (enum column column = COLUMN_NODE + 1; column < COLUMN_COUNT; column++)
        if (*cell(import, row, column))
            return true;
    return false;
}

/* A title, a footnote, or a node of which nothing is known. */
static void pass_over(struct import *import, const struct spreadsheet_row *row)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist unknown = {0};
    struct err err;
    import->last_nodes = cell(import, row, COLUMN_NODE);
    if (node_spelling_read(import->nodes, import->last_nodes, &names, &unknown, &err) ||
        names.count == 0)
        say_warning("%s:%u: the row is ignored, since it says nothing of a node", import->name,
                    row->line);
    import->passed_over += names.count + unknown.count;
}

static enum err_code read_row(struct import *import, const struct spreadsheet_row *row,
                              struct err *err)
{
    if (g_str_equal(cell(import, row, COLUMN_NODE), cell(import, import->header, COLUMN_NODE)))
        return ERR_NONE; /* the header again, as on each printed page */
    if (!has_data(import, row) || (row->count == 1 && !*cell(import, row, COLUMN_NODE) &&
                                   !*cell(import, row, COLUMN_COMPONENT))) {
        pass_over(import, row);
        return import->passed_over > HOSTLIST_MOST_NAMES
                   ? err_set(err, ERR_TOO_BIG, "it names more than %d nodes", HOSTLIST_MOST_NAMES)
                   : ERR_NONE;
    }
    if (row->count > import->header->count)
        return err_set(err, ERR_INVALID,
                       "the row has %zu cells, and the header %zu; give each column a heading, and "
                       "quote a cell that holds the separator",
                       row->count, import->header->count);
    AUTO_STRLIST struct strlist names = {0};
    TRY(read_nodes(import, row, &names, err));
    AssetEdit pattern = ASSET_EDIT__INIT;
    pattern.component = (char *)cell(import, row, COLUMN_COMPONENT);
    pattern.line = row->line;
    for (enum column column = 0; names.count > 0 && column < COLUMN_COUNT; column++)
        if (*cell(import, row, column) && read_cell(import, row, column, &pattern, err))
            return err_prefix(err, "%.60s", cell(import, import->header, column));
    return add_edits(import, &names, &pattern, err);
}

static void warn_of_ignored_columns(const struct import *import)
{
    AUTO_BUF struct buf ignored = {0};
    for (size_t i = 0; i < import->header->count; i++) {
        bool is_used = !*import->header->cells[i];
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            is_used |= import->layout.positions[column] == i;
        if (!is_used)
            buf_printf(&ignored, "%s'%.60s'", ignored.len ? ", " : "", import->header->cells[i]);
    }
    if (ignored.len > 0)
        say_warning("these columns are ignored, unless --column names them: %s", ignored.data);
}

static enum err_code read_rows(struct import *import, const struct spreadsheet *sheet,
                               struct err *err)
{
    const struct spreadsheet_row *end = sheet->rows + sheet->count;
    unsigned asked = import->settings->date_order;
    import->header = &sheet->rows[import->layout.header_row];
    import->dates = (struct date_manner){asked ? asked : settle_orders(import, end), asked != 0};
    warn_of_ignored_columns(import);
    for (const struct spreadsheet_row *row = import->header + 1; row < end; row++)
        if (read_row(import, row, err))
            return err_prefix(err, "%s:%u", import->name, row->line);
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, import->unknown.items, import->unknown.count);
    if (list.len > 0)
        say_warning("these are skipped, since the site file lacks them: %s", list.data);
    return ERR_NONE;
}

enum err_code inventory_import(const char *path, const struct import_settings *settings,
                               const Inventory *present, struct arena *arena,
                               ChangeInventory *change, struct err *err)
{
    g_autoptr(GHashTable) nodes = node_spelling_new();
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < present->n_assets; i++)
        node_spelling_add(nodes, present->assets[i]->asset->node);
    change->source = g_str_equal(path, "-") ? "standard input" : (char *)path;
    struct import import = {change->source, settings,     arena,           change,
                            .nodes = nodes, .said = said, .last_nodes = ""};
    char *text = NULL;
    struct spreadsheet sheet;
    TRY(spreadsheet_read(path, settings->encoding, arena, &text, err));
    TRY(columns_find(import.name, text, &settings->columns, &import.layout, err));
    TRY(spreadsheet_split(import.name, text, import.layout.separator, SIZE_MAX, arena, &sheet,
                          err));
    enum err_code code = read_rows(&import, &sheet, err);
    strlist_free(&import.unknown);
    return code;
}
