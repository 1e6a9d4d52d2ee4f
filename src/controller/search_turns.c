#include "controller/search_turns.h"

#include "model/limits.h"

/* Each user's connections are in one queue, and those at its head have the turns. */

static void free_queue(void *queue)
{
    g_queue_free(queue);
}

GHashTable *search_turns_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_queue);
}

bool search_turns_begin(struct connection *connection)
{
    void *uid = GUINT_TO_POINTER(connection->identity.uid);
    GQueue *queue = g_hash_table_lookup(connection->server->search_turns, uid);
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(connection->server->search_turns, uid, queue);
    }
    if (!connection->search_link.data) {
        connection->search_link.data = connection;
        connection->may_search = queue->length < LIMIT_USER_SEARCHES;
        g_queue_push_tail_link(queue, &connection->search_link);
    }
    return connection->may_search;
}

void search_turns_end(struct connection *connection)
{
    if (!connection->search_link.data)
        return;
    void *uid = GUINT_TO_POINTER(connection->identity.uid);
    GQueue *queue = g_hash_table_lookup(connection->server->search_turns, uid);
    g_queue_unlink(queue, &connection->search_link);
    connection->search_link.data = NULL;
    struct connection *next = g_queue_peek_nth(queue, LIMIT_USER_SEARCHES - 1);
    if (next && !next->may_search) {
        next->may_search = true;
        engine_reply(next->server->engine, next->peer, NULL);
    }
    if (queue->length == 0)
        g_hash_table_remove(connection->server->search_turns, uid);
}
