/* portal.c - `drover portal`: the personal tokens and the sessions of the portal. */
#include "base/duration.h"
#include "base/say.h"
#include "fleet/commands.h"
#include "net/client.h"
#include "net/pass.h"
#include "net/people.h"

struct settings {
    struct common_settings common;
    const char *valid;
    const char *user;
    bool everyones;
    bool all;
};

static enum err_code choose(const struct settings *settings, ChoosePasses *choice, struct err *err)
{
    if (settings->user && settings->everyones)
        return err_set(err, ERR_INVALID, "give only one of --user and --everyone");
    choice->everyones = settings->everyones;
    choice->has_uid = settings->user != NULL;
    return settings->user ? people_parse_user(settings->user, &choice->uid, err) : ERR_NONE;
}

#define CELL(name, statement) SHEET_CELL(name, Pass, statement)

CELL(add_id, sheet_text(sheet, row->id))
CELL(add_kind, sheet_text(sheet, pass_kind_name(row)))
CELL(add_user, sheet_text(sheet, row->user))
CELL(add_created, sheet_instant(sheet, row->created_ms))
CELL(add_expires, sheet_instant(sheet, row->expires_ms))
CELL(add_name, sheet_text(sheet, row->name))

static const struct sheet_column columns[] = {
    {"id", "ID", add_id},
    {"kind", "KIND", add_kind},
    {"user", "USER", add_user},
    {"created", "CREATED", add_created},
    {"expires", "EXPIRES", add_expires},
    {"name", "NAME", add_name},
};

static enum err_code list(const struct invocation *invocation, struct err *err)
{
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    TRY(choose(invocation->settings, &choice, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_PASSES, &choice, invocation->arena, &reply, err));
    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "There are no tokens or sessions; see 'drover portal token'.";
    for (size_t i = 0; i < reply->passes->n_passes; i++)
        sheet_add_row(&sheet, reply->passes->passes[i]);
    command_print(invocation, &sheet);
    return ERR_NONE;
}

static enum err_code make_token(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    AddPass wish = ADD_PASS__INIT;
    wish.name = invocation->operands[0];
    if (settings->valid && duration_parse(settings->valid, &wish.valid_s, err))
        return err_prefix(err, "--valid");
    if (settings->valid && wish.valid_s == 0)
        return err_set(err, ERR_INVALID, "--valid: every token expires, after at least a second");
    struct new_pass made;
    TRY(pass_make(wish, invocation->arena, &made, err));
    say("%s", made.secret);
    return ERR_NONE;
}

static enum err_code revoke_some(const struct invocation *invocation, struct err *err)
{
    const struct settings *settings = invocation->settings;
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    TRY(choose(settings, &choice, err));
    bool is_sweeping = settings->all || settings->user || settings->everyones;
    if (is_sweeping == (invocation->n_operands > 0) || (!is_sweeping && !*invocation->operands[0]))
        return err_set(err, ERR_INVALID, "give an id, or else one of --all, --user and --everyone");
    if (!is_sweeping)
        choice.id = invocation->operands[0];
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_REVOKE_PASSES, &choice, invocation->arena, &reply, err));
    size_t count = reply->passes->n_passes;
    if (!is_sweeping && count == 0)
        return err_set(err, ERR_INVALID,
                       "you have no token or session with the id '%.80s'; see 'drover portal list'",
                       choice.id);
    say("Revoked %zu.", count);
    return ERR_NONE;
}

/* clang-format off */
#define WHOSE_OPTIONS \
    {"user", 'u', "NAME", option_set_text, offsetof(struct settings, user), \
     "all of this user's; for administrators"}, \
    {"everyone", 0, NULL, option_set_flag, offsetof(struct settings, everyones), \
     "all of everyone's; for administrators"}
/* clang-format on */

static const struct option_spec list_options[] = {WHOSE_OPTIONS, LISTING_OPTIONS, HELP_OPTION};

static const struct option_spec token_options[] = {
    {"valid", 0, "TIME", option_set_text, offsetof(struct settings, valid),
     "for how long, such as 12h or 90d; by default 30d"},
    HELP_OPTION,
};

static const struct option_spec revoke_options[] = {
    {"all", 0, NULL, option_set_flag, offsetof(struct settings, all), "all of yours"},
    WHOSE_OPTIONS,
    REASON_OPTION,
    HELP_OPTION,
};

static const struct verb verbs[] = {
    {"list", list, TABLE_OF(list_options), "Lists your tokens and sessions."},
    {"token", make_token, TABLE_OF(token_options),
     "Makes a personal token for the REST API, and prints it this once.", "NAME", 1, 1},
    {"revoke", revoke_some, TABLE_OF(revoke_options),
     "Ends tokens or sessions at once, with their streams and terminals.", "[ID]", 0, 1},
};

const struct command portal_command = {"portal", sizeof(struct settings), verbs, COUNT_OF(verbs)};
