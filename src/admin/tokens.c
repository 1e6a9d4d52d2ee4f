/* `drover token` and `drover revoke`, which are calls like any command's. */
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <string.h>

#include "admin/commands.h"
#include "base/duration.h"
#include "base/paths.h"
#include "base/say.h"
#include "net/client.h"
#include "tls/token.h"

static enum err_code ask(const struct arguments *arguments, Call *call, struct arena *arena,
                         Reply **reply, struct err *err)
{
    if (arguments->folder &&
        setenv(PATHS_SOCKET_VARIABLE, arena_printf(arena, "%s/" PATHS_SOCKET, arguments->folder),
               true) < 0)
        return err_sys(err, "cannot set " PATHS_SOCKET_VARIABLE);
    return client_call(call, arena, reply, err);
}

enum err_code token_run(const struct arguments *arguments, struct err *err)
{
    AUTO_TOKEN struct token token = {0};
    if (RAND_priv_bytes(token.secret, sizeof token.secret) != 1)
        return err_set(err, ERR_SYSTEM, "cannot make a secret: %s", pem_last_error());
    uint8_t digest[SHA256_DIGEST_LENGTH];
    AddToken add = ADD_TOKEN__INIT;
    add.node = (char *)arguments->node;
    add.digest =
        (ProtobufCBinaryData){sizeof digest, SHA256(token.secret, sizeof token.secret, digest)};
    if (duration_parse(arguments->valid ? arguments->valid : "15m", &add.valid_s, err))
        return err_prefix(err, "--valid");

    AUTO_ARENA struct arena arena = {0};
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ADD_TOKEN;
    call.add_token = &add;
    Reply *reply = NULL;
    TRY(ask(arguments, &call, &arena, &reply, err));
    if (reply->invitation->fingerprint.len != sizeof token.fingerprint)
        return err_set(err, ERR_SYSTEM, "the controller's reply is malformed");
    memcpy(token.fingerprint, reply->invitation->fingerprint.data, sizeof token.fingerprint);
    g_strlcpy(token.address, reply->invitation->address, sizeof token.address);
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
    revoke.node = (char *)arguments->node;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_REVOKE_NODE;
    call.revoke_node = &revoke;
    Reply *reply = NULL;
    TRY(ask(arguments, &call, &arena, &reply, err));
    say("Node %s is cut off. It can join again with a new token.", arguments->node);
    return ERR_NONE;
}
