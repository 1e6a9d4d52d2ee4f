#include "controller/archive_page.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "core/access/permission.h"
#include "core/access/roster.h"
#include "model/limits.h"
#include "model/wire.h"
#include "store/archive.h"

/* So that a search that finds little still lets other searches have the threads. */
enum {
    MOST_READ_A_PAGE = 20000
};

struct archive_page_query {
    enum record_kind kind;
    const ReadArchive *asked;
    const char *user; /* from here on it is the reader, for notices */
    bool is_staff;
    char **condos; /* that they own */
    size_t condo_count;
};

struct reading {
    const struct archive_page_query *query;
    struct arena *arena;
    ArchivePage *page;
    size_t read;
};

enum err_code archive_page_query_new(const struct site *site, const struct caller *caller,
                                     const Call *call, struct arena *arena,
                                     const struct archive_page_query **query, struct err *err)
{
    bool is_audit = call->body_case == CALL__BODY_READ_AUDIT;
    struct archive_page_query *made = arena_alloc(arena, sizeof *made);
    *made = (struct archive_page_query){is_audit ? RECORD_AUDIT_ENTRY : RECORD_NOTICE,
                                        is_audit ? call->read_audit : call->read_notices,
                                        caller->identity->user_name,
                                        permission_allows(caller, OPERATION_READ_AUDIT, NULL)};
    if (made->asked->everyones || *made->asked->user)
        TRY(permission_check(caller, OPERATION_READ_AUDIT, NULL, err));
    for (size_t i = 0; caller->roster && i < site->condo_count; i++)
        if (roster_is_condo_owner(caller->roster, caller->identity, site->condos[i].name))
            ARENA_PUSH(arena, made->condos, made->condo_count,
                       arena_strdup(arena, site->condos[i].name));
    *query = made;
    return ERR_NONE;
}

static bool is_in_range(const ReadArchive *asked, int64_t at_ms, uint64_t number)
{
    return at_ms >= asked->since_ms && (!asked->until_ms || at_ms < asked->until_ms) &&
           (!asked->before_number || number < asked->before_number);
}

static bool starts_with_word(const char *text, const char *word, char separator)
{
    return text_starts_with(text, word) && (!text[strlen(word)] || text[strlen(word)] == separator);
}

/* An array's id stands for its tasks. */
static bool has_target(const AuditEntry *entry, const char *wanted)
{
    AUTO_STRLIST struct strlist names = {0};
    struct err err;
    if (hostlist_expand(entry->target, &names, &err))
        strlist_split(&names, entry->target, ",");
    bool is_job = text_starts_with(entry->action, "job ");
    for (size_t i = 0; i < names.count; i++)
        if (starts_with_word(names.items[i], wanted, is_job ? '_' : '\0'))
            return true;
    return g_str_equal(entry->target, wanted);
}

static bool wants_entry(const ReadArchive *asked, const AuditEntry *entry)
{
    AUTO_FREE char *uid = xasprintf("%u", entry->uid);
    char *const names[] = {entry->user, entry->sudo_user, uid};
    return is_in_range(asked, entry->at_ms, entry->number) &&
           (!*asked->user || strings_contain(names, COUNT_OF(names), asked->user)) &&
           (!*asked->action || starts_with_word(entry->action, asked->action, ' ')) &&
           (!*asked->target || has_target(entry, asked->target));
}

static bool is_to_reader(const struct archive_page_query *query, const Notice *notice)
{
    for (size_t i = 0; i < notice->n_condos; i++)
        if (strings_contain(query->condos, query->condo_count, notice->condos[i]))
            return true;
    return (notice->to_administrators && query->is_staff) ||
           strings_contain(notice->users, notice->n_users, query->user);
}

static bool wants_notice(const struct archive_page_query *query, const Notice *notice)
{
    const ReadArchive *asked = query->asked;
    if (!is_in_range(asked, notice->at_ms, notice->number) ||
        (*asked->action && !g_str_equal(asked->action, notice->topic)))
        return false;
    if (*asked->user)
        return strings_contain(notice->users, notice->n_users, asked->user);
    return asked->everyones || is_to_reader(query, notice);
}

static void consider(struct reading *reading, struct bytes body)
{
    AUTO_ARENA struct arena scratch = {0};
    ArchivePage *page = reading->page;
    struct arena *arena = reading->arena;
    if (reading->query->kind == RECORD_NOTICE) {
        const Notice *notice = wire_unpack(&scratch, &notice__descriptor, body.data, body.length);
        if (notice && wants_notice(reading->query, notice))
            ARENA_PUSH(arena, page->notices, page->n_notices, wire_copy(arena, notice));
        return;
    }
    const AuditEntry *entry =
        wire_unpack(&scratch, &audit_entry__descriptor, body.data, body.length);
    if (entry && wants_entry(reading->query->asked, entry))
        ARENA_PUSH(arena, page->entries, page->n_entries, wire_copy(arena, entry));
}

static bool visit(void *context, struct bytes name, struct bytes body)
{
    struct reading *reading = context;
    ArchivePage *page = reading->page;
    consider(reading, body);
    uint32_t most = reading->query->asked->most;
    if (++reading->read < MOST_READ_A_PAGE && reading->arena->used < 4UL * LIMIT_PIECE_BYTES &&
        (!most || page->n_entries + page->n_notices < most))
        return true;
    page->cursor =
        (ProtobufCBinaryData){name.length, arena_copy(reading->arena, name.data, name.length)};
    return false;
}

Reply *archive_page_read(const struct store_place *place, const struct archive_page_query *query,
                         struct arena *arena)
{
    const ProtobufCBinaryData *cursor = &query->asked->cursor;
    struct archive_name from = archive_name_of(query->asked->since_ms, 0);
    struct archive_name end = archive_name_of(INT64_MAX, 0);
    struct archive_range range = {query->kind, {&from, sizeof from}, {&end, sizeof end}};
    if (cursor->len > 0)
        range.before = (struct bytes){cursor->data, cursor->len};
    struct reading reading = {query, arena, wire_new(arena, &archive_page__descriptor)};
    struct err err;
    if (archive_read(place, range, visit, &reading, &err))
        return core_refusal(arena, &err);
    Reply *reply = wire_new(arena, &reply__descriptor);
    reply->body_case = REPLY__BODY_PAGE;
    reply->page = reading.page;
    return reply;
}
