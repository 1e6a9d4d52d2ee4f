#include "fs/quota/scanned.h"

#include <inttypes.h>

#include "fs/quota/allowance.h"

enum err_code scanned_measure(const struct census *census, const char *path, struct usage *usage,
                              struct err *err)
{
    struct usage_request request = census->request;
    request.path = path;
    TRY(usage_measure(&request, usage, err));
    if (usage->unreadable)
        return err_set(err, ERR_DENIED, "%" PRIu64 " under %.800s could not be read",
                       usage->unreadable, path);
    return ERR_NONE;
}

/* What can be read is counted, or else one closed folder would lift everyone's quota. */
static enum err_code scan_leniently(struct census *census, const char *path, struct usage *usage,
                                    struct err *err)
{
    if (!scanned_measure(census, path, usage, err))
        return ERR_NONE;
    census->failures++;
    return usage->unreadable ? ERR_NONE : err->code;
}

static enum err_code scan_tree_and_gates(struct census *census, struct err *err)
{
    TRY(scan_leniently(census, census->root.path, &census->whole, err));
    if (census->root.keeper != 0)
        return ERR_NONE;
    AUTO_FREE char *gates =
        xasprintf("%s/" ROOT_OWN_FOLDER "/" ROOT_USERS_FOLDER, census->root.path);
    return scan_leniently(census, gates, &census->gates, err);
}

/* Once in a count. A failure is given to all who ask, or the later ones would seem to hold nothing.
 */
static enum err_code scan_whole(struct census *census, struct err *err)
{
    if (!census->is_scanned && scan_tree_and_gates(census, err))
        census->scan_failure = *err;
    census->is_scanned = true;
    return census->scan_failure.code ? (*err = census->scan_failure).code : ERR_NONE;
}

static GHashTable *owners_in(const struct usage *usage, QuotaRule__Subject subject)
{
    return subject == QUOTA_RULE__SUBJECT__USER ? usage->by_user : usage->by_group;
}

static struct amount share_of(const struct usage *usage, const Space *space)
{
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return usage->total;
    const struct owner_usage *owner =
        g_hash_table_lookup(owners_in(usage, space->subject), GUINT_TO_POINTER(space->id));
    return owner ? owner->amount : (struct amount){0};
}

/* Users can write beside their quarantined files. Root's share is the purge's own lists. */
static void add_kept_in_gates(struct census *census, const Space *space, struct amount *amount)
{
    if (!census->gates.by_user || space->id == 0)
        return;
    struct amount there = share_of(&census->gates, space);
    struct amount held = there.files ? allowance_of(census, space) : there;
    amount->files += there.files - LESSER(held.files, there.files);
    amount->disk_bytes += there.disk_bytes - LESSER(held.disk_bytes, there.disk_bytes);
}

enum err_code scanned_in_folder(struct census *census, const Space *space, struct amount *amount,
                                struct err *err)
{
    bool is_steady = false;
    const char *folder = census_folder_of(census, space, &is_steady);
    *amount = (struct amount){0};
    if (!folder)
        return ERR_NONE;
    AUTO_USAGE struct usage usage = {0};
    if (scanned_measure(census, folder, &usage, err) && !usage.unreadable)
        return err->code;
    *amount = share_of(&usage, space);
    return ERR_NONE;
}

enum err_code scanned_count(struct census *census, Space *space, struct err *err)
{
    struct amount all;
    space->is_native = false;
    space->bytes_elsewhere = space->files_elsewhere = 0;
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT) {
        TRY(scanned_in_folder(census, space, &all, err));
    } else {
        TRY(scan_whole(census, err));
        all = share_of(&census->whole, space);
        add_kept_in_gates(census, space, &all);
    }
    space->bytes = LESSER(all.disk_bytes, (uint64_t)INT64_MAX);
    space->files = all.files;
    struct amount own = {0};
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return ERR_NONE;
    if (census_is_over(census, space))
        TRY(scanned_in_folder(census, space, &own, err));
    space->bytes_elsewhere = space->bytes - LESSER(own.disk_bytes, space->bytes);
    space->files_elsewhere = space->files - LESSER(own.files, space->files);
    return ERR_NONE;
}

static void add_owners_in(struct census *census, const struct usage *usage,
                          QuotaRule__Subject subject)
{
    g_autoptr(GList) ids = usage->by_user ? g_hash_table_get_keys(owners_in(usage, subject)) : NULL;
    for (const GList *at = ids; at; at = at->next)
        if (usage != &census->gates || GPOINTER_TO_UINT(at->data) != 0)
            census_add_id(census, subject, GPOINTER_TO_UINT(at->data));
}

enum err_code scanned_add_owners(struct census *census, QuotaRule__Subject subject, struct err *err)
{
    TRY(scan_whole(census, err));
    add_owners_in(census, &census->whole, subject);
    add_owners_in(census, &census->gates, subject);
    return ERR_NONE;
}
