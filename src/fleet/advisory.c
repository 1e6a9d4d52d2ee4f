/* advisory.c - `drover advisory`. */
#include "fleet/cells.h"
#include "fleet/choice.h"
#include "fleet/commands.h"
#include "net/client.h"

#define VERB(name) CHANGE_ADVISORY__VERB__##name

struct settings {
    struct common_settings common;
    bool all;
    const char *severity;
    const char *summary;
    const char *nodes;
    const char *model;
    const char *fix;
};

static const struct choice severities[] = {
    {"low", ADVISORY__SEVERITY__LOW},
    {"medium", ADVISORY__SEVERITY__MEDIUM},
    {"high", ADVISORY__SEVERITY__HIGH},
    {"critical", ADVISORY__SEVERITY__CRITICAL},
    {NULL},
};

#define CELL(name, statement) SHEET_CELL(name, Advisory, statement)

CELL(add_name, sheet_text(sheet, row->name))
CELL(add_severity, cell_toned(sheet, choice_name(severities, row->severity),
                              *row->quarantined ? SHEET_BAD : SHEET_PLAIN))
CELL(add_recorded, sheet_instant(sheet, row->recorded_ms))
CELL(add_model, sheet_text_if_any(sheet, row->model))
CELL(add_nodes, sheet_text_if_any(sheet, row->affected))
CELL(add_exempt, sheet_text_if_any(sheet, row->exempt))
CELL(add_shut_down, sheet_text_if_any(sheet, row->quarantined))
CELL(add_powered_off, sheet_text_if_any(sheet, row->powered_off))
CELL(add_summary, sheet_text_if_any(sheet, row->summary))
CELL(add_fixed, sheet_instant(sheet, row->fixed_ms))
CELL(add_fix, sheet_text_if_any(sheet, row->fix))

static const struct sheet_column columns[] = {
    {"name", "NAME", add_name},
    {"severity", "SEVERITY", add_severity},
    {"recorded", "RECORDED", add_recorded},
    {"model", "MODEL", add_model},
    {"nodes", "NODES", add_nodes},
    {"exempt", "EXEMPT", add_exempt},
    {"shut_down", "SHUT DOWN", add_shut_down},
    {"powered_off", "POWERED OFF", add_powered_off},
    {"summary", "SUMMARY", add_summary},
    {"fixed", NULL, add_fixed},
    {"fix", "FIX", add_fix},
};

static void show(const struct invocation *invocation, const AdvisoryList *list, bool with_fixed)
{
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = with_fixed ? "There is no advisory." : "No advisory lacks a fix.";
    for (size_t i = 0; i < list->n_advisories; i++)
        if (with_fixed || !*list->advisories[i]->fix)
            sheet_add_row(&sheet, list->advisories[i]);
    command_print(invocation, &sheet);
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_ADVISORIES, NULL, invocation->arena, &reply, err));
    show(invocation, reply->advisories, ((const struct settings *)invocation->settings)->all);
    return ERR_NONE;
}

/* An empty value would read as none, and an unset shell variable could then close every node. */
static enum err_code set_field(char **field, const char *option, const char *value, struct err *err)
{
    if (value && !*value)
        return err_set(err, ERR_INVALID, "%s is empty", option);
    *field = value ? (char *)value : "";
    return ERR_NONE;
}

static enum err_code send_change(const struct invocation *invocation, ChangeAdvisory__Verb verb,
                                 struct err *err)
{
    const struct settings *settings = invocation->settings;
    Advisory advisory = ADVISORY__INIT;
    ChangeAdvisory change = CHANGE_ADVISORY__INIT;
    change.verb = verb;
    change.advisory = &advisory;
    advisory.name = invocation->operands[0];
    if (verb == VERB(EXEMPT))
        advisory.exempt = command_join_operands(invocation, 1, ",");
    int severity = 0;
    if (settings->severity)
        TRY(choice_read(severities, "--severity", settings->severity, &severity, err));
    advisory.severity = (Advisory__Severity)severity;
    TRY(set_field(&advisory.summary, "--summary", settings->summary, err));
    TRY(set_field(&advisory.nodes, "--nodes", settings->nodes, err));
    TRY(set_field(&advisory.model, "--model", settings->model, err));
    TRY(set_field(&advisory.fix, "the fix", settings->fix, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_ADVISORY, &change, invocation->arena, &reply, err));
    show(invocation, reply->advisories, true);
    return ERR_NONE;
}

static enum err_code add(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, VERB(ADD), err);
}

static enum err_code update(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, VERB(UPDATE), err);
}

static enum err_code fix(const struct invocation *invocation, struct err *err)
{
    ((struct settings *)invocation->settings)->fix = invocation->operands[1];
    return send_change(invocation, VERB(UPDATE), err);
}

static enum err_code exempt(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, VERB(EXEMPT), err);
}

static enum err_code reopen(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, VERB(REOPEN), err);
}

static enum err_code power_off(const struct invocation *invocation, struct err *err)
{
    return send_change(invocation, VERB(POWER_OFF), err);
}

#define TEXT(value, name) value, option_set_text, offsetof(struct settings, name)

static const struct option_spec list_options[] = {
    {"all", 'a', NULL, option_set_flag, offsetof(struct settings, all), "those with a fix too"},
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct option_spec record_options[] = {
    {"severity", 0, TEXT("LEVEL", severity), "low, medium, high or critical"},
    {"nodes", 0, TEXT("NODES", nodes), "the nodes that it is about, or all"},
    {"model", 0, TEXT("MODEL", model), "of a node or component in the inventory, or a GPU type"},
    {"summary", 0, TEXT("TEXT", summary), "what is wrong, for the owners"},
    {"fix", 0, TEXT("TEXT", fix), "the fix, if there is one"},
    REASON_OPTION,
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct option_spec plain_options[] = {REASON_OPTION, LISTING_OPTIONS, HELP_OPTION};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists the advisories that have no fix."},
    {"add", add, TABLE_OF(record_options),
     "Records one. A critical one with no fix shuts its nodes down.", "NAME", 1, 1},
    {"update", update, TABLE_OF(record_options), "Changes what is given.", "NAME", 1, 1},
    {"fix", fix, TABLE_OF(plain_options), "Records its fix, and lets its nodes come back.",
     "NAME FIX", 2, 2},
    {"exempt", exempt, TABLE_OF(plain_options), "Lets some nodes come back with no fix on record.",
     "NAME NODES...", 2, ANY_NUMBER},
    {"reopen", reopen, TABLE_OF(plain_options), "Drops its fix and its exemptions.", "NAME", 1, 1},
    {"power-off", power_off, TABLE_OF(plain_options),
     "Runs the power-off hook again on those of its nodes that are on.", "NAME", 1, 1},
};

const struct command advisory_command = {"advisory", sizeof(struct settings), verbs,
                                         COUNT_OF(verbs)};
