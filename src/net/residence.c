#include "net/residence.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/paths.h"

struct claim {
    char *path;
    char own[HOST_NAME_MAX + 1];
    char holder[HOST_NAME_MAX + 1]; /* empty if there is none */
};

static void claim_free(struct claim *claim)
{
    free(claim->path);
}

#define AUTO_CLAIM __attribute__((cleanup(claim_free)))

static struct claim read_claim(const char *folder)
{
    struct claim claim = {xasprintf("%s/" PATHS_HOST, folder)};
    gethostname(claim.own, sizeof claim.own - 1);
    UNUSED ssize_t length = readlink(claim.path, claim.holder, sizeof claim.holder - 1);
    return claim;
}

static bool is_anothers(const struct claim *claim)
{
    return *claim->holder && strcmp(claim->holder, claim->own) != 0;
}

static enum err_code check(const char *folder, const struct claim *claim, struct err *err)
{
    if (!is_anothers(claim))
        return ERR_NONE;
    AUTO_FREE char *clock_path = xasprintf("%s/" PATHS_LOCK, folder);
    struct stat now;
    struct stat renewed;
    if (utimensat(AT_FDCWD, clock_path, NULL, 0) < 0 || stat(clock_path, &now) < 0 ||
        lstat(claim->path, &renewed) < 0)
        return err_sys(err, "cannot tell whether %s still uses %s", claim->holder, folder);
    if (now.st_mtime - renewed.st_mtime > RESIDENCE_LAPSE_S)
        return ERR_NONE;
    return err_set(err, ERR_DENIED,
                   "the cluster in %s runs on %s, so use it or stop it there; if it has died, the "
                   "folder is free %d seconds later",
                   folder, claim->holder, RESIDENCE_LAPSE_S);
}

enum err_code residence_check(const char *folder, struct err *err)
{
    AUTO_CLAIM struct claim claim = read_claim(folder);
    return check(folder, &claim, err);
}

enum err_code residence_claim(const char *folder, struct err *err)
{
    AUTO_CLAIM struct claim claim = read_claim(folder);
    TRY(check(folder, &claim, err));
    if (is_anothers(&claim))
        unlink(claim.path);
    if (symlink(claim.own, claim.path) < 0 && errno != EEXIST)
        return err_sys(err, "cannot create %s", claim.path);
    return residence_renew(folder, err);
}

enum err_code residence_renew(const char *folder, struct err *err)
{
    AUTO_CLAIM struct claim claim = read_claim(folder);
    if (is_anothers(&claim))
        return err_set(err, ERR_DENIED, "%s has taken over the folder %s", claim.holder, folder);
    utimensat(AT_FDCWD, claim.path, NULL, AT_SYMLINK_NOFOLLOW);
    return ERR_NONE;
}

void residence_leave(const char *folder)
{
    AUTO_CLAIM struct claim claim = read_claim(folder);
    if (!is_anothers(&claim))
        unlink(claim.path);
}
