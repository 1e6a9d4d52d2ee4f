#include "core/fleet/asset_edits.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/time_units.h"
#include "core/audit/audit.h"
#include "core/fleet/retirement.h"
#include "core/fleet/upkeep.h"
#include "core/fleet/warranty.h"
#include "model/limits.h"
#include "model/wire.h"
#include "site/date.h"

enum {
    MOST_EXTENSIONS = 32,
    MOST_MONTHS = 1200,
};

struct draft {
    AssetRecord *record;
    bool removed;
    uint32_t line; /* of its last edit */
};

struct editing {
    struct core *core;
    const ChangeInventory *change;
    struct arena scratch;
    GTree *drafts;
};

enum err_code asset_check_text(const char *what, const char *text, struct err *err)
{
    if (strlen(text) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "%s may have at most %d bytes", what, LIMIT_NAME_BYTES);
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, text);
    if (!g_utf8_validate(text, -1, NULL) || strcmp(buf_text(&printable), text) != 0)
        return err_set(err, ERR_INVALID, "%s must be one line of UTF-8 text", what);
    return ERR_NONE;
}

static struct draft *draft_for(struct editing *editing, const char *node, const char *component)
{
    AssetRecord *record = assets_draft(editing->core, node, component, &editing->scratch);
    struct draft *draft = g_tree_lookup(editing->drafts, record->asset);
    if (draft)
        return draft;
    draft = arena_copy(&editing->scratch, &(struct draft){record}, sizeof *draft);
    g_tree_insert(editing->drafts, record->asset, draft);
    return draft;
}

static enum err_code set_value(struct editing *editing, AssetRecord *record,
                               const AssetValue *value, struct err *err)
{
    const char *name = asset_field_name(value->field);
    const char *text = value->text;
    if (!name)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this field");
    TRY(asset_check_text(name, text, err));
    if (*text && asset_field_is_date(value->field)) {
        struct date_text date;
        TRY(date_parse(text, value->field == ASSET_RETIRES, &date, err));
        text = arena_strdup(&editing->scratch, date.text);
    }
    if (*text && value->field == ASSET_RETIRES && *record->asset->component)
        return err_set(err, ERR_INVALID, "a component retires with its node");
    const char *declared = asset_get(assets_declared(editing->core, record), value->field);
    if (!*declared)
        asset_set(record->asset, value->field, text);
    else if (strcmp(declared, text) != 0 &&
             site_find_host(editing->core->site, record->asset->node))
        return err_set(err, ERR_INVALID,
                       "the site file declares its %s as '%s', so it is changed there%s", name,
                       declared, value->field == ASSET_WARRANTY_ENDS ? ", or by an extension" : "");
    else if (strcmp(declared, text) != 0) {
        asset_set(record->declared, value->field, "");
        asset_set(record->asset, value->field, text);
    }
    return ERR_NONE;
}

static int compare_extensions(const void *left, const void *right)
{
    return strcmp((*(Extension *const *)left)->until, (*(Extension *const *)right)->until);
}

/* A component that has no dates is extended from its node's. */
static enum err_code extend_by(struct editing *editing, const Asset *whole, uint32_t months,
                               struct date_text *until, struct err *err)
{
    Asset node = assets_whole(editing->core, draft_for(editing, whole->node, "")->record);
    const char *end = asset_covered_until(*asset_covered_until(whole) ? whole : &node);
    if (!*end)
        return err_set(err, ERR_INVALID, "the end of its warranty is unknown, so give a date");
    int64_t first_day_s = date_wall_s(end) + DAY_S;
    return date_parse(
        date_format(date_end_of_term(first_day_s, (int)LESSER(months, MOST_MONTHS))).text, false,
        until, err);
}

static enum err_code add_extension(struct editing *editing, AssetRecord *record,
                                   const AssetEdit *edit, const Extension *wanted, struct err *err)
{
    Asset whole = assets_whole(editing->core, record);
    struct date_text until;
    TRY(edit->extend_months ? extend_by(editing, &whole, edit->extend_months, &until, err)
                            : date_parse(wanted->until, false, &until, err));
    TRY(asset_check_text("a reference", wanted->reference, err));
    if (strchr(wanted->reference, '|'))
        return err_set(err, ERR_INVALID,
                       "a reference may not have '|', which parts them in a list");
    Asset *asset = record->asset;
    for (size_t i = 0; i < asset->n_extensions; i++) {
        if (strcmp(asset->extensions[i]->until, until.text) != 0)
            continue;
        if (*wanted->reference)
            asset->extensions[i]->reference = wanted->reference;
        return ERR_NONE;
    }
    if (strcmp(until.text, whole.warranty_ends) <= 0)
        return err_set(err, ERR_INVALID, "an extension to %s adds nothing to a warranty until %s",
                       until.text, whole.warranty_ends);
    if (asset->n_extensions == MOST_EXTENSIONS)
        return err_set(err, ERR_TOO_BIG, "it has the limit of %d extensions", MOST_EXTENSIONS);
    Extension **all =
        arena_alloc(&editing->scratch, (asset->n_extensions + 1) * sizeof(Extension *));
    for (size_t i = 0; i < asset->n_extensions; i++)
        all[i] = asset->extensions[i];
    all[asset->n_extensions] = wire_copy(&editing->scratch, wanted);
    all[asset->n_extensions++]->until = arena_strdup(&editing->scratch, until.text);
    asset->extensions = all;
    qsort(all, asset->n_extensions, sizeof(Extension *), compare_extensions);
    return ERR_NONE;
}

static enum err_code apply_edit(struct editing *editing, const AssetEdit *edit, struct err *err)
{
    TRY(assets_check_node(editing->core, edit->node, err));
    TRY(asset_check_text("a component's name", edit->component, err));
    struct draft *draft = draft_for(editing, edit->node, edit->component);
    draft->line = edit->line;
    draft->removed = edit->remove;
    if (edit->remove && !*edit->component)
        return err_set(err, ERR_INVALID, "a node's history stays; only a component is removed");
    if ((edit->remove || edit->must_exist) && *edit->component &&
        !assets_find(editing->core, edit->node, edit->component))
        return err_set(err, ERR_INVALID, "the inventory has no such component");
    for (size_t i = 0; i < edit->n_values; i++)
        TRY(set_value(editing, draft->record, edit->values[i], err));
    if (edit->drop_extensions)
        draft->record->asset->n_extensions = 0;
    for (size_t i = 0; i < edit->n_extensions; i++)
        TRY(add_extension(editing, draft->record, edit, edit->extensions[i], err));
    return ERR_NONE;
}

static enum err_code check_draft(const struct editing *editing, const struct draft *draft,
                                 struct err *err)
{
    Asset whole = assets_whole(editing->core, draft->record);
    TRY(date_check_order(&whole, err));
    if (editing->change->force ||
        !retirement_check_jobs(editing->core, whole.node, whole.retires, err))
        return ERR_NONE;
    struct err cause = *err;
    return err_set(err, cause.code, "%.900s; choose a later date, or add --force", cause.message);
}

static enum err_code place_error(const struct editing *editing, uint32_t line, const char *node,
                                 const char *component, struct err *err)
{
    if (err->code != ERR_NO_SUCH_NODE && err->code != ERR_NODES_BUSY)
        err_prefix(err, "%.80s%s%.80s", component, *component ? " of " : "", node);
    return line ? err_prefix(err, "%.200s:%u", editing->change->source, line) : err->code;
}

static enum err_code draft_all(struct editing *editing, struct err *err)
{
    for (size_t i = 0; i < editing->change->n_edits; i++) {
        const AssetEdit *edit = editing->change->edits[i];
        if (apply_edit(editing, edit, err))
            return place_error(editing, edit->line, edit->node, edit->component, err);
    }
    size_t count = (size_t)g_tree_nnodes(editing->core->assets->records);
    for (GTreeNode *each = g_tree_node_first(editing->drafts); each;
         each = g_tree_node_next(each)) {
        const struct draft *draft = g_tree_node_value(each);
        const Asset *asset = draft->record->asset;
        if (check_draft(editing, draft, err))
            return place_error(editing, draft->line, asset->node, asset->component, err);
        if (!assets_find(editing->core, asset->node, asset->component) && ++count > LIMIT_ASSETS)
            return err_set(err, ERR_TOO_BIG,
                           "the inventory may have at most %d nodes and components", LIMIT_ASSETS);
    }
    return ERR_NONE;
}

static void add_difference(struct buf *out, const char *name, const char *before, const char *after)
{
    if (strcmp(before, after) == 0)
        return;
    buf_printf(out, "%s%s=\"%s\"", out->len ? " " : "", name, after);
    if (*before)
        buf_printf(out, " (was \"%s\")", before);
}

static const char *list_extensions(const Asset *asset, struct buf *out)
{
    for (size_t i = 0; i < asset->n_extensions; i++)
        buf_printf(out, "%s%s%s%s", i ? " | " : "", asset->extensions[i]->until,
                   *asset->extensions[i]->reference ? " " : "", asset->extensions[i]->reference);
    return buf_text(out);
}

/* Appends nothing if nothing changes. */
static void describe_change(struct editing *editing, const struct draft *draft, struct buf *out)
{
    const struct core *core = editing->core;
    Asset after = assets_whole(core, draft->record);
    Asset before =
        assets_whole(core, assets_draft(core, after.node, after.component, &editing->scratch));
    bool is_new_component = *after.component && !assets_find(core, after.node, after.component);
    if (draft->removed || is_new_component)
        buf_add_text(out, draft->removed ? "removed" : "added");
    if (draft->removed)
        after = (Asset)ASSET__INIT;
    ASSET_FOR_EACH_FIELD (field)
        add_difference(out, asset_field_name(field), asset_get(&before, field),
                       asset_get(&after, field));
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf new = {0};
    add_difference(out, "extensions", list_extensions(&before, &old),
                   list_extensions(&after, &new));
}

static void commit_draft(struct editing *editing, const struct draft *draft, const char *words)
{
    struct core *core = editing->core;
    const Asset *asset = draft->record->asset;
    AUTO_FREE char *detail =
        xasprintf("%s%s%s", asset->component, *asset->component ? ": " : "", words);
    audit_note_node(core, *editing->change->source ? "inventory import" : "inventory change",
                    asset->node, detail);
    if (!assets_find(core, asset->node, ""))
        assets_put(core, assets_draft(core, asset->node, "", &editing->scratch));
    if (draft->removed)
        assets_drop(core, asset);
    else
        assets_put(core, draft->record);
    core->assets->changed = true;
    core->upkeep->advisories_changed = true; /* which may name a model */
}

static void conclude(struct editing *editing, struct arena *arena, InventoryChanged *changed)
{
    AUTO_STRLIST struct strlist short_ones = {0};
    for (GTreeNode *each = g_tree_node_first(editing->drafts); each;
         each = g_tree_node_next(each)) {
        const struct draft *draft = g_tree_node_value(each);
        AUTO_BUF struct buf words = {0};
        describe_change(editing, draft, &words);
        if (words.len == 0)
            continue;
        Asset whole = assets_whole(editing->core, draft->record);
        if (warranty_is_short(editing->core->site, &whole))
            strlist_add(&short_ones, whole.node);
        *(*whole.component ? &changed->components : &changed->nodes) += 1;
        if (!editing->change->dry_run) {
            commit_draft(editing, draft, words.data);
            continue;
        }
        AssetChange *told = wire_new(arena, &asset_change__descriptor);
        told->node = arena_strdup(arena, whole.node);
        told->component = arena_strdup(arena, whole.component);
        told->words = arena_strdup(arena, words.data);
        ARENA_PUSH(arena, changed->changes, changed->n_changes, told);
    }
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, short_ones.items, short_ones.count);
    if (short_ones.count > 0)
        ARENA_PUSH(arena, changed->notices, changed->n_notices,
                   arena_printf(
                       arena, "the initial warranty of %s is under the site's minimum of %u months",
                       list.data, editing->core->site->inventory.min_warranty_months));
}

enum err_code asset_edits_apply(struct core *core, const ChangeInventory *change,
                                struct arena *arena, InventoryChanged *changed, struct err *err)
{
    if (change->n_edits > LIMIT_ASSETS)
        return err_set(err, ERR_TOO_BIG, "one request may change at most %d nodes and components",
                       LIMIT_ASSETS);
    g_autoptr(GTree) drafts = assets_tree_new(NULL);
    struct editing editing = {core, change, .drafts = drafts};
    enum err_code code = draft_all(&editing, err);
    if (!code)
        conclude(&editing, arena, changed);
    assets_work(core); /* for the calls that come before the next core_work */
    arena_free(&editing.scratch);
    return code;
}
