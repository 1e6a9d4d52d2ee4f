#include "core/access/passes.h"

#include <string.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/time_units.h"
#include "core/access/permission.h"
#include "core/audit/audit.h"
#include "core/digest.h"
#include "model/wire.h"
#include "site/portal.h"

enum {
    MOST_OF_A_KIND = 100, /* for each user */
    SHORTEST_SECRET = 32,
    LONGEST_NAME = 400,
    ID_BYTES = 6,
    USUAL_TOKEN_S = 30 * DAY_S,
};

struct passes {
    GHashTable *by_id;  /* a clone of each Pass */
    GHashTable *by_uid; /* an array of each user's */
    GArray *watchers;
};

struct passes *passes_new(void)
{
    struct passes *passes = xmalloc(sizeof *passes);
    *passes = (struct passes){
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_array_new(false, false, sizeof(peer_id)),
    };
    return passes;
}

void passes_free(struct passes *passes)
{
    g_hash_table_destroy(passes->by_uid);
    g_hash_table_destroy(passes->by_id);
    g_array_unref(passes->watchers);
    free(passes);
}

size_t passes_count(const struct passes *passes)
{
    return g_hash_table_size(passes->by_id);
}

static void keep(struct passes *passes, const Pass *pass)
{
    Pass *kept = wire_clone(pass);
    GPtrArray *own = g_hash_table_lookup(passes->by_uid, GUINT_TO_POINTER(kept->uid));
    if (!own)
        g_hash_table_insert(passes->by_uid, GUINT_TO_POINTER(kept->uid), own = g_ptr_array_new());
    g_ptr_array_add(own, kept);
    g_hash_table_insert(passes->by_id, kept->id, kept);
}

enum err_code passes_load(struct passes *passes, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const Pass *pass = wire_unpack(&arena, &pass__descriptor, body.data, body.length);
    if (!pass || pass->digest.len != sizeof(struct digest) ||
        g_hash_table_contains(passes->by_id, pass->id))
        return err_set(err, ERR_DAMAGED, "a stored token of the portal is malformed");
    keep(passes, pass);
    return ERR_NONE;
}

static const char *noun_of(Pass__Kind kind)
{
    return kind == PASS__KIND__SESSION ? "session" : "token";
}

static bool is_live(const struct core *core, const Pass *pass)
{
    return pass && pass->expires_ms > core->now_ms;
}

static char *id_of(const struct digest *digest, struct arena *arena)
{
    AUTO_BUF struct buf id = {0};
    for (size_t i = 0; i < ID_BYTES; i++)
        buf_printf(&id, "%02x", digest->bytes[i]);
    return arena_strdup(arena, id.data);
}

static void add_copy(PassList *list, const Pass *pass, struct arena *arena)
{
    Pass *copy = wire_copy(arena, pass);
    copy->digest = (ProtobufCBinaryData){0};
    ARENA_PUSH(arena, list->passes, list->n_passes, copy);
}

static int newest_first(const void *left, const void *right)
{
    const Pass *a = *(Pass *const *)left;
    const Pass *b = *(Pass *const *)right;
    return a->created_ms != b->created_ms ? COMPARE(b->created_ms, a->created_ms)
                                          : strcmp(a->id, b->id);
}

static void sort(PassList *list)
{
    if (list->n_passes > 1)
        qsort(list->passes, list->n_passes, sizeof(Pass *), newest_first);
}

/* Copies, with those that have expired. */
static PassList passes_of(const struct core *core, uint32_t uid, struct arena *arena)
{
    PassList list = PASS_LIST__INIT;
    const GPtrArray *own = g_hash_table_lookup(core->passes->by_uid, GUINT_TO_POINTER(uid));
    for (guint i = 0; own && i < own->len; i++)
        add_copy(&list, own->pdata[i], arena);
    sort(&list);
    return list;
}

static void tell(const struct core *core, peer_id watcher, PassList *news)
{
    Reply reply = REPLY__INIT;
    reply.more = true;
    reply.body_case = REPLY__BODY_PASSES;
    reply.passes = news;
    core->sink.to_waiter(core->sink.context, watcher, &reply);
}

static void note(struct core *core, const char *verb, const Pass *pass)
{
    AUTO_FREE char *action = xasprintf("portal %s %s", noun_of(pass->kind), verb);
    AUTO_FREE char *detail = xasprintf("id=%s name=%s", pass->id, pass->name);
    audit_note(core, action, pass->user, detail);
}

static void drop(struct core *core, const char *id)
{
    Pass *kept = g_hash_table_lookup(core->passes->by_id, id);
    if (!kept)
        return;
    if (is_live(core, kept))
        note(core, "revoke", kept);
    Pass named = PASS__INIT;
    named.id = kept->id;
    PassList news = PASS_LIST__INIT;
    news.passes = (Pass *[]){&named};
    news.n_passes = 1;
    for (guint i = 0; i < core->passes->watchers->len; i++)
        tell(core, g_array_index(core->passes->watchers, peer_id, i), &news);
    changes_drop_record(&core->changes, RECORD_PASS, (struct bytes){id, strlen(id)});
    g_ptr_array_remove(g_hash_table_lookup(core->passes->by_uid, GUINT_TO_POINTER(kept->uid)),
                       kept);
    g_hash_table_remove(core->passes->by_id, id);
}

/* `pass` is a copy. */
static void drop_with_its_sessions(struct core *core, const Pass *pass)
{
    AUTO_ARENA struct arena arena = {0};
    PassList own = passes_of(core, pass->uid, &arena);
    for (size_t i = 0; i < own.n_passes; i++)
        if (g_str_equal(own.passes[i]->parent, pass->id))
            drop(core, own.passes[i]->id);
    drop(core, pass->id);
}

static enum err_code check_token(const struct core *core, const Pass *token, const PassList *own,
                                 struct err *err)
{
    size_t count = 0;
    for (size_t i = 0; i < own->n_passes; i++) {
        const Pass *other = own->passes[i];
        if (other->kind != PASS__KIND__TOKEN || !is_live(core, other))
            continue;
        if (g_str_equal(other->name, token->name))
            return err_set(err, ERR_EXISTS, "you already have a token named '%s'", token->name);
        count++;
    }
    if (count >= MOST_OF_A_KIND)
        return err_set(err, ERR_OVER_LIMIT, "you may have %d tokens; revoke one first",
                       MOST_OF_A_KIND);
    return ERR_NONE;
}

/* Nobody is kept from logging in, so the oldest session makes way. */
static void make_room(struct core *core, const Pass *added, const PassList *own)
{
    size_t sessions = added->kind == PASS__KIND__SESSION;
    for (size_t i = 0; i < own->n_passes; i++) {
        const Pass *other = own->passes[i];
        if (!is_live(core, other) ||
            (other->kind == PASS__KIND__SESSION && !g_str_equal(other->id, added->parent) &&
             ++sessions > MOST_OF_A_KIND))
            drop_with_its_sessions(core, other);
    }
}

static enum err_code set_expiry(const struct core *core, const AddPass *wish, Pass *pass,
                                struct err *err)
{
    const DoorSettings *settings = core->site->portal->door;
    bool is_session = pass->kind == PASS__KIND__SESSION;
    int64_t longest_s = is_session ? settings->session_s : settings->longest_token_s;
    if (wish->valid_s < 0 || wish->valid_s > longest_s) {
        AUTO_BUF struct buf longest = {0};
        duration_format_short(&longest, longest_s);
        return err_set(err, ERR_INVALID, "at this site a %s is valid for at most %s",
                       noun_of(pass->kind), longest.data);
    }
    int64_t usual_s = is_session ? longest_s : LESSER(longest_s, USUAL_TOKEN_S);
    pass->expires_ms = core->now_ms + (wish->valid_s ? wish->valid_s : usual_s) * 1000;
    if (!*wish->parent)
        return ERR_NONE;
    const Pass *parent = g_hash_table_lookup(core->passes->by_id, wish->parent);
    if (!is_session || !is_live(core, parent) || parent->uid != pass->uid || *parent->parent)
        return err_set(err, ERR_DENIED, "that token cannot open a session");
    pass->parent = wish->parent;
    pass->expires_ms = LESSER(pass->expires_ms, parent->expires_ms);
    return ERR_NONE;
}

static enum err_code check_name(const char *name, struct err *err)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, name);
    if (!*name || strlen(name) > LONGEST_NAME || !g_utf8_validate(name, -1, NULL) ||
        !g_str_equal(buf_text(&printable), name))
        return err_set(err, ERR_INVALID, "a token's name is one line of text, of at most %d bytes",
                       LONGEST_NAME);
    return ERR_NONE;
}

static enum err_code add(struct core *core, const struct caller *caller, const AddPass *wish,
                         struct arena *arena, PassList *list, struct err *err)
{
    /* Or whoever had one node could act as its users from anywhere, and long after. */
    if (caller->route == ROUTE_COMPUTE_NODE)
        return err_set(err, ERR_DENIED, "no token is made on a compute node; use a login node");
    struct digest digest = digest_of(wish->secret.data, wish->secret.len);
    Pass pass = PASS__INIT;
    pass.id = id_of(&digest, arena);
    pass.digest = (ProtobufCBinaryData){sizeof digest.bytes, digest.bytes};
    pass.kind = wish->kind == PASS__KIND__SESSION ? PASS__KIND__SESSION : PASS__KIND__TOKEN;
    pass.uid = caller->identity->uid;
    pass.user = caller->identity->user_name;
    pass.name = wish->name;
    pass.created_ms = core->now_ms;
    if (wish->secret.len < SHORTEST_SECRET || g_hash_table_contains(core->passes->by_id, pass.id))
        return err_set(err, ERR_INVALID, "the token's secret is too short, or is in use");
    TRY(check_name(pass.name, err));
    TRY(set_expiry(core, wish, &pass, err));
    PassList own = passes_of(core, pass.uid, arena);
    if (pass.kind == PASS__KIND__TOKEN)
        TRY(check_token(core, &pass, &own, err));

    make_room(core, &pass, &own);
    changes_put_message(&core->changes, RECORD_PASS, (struct bytes){pass.id, strlen(pass.id)},
                        &pass);
    keep(core->passes, &pass);
    note(core, "add", &pass);
    add_copy(list, &pass, arena);
    return ERR_NONE;
}

static enum err_code choose(const struct core *core, const struct caller *caller,
                            const ChoosePasses *choice, struct arena *arena, PassList *list,
                            struct err *err)
{
    uint32_t uid = choice->has_uid ? choice->uid : caller->identity->uid;
    if (*choice->id) {
        const Pass *pass = g_hash_table_lookup(core->passes->by_id, choice->id);
        if (is_live(core, pass) && (pass->uid == caller->identity->uid ||
                                    permission_allows(caller, OPERATION_MANAGE_PASSES, NULL)))
            add_copy(list, pass, arena);
        return ERR_NONE;
    }
    if (choice->everyones || uid != caller->identity->uid)
        TRY(permission_check(caller, OPERATION_MANAGE_PASSES, NULL, err));
    GHashTableIter each;
    g_hash_table_iter_init(&each, core->passes->by_uid);
    for (void *key = NULL, *value = NULL; g_hash_table_iter_next(&each, &key, &value);) {
        const GPtrArray *own = value;
        for (guint i = 0; (choice->everyones || GPOINTER_TO_UINT(key) == uid) && i < own->len; i++)
            if (is_live(core, own->pdata[i]))
                add_copy(list, own->pdata[i], arena);
    }
    sort(list);
    return ERR_NONE;
}

/* Only digests are compared, so the time that it takes tells nothing of a secret. */
static enum err_code check(const struct core *core, ProtobufCBinaryData secret, struct arena *arena,
                           PassList *list, struct err *err)
{
    struct digest digest = digest_of(secret.data, secret.len);
    const Pass *pass = g_hash_table_lookup(core->passes->by_id, id_of(&digest, arena));
    if (!is_live(core, pass) || memcmp(pass->digest.data, digest.bytes, sizeof digest.bytes) != 0)
        return err_set(err, ERR_DENIED,
                       "the token or session has expired or been revoked, or was never made");
    add_copy(list, pass, arena);
    return ERR_NONE;
}

static enum err_code read_door(const struct core *core, const struct caller *caller,
                               struct arena *arena, PassList *list, struct err *err)
{
    const struct site_portal *portal = core->site->portal;
    if (!portal->enabled)
        return err_set(err, ERR_UNSUPPORTED, "the site file has turned the portal off");
    if (caller->route != ROUTE_LOCAL &&
        (caller->route != ROUTE_LOGIN_NODE ||
         !strings_contain(portal->nodes, portal->node_count, caller->node)))
        return err_set(err, ERR_UNSUPPORTED,
                       "node %s is not among the portal's 'nodes' in the site file", caller->node);
    list->settings = wire_copy(arena, portal->door);
    list->settings->portal_user = arena_strdup(arena, portal->user);
    return ERR_NONE;
}

enum err_code passes_answer(struct core *core, const struct caller *caller, const Call *call,
                            struct arena *arena, PassList *list, struct err *err)
{
    switch (call->body_case) {
    case CALL__BODY_ADD_PASS:
        return add(core, caller, call->add_pass, arena, list, err);
    case CALL__BODY_LIST_PASSES:
        return choose(core, caller, call->list_passes, arena, list, err);
    case CALL__BODY_REVOKE_PASSES:
        TRY(choose(core, caller, call->revoke_passes, arena, list, err));
        for (size_t i = 0; i < list->n_passes; i++)
            drop_with_its_sessions(core, list->passes[i]);
        return ERR_NONE;
    case CALL__BODY_CHECK_PASS:
        return check(core, call->check_pass->secret, arena, list, err);
    case CALL__BODY_WATCH_PASSES:
        TRY(read_door(core, caller, arena, list, err));
        g_array_append_val(core->passes->watchers, caller->peer);
        tell(core, caller->peer, list);
        return ERR_NONE;
    default:
        return read_door(core, caller, arena, list, err);
    }
}

void passes_forget_watcher(struct passes *passes, peer_id watcher)
{
    for (guint i = passes->watchers->len; i > 0; i--)
        if (g_array_index(passes->watchers, peer_id, i - 1) == watcher)
            g_array_remove_index_fast(passes->watchers, i - 1);
}
