/* reboot.c - `drover reboot`. */
#include "base/number.h"
#include "base/say.h"
#include "fleet/cells.h"
#include "fleet/choice.h"
#include "fleet/commands.h"
#include "net/client.h"

struct settings {
    struct common_settings common;
    const char *at_once;
    const char *drain;
    const char *then;
};

static const struct choice drain_choices[] = {
    {"in-turn", REBOOT__MANNER__ROLLING},
    {"never", REBOOT__MANNER__WHEN_IDLE},
    {"now", REBOOT__MANNER__ASAP},
    {NULL},
};

static const struct choice then_choices[] = {
    {"as-before", REBOOT__AFTERWARDS__AS_BEFORE},
    {"resume", REBOOT__AFTERWARDS__RESUMED},
    {"down", REBOOT__AFTERWARDS__DOWN},
    {NULL},
};

static const struct choice stages[] = {
    {"waiting", REBOOT__STAGE__WAITING},  {"draining", REBOOT__STAGE__DRAINING},
    {"rebooting", REBOOT__STAGE__ISSUED}, {"checking", REBOOT__STAGE__CHECKING},
    {"failed", REBOOT__STAGE__FAILED},    {NULL},
};

static void show_stage(struct sheet *sheet, Reboot__Stage stage)
{
    cell_toned(sheet, choice_name(stages, stage),
               stage == REBOOT__STAGE__FAILED ? SHEET_BAD : SHEET_PLAIN);
}

#define CELL(name, statement) SHEET_CELL(name, NodeInfo, statement)

CELL(add_node, sheet_text(sheet, row->status->name))
CELL(add_stage, show_stage(sheet, row->status->reboot->stage))
CELL(add_since, sheet_instant(sheet, row->status->reboot->since_ms))
CELL(add_jobs, sheet_count(sheet, row->job_count))
CELL(add_drain, sheet_text(sheet, choice_name(drain_choices, row->status->reboot->manner)))
CELL(add_then, sheet_text(sheet, choice_name(then_choices, row->status->reboot->afterwards)))
CELL(add_reason, sheet_text(sheet, row->status->reason))

static const struct sheet_column columns[] = {
    {"node", "NODE", add_node},       {"stage", "STAGE", add_stage}, {"since", "SINCE", add_since},
    {"jobs", "JOBS", add_jobs},       {"drain", "DRAIN", add_drain}, {"then", "THEN", add_then},
    {"reason", "REASON", add_reason},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    struct arena *arena = invocation->arena;
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__BRIEF, NULL, arena, &cluster, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "No node is waiting for a reboot.";
    for (size_t i = 0; i < cluster->n_nodes; i++)
        if (cluster->nodes[i]->status->reboot)
            sheet_add_row(&sheet, cluster->nodes[i]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

/* `reboot` is NULL to cancel. */
static enum err_code send_change(const struct invocation *invocation, Reboot *reboot,
                                 struct err *err)
{
    ChangeReboots change = CHANGE_REBOOTS__INIT;
    change.reboot = reboot;
    change.nodes = command_join_operands(invocation, 0, ",");
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_REBOOTS, &change, invocation->arena, &reply, err));
    for (size_t i = 0; i < reply->acted->n_notices; i++)
        say_warning("%s", reply->acted->notices[i]);
    return ERR_NONE;
}

static enum err_code start(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    int manner = REBOOT__MANNER__ROLLING;
    int afterwards = REBOOT__AFTERWARDS__AS_BEFORE;
    int64_t at_once = 0;
    if (settings->drain)
        TRY(choice_read(drain_choices, "--drain", settings->drain, &manner, err));
    if (settings->then)
        TRY(choice_read(then_choices, "--then", settings->then, &afterwards, err));
    if (settings->at_once && number_parse(settings->at_once, 1, INT32_MAX, &at_once, err))
        return err_prefix(err, "--at-once");
    Reboot reboot = REBOOT__INIT;
    reboot.manner = (Reboot__Manner)manner;
    reboot.afterwards = (Reboot__Afterwards)afterwards;
    reboot.at_once = (uint32_t)at_once;
    reboot.reason = settings->common.reason ? (char *)settings->common.reason : "";
    return send_change(invocation, &reboot, err);
}

static enum err_code cancel(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, NULL, err);
}

#define TEXT(value, name) value, option_set_text, offsetof(struct settings, name)

static const struct option_spec list_options[] = {LISTING_OPTIONS, HELP_OPTION};
static const struct option_spec cancel_options[] = {REASON_OPTION, HELP_OPTION};

static const struct option_spec start_options[] = {
    {"at-once", 0, TEXT("COUNT", at_once), "the most nodes that may be out; by default the site's"},
    {"drain", 0, TEXT("WHEN", drain), "in-turn (the default), now or never"},
    {"then", 0, TEXT("STATE", then), "as-before (the default), resume or down"},
    REASON_OPTION,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists the reboots that are not finished."},
    {"start", start, TABLE_OF(start_options),
     "Reboots the nodes, or all, as they go idle, a few at a time.", "NODES...", 1, ANY_NUMBER},
    {"cancel", cancel, TABLE_OF(cancel_options),
     "Withdraws reboots that have not been issued, or have failed.", "NODES...", 1, ANY_NUMBER},
};

const struct command reboot_command = {"reboot", sizeof(struct settings), verbs, COUNT_OF(verbs)};
