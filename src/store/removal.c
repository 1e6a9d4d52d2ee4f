#include "store/removal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/io.h"
#include "model/wire.h"
#include "store/state.h"

static enum err_code get(struct database *db, enum record_kind kind, struct arena *arena,
                         Removal **removal, struct err *err)
{
    struct bytes body = {0};
    TRY(rows_get_record(db, kind, (struct bytes){0}, arena, &body, err));
    *removal = body.data ? wire_unpack(arena, &removal__descriptor, body.data, body.length) : NULL;
    return ERR_NONE;
}

enum err_code removal_read(const struct store_place *place, enum record_kind kind,
                           struct arena *arena, Removal **removal, struct err *err)
{
    *removal = NULL;
    AUTO_DATABASE struct database *db = NULL;
    TRY(database_open(place, DATABASE_READ, &db, err));
    return get(db, kind, arena, removal, err);
}

enum err_code removal_mark_departure(struct store *store, const Removal *removal, struct err *err)
{
    struct changes changes = {.totals = store_totals(store)};
    if (removal)
        changes_put_message(&changes, RECORD_DEPARTURE, (struct bytes){"", 0}, removal);
    else
        changes_drop_record(&changes, RECORD_DEPARTURE, (struct bytes){"", 0});
    enum err_code code = store_commit(store, &changes, err);
    changes_free(&changes);
    if (!code && store->db->driver->trust)
        store->db->driver->trust(store->db);
    return code;
}

enum err_code removal_check(struct store *store, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Removal *removal = NULL;
    TRY(get(store->db, RECORD_DEPARTURE, &arena, &removal, err));
    if (!removal)
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "%s is out of use, since its store was moved to %s; if that move was "
                   "interrupted, run 'drover store move' again",
                   store->db->name, removal->destination);
}

enum err_code removal_set_aside(const char *folder, struct err *err)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    AUTO_ARENA struct arena arena = {0};
    Removal *removal = NULL;
    if (removal_read(&(struct store_place){folder}, RECORD_DEPARTURE, &arena, &removal, err) ||
        !removal)
        return ERR_NONE;
    int64_t now_ms = clock_wall_ms();
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *from = arena_printf(&arena, "%s/" STORE_SQLITE_FILE "%s", folder, endings[i]);
        const char *to =
            arena_printf(&arena, "%s/moved-%" PRId64 ".db%s", folder, now_ms, endings[i]);
        if (rename(from, to) < 0 && errno != ENOENT)
            return err_sys(err, "cannot rename %s", from);
    }
    return io_sync_folder(folder, err);
}
