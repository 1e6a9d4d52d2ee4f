#include "core/jobs/screening.h"

#include <string.h>

#include "base/strlist.h"
#include "core/digest.h"
#include "model/gpus.h"
#include "model/wire.h"

enum {
    MOST_SCREENINGS = 200
};

static struct digest key_of(const Owner *owner, const JobRequest *request)
{
    AUTO_BUF struct buf packed = {0};
    buf_add(&packed, &owner->uid, sizeof owner->uid);
    buf_add(&packed, &owner->gid, sizeof owner->gid);
    wire_pack(&packed, request);
    return digest_of(packed.data, packed.len);
}

static enum err_code ask(struct screenings *all, struct digest key, uint64_t id, const Owner *owner,
                         const JobRequest *request, struct err *err)
{
    if (all->count == MOST_SCREENINGS)
        return err_set(err, ERR_TOO_BIG,
                       "the site's submission hook judges at most %d different jobs for a command",
                       MOST_SCREENINGS);
    struct screening screening = {JOB__INIT,
                                  {arena_copy(&all->arena, &key, sizeof key), sizeof key}};
    screening.proposed.id = id;
    screening.proposed.owner = wire_copy(&all->arena, owner);
    screening.proposed.request = wire_copy(&all->arena, request);
    ARENA_PUSH(&all->arena, all->items, all->count, screening);
    return ERR_NONE;
}

enum err_code screening_pass(const struct site *site, const struct caller *caller, uint64_t id,
                             const Owner *owner, JobRequest **request, struct arena *arena,
                             struct err *err)
{
    if (!site->submit_hook.program)
        return ERR_NONE;
    struct screenings *all = caller->screenings;
    if (!all || (*request)->resources->n_chunks == 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "the site's submission hook cannot judge this request");
    for (size_t i = 0; i < (*request)->resources->n_chunks; i++)
        TRY(gpus_settle((*request)->resources->chunks[i], arena, err));
    struct digest key = key_of(owner, *request);
    size_t at = 0;
    while (at < all->count && memcmp(all->items[at].key.data, &key, sizeof key) != 0)
        at++;
    if (at == all->count)
        TRY(ask(all, key, id, owner, *request, err));
    if (at >= all->judged)
        return err_set(err, ERR_TRY_LATER, "the job changed while the site was judging it");
    const struct screening *verdict = &all->items[at];
    if (verdict->code)
        return err_set(err, verdict->code, "%s", verdict->refusal);
    if (verdict->amended)
        *request = wire_copy(arena, verdict->amended);
    return ERR_NONE;
}

bool screenings_are_awaited(const struct screenings *screenings)
{
    return screenings && screenings->judged < screenings->count;
}

bool screenings_have_refusal(const struct screenings *screenings)
{
    for (size_t i = 0; screenings && i < screenings->judged; i++)
        if (screenings->items[i].code == ERR_REFUSED_BY_SITE)
            return true;
    return false;
}

void screenings_list_notices(const struct screenings *screenings, struct arena *arena,
                             char ***notices, size_t *count)
{
    for (size_t i = 0; screenings && i < screenings->judged; i++) {
        const char *notice = screenings->items[i].notice;
        if (notice && !strings_contain(*notices, *count, notice))
            ARENA_PUSH(arena, *notices, *count, arena_strdup(arena, notice));
    }
}
