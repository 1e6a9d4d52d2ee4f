/* native_kernel.c - ext4's and XFS's quotas, through quotactl. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/quota/native.h"
#include "model/quota.h"

enum {
    DEEPEST_PROJECT = 512
};

static const struct {
    int type;
    unsigned enforced;
} kinds[] = {
    [QUOTA_RULE__SUBJECT__USER] = {USRQUOTA, FS_QUOTA_UDQ_ENFD},
    [QUOTA_RULE__SUBJECT__GROUP] = {GRPQUOTA, FS_QUOTA_GDQ_ENFD},
    [QUOTA_RULE__SUBJECT__PROJECT] = {PRJQUOTA, FS_QUOTA_PDQ_ENFD},
};

static bool control(const struct native *native, unsigned command, QuotaRule__Subject subject,
                    uint32_t id, void *data)
{
    return quotactl((int)QCMD(command, kinds[subject].type), native->device, (int)id, data) == 0;
}

/* Both keep accounts under mount options that enforce nothing. */
static bool is_on(const struct native *native, QuotaRule__Subject subject)
{
    struct fs_quota_stat status = {0};
    return control(native, Q_XGETQSTAT, subject, 0, &status) &&
           status.qs_flags & kinds[subject].enforced;
}

static enum err_code list(const struct native *native, QuotaRule__Subject subject, GArray *ids,
                          struct err *err)
{
    struct if_nextdqblk next = {0};
    for (uint32_t id = 0; id < UINT32_MAX; id = next.dqb_id + 1) {
        if (!control(native, Q_GETNEXTQUOTA, subject, id, &next))
            return errno == ENOENT ? ERR_NONE
                                   : err_sys(err, "cannot list the quotas of %s", native->device);
        g_array_append_val(ids, next.dqb_id);
    }
    return ERR_NONE;
}

static enum err_code read_quota(const struct native *native, const struct native_target *target,
                                struct native_quota *quota, struct err *err)
{
    struct if_dqblk found = {0};
    if (!control(native, Q_GETQUOTA, target->subject, target->id, &found) && errno != ENOENT)
        return err_sys(err, "cannot read the quota on %s", native->device);
    quota->bytes = found.dqb_curspace;
    quota->files = found.dqb_curinodes;
    quota->limits.bytes = found.dqb_bhardlimit * QIF_DQBLKSIZE;
    quota->limits.soft_bytes = found.dqb_bsoftlimit * QIF_DQBLKSIZE;
    quota->limits.files = found.dqb_ihardlimit;
    quota->limits.soft_files = found.dqb_isoftlimit;
    uint64_t end_s = found.dqb_btime && found.dqb_itime ? LESSER(found.dqb_btime, found.dqb_itime)
                                                        : found.dqb_btime + found.dqb_itime;
    quota->grace_end_ms = (int64_t)end_s * 1000;
    return ERR_NONE;
}

static enum err_code set(const struct native *native, const struct native_target *target,
                         const QuotaRule *limits, struct err *err)
{
    struct if_dqblk wanted = {
        .dqb_bhardlimit = limits->bytes / QIF_DQBLKSIZE,
        .dqb_bsoftlimit = limits->soft_bytes / QIF_DQBLKSIZE,
        .dqb_ihardlimit = limits->files,
        .dqb_isoftlimit = limits->soft_files,
        .dqb_valid = QIF_LIMITS,
    };
    if (!control(native, Q_SETQUOTA, target->subject, target->id, &wanted))
        return err_sys(err, "cannot set the quota on %s", native->device);
    return ERR_NONE;
}

static enum err_code set_grace(const struct native *native, QuotaRule__Subject subject,
                               int64_t grace_s, struct err *err)
{
    struct if_dqinfo wanted = {(uint64_t)grace_s, (uint64_t)grace_s, 0, IIF_BGRACE | IIF_IGRACE};
    if (!control(native, Q_SETINFO, subject, 0, &wanted))
        return err_sys(err, "cannot set the grace of %ss on %s", quota_subject_name(subject),
                       native->device);
    return ERR_NONE;
}

static bool join_project(int fd, uint32_t id, bool is_folder)
{
    struct fsxattr attributes;
    if (ioctl(fd, FS_IOC_FSGETXATTR, &attributes) < 0)
        return false;
    attributes.fsx_projid = id;
    attributes.fsx_xflags |= is_folder ? FS_XFLAG_PROJINHERIT : 0;
    return ioctl(fd, FS_IOC_FSSETXATTR, &attributes) == 0;
}

static bool enrol_file(int folder, const char *name, uint32_t id)
{
    AUTO_CLOSE int fd =
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd >= 0 && join_project(fd, id, false);
}

/* A folder joins after what is in it, so a run that is cut short is made again. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool enrol_tree(int folder, uint32_t id, unsigned depth)
{
    AUTO_STRLIST struct strlist names = {0};
    errno = ELOOP;
    if (depth > DEEPEST_PROJECT || !facts_list(folder, SIZE_MAX, &names))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct facts facts;
        if (!facts_read(folder, names.items[i], &facts) || facts.is_mount)
            continue;
        if (S_ISREG(facts.mode) && !enrol_file(folder, names.items[i], id) && !facts_is_gone(errno))
            return false;
        if (!S_ISDIR(facts.mode))
            continue;
        AUTO_CLOSE int child = facts_open_folder(folder, names.items[i], &facts);
        if (child < 0 ? !facts_is_gone(errno) : !enrol_tree(child, id, depth + 1))
            return false;
    }
    return join_project(folder, id, true);
}

static enum err_code enrol(UNUSED const struct native *native, struct native_target *project,
                           struct err *err)
{
    AUTO_CLOSE int fd = open(project->folder, O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC);
    struct fsxattr attributes;
    if (fd < 0 || ioctl(fd, FS_IOC_FSGETXATTR, &attributes) < 0)
        return err_sys(err, "cannot tell the project of %.800s", project->folder);
    if (!project->id)
        project->id = attributes.fsx_projid;
    if (project->id != attributes.fsx_projid && !enrol_tree(fd, project->id, 0))
        return err_sys(err, "cannot put all of %.800s in project %u", project->folder, project->id);
    return ERR_NONE;
}

const struct native_driver kernel_driver = {
    .is_on = is_on,
    .list = list,
    .enrol = enrol,
    .set_grace = set_grace,
    .read = read_quota,
    .set = set,
};
