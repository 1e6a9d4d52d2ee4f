/* token.h - the line of text that lets one node join, once.
 *
 * The node dials the address, and goes on only if the peer is a controller certified by the
 * authority with that fingerprint. It then sends one record: the secret, and its public key in
 * DER. The answer is a LinkDown with a certificate or a refusal.
 */
#ifndef TLS_TOKEN_H
#define TLS_TOKEN_H

#include "tls/certificate.h"

enum {
    TOKEN_SECRET_BYTES = 32,
    TOKEN_LONGEST_ADDRESS = 255,
};

struct token {
    char address[TOKEN_LONGEST_ADDRESS + 1];
    uint8_t fingerprint[TLS_FINGERPRINT_BYTES];
    uint8_t secret[TOKEN_SECRET_BYTES];
};

void token_wipe(struct token *token);
#define AUTO_TOKEN __attribute__((cleanup(token_wipe)))

MUST_USE enum err_code token_make_secret(struct token *token, struct err *err);

void token_format(struct buf *out, const struct token *token);

/* Blanks and line ends are ignored, wherever they are. No message repeats any of the text. */
MUST_USE enum err_code token_parse(const char *text, struct token *token, struct err *err);

/* Whether it is a host name or an IP address, as a token can carry. */
bool token_can_carry(const char *address);

#endif
