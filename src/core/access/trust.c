#include "core/access/trust.h"

#include <string.h>

#include "base/time_units.h"
#include "core/digest.h"
#include "core/state.h"
#include "model/limits.h"
#include "model/store.pb-c.h"
#include "model/wire.h"

struct trust {
    GHashTable *by_node;  /* a clone of each Enrolment */
    GHashTable *by_token; /* a struct token for each that is unused */
    GHashTable *revoked;  /* those of by_node that have had an earlier generation */
};

struct token {
    struct digest digest;
    const Enrolment *enrolment;
};

struct trust *trust_new(void)
{
    struct trust *trust = xmalloc(sizeof *trust);
    *trust = (struct trust){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free),
                            digest_table_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    return trust;
}

void trust_free(struct trust *trust)
{
    g_hash_table_destroy(trust->revoked);
    g_hash_table_destroy(trust->by_token);
    g_hash_table_destroy(trust->by_node);
    free(trust);
}

size_t trust_count(const struct trust *trust)
{
    return g_hash_table_size(trust->by_node);
}

static bool has_token(const Enrolment *enrolment, struct digest *digest)
{
    if (!enrolment || enrolment->token_digest.len != sizeof digest->bytes)
        return false;
    memcpy(digest->bytes, enrolment->token_digest.data, sizeof digest->bytes);
    return true;
}

static const Enrolment *keep(struct trust *trust, const Enrolment *enrolment)
{
    Enrolment *kept = wire_clone(enrolment);
    struct digest digest;
    if (has_token(g_hash_table_lookup(trust->by_node, kept->node), &digest))
        g_hash_table_remove(trust->by_token, &digest);
    if (kept->generation > 0)
        g_hash_table_replace(trust->revoked, kept->node, kept);
    else
        g_hash_table_remove(trust->revoked, kept->node);
    g_hash_table_replace(trust->by_node, kept->node, kept);
    if (has_token(kept, &digest)) {
        struct token *token = xmalloc(sizeof *token);
        *token = (struct token){digest, kept};
        g_hash_table_add(trust->by_token, token);
    }
    return kept;
}

static const Enrolment *store(struct core *core, const Enrolment *enrolment)
{
    struct bytes name = {enrolment->node, strlen(enrolment->node)};
    changes_put_message(&core->changes, RECORD_ENROLMENT, name, enrolment);
    return keep(core->trust, enrolment);
}

enum err_code trust_load(struct trust *trust, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Enrolment *stored = wire_unpack(&arena, &enrolment__descriptor, body.data, body.length);
    if (!stored)
        return err_set(err, ERR_DAMAGED, "a node's stored enrolment is malformed");
    keep(trust, stored);
    return ERR_NONE;
}

static Enrolment enrolment_of(const struct core *core, const char *node)
{
    Enrolment none = ENROLMENT__INIT;
    none.node = (char *)node;
    const Enrolment *found = g_hash_table_lookup(core->trust->by_node, node);
    return found ? *found : none;
}

static enum err_code find_host(const struct core *core, const char *name,
                               const struct site_node **host, struct err *err)
{
    *host = site_find_host(core->site, name);
    return *host ? ERR_NONE
                 : err_set(err, ERR_NO_SUCH_NODE, "the site file has no node '%.80s'", name);
}

void trust_invite(struct core *core, const char *node, ProtobufCBinaryData digest, int64_t valid_s)
{
    Enrolment enrolment = enrolment_of(core, node);
    enrolment.token_digest = digest;
    enrolment.token_expiry_ms = core->now_ms + valid_s * 1000;
    store(core, &enrolment);
}

enum err_code trust_add_token(struct core *core, const struct caller *caller, const AddToken *token,
                              struct err *err)
{
    const struct site_node *host = NULL;
    TRY(find_host(core, token->node, &host, err));
    if (token->digest.len != sizeof(struct digest) ||
        g_hash_table_contains(core->trust->by_token, token->digest.data))
        return err_set(err, ERR_INVALID, "the token's digest is malformed, or is in use");
    if (token->valid_s <= 0 || token->valid_s > LIMIT_TOKEN_DAYS * (int64_t)DAY_S)
        return err_set(err, ERR_INVALID, "a token is valid for between a second and %d days",
                       LIMIT_TOKEN_DAYS);
    if (host->pool)
        return err_set(err, ERR_INVALID, "node %s is pool %s's, and joins only from an allocation",
                       host->name, host->pool->name);
    trust_invite(core, host->name, token->digest, token->valid_s);
    core_log(core, LOG_LEVEL_INFO, 0, "uid %u made a token for node %s", caller->identity->uid,
             host->name);
    return ERR_NONE;
}

/* Voids its token, and any certificate that it has. */
static Enrolment emptied(Enrolment enrolment)
{
    enrolment.generation += enrolment.joined;
    enrolment.joined = false;
    enrolment.token_digest = (ProtobufCBinaryData){0};
    enrolment.token_expiry_ms = 0;
    return enrolment;
}

void trust_void(struct core *core, const char *node)
{
    Enrolment enrolment = emptied(enrolment_of(core, node));
    store(core, &enrolment);
}

enum err_code trust_revoke(struct core *core, const struct caller *caller, const char *node,
                           struct err *err)
{
    const struct site_node *host = NULL;
    if (!g_hash_table_contains(core->trust->by_node, node)) {
        TRY(find_host(core, node, &host, err));
        return err_set(err, ERR_NODE_STATE, "node %s has never joined, and has no token", node);
    }
    trust_void(core, node);
    core_log(core, LOG_LEVEL_WARNING, 0, "uid %u revoked node %s", caller->identity->uid, node);
    return ERR_NONE;
}

enum err_code trust_redeem(struct core *core, struct bytes secret, struct member_node *node,
                           struct err *err)
{
    struct digest digest = digest_of(secret.data, secret.length);
    const struct token *token = g_hash_table_lookup(core->trust->by_token, &digest);
    if (!token)
        return err_set(err, ERR_DENIED,
                       "the token has been used, replaced or revoked, or was never made; get a new "
                       "one with 'drover token'");
    if (core->now_ms > token->enrolment->token_expiry_ms)
        return err_set(err, ERR_DENIED, "the token has expired; get a new one with 'drover token'");
    const struct site_node *host = NULL;
    TRY(find_host(core, token->enrolment->node, &host, err));
    Enrolment enrolment = emptied(*token->enrolment);
    enrolment.joined = true;
    *node = (struct member_node){host->name, host->role, store(core, &enrolment)->generation};
    core_log(core, LOG_LEVEL_INFO, 0, "node %s used its token", host->name);
    return ERR_NONE;
}

enum err_code trust_admit(const struct core *core, const struct member_node *node, struct err *err)
{
    Enrolment enrolment = enrolment_of(core, node->name);
    if (!enrolment.joined || enrolment.generation != node->generation)
        return err_set(err, ERR_DENIED,
                       "this certificate of node %s has been revoked; join again with a new token",
                       node->name);
    const struct site_node *host = NULL;
    TRY(find_host(core, node->name, &host, err));
    if (host->role != node->role)
        return err_set(err, ERR_DENIED,
                       "the site file has changed the role of node %s; join again with a new token",
                       node->name);
    return ERR_NONE;
}

enum err_code trust_vouch(const struct core *core, const char *node, Owner *identity,
                          struct arena *arena, struct err *err)
{
    size_t position = site_find_node(core->site, node);
    const GPtrArray *jobs = position == SITE_NOT_FOUND ? NULL : core->nodes[position].jobs;
    const Owner *owner = NULL;
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const Owner *other = ((const struct job *)jobs->pdata[i])->record.owner;
        if (other->uid == identity->uid && (!owner || other->gid == identity->gid))
            owner = other;
    }
    if (!owner && identity->uid != 0)
        return err_set(err, ERR_DENIED,
                       "you have no job on %s, and a compute node serves only those who have; use "
                       "a login node",
                       node);
    identity->gid = owner ? owner->gid : 0;
    identity->n_groups = 0;
    identity->groups = NULL;
    for (size_t i = 0; owner && i < owner->n_groups; i++)
        ARENA_PUSH(arena, identity->groups, identity->n_groups, owner->groups[i]);
    return ERR_NONE;
}

static void add_revocation(Revocations *list, const Enrolment *enrolment, struct arena *arena)
{
    if (!enrolment || enrolment->generation == 0)
        return;
    Revocation *revocation = wire_new(arena, &revocation__descriptor);
    revocation->node = arena_strdup(arena, enrolment->node);
    revocation->generation = enrolment->generation;
    ARENA_PUSH(arena, list->nodes, list->n_nodes, revocation);
}

Revocations *trust_revocations(const struct core *core, const char *node, struct arena *arena)
{
    Revocations *list = wire_new(arena, &revocations__descriptor);
    if (node) {
        add_revocation(list, g_hash_table_lookup(core->trust->by_node, node), arena);
        return list;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, core->trust->revoked);
    for (void *enrolment = NULL; g_hash_table_iter_next(&each, NULL, &enrolment);)
        add_revocation(list, enrolment, arena);
    return list;
}
