#include "net/privilege.h"

#include <grp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/alloc.h"

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const gid_t *)a, *(const gid_t *)b);
}

static bool has_groups(const Owner *owner)
{
    size_t count = owner->n_groups;
    AUTO_FREE gid_t *held = xcalloc(count + 1, sizeof *held);
    AUTO_FREE gid_t *wanted = xcalloc(count + 1, sizeof *wanted);
    if (getgroups((int)count + 1, held) != (int)count)
        return false;
    for (size_t i = 0; i < count; i++)
        wanted[i] = owner->groups[i];
    qsort(held, count, sizeof *held, by_number);
    qsort(wanted, count, sizeof *wanted, by_number);
    return memcmp(held, wanted, count * sizeof *held) == 0;
}

/* `get` is getresuid or getresgid. */
static bool all_ids_are(int (*get)(id_t *, id_t *, id_t *), id_t wanted)
{
    id_t real = ~wanted;
    id_t effective = ~wanted;
    id_t saved = ~wanted;
    return get(&real, &effective, &saved) == 0 && real == wanted && effective == wanted &&
           saved == wanted;
}

/* Root in a user namespace may not set its groups, even to what they are. */
static enum err_code take_groups(const Owner *owner, struct err *err)
{
    if (!has_groups(owner) && setgroups(owner->n_groups, owner->groups) < 0)
        return err_sys(err, "cannot become uid %u: setgroups", owner->uid);
    return ERR_NONE;
}

enum err_code privilege_borrow_access(const Owner *owner, struct err *err)
{
    TRY(take_groups(owner, err));
    /* Each returns the id as it was, and reports no failure. */
    setfsgid(owner->gid);
    setfsuid(owner->uid);
    if ((gid_t)setfsgid(owner->gid) != owner->gid || (uid_t)setfsuid(owner->uid) != owner->uid)
        return err_set(err, ERR_DENIED, "cannot reach files as uid %u", owner->uid);
    return ERR_NONE;
}

void privilege_return_access(void)
{
    setfsuid(geteuid());
    setfsgid(getegid());
}

enum err_code privilege_drop(const Owner *owner, struct err *err)
{
    uid_t uid = owner->uid;
    gid_t gid = owner->gid;
    if (geteuid() != 0) {
        if (all_ids_are(getresuid, uid))
            return ERR_NONE;
        return err_set(err, ERR_DENIED, "cannot become uid %u: the agent runs as uid %u, not root",
                       uid, geteuid());
    }

    TRY(take_groups(owner, err));
    if (setresgid(gid, gid, gid) < 0)
        return err_sys(err, "cannot become uid %u: setresgid to %u", uid, gid);
    if (setresuid(uid, uid, uid) < 0)
        return err_sys(err, "cannot become uid %u: setresuid", uid);

    if (!has_groups(owner) || !all_ids_are(getresgid, gid) || !all_ids_are(getresuid, uid))
        return err_set(err, ERR_DENIED, "cannot become uid %u: the change did not take effect",
                       uid);
    if (uid != 0 && setuid(0) == 0)
        return err_set(err, ERR_DENIED, "cannot become uid %u: the change could be undone", uid);
    return ERR_NONE;
}
