/* drift.c - `drover drift`. */
#include "fleet/commands.h"
#include "net/client.h"

struct settings {
    struct common_settings common;
    bool all;
    bool check;
};

static void add_row(struct sheet *sheet, const VersionCheck *check)
{
    AUTO_BUF struct buf expected = {0};
    for (size_t i = 0; i < check->n_expected; i++)
        buf_printf(&expected, "%s%s", i ? " or " : "", check->expected[i]);
    sheet_text(sheet, check->node);
    sheet_text(sheet, check->part);
    sheet_text_if_any(sheet, check->found);
    sheet_tone(sheet, check->differs ? SHEET_BAD : SHEET_PLAIN);
    sheet_text(sheet, expected.data);
    sheet_flag(sheet, check->differs);
}

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    static const struct sheet_column columns[] = {
        {"node", "NODE"},         {"part", "PART"},       {"found", "FOUND"},
        {"baseline", "BASELINE"}, {"differs", "DIFFERS"},
    };
    const struct settings *settings = invocation->settings;
    ListDrift query = LIST_DRIFT__INIT;
    query.nodes = invocation->n_operands > 0 ? command_join_operands(invocation, 0) : "ALL";
    query.with_matching = settings->all;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_DRIFT, &query, invocation->arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "No node is known to differ from the baseline.";
    bool differs = false;
    for (size_t i = 0; i < reply->drift->n_checks; i++) {
        add_row(&sheet, reply->drift->checks[i]);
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
