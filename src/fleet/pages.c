#include "fleet/pages.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/say.h"
#include "dialect/slurm/instants.h"
#include "net/client.h"

enum {
    USUAL_COUNT = 50
};

enum err_code pages_read_time(const char *option, const char *text, int64_t *instant_ms,
                              struct err *err)
{
    int64_t ago_s = 0;
    if (!text || !slurm_parse_instant(text, clock_wall_ms(), SLURM_PAST, instant_ms, err))
        return ERR_NONE;
    if (duration_parse(text, &ago_s, err))
        return err_set(
            err, ERR_INVALID,
            "%s: '%.60s' is neither a time such as 2030-01-31T16:00 nor an age such as 7d", option,
            text);
    *instant_ms = clock_wall_ms() - ago_s * 1000;
    return ERR_NONE;
}

static enum err_code make_query(const struct page_settings *settings, ReadArchive *query,
                                struct err *err)
{
    query->user = settings->user ? (char *)settings->user : "";
    query->action = settings->action ? (char *)settings->action : "";
    query->target = settings->target ? (char *)settings->target : "";
    query->everyones = settings->everyones;
    TRY(pages_read_time("--since", settings->since, &query->since_ms, err));
    return pages_read_time("--until", settings->until, &query->until_ms, err);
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
