#include "controller/searches.h"

#include "model/limits.h"

/* Each user's connections are in one queue, and those at its head have the turns. */

static void free_queue(void *queue)
{
    g_queue_free(queue);
}

GHashTable *searches_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_queue);
}

bool searches_begin(struct connection *connection)
{
    void *uid = GUINT_TO_POINTER(connection->identity.uid);
    GQueue *queue = g_hash_table_lookup(connection->server->searches, uid);
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(connection->server->searches, uid, queue);
    }
    if (!connection->search_link.data) {
        connection->search_link.data = connection;
        connection->may_search = queue->length < LIMIT_USER_SEARCHES;
        g_queue_push_tail_link(queue, &connection->search_link);
    }
    return connection->may_search;
}

void searches_end(struct connection *connection)
{
    if (!connection->search_link.data)
        return;
    void *uid = GUINT_TO_POINTER(connection->identity.uid);
    GQueue *queue = g_hash_table_lookup(connection->server->searches, uid);
    g_queue_unlink(queue, &connection->search_link);
    connection->search_link.data = NULL;
    struct connection *next = g_queue_peek_nth(queue, LIMIT_USER_SEARCHES - 1);
    if (next && !next->may_search) {
        next->may_search = true;
        engine_reply(next->server->engine, next->peer, NULL);
    }
    if (queue->length == 0)
        g_hash_table_remove(connection->server->searches, uid);
}
