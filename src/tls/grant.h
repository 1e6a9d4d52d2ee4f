/* grant.h - the controller's signature on a step, by Ed25519. */
#ifndef TLS_GRANT_H
#define TLS_GRANT_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/step.pb-c.h"

struct grant_key;

/* Reads the key at `path`, or makes one there. The caller owns it. grant_key_free accepts NULL. */
MUST_USE enum err_code grant_key_open(const char *path, struct grant_key **key, struct err *err);
void grant_key_free(struct grant_key *key);

/* Appends what its file holds. */
void grant_key_format(struct buf *out, const struct grant_key *key);

/* For Welcome.grant_key. It lasts as long as the key. */
ProtobufCBinaryData grant_key_public(const struct grant_key *key);

/* The grant lives in the arena. */
Grant *grant_sign(const struct grant_key *key, const Step *step, struct arena *arena);

/* Decodes the step, into the arena, only if the signature is good. Else ERR_DENIED. */
MUST_USE enum err_code grant_verify(ProtobufCBinaryData public_key, const Grant *grant,
                                    struct arena *arena, Step **step, struct err *err);

#endif
