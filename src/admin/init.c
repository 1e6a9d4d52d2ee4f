/* init.c - `drover init`: making this machine a head, with the authority that nodes join under. */
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "admin/access.h"
#include "admin/commands.h"
#include "admin/detect.h"
#include "admin/strangers.h"
#include "base/duration.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "tls/authority.h"
#include "tls/tcp.h"
#include "tls/token.h"

#define SERVICE_USER "drover"

enum {
    SHORTEST_LIFE_S = 3
};

struct account {
    uid_t uid;
    gid_t gid;
};

static enum err_code choose_account(const char *name, struct account *account, struct err *err)
{
    *account = (struct account){geteuid(), getegid()};
    if (!name && geteuid() != 0)
        return ERR_NONE;
    const struct passwd *user = getpwnam(name ? name : SERVICE_USER);
    if (!user && name)
        return err_set(err, ERR_INVALID, "there is no user '%.80s'", name);
    if (!user)
        return err_set(err, ERR_INVALID,
                       "the controller runs without root, and needs a user: make one with 'useradd "
                       "--system " SERVICE_USER "', or name another with --user");
    if (geteuid() != 0 && user->pw_uid != geteuid())
        return err_set(err, ERR_DENIED, "only root can run the controller as another user");
    if (user->pw_uid == 0)
        say_warning("the controller will run as root, which it does not need");
    *account = (struct account){user->pw_uid, user->pw_gid};
    return ERR_NONE;
}

static enum err_code choose_addresses(const char *listen, struct authority *authority,
                                      struct err *err)
{
    bool everywhere = !listen || strcmp(listen, "0.0.0.0") == 0 || strcmp(listen, "::") == 0;
    authority->listen = g_strdup(listen);
    authority->address = g_strdup(everywhere ? g_get_host_name() : listen);
    if (!token_can_carry(authority->address))
        return err_set(err, ERR_INVALID, "'%.80s' is not a host name or an IP address",
                       authority->address);
    AUTO_CLOSE int trial = -1;
    return tcp_listen(listen, CONTROLLER_PORT, &trial, err);
}

static enum err_code choose_life(const char *text, struct authority *authority, struct err *err)
{
    if (duration_parse(text ? text : "365d", &authority->certificate_life_s, err))
        return err_prefix(err, "--certificate-life");
    if (authority->certificate_life_s < SHORTEST_LIFE_S)
        return err_set(err, ERR_INVALID, "--certificate-life must be at least %d seconds",
                       SHORTEST_LIFE_S);
    return ERR_NONE;
}

static enum err_code check_unused(struct cluster *cluster, struct err *err)
{
    if (cluster->is_head)
        return err_set(err, ERR_INVALID,
                       "%s is set up already; 'drover up' starts it, and takes a new --site",
                       cluster->folder.path);
    if (cluster->is_joined || folder_has(&cluster->folder, PATHS_SPOOL))
        return err_set(err, ERR_INVALID, "%s holds another cluster; choose a new folder with --dir",
                       cluster->folder.path);
    return ERR_NONE;
}

static enum err_code hand_over(const char *path, struct account account, struct err *err)
{
    if (lchown(path, account.uid, account.gid) < 0)
        return err_sys(err, "cannot give %s to uid %u", path, account.uid);
    return ERR_NONE;
}

/* The authority comes last, since it is what marks the folder as set up. */
static enum err_code install(struct folder *folder, const struct buf *site,
                             const struct authority *authority, struct account account,
                             struct err *err)
{
    static const char *const files[] = {AUTHORITY_KEY, AUTHORITY_CERTIFICATE, AUTHORITY_SETTINGS,
                                        "."};
    TRY(folder_replace(folder, PATHS_SITE, site, err));
    TRY(io_make_folders(folder_file(folder, PATHS_STORE), 0700, err));
    TRY(hand_over(folder_file(folder, PATHS_STORE), account, err));
    const char *staged = NULL;
    TRY(folder_stage_private(folder, PATHS_AUTHORITY, &staged, err));
    TRY(authority_save(authority, staged, err));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        TRY(hand_over(arena_printf(&folder->arena, "%s/%s", staged, files[i]), account, err));
    return folder_commit_private(folder, PATHS_AUTHORITY, err);
}

static enum err_code make_authority(const char *path, struct buf *text, struct authority *authority,
                                    struct err *err)
{
    struct site *site = NULL;
    TRY(detect_read_given(path, text, &site, err));
    enum err_code code = authority_create(authority, site->cluster, err);
    strangers_warn(site, NULL);
    site_free(site);
    return code;
}

static void say_standby(const Health *health)
{
    say("This head is a standby of cluster %s, which %s leads. Nodes find it by themselves.",
        health->cluster, health->host);
    if (health->silent_nodes > 0)
        say_warning("%u node%s not connected, and only %s can tell nodes of this standby; keep it "
                    "leading until 'drover doctor' finds every link",
                    health->silent_nodes, health->silent_nodes == 1 ? " is" : "s are",
                    health->host);
}

enum err_code init_run(const struct arguments *arguments, struct err *err)
{
    if (!arguments->site)
        return err_set(err, ERR_INVALID, "name the site file with --site");
    AUTO_BUF struct buf site = {0};
    AUTO_AUTHORITY struct authority authority = {0};
    struct account account;
    TRY(make_authority(arguments->site, &site, &authority, err));
    TRY(choose_life(arguments->certificate_life, &authority, err));
    TRY(choose_account(arguments->user, &account, err));

    AUTO_FREE char *path = NULL;
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(folder_choose(arguments->folder, &path, err));
    TRY(cluster_open(&cluster, path, err));
    TRY(check_unused(&cluster, err));
    TRY(choose_addresses(arguments->listen, &authority, err));
    TRY(install(&cluster.folder, &site, &authority, account, err));
    cluster.is_head = true;
    TRY(access_write_env(&cluster, err));
    access_warn_if_not_for_all(&cluster);
    Health *health = NULL;
    TRY(cluster_start(&cluster, NULL, &health, err));

    if (health->is_standby) {
        say_standby(health);
        return ERR_NONE;
    }
    say("The controller of cluster %s is up at %s, port %d, as uid %u.", health->cluster,
        authority.address, CONTROLLER_PORT, account.uid);
    say("Next, for each node of the site:");
    say("  drover token --dir %s NODE | ssh root@NODE drover join", cluster.folder.path);
    return ERR_NONE;
}
