#include "fs/purge/vault.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/compare.h"
#include "base/io.h"
#include "base/number.h"
#include "base/random.h"
#include "fs/purge/purge_list.h"

enum {
    MOST_IN_A_GATE = 10000
};

enum err_code vault_list_owners(const struct root *root, GArray **owners, struct err *err)
{
    AUTO_CLOSE int users = facts_open_beneath(root->own, ROOT_USERS_FOLDER);
    AUTO_STRLIST struct strlist names = {0};
    if (users < 0 || !facts_list(users, SIZE_MAX, &names))
        return err_sys(err, "cannot list %.800s/" ROOT_OWN_FOLDER "/" ROOT_USERS_FOLDER,
                       root->path);
    *owners = g_array_new(false, false, sizeof(uint32_t));
    for (size_t i = 0; i < names.count; i++) {
        const char *cursor = names.items[i];
        uint64_t uid = 0;
        if (number_scan(&cursor, &uid) && !*cursor && uid < UINT32_MAX)
            g_array_append_vals(*owners, &(uint32_t){(uint32_t)uid}, 1);
    }
    g_array_sort(*owners, compare_uint32);
    return ERR_NONE;
}

static int open_gate(const struct root *root, uint32_t uid)
{
    AUTO_FREE char *path = xasprintf(ROOT_USERS_FOLDER "/%" PRIu32, uid);
    return facts_open_beneath(root->own, path);
}

static int open_if_trusted(const struct root *root, int gate, const char *name)
{
    struct facts facts;
    AUTO_CLOSE int fd = facts_open_folder(gate, name, &facts);
    if (fd < 0)
        return -1;
    errno = ENOENT;
    return facts.uid == root->keeper && !(facts.mode & 022) ? io_take(&fd) : -1;
}

static bool find_vault(const struct root *root, int gate, int *vault)
{
    AUTO_STRLIST struct strlist names = {0};
    if (!facts_list(gate, MOST_IN_A_GATE, &names))
        return false;
    for (size_t i = 0; i < names.count && *vault < 0; i++)
        if ((*vault = open_if_trusted(root, gate, names.items[i])) < 0 && !facts_is_gone(errno))
            return false;
    errno = EMLINK;
    return *vault >= 0 || names.count < MOST_IN_A_GATE;
}

static enum err_code fail(const struct root *root, uint32_t uid, struct err *err)
{
    return err_sys(err, "cannot use %.800s/" ROOT_OWN_FOLDER "/" ROOT_USERS_FOLDER "/%" PRIu32,
                   root->path, uid);
}

enum err_code vault_open(const struct root *root, uint32_t uid, int *vault, struct err *err)
{
    *vault = -1;
    AUTO_CLOSE int gate = open_gate(root, uid);
    if (gate < 0 ? errno != ENOENT : !find_vault(root, gate, vault))
        return fail(root, uid, err);
    return ERR_NONE;
}

int vault_make_private_folder(int parent, const char *name, uint32_t uid)
{
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return -1;
    struct facts facts;
    AUTO_CLOSE int fd = facts_open_folder(parent, name, &facts);
    if (fd < 0 || (facts.uid != uid && fchown(fd, uid, (gid_t)-1) < 0))
        return -1;
    /* Its owner may have opened it to others. */
    return (facts.mode & ACCESSPERMS) == 0700 || fchmod(fd, 0700) == 0 ? io_take(&fd) : -1;
}

enum err_code vault_make(const struct root *root, uint32_t uid, int *vault, struct err *err)
{
    *vault = -1;
    struct facts facts;
    AUTO_CLOSE int users = facts_open_folder(root->own, ROOT_USERS_FOLDER, &facts);
    AUTO_CLOSE int gate =
        users < 0 ? -1 : vault_make_private_folder(users, numeral_of(uid).text, uid);
    if (gate < 0 || !find_vault(root, gate, vault))
        return fail(root, uid, err);
    if (*vault >= 0)
        return ERR_NONE;
    uint32_t unguessed = 0;
    random_fill(&unguessed, sizeof unguessed);
    AUTO_FREE char *name = xasprintf("vault.%08" PRIx32, unguessed);
    if (mkdirat(gate, name, 0755) < 0 || (*vault = open_if_trusted(root, gate, name)) < 0 ||
        fsync(gate) < 0 || fsync(users) < 0)
        return fail(root, uid, err);
    return ERR_NONE;
}
