#include "admin/enrol.h"

#include <openssl/sha.h>
#include <string.h>

#include "admin/petition.h"
#include "base/paths.h"
#include "base/say.h"
#include "net/client.h"
#include "tls/credentials.h"

enum err_code enrol_ask_for_token(const char *node, int64_t valid_s, struct token *token,
                                  struct err *err)
{
    TRY(token_make_secret(token, err));
    uint8_t digest[SHA256_DIGEST_LENGTH];
    AddToken add = ADD_TOKEN__INIT;
    add.node = (char *)node;
    add.valid_s = valid_s;
    add.digest =
        (ProtobufCBinaryData){sizeof digest, SHA256(token->secret, sizeof token->secret, digest)};

    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_ADD_TOKEN, &add, &arena, &reply, err));
    if (reply->invitation->fingerprint.len != sizeof token->fingerprint)
        return err_set(err, ERR_SYSTEM, "the controller's reply is malformed");
    memcpy(token->fingerprint, reply->invitation->fingerprint.data, sizeof token->fingerprint);
    g_strlcpy(token->address, reply->invitation->address, sizeof token->address);
    return ERR_NONE;
}

enum err_code enrol(struct folder *folder, const struct token *token, struct tls_holder *holder,
                    struct err *err)
{
    /* All that can be written first is, so that a bad disk does not use up the token. */
    struct arena *arena = &folder->arena;
    const char *staged = NULL;
    TRY(folder_stage_private(folder, PATHS_CREDENTIALS, &staged, err));
    g_autoptr(EVP_PKEY) key = NULL;
    TRY(pem_make_key(&key, err));
    TRY(pem_write_key(arena_printf(arena, "%s/" CREDENTIALS_KEY, staged), key, err));
    const char *address = arena_printf(arena, "%s\n", token->address);
    TRY(pem_write_bytes(arena_printf(arena, "%s/" CREDENTIALS_CONTROLLER, staged), address,
                        strlen(address), err));
    TRY(pem_write_bytes(arena_printf(arena, "%s/" CREDENTIALS_REVOCATIONS, staged), "", 0, err));

    g_autoptr(X509) certificate = NULL;
    g_autoptr(X509) authority = NULL;
    TRY(petition(token, key, &certificate, &authority, err));
    if (!certificate_holder(certificate, holder))
        return err_set(err, ERR_SYSTEM, "the controller's certificate for this node is malformed");
    AUTO_FREE char *skew = certificate_describe_skew(certificate_issued_s(certificate));
    if (skew)
        say_warning("%s", skew);
    TRY(pem_write_certificate(arena_printf(arena, "%s/" CREDENTIALS_AUTHORITY, staged), authority,
                              err));
    return pem_write_certificate(arena_printf(arena, "%s/" CREDENTIALS_CERTIFICATE, staged),
                                 certificate, err);
}

/* Commands here speak to the controller directly, and it cannot read the credentials. */
static enum err_code tell_head_its_node(struct folder *folder, const char *name, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s\n", name);
    return folder_replace(folder, PATHS_HEAD_NODE, &text, err);
}

enum err_code enrol_cluster(struct cluster *cluster, const struct token *token,
                            struct tls_holder *holder, struct err *err)
{
    if (enrol(&cluster->folder, token, holder, err)) {
        folder_discard_private(&cluster->folder, PATHS_CREDENTIALS);
        return err->code;
    }
    TRY(service_stop(&cluster->agent, err));
    TRY(folder_commit_private(&cluster->folder, PATHS_CREDENTIALS, err));
    cluster->is_joined = true;
    if (cluster->is_head)
        TRY(tell_head_its_node(&cluster->folder, holder->name, err));
    return ERR_NONE;
}
