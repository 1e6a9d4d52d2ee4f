#include "core/fleet/reboots.h"

#include <inttypes.h>
#include <string.h>

#include "base/time_units.h"
#include "core/fleet/maintenance.h"
#include "core/fleet/upkeep.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "core/reservations/reserved_jobs.h"
#include "model/limits.h"
#include "model/wire.h"

#define STAGE(name) REBOOT__STAGE__##name

/* The nodes that are out for a reboot. */
struct tally {
    size_t gone; /* issued, and not back */
    size_t draining;
};

static void set_reboot(struct core *core, struct node *node, const Reboot *reboot)
{
    NodeStatus status = *node->status;
    status.reboot = (Reboot *)reboot;
    bitmap_set(core->upkeep->rebooting, (size_t)(node - core->nodes), reboot);
    core->upkeep->reboots_changed = true;
    node_set_status(core, node, &status);
}

void reboots_note(struct core *core, size_t position)
{
    core->upkeep->reboots_changed |= bitmap_has(core->upkeep->rebooting, position);
}

static void enter(struct core *core, struct node *node, Reboot reboot, Reboot__Stage stage)
{
    reboot.stage = stage;
    reboot.since_ms = core->now_ms;
    set_reboot(core, node, &reboot);
}

static bool is_at(const struct node *node, Reboot__Stage stage)
{
    return node->status->reboot && node->status->reboot->stage == stage;
}

bool reboot_keeps_work_off(const Reboot *reboot)
{
    return reboot && (reboot->stage != STAGE(WAITING) || reboot->manner == REBOOT__MANNER__ASAP);
}

static void fail(struct core *core, struct node *node, char *why)
{
    Reboot reboot = *node->status->reboot;
    reboot.failure = why;
    enter(core, node, reboot, STAGE(FAILED));
    AUTO_ARENA struct arena arena = {0};
    const char *name = node->status->name;
    upkeep_tell(
        core, NULL, "reboot", arena_printf(&arena, "The reboot of %s failed", name),
        arena_printf(&arena,
                     "Cause: %s.\nThe node holds back other reboots until it has restarted, "
                     "or until 'drover reboot cancel %s'.",
                     why, name));
}

static void come_back(struct core *core, struct node *node)
{
    enter(core, node, *node->status->reboot, STAGE(CHECKING));
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    bitmap_set(nodes, (size_t)(node - core->nodes), true);
    maintenance_demand_check(core, nodes);
}

static void finish(struct core *core, struct node *node)
{
    AUTO_ARENA struct arena arena = {0};
    NodeStatus status = *node->status;
    const Reboot *reboot = status.reboot;
    if (reboot->afterwards != REBOOT__AFTERWARDS__AS_BEFORE) {
        status.drained = false;
        status.down = reboot->afterwards == REBOOT__AFTERWARDS__DOWN;
        status.reason = status.down ? arena_printf(&arena, "%s%sreboot complete", reboot->reason,
                                                   *reboot->reason ? " : " : "")
                                    : "";
        status.reason_uid = status.down ? reboot->uid : 0;
        status.reason_ms = status.down ? core->now_ms : 0;
        node_set_status(core, node, &status);
    }
    set_reboot(core, node, NULL);
    core_log(core, LOG_LEVEL_INFO, 0, "node %s has been rebooted", node->status->name);
}

void reboots_greeted(struct core *core, struct node *node)
{
    const Reboot *reboot = node->status->reboot;
    if (!reboot || !reboot->order || reboot->stage == STAGE(CHECKING))
        return;
    if (strcmp(reboot->order->incarnation, node->status->incarnation) != 0)
        come_back(core, node);
    else if (reboot->stage == STAGE(ISSUED) && !reboot->obeyed)
        orders_power(core, node->agent, reboot->order);
}

void reboots_heard_result(struct core *core, struct node *node, const PowerResult *result)
{
    if (!is_at(node, STAGE(ISSUED)) || wire_compare(node->status->reboot->order, result->order))
        return;
    AUTO_ARENA struct arena arena = {0};
    Reboot reboot = *node->status->reboot;
    reboot.obeyed = true;
    if (*result->failure)
        fail(core, node, node_tame_text(result->failure, &arena));
    else if (result->rehearsed)
        come_back(core, node);
    else
        set_reboot(core, node, &reboot);
}

static void follow(struct core *core, struct node *node)
{
    if (is_at(node, STAGE(CHECKING)) && node->agent && fitness_is_sound(core, node) &&
        !maintenance_awaits_check(core, node))
        finish(core, node);
    if (!is_at(node, STAGE(ISSUED)))
        return;
    int64_t timeout_s = core->site->reboots.timeout_s;
    if (node->status->reboot->since_ms + timeout_s * 1000 <= core->now_ms) {
        AUTO_FREE char *why = xasprintf("it was not back in %" PRId64 " s", timeout_s);
        fail(core, node, why);
    }
}

static size_t most_out(const struct core *core, const struct node *node)
{
    size_t most = node->status->reboot->at_once;
    most = most ? most : core->site->reboots.at_once;
    return most ? most : GREATER(core->site->node_count / 10, 1);
}

static int64_t idle_at_ms(const struct core *core, const struct node *node)
{
    int64_t at_ms = 0;
    for (guint i = 0; i < node->jobs->len; i++) {
        const Job *record = &((const struct job *)node->jobs->pdata[i])->record;
        at_ms = GREATER(at_ms, reserved_job_end_ms(core, record, record->request->time_limit_s));
    }
    return at_ms;
}

/* The one that would have drained last goes back to work. */
static void give_up_a_turn(struct core *core, struct tally *tally)
{
    struct node *last = NULL;
    BITMAP_FOR_EACH (position, core->upkeep->rebooting) {
        struct node *node = &core->nodes[position];
        if (is_at(node, STAGE(DRAINING)) &&
            (!last || idle_at_ms(core, node) >= idle_at_ms(core, last)))
            last = node;
    }
    if (last)
        enter(core, last, *last->status->reboot, STAGE(WAITING));
    tally->draining--;
}

static void issue_to_idle(struct core *core, Reboot__Stage stage, struct tally *tally)
{
    BITMAP_FOR_EACH (position, core->upkeep->rebooting) {
        struct node *node = &core->nodes[position];
        if (!is_at(node, stage) || !node->agent || node->jobs->len > 0 ||
            tally->gone >= most_out(core, node) || bitmap_has(core->upkeep->to_power_off, position))
            continue;
        if (stage == STAGE(DRAINING))
            tally->draining--;
        else if (tally->gone + tally->draining >= most_out(core, node))
            give_up_a_turn(core, tally);
        AUTO_ARENA struct arena arena = {0};
        Reboot reboot = *node->status->reboot;
        reboot.order = upkeep_order(core, node, POWER_ORDER__ACTION__REBOOT, "", &arena);
        enter(core, node, reboot, STAGE(ISSUED));
        core_log(core, LOG_LEVEL_INFO, 0, "node %s is told to reboot", node->status->name);
        tally->gone++;
    }
}

struct candidate {
    int64_t idle_at_ms;
    struct node *node;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->idle_at_ms != b->idle_at_ms ? COMPARE(a->idle_at_ms, b->idle_at_ms)
                                          : COMPARE(a->node, b->node);
}

static bool has_turn(const struct core *core, const struct node *node, const struct tally *tally)
{
    return is_at(node, STAGE(WAITING)) && node->agent &&
           node->status->reboot->manner == REBOOT__MANNER__ROLLING &&
           tally->gone + tally->draining < most_out(core, node);
}

static void drain_soonest(struct core *core, struct tally *tally)
{
    AUTO_ARENA struct arena arena = {0};
    struct candidate *candidates = NULL;
    size_t count = 0;
    BITMAP_FOR_EACH (position, core->upkeep->rebooting) {
        struct node *node = &core->nodes[position];
        if (has_turn(core, node, tally))
            ARENA_PUSH(&arena, candidates, count,
                       ((struct candidate){idle_at_ms(core, node), node}));
    }
    if (count > 1)
        qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t i = 0; i < count; i++) {
        struct node *node = candidates[i].node;
        if (!has_turn(core, node, tally))
            continue;
        enter(core, node, *node->status->reboot, STAGE(DRAINING));
        tally->draining++;
    }
}

void reboots_work(struct core *core)
{
    struct upkeep *upkeep = core->upkeep;
    bool is_due = upkeep->reboots_due_ms && upkeep->reboots_due_ms <= core->now_ms;
    if (!upkeep->reboots_changed && !is_due)
        return;
    upkeep->reboots_changed = false;
    upkeep->reboots_due_ms = 0;
    struct tally tally = {0};
    BITMAP_FOR_EACH (position, upkeep->rebooting) {
        struct node *node = &core->nodes[position];
        follow(core, node);
        tally.draining += is_at(node, STAGE(DRAINING));
        tally.gone += node->status->reboot && node->status->reboot->stage >= STAGE(ISSUED);
    }
    issue_to_idle(core, STAGE(DRAINING), &tally);
    issue_to_idle(core, STAGE(WAITING), &tally);
    drain_soonest(core, &tally);
    BITMAP_FOR_EACH (position, upkeep->rebooting)
        if (is_at(&core->nodes[position], STAGE(ISSUED)))
            upkeep->reboots_due_ms =
                sooner_ms(upkeep->reboots_due_ms, core->nodes[position].status->reboot->since_ms +
                                                      core->site->reboots.timeout_s * 1000);
}

static enum err_code check_request(const struct core *core, const Reboot *wanted, struct err *err)
{
    if (!*core->site->settings->hooks->reboot)
        return err_set(err, ERR_UNSUPPORTED,
                       "the site file names no program for it: add 'reboot' under 'hooks'");
    if ((unsigned)wanted->manner > REBOOT__MANNER__ASAP ||
        (unsigned)wanted->afterwards > REBOOT__AFTERWARDS__DOWN)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this kind of reboot");
    if (strlen(wanted->reason) > LIMIT_NAME_BYTES)
        return err_set(err, ERR_TOO_BIG, "a reason may have at most %d bytes", LIMIT_NAME_BYTES);
    return ERR_NONE;
}

static void request(struct core *core, struct node *node, const Reboot *wanted, uint32_t uid)
{
    Reboot reboot = REBOOT__INIT;
    reboot.manner = wanted->manner;
    reboot.afterwards = wanted->afterwards;
    reboot.at_once = wanted->at_once;
    reboot.reason = wanted->reason;
    reboot.uid = uid;
    enter(core, node, reboot, STAGE(WAITING));
}

enum err_code reboots_change(struct core *core, const struct caller *caller,
                             const ChangeReboots *change, struct arena *arena, Acted *acted,
                             struct err *err)
{
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    AUTO_FREE struct bitmap *too_late = bitmap_new(core->site->node_count);
    TRY(upkeep_find_nodes(core, change->nodes, nodes, err));
    if (change->reboot)
        TRY(check_request(core, change->reboot, err));
    BITMAP_FOR_EACH (position, nodes) {
        struct node *node = &core->nodes[position];
        if (is_at(node, STAGE(ISSUED)))
            bitmap_set(too_late, position, true);
        else if (change->reboot)
            request(core, node, change->reboot, caller->identity->uid);
        else if (node->status->reboot)
            set_reboot(core, node, NULL);
    }
    if (!bitmap_is_empty(too_late))
        ARENA_PUSH(arena, acted->notices, acted->n_notices,
                   arena_printf(arena, "the reboot of %.200s is under way, and goes on as it was",
                                upkeep_name_nodes(core, too_late, arena)));
    return ERR_NONE;
}

void reboots_forget_failure(struct core *core, struct node *node)
{
    if (is_at(node, STAGE(FAILED)))
        set_reboot(core, node, NULL);
}

void reboots_describe(const struct node *node, NodeStatus *status, struct arena *arena)
{
    static const char *const words[] = {
        [STAGE(WAITING)] = "reboot requested", [STAGE(DRAINING)] = "reboot requested",
        [STAGE(ISSUED)] = "reboot issued",     [STAGE(CHECKING)] = "rebooted",
        [STAGE(FAILED)] = "reboot failed: ",
    };
    const Reboot *reboot = node->status->reboot;
    if (!reboot || (unsigned)reboot->stage >= COUNT_OF(words))
        return;
    status->drained |= reboot_keeps_work_off(reboot);
    if (!*status->reason)
        status->reason_uid = reboot->uid;
    fitness_add_reason(status,
                       arena_printf(arena, "%s%s%s%s", reboot->reason, *reboot->reason ? " : " : "",
                                    words[reboot->stage],
                                    reboot->stage == STAGE(FAILED) ? reboot->failure : ""),
                       reboot->since_ms, arena);
}
