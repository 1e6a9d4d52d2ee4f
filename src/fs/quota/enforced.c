#include "fs/quota/enforced.h"

#include "base/say.h"
#include "fs/quota/allowance.h"
#include "fs/tool.h"
#include "model/quota.h"

bool enforced_is_on(const struct census *census, QuotaRule__Subject subject)
{
    const struct native_driver *driver = census->driver;
    return driver && (!driver->tool || tool_exists(driver->tool)) &&
           (!driver->is_on || driver->is_on(&census->native, subject));
}

/* A soft limit that is the hard one is as good as none. */
static bool is_same_limit(uint64_t hard, uint64_t soft, uint64_t other_hard, uint64_t other_soft)
{
    return hard == other_hard && (soft ? soft : hard) == (other_soft ? other_soft : other_hard);
}

static bool is_in_force(const struct native_driver *driver, const QuotaRule *wanted,
                        const QuotaRule *found)
{
    bool has_own_grace = !driver->set_grace && (wanted->soft_bytes || wanted->soft_files);
    return is_same_limit(wanted->bytes, wanted->soft_bytes, found->bytes, found->soft_bytes) &&
           (driver->ignores_files ||
            is_same_limit(wanted->files, wanted->soft_files, found->files, found->soft_files)) &&
           (!has_own_grace || wanted->grace_s == found->grace_s);
}

/* A tool is given a folder only if nobody could swap it for a link to another. */
enum err_code enforced_count(struct census *census, Space *space, struct err *err)
{
    static const QuotaRule no_limits = QUOTA_RULE__INIT;
    const struct native_driver *driver = census->driver;
    const QuotaRule *rule = quota_find_rule(census->filesystem, space);
    bool is_project = space->subject == QUOTA_RULE__SUBJECT__PROJECT;
    bool enrols = is_project && driver->enrol;
    bool is_steady = false;
    struct native_target target = {space->subject, space->id, space->name};
    space->is_native = false;
    if (driver->is_by_folder || (enrols && rule)) {
        target.folder = census_folder_of(census, space, &is_steady);
        if (!target.folder || !is_steady)
            return ERR_NONE;
    }
    if (enrols && rule)
        TRY(driver->enrol(&census->native, &target, err));
    if (enrols && !target.id)
        return ERR_NONE;
    struct native_quota quota = {0};
    TRY(driver->read(&census->native, &target, &quota, err));
    struct amount held = driver->is_by_folder ? (struct amount){0} : allowance_of(census, space);
    QuotaRule limits = allowance_raise(rule ? rule : &no_limits, held);
    if ((rule || space->has_limits_set) && !is_in_force(driver, &limits, &quota.limits)) {
        TRY(driver->set(&census->native, &target, &limits, err));
        TRY(driver->read(&census->native, &target, &quota, err));
    }
    space->id = target.id;
    space->has_limits_set = rule != NULL;
    space->is_native = !(driver->ignores_files && rule && (rule->files || rule->soft_files));
    space->bytes = quota.bytes - LESSER(held.disk_bytes, quota.bytes);
    space->files = quota.files - LESSER(held.files, quota.files);
    space->grace_end_ms = quota.grace_end_ms;
    return ERR_NONE;
}

enum err_code enforced_set_grace(const struct census *census, const QuotaRule *first,
                                 struct err *err)
{
    const FileSystem *filesystem = census->filesystem;
    const QuotaRule *chosen = first;
    for (size_t i = 0; i < filesystem->n_quotas; i++)
        if (filesystem->quotas[i]->subject == first->subject && !*filesystem->quotas[i]->name)
            chosen = filesystem->quotas[i];
    for (size_t i = 0; i < filesystem->n_quotas; i++) {
        const QuotaRule *rule = filesystem->quotas[i];
        if (rule->subject == first->subject && rule->grace_s != chosen->grace_s &&
            (rule->soft_bytes || rule->soft_files))
            say_warning("the grace of %s is ignored: %s has one for all %ss", rule->name,
                        filesystem_type_name(filesystem->type), quota_subject_name(rule->subject));
    }
    return census->driver->set_grace(&census->native, first->subject, chosen->grace_s, err);
}
