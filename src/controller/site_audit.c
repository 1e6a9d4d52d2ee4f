#include "controller/site_audit.h"

#include <unistd.h>

#include "base/strlist.h"
#include "core/audit/audit.h"

/* Appends the lines of `text` that `other` lacks, or has fewer times. */
static void add_own_lines(struct buf *out, char sign, const char *text, const char *other)
{
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_STRLIST struct strlist others = {0};
    strlist_split(&lines, text, "\r\n");
    strlist_split(&others, other, "\r\n");
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < others.count; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, others.items[i]));
        g_hash_table_insert(counts, others.items[i], GUINT_TO_POINTER(count + 1));
    }
    for (size_t i = 0; i < lines.count; i++) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, lines.items[i]));
        if (count > 0)
            g_hash_table_insert(counts, lines.items[i], GUINT_TO_POINTER(count - 1));
        else
            buf_printf(out, " | %c %s", sign, g_strstrip(lines.items[i]));
    }
}

void site_audit_record(struct server *server, const GArray *askers, const char *before,
                       const char *after)
{
    struct core *core = engine_core(server->engine);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, after, -1);
    AUTO_BUF struct buf detail = {0};
    buf_printf(&detail, "sha256=%.16s", digest);
    add_own_lines(&detail, '-', before, after);
    add_own_lines(&detail, '+', after, before);
    bool recorded = false;
    for (guint i = 0; i < askers->len; i++) {
        const struct connection *asker = server_find(server, g_array_index(askers, peer_id, i));
        if (!asker)
            continue;
        audit_note(core, "site reload", server->site->cluster, buf_text(&detail));
        audit_record(core, &asker->caller, asker->call);
        recorded = true;
    }
    if (recorded)
        return;
    Owner controller = OWNER__INIT;
    controller.uid = geteuid();
    Call call = CALL__INIT;
    call.reason = askers->len ? "" : "the file had changed when the controller started";
    audit_note(core, "site reload", server->site->cluster, buf_text(&detail));
    audit_record(core, &(struct caller){.identity = &controller}, &call);
}
