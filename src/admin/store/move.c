/* move.c - `drover store move`.
 *
 * The new store is filled, the old one is marked, the new one is committed, and the site file is
 * changed. So at no point can both be started, and a second run finishes an interrupted one.
 */
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "admin/store/commands.h"
#include "admin/store/home.h"
#include "admin/store/intake.h"
#include "admin/store/site_text.h"
#include "base/paths.h"
#include "base/say.h"
#include "model/wire.h"
#include "store/removal.h"

struct move {
    struct home *home;
    Manifest manifest;
    ProtobufCBinaryData given_site;
    ProtobufCBinaryData site_file; /* which may have changes that are not in force */
    struct store_place source;
    struct store *old; /* NULL if it is marked already */
    struct intake intake;
    Removal removal;
};

static enum err_code add(void *context, const struct change *change, struct err *err)
{
    struct move *move = context;
    if (intake_is_removal(change) || home_take_heirloom(move->home, &move->manifest, change))
        return ERR_NONE;
    move->manifest.attempts += change->kind == CHANGE_PUT_JOB;
    return move->intake.fill ? intake_add(&move->intake, change, err) : ERR_NONE;
}

static enum err_code rewrite_sites(struct move *move, struct err *err)
{
    struct home *home = move->home;
    const char *database = move->intake.place.database;
    ProtobufCBinaryData seen = {0};
    TRY(home_read_file(home, home_file(home, PATHS_SITE_SEEN), &seen, err));
    if (move->given_site.data)
        move->manifest.site = move->given_site;
    /* One that this head has seen before is at best the same as the site in force. */
    if (move->given_site.data || home_are_same(seen, move->site_file))
        move->site_file = move->manifest.site;
    TRY(site_text_set_database(&move->manifest.site, database, &home->arena, err));
    return site_text_set_database(&move->site_file, database, &home->arena, err);
}

/* Opening it as a writer shuts out any controller, and shows whether one came in meanwhile. */
static enum err_code claim_source(struct move *move, bool *has_arrived, struct err *err)
{
    struct arena *arena = &move->home->arena;
    Removal *departure = NULL;
    Removal *arrival = NULL;
    TRY(removal_read(&move->source, RECORD_DEPARTURE, arena, &departure, err));
    if (!departure || !g_str_equal(departure->destination, move->removal.destination))
        return store_open(&move->source, &move->old, err);
    move->removal.token = departure->token;
    *has_arrived = !removal_read(&move->intake.place, RECORD_ARRIVAL, arena, &arrival, err) &&
                   arrival && g_str_equal(arrival->token, departure->token);
    return ERR_NONE;
}

static enum err_code commit(struct move *move, uint64_t next_job_id, struct err *err)
{
    struct intake *intake = &move->intake;
    AUTO_BUF struct buf mark = {0};
    wire_pack(&mark, &move->removal);
    struct change arrival = {CHANGE_PUT_RECORD, RECORD_ARRIVAL, .body = {mark.data, mark.len}};
    TRY(intake_add(intake, &arrival, err));
    AUTO_FREE char *detail = xasprintf("to %s", move->removal.destination);
    TRY(intake_round_off(intake, &move->manifest, "store move", detail, err));
    if (move->old)
        TRY(removal_mark_departure(move->old, &move->removal, err));
    enum err_code code = transfer_fill_finish(intake->fill, next_job_id, err);
    struct err ignored;
    if (code && (!move->old || code == ERR_OUTCOME_UNKNOWN ||
                 removal_mark_departure(move->old, NULL, &ignored)))
        return err_prefix(err, "the move is unfinished, and must be run again");
    return code;
}

static enum err_code copy(struct move *move, struct err *err)
{
    bool has_arrived = false;
    TRY(claim_source(move, &has_arrived, err));
    if (has_arrived)
        transfer_forget_commits(&move->intake.place);
    else
        TRY(intake_open(&move->intake, err));
    struct totals totals = {0};
    TRY(transfer_dump(&move->source, add, move, &totals, err));
    TRY(rewrite_sites(move, err));
    return has_arrived ? ERR_NONE : commit(move, totals.next_job_id, err);
}

static enum err_code copy_and_close(void *context, struct err *err)
{
    struct move *move = context;
    enum err_code code = copy(move, err);
    intake_close(&move->intake);
    store_close(move->old);
    return code;
}

static enum err_code choose_stores(struct move *move, const char *typed, struct err *err)
{
    struct home *home = move->home;
    const char *database = NULL;
    const char *in_force = NULL;
    TRY(site_text_read_store(typed, &home->arena, &database, err));
    TRY(site_text_database(move->manifest.site, &home->arena, &in_force, err));
    if (g_strcmp0(in_force, database) == 0)
        return err_set(err, ERR_INVALID, "the store is there already");
    TRY(home_find_store(home, move->manifest.site, &move->source, err));
    if (g_strcmp0(move->source.database, database) == 0) /* the file was changed beforehand */
        move->source = store_place_at(home->store_folder, in_force);
    move->intake.place = store_place_at(home->store_folder, database);
    move->removal.destination =
        database ? (char *)database
                 : arena_printf(&home->arena, "SQLite, in %s on %s", home->path, g_get_host_name());
    return ERR_NONE;
}

enum err_code store_move_run(const struct store_arguments *arguments, struct err *err)
{
    AUTO_HOME struct home home = HOME_INIT;
    g_autofree char *token = g_uuid_string_random();
    struct move move = {&home, MANIFEST__INIT, .removal = REMOVAL__INIT};
    move.removal.token = token;
    TRY(home_find(&home, arguments->folder, err));
    TRY(home_take(&home, arguments->folder, err));
    TRY(home_read(&home, &move.manifest, err));
    TRY(home_read_given_file(&home,
                             arguments->site ? arguments->site : home_file(&home, PATHS_SITE),
                             arguments->site ? &move.given_site : &move.site_file, err));
    TRY(choose_stores(&move, arguments->operand, err));
    TRY(home_as_controller(&home, copy_and_close, &move, err));
    if (home_furnish(&home, &move.manifest, move.site_file, err))
        return err_prefix(err, "the move is unfinished, and must be run again");
    say("Moved %" PRIu64 " record%s of jobs to %s.", move.manifest.attempts,
        PLURAL(move.manifest.attempts), move.removal.destination);
    say("The old store is kept, but will not start. %s now names the new one; change your own "
        "copy too.",
        home_file(&home, PATHS_SITE));
    say("Next: drover up --dir %s", home.path);
    return ERR_NONE;
}
