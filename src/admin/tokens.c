/* tokens.c - `drover token` and `drover revoke`, which are calls like any command's. */
#include <string.h>

#include "admin/commands.h"
#include "admin/enrol.h"
#include "base/duration.h"
#include "base/say.h"
#include "net/client.h"
#include "tls/token.h"

enum err_code token_run(const struct arguments *arguments, struct err *err)
{
    int64_t valid_s = 0;
    if (duration_parse(arguments->valid ? arguments->valid : "15m", &valid_s, err))
        return err_prefix(err, "--valid");
    AUTO_TOKEN struct token token = {0};
    TRY(cluster_aim_calls(arguments->folder, err));
    TRY(enrol_ask_for_token(*arguments->operands, valid_s, &token, err));
    AUTO_BUF struct buf text = {0};
    token_format(&text, &token);
    if (puts(text.data) < 0 || fflush(stdout) != 0)
        return err_sys(err, "cannot write the token");
    return ERR_NONE;
}

enum err_code revoke_run(const struct arguments *arguments, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    RevokeNode revoke = REVOKE_NODE__INIT;
    revoke.node = (char *)*arguments->operands;
    TRY(cluster_aim_calls(arguments->folder, err));
    TRY(client_ask(CALL__BODY_REVOKE_NODE, &revoke, &arena, NULL, err));
    say("Node %s is cut off. It can join again with a new token.", *arguments->operands);
    return ERR_NONE;
}
