/* repair.c - `drover repair`. */
#include <inttypes.h>

#include "base/number.h"
#include "base/say.h"
#include "fleet/cells.h"
#include "fleet/commands.h"
#include "net/client.h"

struct settings {
    struct common_settings common;
    const char *component;
    const char *problem;
    const char *ticket;
    bool all;
    bool drain;
    bool resume;
};

#define CELL(name, statement) SHEET_CELL(name, Fault, statement)

CELL(add_id, sheet_count(sheet, (int64_t)row->id))
CELL(add_node, sheet_text(sheet, row->node))
CELL(add_component, sheet_text_if_any(sheet, row->component))
CELL(add_status, cell_cover(sheet, row->cover))
CELL(add_covered_until, sheet_text_if_any(sheet, row->covered_until))
CELL(add_opened, sheet_instant(sheet, row->opened_ms))
CELL(add_opened_by, sheet_text_if_any(sheet, row->opened_by))
CELL(add_closed, sheet_instant(sheet, row->closed_ms))
CELL(add_ticket, sheet_text_if_any(sheet, row->ticket))
CELL(add_problem, sheet_text(sheet, row->problem))
CELL(add_resolution, sheet_text_if_any(sheet, row->resolution))

static const struct sheet_column columns[] = {
    {"id", "ID", add_id},
    {"node", "NODE", add_node},
    {"component", "COMPONENT", add_component},
    {"status", "STATUS", add_status},
    {"covered_until", "COVERED UNTIL", add_covered_until},
    {"opened", "OPENED", add_opened},
    {"opened_by", NULL, add_opened_by},
    {"closed", "CLOSED", add_closed},
    {"ticket", "TICKET", add_ticket},
    {"problem", "PROBLEM", add_problem},
    {"resolution", "RESOLUTION", add_resolution},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    ListRepairs query = LIST_REPAIRS__INIT;
    query.nodes = command_join_operands(invocation, 0, ",");
    query.with_closed = settings->all;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_REPAIRS, &query, invocation->arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "Nothing waits for repair.";
    for (size_t i = 0; i < reply->repairs->n_faults; i++)
        sheet_add_row(&sheet, reply->repairs->faults[i]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static char *or_empty(const char *text)
{
    return text ? (char *)text : "";
}

/* *fault becomes what is now on the list. */
static enum err_code change(const struct invocation *invocation, RepairAction action, Fault *fault,
                            struct err *err)
{
    const struct settings *settings = invocation->settings;
    int64_t id = 0;
    if (action != REPAIR_ACTION__REPAIR_OPEN &&
        number_parse(invocation->operands[0], 1, INT64_MAX, &id, err))
        return err_prefix(err, "the repair's id");
    fault->id = (uint64_t)id;
    fault->ticket = or_empty(settings->ticket);
    ChangeRepair call = CHANGE_REPAIR__INIT;
    call.action = action;
    call.fault = fault;
    call.drain = settings->drain;
    call.resume = settings->resume;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_REPAIR, &call, invocation->arena, &reply, err));
    *fault = *reply->repairs->faults[0];
    return ERR_NONE;
}

static enum err_code open_repair(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    Fault fault = FAULT__INIT;
    fault.node = invocation->operands[0];
    fault.component = or_empty(settings->component);
    fault.problem = command_join_operands(invocation, 1, " ");
    TRY(change(invocation, REPAIR_ACTION__REPAIR_OPEN, &fault, err));
    if (fault.cover == COVER__COVER_WARRANTY)
        say("Repair %" PRIu64 " is open, under warranty until %s.", fault.id, fault.covered_until);
    else
        say("Repair %" PRIu64 " is open, %s.", fault.id,
            fault.cover == COVER__COVER_UNKNOWN ? "with no warranty on record" : "as best effort");
    return ERR_NONE;
}

static enum err_code update(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    if (!settings->problem && !settings->ticket)
        return err_set(err, ERR_INVALID, "give --problem or --ticket");
    Fault fault = FAULT__INIT;
    fault.problem = or_empty(settings->problem);
    return change(invocation, REPAIR_ACTION__REPAIR_UPDATE, &fault, err);
}

static enum err_code close_repair(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    Fault fault = FAULT__INIT;
    fault.resolution = command_join_operands(invocation, 1, " ");
    TRY(change(invocation, REPAIR_ACTION__REPAIR_CLOSE, &fault, err));
    say("Repair %" PRIu64 " is closed.", fault.id);
    if (fault.drained && !settings->resume)
        say("%s was drained for it; 'scontrol update NodeName=%s State=RESUME' resumes it.",
            fault.node, fault.node);
    return ERR_NONE;
}

/* clang-format off */
#define TEXT(member) option_set_text, offsetof(struct settings, member)
#define FLAG(member) NULL, option_set_flag, offsetof(struct settings, member)
#define TICKET_OPTION {"ticket", 0, "TEXT", TEXT(ticket), "the vendor's case number"}
/* clang-format on */

static const struct option_spec list_options[] = {
    {"all", 'a', FLAG(all), "closed ones too"},
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct option_spec open_options[] = {
    {"component", 'c', "NAME", TEXT(component), "the component, whose own warranty then counts"},
    {"drain", 0, FLAG(drain), "drain the node too"},
    TICKET_OPTION,
    REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec update_options[] = {
    {"problem", 0, "TEXT", TEXT(problem), "what is now known to be wrong"},
    TICKET_OPTION,
    REASON_OPTION,
    HELP_OPTION,
};

static const struct option_spec close_options[] = {
    {"resume", 0, FLAG(resume), "return the node to service too"},
    REASON_OPTION,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists faults, those under warranty first.",
     "[NODES]...", 0, ANY_NUMBER},
    {"open", open_repair, TABLE_OF(open_options), "Puts a fault on the list.", "NODE PROBLEM...", 2,
     ANY_NUMBER},
    {"update", update, TABLE_OF(update_options), "Changes an open repair.", "ID", 1, 1},
    {"close", close_repair, TABLE_OF(close_options), "Takes a fault off the list.",
     "ID [RESOLUTION]...", 1, ANY_NUMBER},
};

const struct command repair_command = {"repair", sizeof(struct settings), verbs, COUNT_OF(verbs)};
