#include "tls/grant.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "base/log.h"
#include "model/wire.h"
#include "tls/pem.h"

enum {
    KEY_BYTES = 32,
    SIGNATURE_BYTES = 64,
};

struct grant_key {
    EVP_PKEY *secret;
    uint8_t public[KEY_BYTES];
};

static enum err_code make_key_file(const char *path, struct err *err)
{
    g_autoptr(EVP_PKEY) secret = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    if (!secret)
        return err_set(err, ERR_SYSTEM, "cannot make a key for grants: %s", pem_last_error());
    return pem_write_key(path, secret, err);
}

enum err_code grant_key_open(const char *path, struct grant_key **key, struct err *err)
{
    if (access(path, F_OK) < 0 && errno == ENOENT)
        TRY(make_key_file(path, err));
    g_autoptr(EVP_PKEY) secret = NULL;
    TRY(pem_read_key(path, &secret, err));
    if (!EVP_PKEY_is_a(secret, "ED25519"))
        return err_set(err, ERR_DAMAGED, "%s is no Ed25519 key; remove it to have one made", path);
    *key = xcalloc(1, sizeof **key);
    EVP_PKEY_get_raw_public_key(secret, (*key)->public, &(size_t){KEY_BYTES});
    (*key)->secret = g_steal_pointer(&secret);
    return ERR_NONE;
}

void grant_key_free(struct grant_key *key)
{
    if (key)
        EVP_PKEY_free(key->secret);
    free(key);
}

void grant_key_format(struct buf *out, const struct grant_key *key)
{
    pem_format_key(out, key->secret);
}

ProtobufCBinaryData grant_key_public(const struct grant_key *key)
{
    return (ProtobufCBinaryData){KEY_BYTES, (uint8_t *)key->public};
}

Grant *grant_sign(const struct grant_key *key, const Step *step, struct arena *arena)
{
    Grant *grant = wire_new(arena, &grant__descriptor);
    grant->step.data = arena_alloc(arena, step__get_packed_size(step) + 1);
    grant->step.len = step__pack(step, grant->step.data);
    grant->signature = (ProtobufCBinaryData){SIGNATURE_BYTES, arena_alloc(arena, SIGNATURE_BYTES)};
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    if (!signer || EVP_DigestSignInit(signer, NULL, NULL, NULL, key->secret) != 1 ||
        EVP_DigestSign(signer, grant->signature.data, &grant->signature.len, grant->step.data,
                       grant->step.len) != 1)
        log_job(LOG_LEVEL_ERROR, step->job_id, "cannot sign a grant: %s", pem_last_error());
    EVP_MD_CTX_free(signer);
    return grant;
}

static bool is_signed_by(ProtobufCBinaryData public_key, const Grant *grant)
{
    EVP_PKEY *key =
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, public_key.data, public_key.len);
    EVP_MD_CTX *verifier = EVP_MD_CTX_new();
    bool good = key && verifier && EVP_DigestVerifyInit(verifier, NULL, NULL, NULL, key) == 1 &&
                EVP_DigestVerify(verifier, grant->signature.data, grant->signature.len,
                                 grant->step.data, grant->step.len) == 1;
    EVP_MD_CTX_free(verifier);
    EVP_PKEY_free(key);
    /* What is left in the queue would be taken for a failure of some TLS connection. */
    ERR_clear_error();
    return good;
}

enum err_code grant_verify(ProtobufCBinaryData public_key, const Grant *grant, struct arena *arena,
                           Step **step, struct err *err)
{
    if (!grant || grant->signature.len != SIGNATURE_BYTES || !is_signed_by(public_key, grant))
        return err_set(err, ERR_DENIED, "the grant does not bear the controller's signature");
    *step = wire_unpack(arena, &step__descriptor, grant->step.data, grant->step.len);
    return *step ? ERR_NONE : err_set(err, ERR_DENIED, "the grant is malformed");
}
