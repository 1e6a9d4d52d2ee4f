#include "net/custody.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/strlist.h"

enum {
    MOST_WAYS = 100,
    OTHERS_WRITE = S_IWGRP | S_IWOTH,
};

static enum err_code note_target(const char *link, struct strlist *ways, struct err *err)
{
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) < 0)
        return err_sys(err, "cannot examine %s", link);
    int above = *target == '/' ? 0 : (int)(strrchr(link, '/') - link) + 1;
    AUTO_FREE char *way = xasprintf("%.*s%s", above, link, target);
    if (!strings_contain(ways->items, ways->count, way))
        strlist_add(ways, way);
    return ERR_NONE;
}

static enum err_code check_entry(const char *path, struct strlist *ways, struct err *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return err_sys(err, "cannot examine %s", path);
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return err_set(err, ERR_DENIED, "uid %u owns %s", status.st_uid, path);
    if (S_ISLNK(status.st_mode))
        return note_target(path, ways, err);
    /* In a sticky folder nobody else can replace the next entry, which is checked too. */
    bool is_sticky = S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX;
    if (!is_sticky && status.st_mode & OTHERS_WRITE)
        return err_set(err, ERR_DENIED, "others can write to %s", path);
    return ERR_NONE;
}

static enum err_code check_way(const char *path, struct strlist *ways, struct err *err)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *part = xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
        TRY(check_entry(part, ways, err));
    }
    return check_entry(path, ways, err);
}

/* Each link adds a way to check: one in the middle of a chain is in neither end's path. */
enum err_code custody_check(const char *path, struct err *err)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return err_sys(err, "cannot find %s", path);
    AUTO_STRLIST struct strlist ways = {0};
    strlist_add(&ways, path);
    for (size_t i = 0; i < ways.count; i++) {
        if (i == MOST_WAYS)
            return err_set(err, ERR_DENIED, "too many links lead to %s", path);
        TRY(check_way(ways.items[i], &ways, err));
    }
    if (status.st_mode & OTHERS_WRITE)
        return err_set(err, ERR_DENIED, "others can write to %s", path);
    return ERR_NONE;
}
