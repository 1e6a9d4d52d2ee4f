#include "model/quota.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/size.h"
#include "model/job.h"

const QuotaRule *quota_find_rule(const FileSystem *filesystem, const Space *space)
{
    if (space->subject != QUOTA_RULE__SUBJECT__PROJECT && space->id == 0)
        return NULL;
    const QuotaRule *general = NULL;
    const QuotaRule *own = NULL;
    for (size_t i = 0; i < filesystem->n_quotas; i++) {
        const QuotaRule *rule = filesystem->quotas[i];
        if (rule->subject == space->subject && !*rule->name)
            general = rule;
        else if (rule->subject == space->subject && strcmp(rule->name, space->name) == 0)
            own = rule;
    }
    if (own && (own->bytes || own->files || own->soft_bytes || own->soft_files))
        return own;
    /* A project is named to give its folder, but a user or group only to be treated apart. */
    return (own != NULL) == (space->subject == QUOTA_RULE__SUBJECT__PROJECT) ? general : NULL;
}

static bool passes(uint64_t used, uint64_t limit)
{
    return limit && used > limit;
}

/* A file system lets nobody pass a hard limit, so to be at it is to be stopped by it. */
static bool passes_hard(const Space *space, uint64_t used, uint64_t limit)
{
    return passes(used + space->is_native, limit);
}

static bool is_over_hard(const Space *space, const QuotaRule *rule)
{
    return passes_hard(space, space->bytes, rule->bytes) ||
           passes_hard(space, space->files, rule->files);
}

bool quota_is_over_soft(const Space *space, const QuotaRule *rule)
{
    return rule &&
           (passes(space->bytes, rule->soft_bytes) || passes(space->files, rule->soft_files));
}

Standing quota_standing(const Space *space, const QuotaRule *rule, int64_t now_ms)
{
    if (rule && is_over_hard(space, rule))
        return STANDING__OVER_HARD_LIMIT;
    if (!quota_is_over_soft(space, rule))
        return STANDING__WITHIN_QUOTA;
    return space->grace_end_ms && space->grace_end_ms <= now_ms ? STANDING__GRACE_ENDED
                                                                : STANDING__IN_GRACE;
}

bool quota_concerns(const Space *space, const Owner *person)
{
    if (space->subject == QUOTA_RULE__SUBJECT__USER)
        return space->id == person->uid;
    if (space->subject == QUOTA_RULE__SUBJECT__GROUP)
        return owner_is_in_group(person, space->id);
    return space->folder_uid == person->uid || owner_is_in_group(person, space->folder_gid);
}

const char *quota_subject_name(QuotaRule__Subject subject)
{
    if (subject == QUOTA_RULE__SUBJECT__USER)
        return "user";
    return subject == QUOTA_RULE__SUBJECT__GROUP ? "group" : "project";
}

static void add_size(struct buf *out, uint64_t bytes)
{
    size_format(out, (bytes >> 20) + (bytes % (1 << 20) != 0));
}

void quota_describe(struct buf *out, const Space *space, const QuotaRule *rule)
{
    bool is_hard = is_over_hard(space, rule);
    bool is_bytes = is_hard ? passes_hard(space, space->bytes, rule->bytes)
                            : passes(space->bytes, rule->soft_bytes);
    buf_printf(out, "%s %s has ", quota_subject_name(space->subject), space->name);
    if (is_bytes)
        add_size(out, space->bytes);
    else
        buf_printf(out, "%" PRIu64 " files", space->files);
    buf_printf(out, " on %s, and the %slimit is ", space->filesystem, is_hard ? "" : "soft ");
    if (is_bytes)
        add_size(out, is_hard ? rule->bytes : rule->soft_bytes);
    else
        buf_printf(out, "%" PRIu64, is_hard ? rule->files : rule->soft_files);
}

char *quota_key(const Space *space)
{
    const char *kind = quota_subject_name(space->subject);
    if (space->subject == QUOTA_RULE__SUBJECT__PROJECT)
        return xasprintf("%s\t%s\t%s", space->filesystem, kind, space->name);
    return xasprintf("%s\t%s\t%" PRIu32, space->filesystem, kind, space->id);
}
