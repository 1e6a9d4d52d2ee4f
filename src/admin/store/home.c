#include "admin/store/home.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/store/site_text.h"
#include "base/io.h"
#include "base/paths.h"
#include "site/limits.h"
#include "tls/authority.h"

static const struct heirloom {
    const char *name;
    size_t field;
} heirlooms[] = {
    {PATHS_SITE, offsetof(Manifest, site)},
    {PATHS_GRANT_KEY, offsetof(Manifest, grant_key)},
    {PATHS_AUTHORITY "/" AUTHORITY_KEY, offsetof(Manifest, authority_key)},
    {PATHS_AUTHORITY "/" AUTHORITY_CERTIFICATE, offsetof(Manifest, authority_certificate)},
};

static const struct heirloom authority_files[] = {
    {AUTHORITY_KEY, offsetof(Manifest, authority_key)},
    {AUTHORITY_CERTIFICATE, offsetof(Manifest, authority_certificate)},
    {AUTHORITY_SETTINGS, offsetof(Manifest, authority_settings)},
};

/* For work that is done as the controller. */
struct errand {
    struct home *home;
    Manifest *manifest;
};

static ProtobufCBinaryData *field_of(const Manifest *manifest, const struct heirloom *file)
{
    return (ProtobufCBinaryData *)((char *)manifest + file->field);
}

bool home_are_same(ProtobufCBinaryData a, ProtobufCBinaryData b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

void home_close(struct home *home)
{
    io_close(&home->pid_lock);
    cluster_close(&home->cluster);
    arena_free(&home->arena);
}

const char *home_file(struct home *home, const char *name)
{
    return arena_printf(&home->arena, "%s/%s", home->path, name);
}

static enum err_code find_owner(struct home *home, struct err *err)
{
    struct stat status;
    if (stat(home->store_folder, &status) < 0)
        return errno == ENOENT
                   ? err_set(err, ERR_NO_STORE,
                             "%s has no store; name a controller's folder with --dir", home->path)
                   : err_sys(err, "cannot examine %s", home->store_folder);
    home->uid = status.st_uid;
    home->gid = status.st_gid;
    if (geteuid() != 0 && geteuid() != home->uid)
        return err_set(err, ERR_DENIED, "only root and its owner (uid %u) may use %s", home->uid,
                       home->store_folder);
    return ERR_NONE;
}

static void set_path(struct home *home, const char *path)
{
    home->path = arena_strdup(&home->arena, path);
    home->store_folder = home_file(home, PATHS_STORE);
}

enum err_code home_find(struct home *home, const char *path, struct err *err)
{
    set_path(home, path);
    return find_owner(home, err);
}

enum err_code home_take(struct home *home, const char *path, struct err *err)
{
    struct cluster *cluster = &home->cluster;
    TRY(cluster_open(cluster, path, err));
    set_path(home, cluster->folder.path);
    const char *pid_path = cluster->controller.pid_path;
    home->pid_lock = open(pid_path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (home->pid_lock < 0)
        return err_sys(err, "cannot open %s", pid_path);
    if (flock(home->pid_lock, LOCK_SH | LOCK_NB) < 0)
        return err_set(err, ERR_TRY_LATER,
                       "a controller is running in %s; stop it first, with 'drover down'",
                       home->path);
    return ERR_NONE;
}

enum err_code home_make_store_folder(struct home *home, const char *user, struct err *err)
{
    if (access(home->store_folder, F_OK) == 0)
        return find_owner(home, err);
    const struct passwd *owner = user && geteuid() == 0 ? getpwnam(user) : NULL;
    if (user && geteuid() == 0 && !owner)
        return err_set(err, ERR_INVALID,
                       "there is no user '%.80s' to run the controller; make one, or name another "
                       "with --user",
                       user);
    TRY(io_make_folders(home->store_folder, 0700, err));
    if (owner && lchown(home->store_folder, owner->pw_uid, owner->pw_gid) < 0)
        return err_sys(err, "cannot give %s to %s", home->store_folder, user);
    TRY(io_sync_folder(home->path, err));
    return find_owner(home, err);
}

enum err_code home_as_controller(const struct home *home, home_work_fn *work, void *context,
                                 struct err *err)
{
    if (geteuid() == home->uid)
        return work(context, err);
    unsetenv("HOME"); /* or libpq would look for certificates in root's, and be refused */
    gid_t own_gid = getegid();
    if (setgroups(0, NULL) < 0 || setegid(home->gid) < 0 || seteuid(home->uid) < 0)
        return err_sys(err, "cannot act as uid %u", home->uid);
    enum err_code code = work(context, err);
    if (seteuid(0) < 0 || setegid(own_gid) < 0)
        return err_sys(err, "cannot act as root again");
    return code;
}

enum err_code home_read_given_file(struct home *home, const char *path, ProtobufCBinaryData *text,
                                   struct err *err)
{
    AUTO_BUF struct buf read = {0};
    TRY(io_read_file(path, SITE_MOST_BYTES, &read, err));
    *text =
        (ProtobufCBinaryData){read.len, arena_copy(&home->arena, buf_text(&read), read.len + 1)};
    return ERR_NONE;
}

enum err_code home_read_file(struct home *home, const char *path, ProtobufCBinaryData *text,
                             struct err *err)
{
    bool is_absent = access(path, F_OK) < 0 && errno == ENOENT;
    return is_absent ? ERR_NONE : home_read_given_file(home, path, text, err);
}

static enum err_code read_controllers_files(void *context, struct err *err)
{
    struct home *home = ((struct errand *)context)->home;
    Manifest *manifest = ((struct errand *)context)->manifest;
    TRY(home_read_file(home, home_file(home, PATHS_SITE_IN_FORCE), &manifest->site, err));
    TRY(home_read_file(home, home_file(home, PATHS_INHERITED_GRANT_KEY), &manifest->grant_key,
                       err));
    for (size_t i = 0; i < COUNT_OF(authority_files); i++) {
        const char *path = arena_printf(&home->arena, "%s/" PATHS_AUTHORITY "/%s", home->path,
                                        authority_files[i].name);
        TRY(home_read_file(home, path, field_of(manifest, &authority_files[i]), err));
    }
    return ERR_NONE;
}

enum err_code home_read(struct home *home, Manifest *manifest, struct err *err)
{
    const struct passwd *user = getpwuid(home->uid);
    manifest->controller_user = arena_strdup(&home->arena, user ? user->pw_name : "");
    TRY(home_as_controller(home, read_controllers_files, &(struct errand){home, manifest}, err));
    if (!manifest->site.data)
        TRY(home_read_file(home, home_file(home, PATHS_SITE), &manifest->site, err));
    if (!manifest->grant_key.data)
        TRY(home_read_file(home, home_file(home, PATHS_GRANT_KEY), &manifest->grant_key, err));
    return ERR_NONE;
}

enum err_code home_find_store(struct home *home, ProtobufCBinaryData site,
                              struct store_place *place, struct err *err)
{
    const char *database = NULL;
    const char *typed = NULL;
    ProtobufCBinaryData file = {0};
    TRY(site_text_database(site, &home->arena, &database, err));
    if (database && !home_read_file(home, home_file(home, PATHS_SITE), &file, err) &&
        !site_text_database(file, &home->arena, &typed, err) && typed)
        database = typed;
    *place = store_place_at(home->store_folder, database);
    return ERR_NONE;
}

static enum err_code furnish_authority(struct home *home, const Manifest *manifest, struct err *err)
{
    struct folder *folder = &home->cluster.folder;
    const char *staged = NULL;
    TRY(folder_stage_private(folder, PATHS_AUTHORITY, &staged, err));
    for (size_t i = 0; i < COUNT_OF(authority_files); i++) {
        const char *path = arena_printf(&home->arena, "%s/%s", staged, authority_files[i].name);
        const ProtobufCBinaryData *text = field_of(manifest, &authority_files[i]);
        TRY(pem_write_bytes(path, text->data, text->len, err));
        if (lchown(path, home->uid, home->gid) < 0)
            return err_sys(err, "cannot give %s to uid %u", path, home->uid);
    }
    if (lchown(staged, home->uid, home->gid) < 0)
        return err_sys(err, "cannot give %s to uid %u", staged, home->uid);
    return folder_commit_private(folder, PATHS_AUTHORITY, err);
}

static enum err_code put_in_force(void *context, struct err *err)
{
    struct home *home = ((struct errand *)context)->home;
    const Manifest *manifest = ((struct errand *)context)->manifest;
    unlink(home_file(home, PATHS_INHERITED_GRANT_KEY));
    unlink(home_file(home, PATHS_SITE_SEEN));
    return pem_write_bytes(home_file(home, PATHS_SITE_IN_FORCE), manifest->site.data,
                           manifest->site.len, err);
}

enum err_code home_furnish(struct home *home, const Manifest *manifest,
                           ProtobufCBinaryData site_file, struct err *err)
{
    struct folder *folder = &home->cluster.folder;
    if (manifest->authority_key.len && !home->cluster.is_head)
        TRY(furnish_authority(home, manifest, err));
    if (manifest->grant_key.len)
        TRY(pem_write_bytes(home_file(home, PATHS_GRANT_KEY), manifest->grant_key.data,
                            manifest->grant_key.len, err));
    TRY(folder_replace(folder, PATHS_SITE, &(struct buf){(char *)site_file.data, site_file.len},
                       err));
    return home_as_controller(home, put_in_force, &(struct errand){home, (Manifest *)manifest},
                              err);
}

bool home_take_heirloom(struct home *home, Manifest *manifest, const struct change *change)
{
    if (change->kind != CHANGE_PUT_RECORD || change->record_kind != RECORD_HEIRLOOM)
        return false;
    const char *name = arena_strndup(&home->arena, change->name.data, change->name.length);
    for (size_t i = 0; i < COUNT_OF(heirlooms); i++)
        if (g_str_equal(name, heirlooms[i].name))
            *field_of(manifest, &heirlooms[i]) = (ProtobufCBinaryData){
                change->body.length,
                (uint8_t *)arena_strndup(&home->arena, change->body.data, change->body.length)};
    return true;
}

enum err_code home_give_heirlooms(const Manifest *manifest, struct transfer_fill *fill,
                                  struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(heirlooms); i++) {
        const ProtobufCBinaryData *text = field_of(manifest, &heirlooms[i]);
        struct change put = {CHANGE_PUT_RECORD,
                             RECORD_HEIRLOOM,
                             {heirlooms[i].name, strlen(heirlooms[i].name)},
                             {text->data, text->len}};
        if (text->len > 0)
            TRY(transfer_fill_add(fill, &put, err));
    }
    return ERR_NONE;
}
