#include "core/fleet/repairs.h"

#include <inttypes.h>
#include <string.h>

#include "core/audit/audit.h"
#include "core/audit/notices.h"
#include "core/fleet/asset_edits.h"
#include "core/fleet/assets.h"
#include "core/nodes/nodes.h"
#include "model/wire.h"

static void keep(struct core *core, const Fault *fault)
{
    Fault *kept = wire_clone(fault);
    g_tree_replace(core->assets->faults, &kept->id, kept);
}

enum err_code repairs_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Fault *fault = wire_unpack(&arena, &fault__descriptor, body.data, body.length);
    if (!fault)
        return err_set(err, ERR_DAMAGED, "a record of the repair list is malformed");
    keep(core, fault);
    return ERR_NONE;
}

static Fault *describe(const struct core *core, const Fault *fault, struct arena *arena)
{
    Fault *view = wire_copy(arena, fault);
    if (fault->closed_ms)
        return view;
    const AssetInfo *info = assets_describe(core, fault->node, fault->component, arena);
    view->cover = info->cover;
    view->covered_until = arena_strdup(arena, info->covered_until);
    return view;
}

static enum err_code act_on_node(struct core *core, const struct caller *caller, const Fault *fault,
                                 NodeAction action, struct err *err)
{
    AUTO_FREE char *reason = xasprintf("repair %" PRIu64 ": %.900s", fault->id, fault->problem);
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = fault->node;
    act.action = action;
    act.reason = action == NODE_ACTION__DRAIN ? reason : "";
    return nodes_act(core, caller, &act, err);
}

static enum err_code open_fault(struct core *core, const struct caller *caller,
                                const ChangeRepair *change, Fault *fault, struct err *err)
{
    const Fault *asked = change->fault;
    TRY(assets_check_node(core, asked->node, err));
    if (!*asked->problem)
        return err_set(err, ERR_INVALID, "say what the problem is");
    if (*asked->component && !assets_find(core, asked->node, asked->component))
        return err_set(
            err, ERR_INVALID,
            "the inventory has no component '%.80s' of %s; add it with 'drover inventory "
            "set', or name only the node",
            asked->component, asked->node);
    GTreeNode *last = g_tree_node_last(core->assets->faults);
    fault->id = last ? *(const uint64_t *)g_tree_node_key(last) + 1 : 1;
    fault->node = asked->node;
    fault->component = asked->component;
    fault->opened_ms = core->now_ms;
    fault->opened_by = caller->identity->user_name;
    fault->problem = asked->problem;
    return change->drain ? act_on_node(core, caller, fault, NODE_ACTION__DRAIN, err) : ERR_NONE;
}

static enum err_code find_open(const struct core *core, uint64_t id, struct arena *arena,
                               Fault **fault, struct err *err)
{
    const Fault *found = g_tree_lookup(core->assets->faults, &id);
    if (!found)
        return err_set(err, ERR_INVALID, "there is no repair %" PRIu64, id);
    if (found->closed_ms)
        return err_set(err, ERR_INVALID, "repair %" PRIu64 " was closed at %s", id,
                       zone_show(core->assets->zone, found->closed_ms).text);
    *fault = describe(core, found, arena);
    return ERR_NONE;
}

static enum err_code resume_node(struct core *core, const struct caller *caller, const Fault *fault,
                                 struct err *err)
{
    GTreeNode *each = g_tree_node_first(core->assets->faults);
    for (; each; each = g_tree_node_next(each)) {
        const Fault *other = g_tree_node_value(each);
        if (other->id != fault->id && !other->closed_ms && other->drained &&
            strcmp(other->node, fault->node) == 0)
            return err_set(err, ERR_NODE_STATE,
                           "%s is also drained for repair %" PRIu64 "; leave out --resume",
                           fault->node, other->id);
    }
    return act_on_node(core, caller, fault, NODE_ACTION__RETURN_TO_SERVICE, err);
}

static void tell_owners(struct core *core, const Fault *fault, struct arena *arena)
{
    const struct site_node *host = site_find_host(core->site, fault->node);
    if (!host || !host->condo)
        return;
    const char *standing = fault->cover == COVER__COVER_BEST_EFFORT
                               ? "It is out of warranty, so repair is best effort."
                               : "'drover repair' shows the list.";
    char *condo = (char *)host->condo->name;
    Notice notice = NOTICE__INIT;
    notice.topic = "repair";
    notice.subject = arena_printf(arena, "Repair %" PRIu64 " of %s is %s", fault->id, fault->node,
                                  fault->closed_ms ? "closed" : "open");
    notice.text = arena_printf(arena, "%s%s%s\n%s", fault->component, *fault->component ? ": " : "",
                               fault->problem, fault->closed_ms ? fault->resolution : standing);
    notice.condos = &condo;
    notice.n_condos = 1;
    notices_send(core, &notice);
}

static void record(struct core *core, const ChangeRepair *change, const Fault *fault,
                   struct arena *arena)
{
    static const char *const actions[] = {"repair open", "repair update", "repair close"};
    const char *name = arena_printf(arena, "%" PRIu64, fault->id);
    changes_put_message(&core->changes, RECORD_FAULT, (struct bytes){name, strlen(name)}, fault);
    keep(core, fault);
    if (!assets_find(core, fault->node, ""))
        assets_put(core, assets_draft(core, fault->node, "", arena));
    Fault asked = *change->fault;
    asked.id = fault->id;
    asked.node = "";
    AUTO_BUF struct buf detail = {0};
    audit_spell_out(&detail, &asked);
    buf_add_text(&detail, change->drain ? " drain=yes" : "");
    buf_add_text(&detail, change->resume ? " resume=yes" : "");
    audit_note(core, actions[change->action], fault->node, detail.data);
    if (change->action != REPAIR_ACTION__REPAIR_UPDATE)
        tell_owners(core, fault, arena);
}

enum err_code repairs_change(struct core *core, const struct caller *caller,
                             const ChangeRepair *change, struct arena *arena, RepairList *list,
                             struct err *err)
{
    const Fault *asked = change->fault;
    if (!asked || (unsigned)change->action > REPAIR_ACTION__REPAIR_CLOSE)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this action on repairs");
    TRY(asset_check_text("a problem", asked->problem, err));
    TRY(asset_check_text("a ticket", asked->ticket, err));
    TRY(asset_check_text("a resolution", asked->resolution, err));
    Fault *fault = wire_new(arena, &fault__descriptor);
    if (change->action == REPAIR_ACTION__REPAIR_OPEN) {
        TRY(open_fault(core, caller, change, fault, err));
        fault->drained = change->drain;
        fault = describe(core, fault, arena);
    } else {
        TRY(find_open(core, asked->id, arena, &fault, err));
    }
    if (change->action == REPAIR_ACTION__REPAIR_CLOSE) {
        if (change->resume)
            TRY(resume_node(core, caller, fault, err));
        fault->closed_ms = core->now_ms;
        fault->resolution = asked->resolution;
    }
    fault->problem = *asked->problem ? asked->problem : fault->problem;
    fault->ticket = *asked->ticket ? asked->ticket : fault->ticket;
    record(core, change, fault, arena);
    ARENA_PUSH(arena, list->faults, list->n_faults, fault);
    return ERR_NONE;
}

static int rank_of(const Fault *fault)
{
    static const int ranks[] = {[COVER__COVER_WARRANTY] = 0,
                                [COVER__COVER_UNKNOWN] = 1,
                                [COVER__COVER_BEST_EFFORT] = 2,
                                [COVER__COVER_RETIRED] = 3};
    return fault->closed_ms ? (int)COUNT_OF(ranks) : ranks[fault->cover];
}

static int compare_faults(const void *left, const void *right)
{
    const Fault *a = *(Fault *const *)left;
    const Fault *b = *(Fault *const *)right;
    return rank_of(a) != rank_of(b) ? COMPARE(rank_of(a), rank_of(b)) : COMPARE(a->id, b->id);
}

enum err_code repairs_list(const struct core *core, const ListRepairs *query, struct arena *arena,
                           RepairList *list, struct err *err)
{
    g_autoptr(GHashTable) wanted = NULL;
    TRY(assets_choose_nodes(core, query->nodes, &wanted, err));
    GTreeNode *each = g_tree_node_first(core->assets->faults);
    for (; each; each = g_tree_node_next(each)) {
        const Fault *fault = g_tree_node_value(each);
        if ((query->with_closed || !fault->closed_ms) &&
            (!wanted || g_hash_table_contains(wanted, fault->node)))
            ARENA_PUSH(arena, list->faults, list->n_faults, describe(core, fault, arena));
    }
    if (list->n_faults > 1)
        qsort(list->faults, list->n_faults, sizeof(Fault *), compare_faults);
    return ERR_NONE;
}
