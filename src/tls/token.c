#include "tls/token.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <string.h>

#include "base/strlist.h"

#define TOKEN_MARK "drover1"

enum {
    TOKEN_PARTS = 4
};

void token_wipe(struct token *token)
{
    explicit_bzero(token, sizeof *token);
}

enum err_code token_make_secret(struct token *token, struct err *err)
{
    if (RAND_priv_bytes(token->secret, sizeof token->secret) != 1)
        return err_set(err, ERR_SYSTEM, "cannot make a secret: %s", pem_last_error());
    return ERR_NONE;
}

static void add_hex(struct buf *out, const uint8_t *bytes, size_t length)
{
    buf_add_char(out, ',');
    for (size_t i = 0; i < length; i++)
        buf_printf(out, "%02x", bytes[i]);
}

void token_format(struct buf *out, const struct token *token)
{
    buf_printf(out, TOKEN_MARK ",%s", token->address);
    add_hex(out, token->fingerprint, sizeof token->fingerprint);
    add_hex(out, token->secret, sizeof token->secret);
}

static bool read_hex(const char *text, uint8_t *bytes, size_t length)
{
    size_t got = 0;
    return OPENSSL_hexstr2buf_ex(bytes, length, &got, text, '\0') && got == length;
}

bool token_can_carry(const char *address)
{
    size_t length = strspn(address, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:%/");
    return length > 0 && length <= TOKEN_LONGEST_ADDRESS && !address[length];
}

enum err_code token_parse(const char *text, struct token *token, struct err *err)
{
    AUTO_BUF struct buf joined = {0};
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            buf_add_char(&joined, *text);
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, buf_text(&joined), ",");
    if (parts.count == 0)
        return err_set(err, ERR_INVALID, "no token was given; 'drover token NODE' makes one");
    if (strcmp(parts.items[0], TOKEN_MARK) != 0)
        return err_set(err, ERR_INVALID, "that is not a token: one starts with '" TOKEN_MARK ",'");
    if (parts.count != TOKEN_PARTS || !token_can_carry(parts.items[1]) ||
        !read_hex(parts.items[2], token->fingerprint, sizeof token->fingerprint) ||
        !read_hex(parts.items[3], token->secret, sizeof token->secret))
        return err_set(err, ERR_INVALID, "the token is cut short, or has something added to it");
    g_strlcpy(token->address, parts.items[1], sizeof token->address);
    return ERR_NONE;
}
