#include "core/fleet/warranty.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/time_units.h"
#include "core/audit/notices.h"
#include "model/wire.h"
#include "site/date.h"

enum {
    MOST_LINES_TOLD = 200,
    LONGEST_LIST = 800,
};

enum news {
    WARRANTY_ENDS,
    WARRANTY_ENDED,
    NODE_RETIRES,
    NODE_RETIRED,
};

static const struct {
    char *topic;
    const char *subject; /* before a host list */
    const char *dated;   /* before a date */
    const char *meaning;
} wordings[] = {
    [WARRANTY_ENDS] = {"warranty", "Warranty ends soon", "The last day of warranty is",
                       "After that, repair is best effort, unless the warranty is extended."},
    [WARRANTY_ENDED] = {"warranty", "Out of warranty", "The last day of warranty was",
                        "Repair is now best effort, and no availability is promised."},
    [NODE_RETIRES] = {"retirement", "Nodes retire soon", "Retiring on",
                      "No job starts there whose time limit would cross that date."},
    [NODE_RETIRED] = {"retirement", "Nodes have retired", "Retired on",
                      "They take no more jobs. Their history stays."},
};

/* One asset's part in a notice. */
struct item {
    enum news news;
    const char *condo;
    const char *date;
    const Asset *asset;
};

struct round {
    struct core *core;
    struct arena arena;
    struct item *items;
    size_t count;
    int64_t next_ms;
};

bool warranty_is_short(const struct site *site, const Asset *asset)
{
    int months = (int)site->inventory.min_warranty_months;
    return months && !*asset->component && *asset->purchased && *asset->warranty_ends &&
           date_wall_s(asset->warranty_ends) <
               date_end_of_term(date_wall_s(asset->purchased), months);
}

int64_t warranty_over_ms(const struct core *core, const char *last_day)
{
    return zone_instant_ms(core->assets->zone, date_wall_s(last_day) + DAY_S);
}

/* The shortest lead that has been reached, with 0 for the end itself; -1 if none has. */
static int64_t lead_reached_s(struct round *round, int64_t end_ms)
{
    const struct site_inventory *rules = &round->core->site->inventory;
    int64_t reached_s = -1;
    for (size_t i = 0; i <= rules->notice_count; i++) {
        int64_t lead_s = i < rules->notice_count ? rules->notice_s[i] : 0;
        if (end_ms - lead_s * 1000 > round->core->now_ms)
            round->next_ms = sooner_ms(round->next_ms, end_ms - lead_s * 1000);
        else if (reached_s < 0 || lead_s < reached_s)
            reached_s = lead_s;
    }
    return reached_s;
}

/* What has now been told, if there is something new to tell; else NULL. */
static Told *consider(struct round *round, struct item item, int64_t end_ms, const Told *before)
{
    int64_t lead_s = lead_reached_s(round, end_ms);
    if (lead_s < 0 || (before && strcmp(before->date, item.date) == 0 && before->lead_s <= lead_s))
        return NULL;
    if (lead_s == 0)
        item.news = item.news == WARRANTY_ENDS ? WARRANTY_ENDED : NODE_RETIRED;
    item.date = arena_strdup(&round->arena, item.date);
    item.asset = wire_copy(&round->arena, item.asset);
    ARENA_PUSH(&round->arena, round->items, round->count, item);
    Told *told = wire_new(&round->arena, &told__descriptor);
    told->date = (char *)item.date;
    told->lead_s = lead_s;
    return told;
}

/* The record as it is to be stored, if it has changed; else NULL. */
static AssetRecord *look_over(struct round *round, const AssetRecord *record)
{
    const struct core *core = round->core;
    const struct site_node *host = site_find_host(core->site, record->asset->node);
    if (!host)
        return NULL;
    Asset asset = assets_whole(core, record);
    const char *condo = host->condo ? host->condo->name : "";
    const char *until = asset_covered_until(&asset);
    const char *retires = assets_whole(core, assets_find(core, asset.node, "")).retires;
    int64_t retires_ms = assets_instant_ms(core, retires);
    /* A warranty that outlasts its node is no news. */
    bool matters = *until && (!retires_ms ||
                              retires_ms > GREATER(warranty_over_ms(core, until), core->now_ms));
    Told *warranty = matters ? consider(round, (struct item){WARRANTY_ENDS, condo, until, &asset},
                                        warranty_over_ms(core, until), record->warranty_told)
                             : NULL;
    Told *retirement = *asset.retires
                           ? consider(round, (struct item){NODE_RETIRES, condo, retires, &asset},
                                      retires_ms, record->retirement_told)
                           : NULL;
    if (!warranty && !retirement)
        return NULL;
    AssetRecord *draft = wire_copy(&round->arena, record);
    draft->warranty_told = warranty ? warranty : draft->warranty_told;
    draft->retirement_told = retirement ? retirement : draft->retirement_told;
    return draft;
}

static int compare_notices(const struct item *a, const struct item *b)
{
    return a->news != b->news ? COMPARE(a->news, b->news) : strcmp(a->condo, b->condo);
}

static int compare_lines(const struct item *a, const struct item *b)
{
    int order = compare_notices(a, b);
    order = order ? order : strcmp(a->date, b->date);
    return order ? order : strcmp(a->asset->component, b->asset->component);
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    int order = compare_lines(a, b);
    return order ? order : hostlist_compare(a->asset->node, b->asset->node);
}

typedef int item_order_fn(const struct item *a, const struct item *b);

static size_t count_alike(const struct item *items, size_t count, item_order_fn *compare)
{
    size_t alike = 1;
    while (alike < count && compare(items, &items[alike]) == 0)
        alike++;
    return alike;
}

static void add_nodes(struct buf *out, const struct item *items, size_t count, size_t most_bytes)
{
    AUTO_FREE char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = items[i].asset->node;
    hostlist_sort(names, count);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || strcmp(names[distinct - 1], names[i]) != 0)
            names[distinct++] = names[i];
    size_t start = out->len;
    hostlist_format(out, names, distinct);
    if (out->len - start <= most_bytes)
        return;
    buf_truncate(out, start);
    buf_printf(out, "%s and %zu more", names[0], distinct - 1);
}

static void send_one(struct core *core, const struct item *items, size_t count)
{
    AUTO_BUF struct buf subject = {0};
    AUTO_BUF struct buf text = {0};
    buf_printf(&subject, "%s: ", wordings[items->news].subject);
    add_nodes(&subject, items, count, LONGEST_LIST / 10);
    size_t told = 0;
    for (size_t lines = 0; told < count && lines < MOST_LINES_TOLD; lines++) {
        const struct item *first = &items[told];
        size_t alike = count_alike(first, count - told, compare_lines);
        const char *component = first->asset->component;
        buf_printf(&text, "%s %s: %s%s", wordings[first->news].dated, first->date, component,
                   *component ? " of " : "");
        add_nodes(&text, first, alike, LONGEST_LIST);
        buf_add_char(&text, '\n');
        told += alike;
    }
    if (told < count)
        buf_printf(&text, "There are %zu more; 'drover inventory' lists them.\n", count - told);
    buf_add_text(&text, wordings[items->news].meaning);
    char *condo = (char *)items->condo;
    Notice notice = NOTICE__INIT;
    notice.topic = wordings[items->news].topic;
    notice.subject = subject.data;
    notice.text = text.data;
    notice.condos = &condo;
    notice.n_condos = *condo ? 1 : 0;
    notice.to_administrators = true;
    notices_send(core, &notice);
}

int64_t warranty_send_notices(struct core *core)
{
    struct round round = {core};
    g_autoptr(GPtrArray) drafts = g_ptr_array_new();
    GTreeNode *each = g_tree_node_first(core->assets->records);
    for (; each; each = g_tree_node_next(each)) {
        AssetRecord *draft = look_over(&round, g_tree_node_value(each));
        if (draft)
            g_ptr_array_add(drafts, draft);
    }
    for (guint i = 0; i < drafts->len; i++)
        assets_put(core, drafts->pdata[i]);
    if (round.count > 1)
        qsort(round.items, round.count, sizeof *round.items, compare_items);
    for (size_t sent = 0, alike = 0; sent < round.count; sent += alike) {
        alike = count_alike(&round.items[sent], round.count - sent, compare_notices);
        send_one(core, &round.items[sent], alike);
    }
    arena_free(&round.arena);
    return round.next_ms;
}
