#include "fleet/pages.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/say.h"
#include "dialect/slurm/instants.h"
#include "net/client.h"

enum {
    USUAL_COUNT = 50
};

static enum err_code make_query(const struct page_settings *settings, ReadArchive *query,
                                struct err *err)
{
    query->user = settings->user ? (char *)settings->user : "";
    query->action = settings->action ? (char *)settings->action : "";
    query->target = settings->target ? (char *)settings->target : "";
    query->everyones = settings->everyones;
    int64_t below = 0;
    if (settings->below && number_parse(settings->below, 1, INT64_MAX, &below, err))
        return err_prefix(err, "--below");
    query->before_number = (uint64_t)below;
    TRY(slurm_parse_time_or_age("--since", settings->since, clock_wall_ms(), &query->since_ms,
                                err));
    return slurm_parse_time_or_age("--until", settings->until, clock_wall_ms(), &query->until_ms,
                                   err);
}

enum err_code pages_read(const struct invocation *invocation, Call__BodyCase kind,
                         ArchivePage *joined, struct err *err)
{
    const struct page_settings *settings = invocation->settings;
    struct arena *arena = invocation->arena;
    ReadArchive query = READ_ARCHIVE__INIT;
    TRY(make_query(settings, &query, err));
    bool is_usual = !settings->all && !settings->since && !settings->last;
    /* One more than is shown tells whether any are left out. */
    int64_t left = is_usual ? USUAL_COUNT + 1 : UINT32_MAX;
    if (settings->last && number_parse(settings->last, 1, UINT32_MAX, &left, err))
        return err_prefix(err, "--last");
    do {
        query.most = (uint32_t)left;
        Reply *reply = NULL;
        TRY(client_ask(kind, &query, arena, &reply, err));
        const ArchivePage *page = reply->page;
        for (size_t i = 0; i < page->n_entries; i++)
            ARENA_PUSH(arena, joined->entries, joined->n_entries, page->entries[i]);
        for (size_t i = 0; i < page->n_notices; i++)
            ARENA_PUSH(arena, joined->notices, joined->n_notices, page->notices[i]);
        left -= (int64_t)(page->n_entries + page->n_notices);
        query.cursor = page->cursor;
    } while (query.cursor.len > 0 && left > 0);
    if (is_usual && left == 0) {
        *(joined->n_entries ? &joined->n_entries : &joined->n_notices) = USUAL_COUNT;
        say_warning("these are the latest %d; --since and --all show more", USUAL_COUNT);
    }
    return ERR_NONE;
}
