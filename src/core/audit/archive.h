/* archive.h - numbering and storing what is kept for good and never loaded: audit entries and
 * notices. The core holds only their counts.
 */
#ifndef CORE_AUDIT_ARCHIVE_H
#define CORE_AUDIT_ARCHIVE_H

#include "core/state.h"

MUST_USE enum err_code archive_load(struct core *core, struct bytes body, struct err *err);

/* How many records of it the store loads. */
size_t archive_record_count(const struct core *core);

/* Both set its number and time. */
void archive_add_entry(struct core *core, AuditEntry *entry);
void archive_add_notice(struct core *core, Notice *notice);

#endif
