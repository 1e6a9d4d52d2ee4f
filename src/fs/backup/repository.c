#include "fs/backup/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/random.h"
#include "fs/backup/restic.h"
#include "fs/cluster.h"

enum {
    PASSWORD_BYTES = 32
};

static enum err_code write_password(int fd, const char *path, struct err *err)
{
    uint8_t secret[PASSWORD_BYTES];
    random_fill(secret, sizeof secret);
    g_autofree char *text = g_base64_encode(secret, sizeof secret);
    if (!io_write_all(fd, text, strlen(text)) || fsync(fd) < 0)
        return err_sys(err, "cannot write the password file %.800s", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return io_sync_folder(folder, err);
}

static enum err_code make_password_if_absent(const char *path, bool *is_new, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? ERR_NONE
                               : err_sys(err, "cannot make the password file %.800s", path);
    enum err_code code = write_password(fd, path, err);
    if (code)
        unlink(path);
    *is_new = !code;
    return code;
}

/* restic has no status for it, and its words depend on the kind of repository. */
static bool says_it_exists(const char *complaint)
{
    return strstr(complaint, "config file already exists") ||
           strstr(complaint, "already initialized");
}

static enum err_code run_init(const FileSystem *filesystem, const char *cluster, struct err *err)
{
    AUTO_RESTIC struct restic restic = {0};
    TRY(restic_open(filesystem, cluster, &restic, err));
    if (!restic_run(&restic, TOOL_WORDS("init"), err))
        return ERR_NONE;
    return says_it_exists(err->message) ? ERR_EXISTS : err->code;
}

/* Another --init may have just made the repository with this very password. */
static bool is_wrong_password(const FileSystem *filesystem, const char *cluster)
{
    AUTO_RESTIC struct restic restic = {0};
    struct err err;
    return !restic_open(filesystem, cluster, &restic, &err) &&
           restic_run(&restic, TOOL_WORDS("cat", "config"), &err) &&
           strstr(err.message, "wrong password");
}

enum err_code repository_make(const FileSystem *filesystem, const char *cluster, struct err *err)
{
    const char *password = filesystem->backup->password_file;
    bool is_new_password = false;
    if (*password)
        TRY(make_password_if_absent(password, &is_new_password, err));
    enum err_code code = run_init(filesystem, cluster, err);
    if (code == ERR_EXISTS && is_new_password && is_wrong_password(filesystem, cluster)) {
        /* It opens nothing, and could be copied over the one that does. */
        unlink(password);
        return err_set(err, ERR_EXISTS,
                       "'%s' has a repository already; copy its password file to %.800s on this "
                       "node",
                       filesystem->name, password);
    }
    if (code == ERR_EXISTS)
        return err_set(err, ERR_EXISTS,
                       "'%s' has a repository already; 'drover fs backup %s' makes a backup",
                       filesystem->name, filesystem->name);
    /* After any other failure it is kept, since the repository may be partly made. */
    if (is_new_password)
        printf("Made the password file %s.\nKeep a copy away from the cluster: without it, no "
               "backup can be read.\n",
               password);
    TRY(code);
    cluster_audit(OUTSIDE_DEED__KIND__FS_BACKUP, filesystem->name, "--init");
    printf("Made the repository of '%s'.\n", filesystem->name);
    return ERR_NONE;
}
