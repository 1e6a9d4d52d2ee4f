#include "fs/quota/allowance.h"

#include "fs/commands.h"
#include "fs/purge/holdings.h"

/* The slots are the user's, so only what the purge itself left there counts. A file with another
 * name may still be in use under that. */
static void add_held(struct amount *amount, const struct holding *holding)
{
    const struct facts *facts = &holding->facts;
    if (facts->links == 1 && facts->ctime_ns == holding->file->ctime_ns &&
        purge_file_matches(holding->file, holding->batch->uid, facts)) {
        amount->files++;
        amount->disk_bytes += facts->disk_bytes;
    }
}

static void add_to_user(void *amount, const struct holding *holding)
{
    add_held(amount, holding);
}

static void add_to_group(void *groups, const struct holding *holding)
{
    void *gid = GUINT_TO_POINTER(holding->facts.gid);
    if (!g_hash_table_contains(groups, gid))
        g_hash_table_insert(groups, gid, g_new0(struct amount, 1));
    add_held(g_hash_table_lookup(groups, gid), holding);
}

static void search(const struct holdings_query *query)
{
    struct err err;
    if (holdings_each(query, &err))
        say_warning("some of the quarantine counts against quota: %s", err.message);
}

struct amount allowance_of(struct census *census, const Space *space)
{
    struct amount amount = {0};
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return amount;
    if (space->subject == QUOTA_RULE__SUBJECT__USER) {
        search(&(struct holdings_query){&census->root, BATCH_HELD, space->id, "", add_to_user,
                                        .context = &amount});
        return amount;
    }
    if (!census->held_by_group) {
        census->held_by_group = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        search(&(struct holdings_query){&census->root, BATCH_HELD, HOLDINGS_EVERYONE, "",
                                        add_to_group, .context = census->held_by_group});
    }
    const struct amount *held =
        g_hash_table_lookup(census->held_by_group, GUINT_TO_POINTER(space->id));
    return held ? *held : amount;
}

static uint64_t raised(uint64_t limit, uint64_t by)
{
    return limit ? limit + by : 0;
}

QuotaRule allowance_raise(const QuotaRule *rule, struct amount allowance)
{
    QuotaRule higher = *rule;
    higher.bytes = raised(rule->bytes, allowance.disk_bytes);
    higher.soft_bytes = raised(rule->soft_bytes, allowance.disk_bytes);
    higher.files = raised(rule->files, allowance.files);
    higher.soft_files = raised(rule->soft_files, allowance.files);
    return higher;
}
