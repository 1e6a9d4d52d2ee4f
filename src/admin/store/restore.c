/* restore.c - `drover store restore`.
 *
 * The cluster may have gone on after the backup. So ids are skipped, and whatever may have run in
 * that time is kept from running again until someone says so.
 */
#include <glib.h>
#include <inttypes.h>
#include <unistd.h>

#include "admin/store/commands.h"
#include "admin/store/home.h"
#include "admin/store/intake.h"
#include "admin/store/site_text.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/paths.h"
#include "base/say.h"
#include "model/job.h"
#include "model/store.pb-c.h"
#include "model/wire.h"
#include "store/bundle.h"
#include "store/removal.h"
#include "tls/authority.h"
#include "tls/token.h"

#define EARLIER_SITE PATHS_SITE ".before-restore"

enum {
    LEAST_IDS_SKIPPED = 1000000,
    /* Of the backup's age, so that a second restore of it passes the ids of the first. */
    IDS_SKIPPED_A_SECOND = 100,
};

#define MOST_NEXT_JOB_ID (UINT64_C(1) << 40)

struct restore {
    const struct store_arguments *arguments;
    struct home *home;
    struct bundle *bundle;
    Manifest *manifest;
    struct store_place present; /* the folder's own, if it has a site in force */
    struct intake intake;
    uint64_t next_job_id;
    uint64_t held;
    uint64_t running;
};

static bool doubt_job(struct restore *restore, Job *job)
{
    if (job_state_is_final(job->state) || !job->request)
        return false;
    if (job_state_is_active(job->state)) {
        restore->running++;
        job->is_restored = true;
        return true;
    }
    if (job->request->errand || job->hold != HOLD__NOT_HELD)
        return false;
    restore->held++;
    job->hold = HOLD__BY_USER;
    job->held_by_uid = getuid();
    job->reason = REASON__HELD_BY_USER;
    job->explanation = JOB_HELD_BY_RESTORE;
    return true;
}

/* The message to store in place of the change's own, or NULL. A token may have been used since. */
static const void *doubt(struct restore *restore, const struct change *change, struct arena *arena)
{
    struct bytes body = change->body;
    if (change->kind == CHANGE_PUT_JOB && !change->job.end_ms) {
        Job *job = wire_unpack(arena, &job__descriptor, body.data, body.length);
        return job && doubt_job(restore, job) ? job : NULL;
    }
    if (change->record_kind != RECORD_ENROLMENT)
        return NULL;
    Enrolment *enrolment = wire_unpack(arena, &enrolment__descriptor, body.data, body.length);
    if (enrolment)
        enrolment->token_digest = (ProtobufCBinaryData){0};
    return enrolment;
}

static enum err_code add(void *context, const struct change *change, struct err *err)
{
    struct restore *restore = context;
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf packed = {0};
    struct change taken = *change;
    const void *changed = restore->arguments->is_exact ? NULL : doubt(restore, change, &arena);
    if (changed) {
        wire_pack(&packed, changed);
        taken.body = (struct bytes){packed.data, packed.len};
    }
    return intake_add(&restore->intake, &taken, err);
}

static enum err_code choose_next_id(struct restore *restore, struct err *err)
{
    const struct store_arguments *arguments = restore->arguments;
    const Manifest *manifest = restore->manifest;
    uint64_t remembered = transfer_remembered_next_id(restore->home->store_folder);
    uint64_t least = GREATER(manifest->next_job_id, remembered);
    if (arguments->is_exact && least > manifest->next_job_id)
        return err_set(err, ERR_INVALID,
                       "the cluster went on after this backup, to job %" PRIu64
                       " at least, so it cannot be restored with --exact",
                       least - 1);
    uint64_t age_s = (uint64_t)GREATER(clock_wall_ms() - manifest->taken_ms, 0) / 1000;
    restore->next_job_id =
        least + (arguments->is_exact ? 0 : LEAST_IDS_SKIPPED + age_s * IDS_SKIPPED_A_SECOND);
    const char *typed = arguments->next_job_id;
    if (typed && (!number_scan(&typed, &restore->next_job_id) || *typed ||
                  restore->next_job_id < least || restore->next_job_id > MOST_NEXT_JOB_ID))
        return err_set(err, ERR_INVALID,
                       "--next-job-id must be a number from %" PRIu64
                       ", since those below were given out, to %" PRIu64,
                       least, MOST_NEXT_JOB_ID);
    return ERR_NONE;
}

/* One that cannot be read is what a restore is for. */
static enum err_code check_abandons_nothing(const struct store_place *place, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Removal *departure = NULL;
    if (removal_read(place, RECORD_DEPARTURE, &arena, &departure, err) || departure ||
        transfer_check_empty(place, err) != ERR_EXISTS)
        return ERR_NONE;
    return err_prefix(err, "this folder has a cluster, so restore into a new one");
}

static enum err_code fill(void *context, struct err *err)
{
    struct restore *restore = context;
    struct intake *intake = &restore->intake;
    if (restore->present.folder &&
        g_strcmp0(restore->present.database, intake->place.database) != 0)
        TRY(check_abandons_nothing(&restore->present, err));
    TRY(intake_open(intake, err));
    TRY(choose_next_id(restore, err));
    TRY(bundle_read(restore->bundle, add, restore, err));
    AUTO_FREE char *detail = xasprintf("from %s; %" PRIu64 " held; ids go on from %" PRIu64,
                                       restore->bundle->path, restore->held, restore->next_job_id);
    TRY(intake_round_off(intake, restore->manifest, "store restore", detail, err));
    return transfer_fill_promise(intake->fill, restore->next_job_id, err);
}

static enum err_code finish(void *context, struct err *err)
{
    struct restore *restore = context;
    enum err_code code = transfer_fill_finish(restore->intake.fill, restore->next_job_id, err);
    intake_close(&restore->intake);
    return code;
}

static enum err_code choose_site(struct restore *restore, const char **database, struct err *err)
{
    const struct store_arguments *arguments = restore->arguments;
    struct home *home = restore->home;
    ProtobufCBinaryData *site = &restore->manifest->site;
    if (arguments->site)
        TRY(home_read_given_file(home, arguments->site, site, err));
    if (!arguments->store)
        return site_text_database(*site, &home->arena, database, err);
    TRY(site_text_read_store(arguments->store, &home->arena, database, err));
    return site_text_set_database(site, *database, &home->arena, err);
}

static enum err_code choose_address(struct restore *restore, struct err *err)
{
    const char *address = restore->arguments->listen;
    ProtobufCBinaryData *text = &restore->manifest->authority_settings;
    if (!text->len && (address || restore->arguments->user))
        return err_set(err, ERR_INVALID,
                       "--listen and --user are for a cluster that was made by 'drover init'");
    if (!address)
        return ERR_NONE;
    if (!token_can_carry(address))
        return err_set(err, ERR_INVALID, "'%.80s' is not a host name or an IP address", address);
    g_autofree char *moved = authority_readdress((const char *)text->data, text->len, address);
    *text =
        (ProtobufCBinaryData){strlen(moved), (uint8_t *)arena_strdup(&restore->home->arena, moved)};
    return ERR_NONE;
}

static enum err_code check_same_cluster(struct restore *restore, struct err *err)
{
    struct home *home = restore->home;
    Manifest present = MANIFEST__INIT;
    TRY(home_read(home, &present, err));
    if (home->cluster.is_head &&
        !home_are_same(present.authority_certificate, restore->manifest->authority_certificate))
        return err_set(err, ERR_INVALID,
                       "%s has another cluster's certificate authority; restore into a new folder",
                       home->path);
    if (home->cluster.is_head && (restore->arguments->listen || restore->arguments->user))
        return err_set(err, ERR_INVALID, "%s is set up already, and keeps its address and its user",
                       home->path);
    if (present.site.len > 0 && home_find_store(home, present.site, &restore->present, err))
        restore->present = (struct store_place){0};
    return ERR_NONE;
}

static enum err_code keep_earlier_site(struct restore *restore, struct err *err)
{
    struct home *home = restore->home;
    ProtobufCBinaryData earlier = {0};
    TRY(home_read_file(home, home_file(home, PATHS_SITE), &earlier, err));
    if (!earlier.data || home_are_same(earlier, restore->manifest->site))
        return ERR_NONE;
    say("The site file that was here is now %s.", home_file(home, EARLIER_SITE));
    return pem_write_bytes(home_file(home, EARLIER_SITE), earlier.data, earlier.len, err);
}

static enum err_code prepare(struct restore *restore, struct err *err)
{
    const struct store_arguments *arguments = restore->arguments;
    struct home *home = restore->home;
    TRY(bundle_open(restore->bundle, arguments->operand, BUNDLE_BACKUP, err));
    TRY(bundle_read_manifest(restore->bundle, &home->arena, &restore->manifest, err));
    const char *database = NULL;
    TRY(choose_site(restore, &database, err));
    TRY(choose_address(restore, err));
    TRY(home_take(home, arguments->folder, err));
    if (!restore->manifest->authority_key.len && home->cluster.is_joined)
        return err_set(err, ERR_INVALID, "%s is a node of another cluster", home->path);
    const char *user = arguments->user ? arguments->user : restore->manifest->controller_user;
    TRY(home_make_store_folder(home, restore->manifest->authority_key.len ? user : NULL, err));
    restore->intake.place = store_place_at(home->store_folder, database);
    return check_same_cluster(restore, err);
}

static void say_result(const struct restore *restore)
{
    say("Restored %" PRIu64 " record%s of jobs. The next job will be %" PRIu64 ".",
        restore->manifest->attempts, PLURAL(restore->manifest->attempts), restore->next_job_id);
    if (!restore->arguments->is_exact) {
        say("Held, since they may have run after the backup: %" PRIu64
            " waiting jobs or arrays. 'scontrol release' lets them run.",
            restore->held);
        say("Running at the backup: %" PRIu64
            ". They go on where their nodes still have them, and else wait, held.",
            restore->running);
        say("Nodes will stop the jobs that were started after the backup. Revocations, and all "
            "other changes made since, must be made again.");
    }
    say("Make sure that the old controller stays off, then: drover up --dir %s",
        restore->home->path);
}

/* Until the commit, the folder refuses to start on the empty store. */
static enum err_code carry_out(struct restore *restore, struct err *err)
{
    TRY(prepare(restore, err));
    TRY(home_as_controller(restore->home, fill, restore, err));
    TRY(keep_earlier_site(restore, err));
    TRY(home_furnish(restore->home, restore->manifest, restore->manifest->site, err));
    TRY(home_as_controller(restore->home, finish, restore, err));
    say_result(restore);
    return ERR_NONE;
}

enum err_code store_restore_run(const struct store_arguments *arguments, struct err *err)
{
    AUTO_HOME struct home home = HOME_INIT;
    AUTO_BUNDLE struct bundle bundle = BUNDLE_INIT;
    struct restore restore = {arguments, &home, &bundle};
    enum err_code code = carry_out(&restore, err);
    intake_close(&restore.intake);
    return code;
}
