/* trust.h - which nodes have joined, the tokens that let one join, and revocations.
 *
 * A node's certificates carry its generation, which rises when it is revoked or joins afresh. So
 * no clock decides whether one is void. Only the digest of a token's secret is ever stored.
 */
#ifndef CORE_ACCESS_TRUST_H
#define CORE_ACCESS_TRUST_H

#include "core/core.h"
#include "model/link.pb-c.h"

/* A node, as its certificate names it. */
struct member_node {
    const char *name;
    enum site_role role;
    uint64_t generation;
};

/* Uses up a token. The name lasts until the next event. */
MUST_USE enum err_code trust_redeem(struct core *core, struct bytes secret,
                                    struct member_node *node, struct err *err);

/* Whether the holder of such a certificate is a node of this cluster today. */
MUST_USE enum err_code trust_admit(const struct core *core, const struct member_node *node,
                                   struct err *err);

/* Whether a compute node may speak for this user. If so, their groups become those of a job that
 * they have on it, in the arena. */
MUST_USE enum err_code trust_vouch(const struct core *core, const char *node, Owner *identity,
                                   struct arena *arena, struct err *err);

/* Of one node, or of all if `node` is NULL. They live in the arena. */
Revocations *trust_revocations(const struct core *core, const char *node, struct arena *arena);

/* The rest is for the core's own files. */

struct trust *trust_new(void);
void trust_free(struct trust *trust);
size_t trust_count(const struct trust *trust);
MUST_USE enum err_code trust_load(struct trust *trust, struct bytes body, struct err *err);

/* The first replaces the node's token. The second voids that, and any certificate that it has. */
void trust_invite(struct core *core, const char *node, ProtobufCBinaryData digest, int64_t valid_s);
void trust_void(struct core *core, const char *node);

MUST_USE enum err_code trust_add_token(struct core *core, const struct caller *caller,
                                       const AddToken *token, struct err *err);
MUST_USE enum err_code trust_revoke(struct core *core, const struct caller *caller,
                                    const char *node, struct err *err);

#endif
