#include "admin/doctor/findings.h"

#include <string.h>

#include "base/hostlist.h"

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        strlist_free(&findings->items[i]->nodes);
    g_clear_pointer(&findings->by_words, g_hash_table_destroy);
    arena_free(&findings->arena);
}

void findings_add(struct findings *findings, enum verdict verdict, const char *node,
                  const char *text, const char *fix)
{
    if (!findings->by_words)
        findings->by_words = g_hash_table_new(g_str_hash, g_str_equal);
    char *words =
        FINDINGS_TEXT(findings, "%s\n%s\n%s", findings->check, text ? text : "", fix ? fix : "");
    struct finding *finding = g_hash_table_lookup(findings->by_words, words);
    if (!finding) {
        struct finding first = {findings->check, verdict, text, fix};
        finding = arena_copy(&findings->arena, &first, sizeof first);
        g_hash_table_insert(findings->by_words, words, finding);
        ARENA_PUSH(&findings->arena, findings->items, findings->count, finding);
    }
    if (node)
        strlist_add(&finding->nodes, node);
}

void finding_add_nodes(const struct finding *finding, struct buf *out)
{
    const struct strlist *nodes = &finding->nodes;
    if (nodes->count == 0)
        return;
    hostlist_sort(nodes->items, nodes->count);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    for (size_t i = 0; i < nodes->count; i++)
        if (i == 0 || strcmp(nodes->items[i], nodes->items[i - 1]) != 0)
            g_ptr_array_add(distinct, nodes->items[i]);
    hostlist_format(out, (char **)distinct->pdata, distinct->len);
}
