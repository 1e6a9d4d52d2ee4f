#include "net/pass.h"

#include "base/buf.h"
#include "base/random.h"
#include "net/client.h"

enum {
    RANDOM_BYTES = 32
};

enum err_code pass_make(AddPass wish, struct arena *arena, struct new_pass *made, struct err *err)
{
    uint8_t random[RANDOM_BYTES];
    random_fill(random, sizeof random);
    AUTO_BUF struct buf secret = {0};
    /* So that a scanner can know one that has strayed into a repository. */
    buf_add_text(&secret, "drover_");
    for (size_t i = 0; i < sizeof random; i++)
        buf_printf(&secret, "%02x", random[i]);
    made->secret = arena_strdup(arena, secret.data);
    wish.secret = (ProtobufCBinaryData){secret.len, (uint8_t *)made->secret};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_ADD_PASS, &wish, arena, &reply, err));
    if (reply->passes->n_passes != 1)
        return err_set(err, ERR_SYSTEM, "the controller's reply holds no token");
    made->pass = reply->passes->passes[0];
    return ERR_NONE;
}

const char *pass_kind_name(const Pass *pass)
{
    return pass->kind == PASS__KIND__SESSION ? "session" : "token";
}
