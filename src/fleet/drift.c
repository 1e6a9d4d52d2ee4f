/* drift.c - `drover drift`. */
#include "base/strlist.h"
#include "fleet/cells.h"
#include "fleet/commands.h"
#include "net/client.h"

struct settings {
    struct common_settings common;
    bool all;
    bool check;
};

static void list_expected(struct sheet *sheet, const VersionCheck *check)
{
    AUTO_BUF struct buf expected = {0};
    strings_join(&expected, check->expected, check->n_expected, " or ");
    sheet_text(sheet, expected.data);
}

#define CELL(name, statement) SHEET_CELL(name, VersionCheck, statement)

CELL(add_node, sheet_text(sheet, row->node))
CELL(add_part, sheet_text(sheet, row->part))
CELL(add_found,
     cell_toned(sheet, *row->found ? row->found : NULL, row->differs ? SHEET_BAD : SHEET_PLAIN))
CELL(add_baseline, list_expected(sheet, row))
CELL(add_differs, sheet_flag(sheet, row->differs))

static const struct sheet_column columns[] = {
    {"node", "NODE", add_node},          {"part", "PART", add_part},
    {"found", "FOUND", add_found},       {"baseline", "BASELINE", add_baseline},
    {"differs", "DIFFERS", add_differs},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    ListDrift query = LIST_DRIFT__INIT;
    query.nodes = invocation->n_operands > 0 ? command_join_operands(invocation, 0, ",") : "ALL";
    query.with_matching = settings->all;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_DRIFT, &query, invocation->arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "No node is known to differ from the baseline.";
    bool differs = false;
    for (size_t i = 0; i < reply->drift->n_checks; i++) {
        sheet_add_row(&sheet, reply->drift->checks[i]);
        differs |= reply->drift->checks[i]->differs;
    }
    command_print(invocation, &sheet);
    if (settings->check && differs)
        return err_set(err, ERR_NODE_STATE, "some nodes differ from the baseline");
    return ERR_NONE;
}

#define FLAG(name) NULL, option_set_flag, offsetof(struct settings, name)

static const struct option_spec options[] = {
    {"all", 'a', FLAG(all), "the versions that match too"},
    {"check", 0, FLAG(check), "fail if any differs"},
    LISTING_OPTIONS,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {NULL, list, TABLE_OF(options),
     "Lists the nodes whose kernel, OS or agent differs from the site's baseline.", "[NODES]...", 0,
     ANY_NUMBER},
};

const struct command drift_command = {"drift", sizeof(struct settings), verbs, COUNT_OF(verbs)};
