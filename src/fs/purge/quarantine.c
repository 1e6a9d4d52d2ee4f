/* quarantine.c - from a due batch to a held one.
 *
 * A list is synced into the held batch before any of its files moves, so every file in a slot has
 * its path on record whenever a crash comes. Afterwards the list is settled: cut down to the files
 * that are held. The due list goes only then, so the next run does whatever this one did not.
 */
#include <errno.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/purge/mover.h"
#include "fs/purge/put_back.h"
#include "fs/purge/stages.h"

struct quarantining {
    bool includes_unnotified;
    struct moved_links links;
};

/* Gives whether the file stays in its slot. */
static bool settle_file(const struct move *move, struct way_back *way, PurgeFile *file,
                        struct outcome outcome)
{
    struct run *run = move->run;
    struct err err;
    uint64_t obstacle = 0;
    if (outcome.fate == FATE_UNWANTED && put_back(way, file, &obstacle, &err)) {
        err_prefix(&err, "it is in use, but stays in quarantine");
        run_record(run, ACTION_FAILED, move->uid, move->list, file, err.message);
        file->is_stranded = true;
        return true;
    }
    if (outcome.fate == FATE_FAILED)
        run_record(run, ACTION_FAILED, move->uid, move->list, file, run_why_failed(outcome.error));
    else if (outcome.fate == FATE_HELD)
        run_record(run, ACTION_QUARANTINED, move->uid, move->list, file, NULL);
    else if (outcome.fate != FATE_LEFT)
        run_record(run, ACTION_RETURNED, move->uid, move->list, file, "used as it was moved");
    file->ctime_ns = outcome.ctime_ns;
    return outcome.fate == FATE_HELD;
}

/* Leaves in the list only the files that stay. A job may have started during the move. */
static void settle_files(const struct move *move)
{
    struct run *run = move->run;
    PurgeList *list = move->list;
    AUTO_FREE struct protection *by_folder = protections_of_folders(run->protections, list);
    AUTO_WAY_BACK struct way_back way = {list, move->uid, move->slots, run->root->fd};
    size_t kept = 0;
    for (size_t i = 0; i < list->n_files; i++) {
        PurgeFile *file = list->files[i];
        struct outcome outcome = move->outcomes[i];
        if (outcome.fate == FATE_HELD &&
            run_spares_file(run, STAGE_QUARANTINE, by_folder[file->folder], move->uid, file))
            outcome.fate = FATE_UNWANTED;
        if (settle_file(move, &way, file, outcome))
            list->files[kept++] = file;
    }
    list->n_files = kept;
    list->is_settled = true;
    run_flush_log(run);
    const struct tally *tally = &run->tallies[ACTION_QUARANTINED];
    progress_show(&run->progress, "moving to quarantine", tally->files, tally->bytes);
}

/* A failure to write leaves the list unsettled and its owner not notified, for the next run to
 * finish. */
static enum err_code settle(const struct move *move, struct batch *held, uint32_t number,
                            struct err *err)
{
    TRY(run_refresh_protections(move->run, err));
    settle_files(move);
    if (fsync(move->slots) < 0)
        return err_sys(err, "cannot sync the quarantine");
    if (move->list->n_files == 0 && !batch_clear_list(held, number, err))
        return ERR_NONE;
    return batch_write_list(held, number, move->list, err);
}

static void foresee_move(struct run *run, struct moved_links *links, uint32_t uid, PurgeList *list)
{
    AUTO_FREE struct outcome *outcomes = xcalloc(list->n_files + 1, sizeof *outcomes);
    struct move move = {run, links, uid, list, -1, outcomes};
    mover_move(&move);
    settle_files(&move);
}

void quarantine_foresee(struct run *run, uint32_t uid, PurgeList *list)
{
    for (size_t i = 0; i < list->n_files && !run->moves.is_spent; i++) {
        const PurgeFile *file = list->files[i];
        int refusal = run_claim(run, &run->moves, file->bytes);
        if (refusal != EDQUOT)
            run_record(run, refusal ? ACTION_FAILED : ACTION_QUARANTINED, uid, list, file,
                       refusal ? run_why_failed(refusal) : NULL);
    }
}

static enum err_code prepare(struct run *run, uint32_t uid, const PurgeList *list,
                             struct batch *held, uint32_t number, int *slots, struct err *err)
{
    if (!held->name)
        TRY(batch_make(run->root, uid, BATCH_HELD, held, err));
    if ((*slots = batch_make_slots(held, number)) < 0)
        return err_sys(err, "cannot make a folder in the quarantine of uid %u", uid);
    return batch_write_list(held, number, list, err);
}

static enum err_code quarantine_list(struct run *run, struct quarantining *quarantining,
                                     struct batch *due, uint32_t number, struct batch *held,
                                     struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    PurgeList *list = NULL;
    enum err_code code = batch_read_list(due, number, &arena, &list, err);
    if (code)
        run_record_failure(run, err->message);
    if (code && code != ERR_DAMAGED)
        return ERR_NONE;
    if (list && run->is_dry) {
        foresee_move(run, &quarantining->links, due->uid, list);
    } else if (list) {
        AUTO_CLOSE int slots = -1;
        if (prepare(run, due->uid, list, held, number, &slots, err)) {
            run_record_failure(run, err->message);
            return ERR_NONE;
        }
        AUTO_FREE struct outcome *outcomes = xcalloc(list->n_files + 1, sizeof *outcomes);
        struct move move = {run, &quarantining->links, due->uid, list, slots, outcomes};
        mover_move(&move);
        TRY(settle(&move, held, number, err));
    }
    if (!run->is_dry && !run->moves.is_spent && batch_remove_list(due, number, err))
        run_record_failure(run, err->message);
    return ERR_NONE;
}

static void drop_batch(struct run *run, const struct batch *due)
{
    struct err err;
    for (unsigned i = 0; i < due->lists->len; i++)
        if (batch_remove_list(due, g_array_index(due->lists, uint32_t, i), &err))
            run_record_failure(run, err.message);
    batch_remove_if_empty(due);
}

static enum err_code quarantine_batch(struct run *run, struct batch *due, void *context,
                                      struct err *err)
{
    struct quarantining *quarantining = context;
    bool is_unnotified = !due->has_terms;
    if (is_unnotified && !quarantining->includes_unnotified && !run->is_dry)
        drop_batch(run, due);
    if (is_unnotified ? !quarantining->includes_unnotified
                      : !run_period_is_over(due, run->rule->notice_s))
        return ERR_NONE;

    AUTO_BATCH struct batch held = {0};
    for (unsigned i = 0; i < due->lists->len && !run->moves.is_spent; i++)
        TRY(quarantine_list(run, quarantining, due, g_array_index(due->lists, uint32_t, i), &held,
                            err));
    if (run->is_dry)
        return ERR_NONE;
    if (is_unnotified)
        drop_batch(run, due);
    else
        batch_remove_if_empty(due);
    return held.name ? notify_owner(run, &held, err) : ERR_NONE;
}

enum err_code quarantine_due_files(struct run *run, bool includes_unnotified, struct err *err)
{
    TRY(run_refresh_protections(run, err));
    struct quarantining quarantining = {includes_unnotified};
    moved_links_init(&quarantining.links);
    enum err_code code = run_each_batch(run, BATCH_DUE, quarantine_batch, &quarantining, err);
    moved_links_free(&quarantining.links);
    return code;
}

static enum err_code resume_list(struct run *run, struct batch *held, uint32_t number,
                                 struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    PurgeList *list = NULL;
    /* One that cannot be read is reported when its owner is told of the others. */
    if (batch_read_list(held, number, &arena, &list, err) || !list)
        return ERR_NONE;
    if (list->is_settled) {
        /* An empty one gets no terms, so it would never expire. */
        if (list->n_files == 0 && batch_clear_list(held, number, err))
            run_record_failure(run, err->message);
        return ERR_NONE;
    }
    AUTO_CLOSE int slots = batch_make_slots(held, number);
    if (slots < 0)
        return err_sys(err, "cannot open the quarantine of uid %u", held->uid);
    AUTO_FREE struct outcome *outcomes = xcalloc(list->n_files + 1, sizeof *outcomes);
    struct move move = {run, NULL, held->uid, list, slots, outcomes};
    mover_inspect(&move);
    return settle(&move, held, number, err);
}

static enum err_code resume_batch(struct run *run, struct batch *held, UNUSED void *context,
                                  struct err *err)
{
    if (held->has_terms)
        return ERR_NONE;
    for (unsigned i = 0; i < held->lists->len; i++)
        TRY(resume_list(run, held, g_array_index(held->lists, uint32_t, i), err));
    return notify_owner(run, held, err);
}

enum err_code quarantine_resume(struct run *run, struct err *err)
{
    return run->is_dry ? ERR_NONE : run_each_batch(run, BATCH_HELD, resume_batch, NULL, err);
}
