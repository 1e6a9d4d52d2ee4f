/* audit.h - the audit log. docs/audit.md says what it holds.
 *
 * While a call is answered, notes gather of what it does. If it succeeds they become entries, in
 * the commit of the change itself. A call that changes the store and has no notes is recorded field
 * by field, unless its row in calls.c says otherwise; so none can be forgotten.
 */
#ifndef CORE_AUDIT_AUDIT_H
#define CORE_AUDIT_AUDIT_H

#include "core/state.h"

/* An action is a noun and a verb, as in "node drain". Notes with the same action and detail make
 * one entry, with all their targets; those that are nodes are folded into a host list. */
void audit_note(struct core *core, const char *action, const char *target, const char *detail);
void audit_note_node(struct core *core, const char *action, const char *node, const char *detail);

/* Notes the whole of a call, under its own name. */
void audit_note_call(struct core *core, const Call *call);

/* Appends "name=value ..." for each field that is set. Bytes may be secret, and are left out. */
void audit_spell_out(struct buf *out, const void *message);

bool audit_has_notes(const struct core *core);

/* Either leaves no notes. */
void audit_record(struct core *core, const struct caller *caller, const Call *call);
void audit_discard(struct core *core);

/* An entry for a call that its caller may not make. Whoever calls this bounds their rate. */
void audit_record_denial(struct core *core, const struct caller *caller, const Call *call,
                         const char *why);

/* The name of a value of an enum, in lower case. The caller frees it with g_free. */
char *audit_word_for(const ProtobufCEnumDescriptor *type, int number);

#endif
