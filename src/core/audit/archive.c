#include "core/audit/archive.h"

#include "model/wire.h"

enum err_code archive_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const ArchiveMarks *stored =
        wire_unpack(&arena, &archive_marks__descriptor, body.data, body.length);
    if (!stored)
        return err_set(err, ERR_DAMAGED, "the counts of the audit log and notices are malformed");
    core->archive.entries = stored->entries;
    core->archive.notices = stored->notices;
    core->archive.latest_ms = stored->latest_ms;
    return ERR_NONE;
}

size_t archive_record_count(const struct core *core)
{
    return core->archive.entries > 0 || core->archive.notices > 0;
}

static void add(struct core *core, enum record_kind kind, uint64_t number, const void *message)
{
    core->archive.latest_ms = GREATER(core->archive.latest_ms, core->now_ms);
    changes_put_archived(&core->changes, &core->archive, kind, number, message);
}

void archive_add_entry(struct core *core, AuditEntry *entry)
{
    entry->number = ++core->archive.entries;
    entry->at_ms = core->now_ms;
    add(core, RECORD_AUDIT_ENTRY, entry->number, entry);
}

void archive_add_notice(struct core *core, Notice *notice)
{
    notice->number = ++core->archive.notices;
    notice->at_ms = core->now_ms;
    add(core, RECORD_NOTICE, notice->number, notice);
}
