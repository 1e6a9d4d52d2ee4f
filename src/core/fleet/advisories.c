#include "core/fleet/advisories.h"

#include <string.h>

#include "base/hostlist.h"
#include "core/fleet/assets.h"
#include "core/fleet/quarantine.h"
#include "core/fleet/upkeep.h"
#include "model/limits.h"
#include "model/wire.h"

#define VERB(name) CHANGE_ADVISORY__VERB__##name

enum err_code advisories_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Advisory *record = wire_unpack(&arena, &advisory__descriptor, body.data, body.length);
    if (!record)
        return err_set(err, ERR_DAMAGED, "the record of an advisory is malformed");
    g_ptr_array_add(core->upkeep->advisories, wire_clone(record));
    return ERR_NONE;
}

bool advisory_is_dire(const Advisory *advisory)
{
    return advisory->severity == ADVISORY__SEVERITY__CRITICAL && !*advisory->fix;
}

/* A stored list may name nodes that the site no longer has. */
static void set_listed(const struct core *core, const char *list, struct bitmap *nodes, bool value)
{
    AUTO_STRLIST struct strlist names = {0};
    struct err err;
    if (hostlist_expand(list, &names, &err))
        return;
    for (size_t i = 0; i < names.count; i++) {
        size_t position = site_find_node(core->site, names.items[i]);
        if (position != SITE_NOT_FOUND)
            bitmap_set(nodes, position, value);
    }
}

static bool has_model(const struct core *core, size_t position, const char *model)
{
    const Hardware *hardware = core->site->nodes[position].hardware;
    for (size_t i = 0; i < hardware->n_gpus; i++)
        if (strcasecmp(hardware->gpus[i]->type, model) == 0)
            return true;
    return assets_node_has_model(core, position, model);
}

static struct bitmap *find_affected(const struct core *core, const Advisory *advisory)
{
    struct bitmap *nodes = bitmap_new(core->site->node_count);
    bool all = !*advisory->nodes || strcasecmp(advisory->nodes, "ALL") == 0;
    for (size_t n = 0; all && n < core->site->node_count; n++)
        bitmap_set(nodes, n, true);
    set_listed(core, advisory->nodes, nodes, true);
    BITMAP_FOR_EACH (node, nodes)
        bitmap_set(nodes, node, !*advisory->model || has_model(core, node, advisory->model));
    return nodes;
}

struct bitmap *advisory_nodes(const struct core *core, const Advisory *advisory)
{
    struct bitmap *nodes = find_affected(core, advisory);
    set_listed(core, advisory->exempt, nodes, false);
    return nodes;
}

static Advisory *find(const struct core *core, const char *name)
{
    const GPtrArray *all = core->upkeep->advisories;
    for (guint i = 0; i < all->len; i++)
        if (strcasecmp(((const Advisory *)all->pdata[i])->name, name) == 0)
            return all->pdata[i];
    return NULL;
}

static enum err_code check_texts(const ChangeAdvisory *change, struct err *err)
{
    const Advisory *given = change->advisory;
    if (!given)
        return err_set(err, ERR_INVALID, "no advisory was named");
    if (change_advisory__get_packed_size(change) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "an advisory may have at most %d bytes",
                       LIMIT_REQUEST_BYTES);
    const char *texts[] = {given->summary, given->model, given->fix};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strlen(texts[i]) > LIMIT_NAME_BYTES)
            return err_set(err, ERR_TOO_BIG, "a text may have at most %d bytes", LIMIT_NAME_BYTES);
    return site_check_name(given->name, err);
}

static enum err_code update(const struct core *core, Advisory *draft, const Advisory *given,
                            struct err *err)
{
    draft->severity = given->severity ? given->severity : draft->severity;
    draft->summary = *given->summary ? given->summary : draft->summary;
    draft->nodes = *given->nodes ? given->nodes : draft->nodes;
    draft->model = *given->model ? given->model : draft->model;
    draft->fix = *given->fix ? given->fix : draft->fix;
    if (*draft->fix && !draft->fixed_ms)
        draft->fixed_ms = core->now_ms;
    if (!draft->severity || (unsigned)draft->severity > ADVISORY__SEVERITY__CRITICAL)
        return err_set(err, ERR_INVALID, "give its severity: low, medium, high or critical");
    if (!*draft->nodes && !*draft->model)
        return err_set(err, ERR_INVALID, "give the nodes or the model that it is about");
    if (!*given->nodes && !*given->model)
        return ERR_NONE;
    AUTO_FREE struct bitmap *named = bitmap_new(core->site->node_count);
    if (*given->nodes)
        TRY(upkeep_find_nodes(core, given->nodes, named, err));
    /* A misspelt model would leave the nodes running, with the advisory on record. */
    AUTO_FREE struct bitmap *affected = find_affected(core, draft);
    if (bitmap_is_empty(affected))
        return err_set(err, ERR_NO_SUCH_NODE,
                       "%s has the model '%.100s', in the inventory or as a type of GPU",
                       *draft->nodes ? "none of those nodes" : "no node", draft->model);
    return ERR_NONE;
}

static enum err_code exempt(const struct core *core, Advisory *draft, const ChangeAdvisory *change,
                            struct arena *arena, struct err *err)
{
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    TRY(upkeep_find_nodes(core, change->advisory->exempt, nodes, err));
    AUTO_FREE struct bitmap *affected = find_affected(core, draft);
    bitmap_keep(nodes, affected);
    if (bitmap_is_empty(nodes))
        return err_set(err, ERR_NO_SUCH_NODE, "advisory %s is about none of %.200s", draft->name,
                       change->advisory->exempt);
    set_listed(core, draft->exempt, nodes, true);
    draft->exempt = upkeep_name_nodes(core, nodes, arena);
    return ERR_NONE;
}

static enum err_code apply(struct core *core, Advisory *draft, const ChangeAdvisory *change,
                           struct arena *arena, struct err *err)
{
    switch (change->verb) {
    case VERB(ADD):
    case VERB(UPDATE):
        return update(core, draft, change->advisory, err);
    case VERB(EXEMPT):
        return exempt(core, draft, change, arena, err);
    case VERB(REOPEN):
        draft->fix = draft->exempt = "";
        draft->fixed_ms = 0;
        return ERR_NONE;
    case VERB(POWER_OFF):
        return quarantine_power_off_again(core, draft, err);
    default:
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this change");
    }
}

static enum err_code find_draft(const struct core *core, const ChangeAdvisory *change,
                                struct arena *arena, Advisory **draft, struct err *err)
{
    char *name = change->advisory->name;
    const Advisory *old = find(core, name);
    if (old && change->verb == VERB(ADD))
        return err_set(err, ERR_EXISTS, "there is an advisory %s already; update or reopen it",
                       old->name);
    if (!old && change->verb != VERB(ADD))
        return err_set(err, ERR_INVALID, "there is no advisory %s", name);
    if (!old && core->upkeep->advisories->len >= LIMIT_ADVISORIES)
        return err_set(err, ERR_TOO_BIG, "there may be at most %d advisories", LIMIT_ADVISORIES);
    *draft = old ? wire_copy(arena, old) : wire_new(arena, &advisory__descriptor);
    if (!old) {
        (*draft)->name = name;
        (*draft)->recorded_ms = core->now_ms;
    }
    return ERR_NONE;
}

/* Nodes that are closed by it get a notice of their own, from quarantine.c. */
static void announce(struct core *core, const Advisory *old, const Advisory *advisory,
                     struct arena *arena)
{
    bool is_news = !old || old->severity != advisory->severity || !*old->fix != !*advisory->fix;
    if (!is_news || advisory_is_dire(advisory))
        return;
    AUTO_FREE struct bitmap *nodes = find_affected(core, advisory);
    g_autofree char *severity = g_ascii_strdown(
        protobuf_c_enum_descriptor_get_value(&advisory__severity__descriptor, advisory->severity)
            ->name,
        -1);
    upkeep_tell(core, nodes, "advisory",
                arena_printf(arena, "Security advisory %s has %s", advisory->name,
                             *advisory->fix ? "a fix" : "been recorded"),
                arena_printf(arena,
                             "Nodes: %s\nSeverity: %s\nSummary: %s\nFix: %s\n"
                             "It does not keep them from work.",
                             upkeep_name_nodes(core, nodes, arena), severity, advisory->summary,
                             *advisory->fix ? advisory->fix : "none"));
}

static Advisory *describe(const struct core *core, const Advisory *advisory, struct arena *arena)
{
    Advisory *view = arena_copy(arena, advisory, sizeof *view);
    AUTO_FREE struct bitmap *affected = find_affected(core, advisory);
    view->affected = upkeep_name_nodes(core, affected, arena);
    if (!advisory_is_dire(advisory))
        return view;
    AUTO_FREE struct bitmap *nodes = advisory_nodes(core, advisory);
    view->quarantined = upkeep_name_nodes(core, nodes, arena);
    BITMAP_FOR_EACH (node, nodes)
        bitmap_set(nodes, node, quarantine_has_powered_off(&core->nodes[node]));
    view->powered_off = upkeep_name_nodes(core, nodes, arena);
    return view;
}

enum err_code advisories_change(struct core *core, const Call *call, struct arena *arena,
                                AdvisoryList **list, struct err *err)
{
    const ChangeAdvisory *change = call->change_advisory;
    if (change->verb == VERB(EXEMPT) && !*call->reason)
        return err_set(err, ERR_INVALID, "a node is exempted only with a reason");
    TRY(check_texts(change, err));
    Advisory *draft = NULL;
    TRY(find_draft(core, change, arena, &draft, err));
    TRY(apply(core, draft, change, arena, err));
    Advisory *old = find(core, draft->name);
    announce(core, old, draft, arena);
    changes_put_message(&core->changes, RECORD_ADVISORY,
                        (struct bytes){draft->name, strlen(draft->name)}, draft);
    g_ptr_array_remove(core->upkeep->advisories, old);
    g_ptr_array_add(core->upkeep->advisories, wire_clone(draft));
    core->upkeep->advisories_changed = true;
    quarantine_work(core);
    *list = wire_new(arena, &advisory_list__descriptor);
    ARENA_PUSH(arena, (*list)->advisories, (*list)->n_advisories, describe(core, draft, arena));
    return ERR_NONE;
}

static int compare_ages(const void *left, const void *right)
{
    const Advisory *a = *(Advisory *const *)left;
    const Advisory *b = *(Advisory *const *)right;
    return a->recorded_ms != b->recorded_ms ? COMPARE(a->recorded_ms, b->recorded_ms)
                                            : strcmp(a->name, b->name);
}

AdvisoryList *advisories_list(struct core *core, struct arena *arena)
{
    GPtrArray *all = core->upkeep->advisories;
    g_ptr_array_sort(all, compare_ages);
    AdvisoryList *list = wire_new(arena, &advisory_list__descriptor);
    for (guint i = 0; i < all->len; i++)
        ARENA_PUSH(arena, list->advisories, list->n_advisories,
                   describe(core, all->pdata[i], arena));
    return list;
}
