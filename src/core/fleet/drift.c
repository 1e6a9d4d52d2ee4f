#include "core/fleet/drift.h"

#include <fnmatch.h>

#include "core/fleet/upkeep.h"
#include "core/nodes/nodes.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    PART_COUNT = 3,
    MOST_LINES_TOLD = 20,
};

static VersionCheck judge(const struct node *node, char *part, char *found, char **expected,
                          size_t count)
{
    VersionCheck check = VERSION_CHECK__INIT;
    check.node = node->status->name;
    check.part = part;
    check.found = found;
    check.expected = expected;
    check.n_expected = count;
    check.differs = node->status->versions && count > 0;
    for (size_t i = 0; i < count && check.differs; i++)
        check.differs = fnmatch(expected[i], found, FNM_CASEFOLD) != 0;
    return check;
}

/* Whether any differs. Unless the site says otherwise, an agent is of the controller's version. */
static bool check_node(const struct core *core, const struct node *node,
                       VersionCheck checks[PART_COUNT])
{
    static char *const own_version[] = {DROVER_VERSION};
    static const Baseline no_baseline = BASELINE__INIT;
    static const Versions unknown = VERSIONS__INIT;
    const Baseline *wanted = core->site->nodes[node - core->nodes].baseline;
    wanted = wanted ? wanted : &no_baseline;
    const Versions *found = node->status->versions ? node->status->versions : &unknown;
    checks[0] = judge(node, "kernel", found->kernel, wanted->kernel, wanted->n_kernel);
    checks[1] = judge(node, "os", found->os, wanted->os, wanted->n_os);
    checks[2] =
        judge(node, "agent", found->agent, wanted->n_agent ? wanted->agent : (char **)own_version,
              GREATER(wanted->n_agent, 1));
    return checks[0].differs || checks[1].differs || checks[2].differs;
}

static void set_told(struct core *core, struct node *node, bool told)
{
    NodeStatus status = *node->status;
    status.drift_told = told;
    node_set_status(core, node, &status);
}

void drift_note(struct core *core, struct node *node, const Versions *versions)
{
    if (versions) {
        AUTO_ARENA struct arena arena = {0};
        Versions tamed = VERSIONS__INIT;
        tamed.kernel = node_tame_text(versions->kernel, &arena);
        tamed.os = node_tame_text(versions->os, &arena);
        tamed.agent = node_tame_text(versions->agent, &arena);
        NodeStatus status = *node->status;
        status.versions = &tamed;
        status.drift_told = false;
        if (wire_compare(&tamed, node->status->versions) != 0)
            node_set_status(core, node, &status);
    }
    VersionCheck checks[PART_COUNT];
    if (check_node(core, node, checks))
        core->upkeep->drift_is_untold |= !node->status->drift_told;
    else if (node->status->drift_told)
        set_told(core, node, false);
}

int64_t drift_due_ms(const struct core *core)
{
    const struct upkeep *upkeep = core->upkeep;
    return upkeep->drift_is_untold ? upkeep->drift_told_ms + DRIFT_NOTICE_PAUSE_S * INT64_C(1000)
                                   : 0;
}

static void add_line(struct buf *text, const VersionCheck *check)
{
    buf_printf(text, "%s: %s is '%s', not", check->node, check->part, check->found);
    for (size_t i = 0; i < check->n_expected; i++)
        buf_printf(text, "%s '%s'", i ? " or" : "", check->expected[i]);
    buf_add_char(text, '\n');
}

void drift_work(struct core *core)
{
    if (!drift_due_ms(core) || drift_due_ms(core) > core->now_ms)
        return;
    core->upkeep->drift_is_untold = false;
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    AUTO_BUF struct buf text = {0};
    size_t lines = 0;
    for (size_t n = 0; n < core->site->node_count; n++) {
        VersionCheck checks[PART_COUNT];
        if (core->nodes[n].status->drift_told || !check_node(core, &core->nodes[n], checks))
            continue;
        for (size_t i = 0; i < PART_COUNT; i++)
            if (checks[i].differs && lines++ < MOST_LINES_TOLD)
                add_line(&text, &checks[i]);
        bitmap_set(nodes, n, true);
        set_told(core, &core->nodes[n], true);
    }
    if (lines == 0)
        return;
    core->upkeep->drift_told_ms = core->now_ms;
    buf_add_text(&text, "'drover drift' lists every difference.");
    AUTO_ARENA struct arena arena = {0};
    upkeep_tell(core, NULL, "drift",
                arena_printf(&arena, "Drift from the baseline on %.100s",
                             upkeep_name_nodes(core, nodes, &arena)),
                text.data);
}

enum err_code drift_list(const struct core *core, const ListDrift *query, struct arena *arena,
                         DriftList **list, struct err *err)
{
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    TRY(upkeep_find_nodes(core, query->nodes, nodes, err));
    *list = wire_new(arena, &drift_list__descriptor);
    BITMAP_FOR_EACH (position, nodes) {
        VersionCheck checks[PART_COUNT];
        check_node(core, &core->nodes[position], checks);
        for (size_t i = 0; i < PART_COUNT; i++)
            if (checks[i].differs || query->with_matching)
                ARENA_PUSH(arena, (*list)->checks, (*list)->n_checks,
                           arena_copy(arena, &checks[i], sizeof checks[i]));
    }
    return ERR_NONE;
}
