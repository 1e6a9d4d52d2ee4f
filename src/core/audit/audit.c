#include "core/audit/audit.h"

#include <string.h>

#include "base/hostlist.h"
#include "core/audit/archive.h"

enum {
    MOST_TARGETS_AN_ENTRY = 1000, /* that cannot be folded */
    LONGEST_DETAIL = 8192,
    LONGEST_DENIED_TARGET = 200,
};

struct note {
    char *action;
    char *detail;
    bool of_nodes;
    struct strlist targets;
};

struct audit_notes {
    GPtrArray *in_order;
    GHashTable *by_text;
};

static void free_note(void *item)
{
    struct note *note = item;
    strlist_free(&note->targets);
    free(note->action);
    free(note->detail);
    free(note);
}

static char *cut_short(const char *detail)
{
    size_t length = strlen(detail);
    if (length <= LONGEST_DETAIL)
        return xstrdup(detail);
    const char *end = g_utf8_find_prev_char(detail, detail + LONGEST_DETAIL);
    return xasprintf("%.*s ... (%zu bytes in all)", end ? (int)(end - detail) : 0, detail, length);
}

static struct note *add(struct core *core, const char *action, const char *target,
                        const char *detail)
{
    if (!core->audit_notes) {
        core->audit_notes = xmalloc(sizeof *core->audit_notes);
        *core->audit_notes =
            (struct audit_notes){g_ptr_array_new_with_free_func(free_note),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)};
    }
    AUTO_FREE char *text = xasprintf("%s\n%s", action, detail);
    struct note *note = g_hash_table_lookup(core->audit_notes->by_text, text);
    if (!note) {
        note = xmalloc(sizeof *note);
        *note = (struct note){xstrdup(action), cut_short(detail)};
        g_ptr_array_add(core->audit_notes->in_order, note);
        g_hash_table_insert(core->audit_notes->by_text, xstrdup(text), note);
    }
    strlist_add(&note->targets, target);
    return note;
}

void audit_note(struct core *core, const char *action, const char *target, const char *detail)
{
    add(core, action, target, detail);
}

void audit_note_node(struct core *core, const char *action, const char *node, const char *detail)
{
    add(core, action, node, detail)->of_nodes = true;
}

static const ProtobufCFieldDescriptor *body_field(const Call *call)
{
    return protobuf_c_message_descriptor_get_field(&call__descriptor, call->body_case);
}

static const ProtobufCMessage *body_of(const Call *call)
{
    const ProtobufCFieldDescriptor *field = body_field(call);
    return field ? G_STRUCT_MEMBER(const ProtobufCMessage *, call, field->offset) : NULL;
}

static bool is_single(const ProtobufCFieldDescriptor *field, ProtobufCType type)
{
    return field && field->type == type && field->label != PROTOBUF_C_LABEL_REPEATED &&
           !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF);
}

static const char *text_in(const ProtobufCMessage *message, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        message ? protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name) : NULL;
    return is_single(field, PROTOBUF_C_TYPE_STRING)
               ? G_STRUCT_MEMBER(const char *, message, field->offset)
               : "";
}

/* A field of the call's body, or else of a message in that. Empty if there is none. */
static const char *text_in_body(const Call *call, const char *name)
{
    const ProtobufCMessage *body = body_of(call);
    const char *text = text_in(body, name);
    for (unsigned i = 0; body && !*text && i < body->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &body->descriptor->fields[i];
        if (is_single(field, PROTOBUF_C_TYPE_MESSAGE))
            text = text_in(G_STRUCT_MEMBER(const ProtobufCMessage *, body, field->offset), name);
    }
    return text;
}

static const char *target_of(const Call *call)
{
    static const char *const naming_fields[] = {"name", "condo", "nodes", "node"};
    const char *target = "";
    for (size_t i = 0; i < COUNT_OF(naming_fields) && !*target; i++)
        target = text_in_body(call, naming_fields[i]);
    return target;
}

static char *name_of(const Call *call)
{
    return g_strdelimit(xstrdup(body_field(call)->name), "_", ' ');
}

void audit_note_call(struct core *core, const Call *call)
{
    AUTO_FREE char *action = name_of(call);
    AUTO_BUF struct buf detail = {0};
    audit_spell_out(&detail, body_of(call));
    audit_note(core, action, target_of(call), buf_text(&detail));
}

bool audit_has_notes(const struct core *core)
{
    return core->audit_notes != NULL;
}

static void record_note(struct core *core, struct note *note, AuditEntry entry)
{
    struct strlist *targets = &note->targets;
    entry.action = note->action;
    entry.detail = note->detail;
    size_t most = note->of_nodes ? targets->count : MOST_TARGETS_AN_ENTRY;
    for (size_t first = 0; first < targets->count; first += most) {
        AUTO_BUF struct buf list = {0};
        if (note->of_nodes)
            hostlist_format(&list, targets->items, targets->count);
        else
            strings_join(&list, targets->items + first, LESSER(most, targets->count - first), ",");
        entry.target = (char *)buf_text(&list);
        archive_add_entry(core, &entry);
    }
}

void audit_record(struct core *core, const struct caller *caller, const Call *call)
{
    if (!core->audit_notes)
        return;
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.uid = caller->identity->uid;
    entry.user = caller->identity->user_name;
    entry.origin = caller->node ? (char *)caller->node : "";
    entry.reason = *call->reason ? call->reason : (char *)text_in_body(call, "reason");
    /* It is the caller's own word, which only root has no cause to forge. */
    if (entry.uid == 0)
        entry.sudo_user = call->sudo_user;
    for (guint i = 0; i < core->audit_notes->in_order->len; i++)
        record_note(core, core->audit_notes->in_order->pdata[i], entry);
    audit_discard(core);
}

/* Nothing in the call has been checked, so of its text only a short target is kept. */
void audit_record_denial(struct core *core, const struct caller *caller, const Call *call,
                         const char *why)
{
    AUTO_FREE char *name = name_of(call);
    AUTO_FREE char *action = xasprintf("refused %s", name);
    g_autofree char *target =
        g_utf8_make_valid(target_of(call), (gssize)strnlen(target_of(call), LONGEST_DENIED_TARGET));
    audit_note(core, action, target, why);
    audit_record(core, caller, &(Call)CALL__INIT);
}

void audit_discard(struct core *core)
{
    if (!core->audit_notes)
        return;
    g_ptr_array_unref(core->audit_notes->in_order);
    g_hash_table_destroy(core->audit_notes->by_text);
    free(g_steal_pointer(&core->audit_notes));
}
