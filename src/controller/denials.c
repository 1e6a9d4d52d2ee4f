#include "controller/denials.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "core/audit/audit.h"

enum {
    PERIOD_MS = 3600 * 1000,
    MOST_EACH = 20,
    MOST_IN_ALL = 1000,
};

struct denials {
    int64_t since_ms;
    unsigned count;
    GHashTable *by_uid;
};

struct denials *denials_new(void)
{
    struct denials *denials = xmalloc(sizeof *denials);
    *denials = (struct denials){clock_steady_ms(), 0, g_hash_table_new(NULL, NULL)};
    return denials;
}

void denials_free(struct denials *denials)
{
    if (denials)
        g_hash_table_destroy(denials->by_uid);
    free(denials);
}

static unsigned count_of(struct denials *denials, uint32_t uid)
{
    if (clock_steady_ms() - denials->since_ms >= PERIOD_MS) {
        g_hash_table_remove_all(denials->by_uid);
        *denials = (struct denials){clock_steady_ms(), 0, denials->by_uid};
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(denials->by_uid, GUINT_TO_POINTER(uid)));
}

/* What a full disk has in reserve is for cancels and job ends. */
bool denials_want(const struct connection *connection, uint32_t code)
{
    const struct server *server = connection->server;
    struct err err;
    return code == ERR_DENIED && core_call_is_administrative(connection->call) &&
           !engine_check_writable(server->engine, &err) &&
           !engine_core(server->engine)->alarm.code &&
           count_of(server->denials, connection->identity.uid) < MOST_EACH &&
           server->denials->count < MOST_IN_ALL;
}

void denials_record(const struct connection *connection, const char *why)
{
    struct denials *denials = connection->server->denials;
    uint32_t uid = connection->identity.uid;
    unsigned own = count_of(denials, uid) + 1;
    g_hash_table_insert(denials->by_uid, GUINT_TO_POINTER(uid), GUINT_TO_POINTER(own));
    denials->count++;
    const char *sequel = denials->count == MOST_IN_ALL ? "; no more refusals are recorded this hour"
                         : own == MOST_EACH ? "; no more of this user's are recorded this hour"
                                            : "";
    AUTO_FREE char *words = xasprintf("%s%s", why, sequel);
    audit_record_denial(engine_core(connection->server->engine), &connection->caller,
                        connection->call, words);
}
