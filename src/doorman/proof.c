/* proof.c - who a knock is from: by a password, the sign-on proxy, or a pass. */
#include <fcntl.h>
#include <grp.h>
#include <openssl/crypto.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/nobody.h"
#include "base/strlist.h"
#include "base/text.h"
#include "doorman/doorman.h"
#include "net/client.h"
#include "net/portal_user.h"

enum {
    SHORTEST_PROXY_SECRET = 32,
    LONGEST_PROXY_SECRET = 4096,
};

static void describe(const struct passwd *entry, struct arena *arena, Owner *user)
{
    user->uid = entry->pw_uid;
    user->gid = entry->pw_gid;
    user->user_name = arena_strdup(arena, entry->pw_name);
    user->home = arena_strdup(arena, entry->pw_dir);
    user->shell = arena_strdup(arena, *entry->pw_shell ? entry->pw_shell : "/bin/sh");
    int count = 0;
    while (getgrouplist(user->user_name, user->gid, user->groups, &count) < 0)
        user->groups = arena_alloc(arena, (size_t)count * sizeof *user->groups);
    user->n_groups = (size_t)count;
}

static enum err_code check_shell(const Owner *user, struct err *err)
{
    static char *const closed[] = {"nologin", "false"};
    if (strings_contain(closed, COUNT_OF(closed), basename(user->shell)))
        return err_set(err, ERR_DENIED, "the shell of %s is %s", user->user_name, user->shell);
    return ERR_NONE;
}

/* Root and the system's users come in only with a token that they have made for themselves. */
static enum err_code find_person(const DoorSettings *settings, const char *name,
                                 struct arena *arena, Owner *user, struct err *err)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry)
        return err_set(err, ERR_DENIED, "there is no such user");
    describe(entry, arena, user);
    if (user->uid == 0 || user->uid < settings->lowest_uid || user->uid == NOBODY_ID ||
        portal_user_is(settings->portal_user, user->uid))
        return err_set(err, ERR_DENIED, "%s is a system user", user->user_name);
    if (geteuid() != 0 && user->uid != geteuid())
        return err_set(err, ERR_DENIED, "this cluster serves only uid %u", geteuid());
    return check_shell(user, err);
}

static enum err_code check_account(const DoorSettings *settings, const Knock *knock,
                                   const Owner *user, struct arena *arena, struct err *err)
{
    /* The owner of the cluster is let in whatever PAM thinks, as by its socket. */
    if (user->uid == geteuid())
        return ERR_NONE;
    TRY(check_shell(user, err));
    const char *name = user->user_name;
    return pam_check(settings, &name, NULL, knock->address, arena, err);
}

/* A name that is no user's may be a password in the wrong box, so it is not logged. */
static enum err_code log_and_hide(const char *way, const char *name, const Knock *knock,
                                  const char *refusal, struct err *err)
{
    log_warning("refused %s of %s%s%s: %s", way, getpwnam(name) ? name : "an unknown user",
                *knock->address ? " from " : "", knock->address, err->message);
    if (err->code == ERR_DENIED)
        return err_set(err, ERR_DENIED, "%s", refusal);
    return err_set(err, ERR_SYSTEM,
                   "logging in does not work on this node; the cause is in the agent's log");
}

enum err_code proof_by_password(const DoorSettings *settings, const Knock *knock,
                                struct arena *arena, Owner *user, struct err *err)
{
    if (!settings->takes_passwords || geteuid() != 0)
        return err_set(err, ERR_DENIED, "this portal takes no passwords");
    /* For one who cannot come in PAM is asked about nobody, so that the refusal takes as long as
     * any other, and root's password is never tried. */
    struct err unfit;
    bool is_fit = !find_person(settings, knock->user, arena, user, &unfit);
    const char *name = is_fit ? knock->user : "drover-no-such-user";
    enum err_code code =
        pam_check(settings, &name, is_fit ? knock->secret : "-", knock->address, arena, err);
    if (!is_fit && code != ERR_SYSTEM) {
        *err = unfit;
        code = unfit.code;
    }
    if (code || find_person(settings, name, arena, user, err))
        return log_and_hide("the password", knock->user, knock,
                            "the user name or the password is wrong, or the account is closed",
                            err);
    return ERR_NONE;
}

static enum err_code check_proxy(const char *path, const char *offered, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return err_sys(err, "cannot read %s", path);
    if (facts.st_uid != geteuid() || facts.st_mode & (S_IRWXG | S_IRWXO))
        return err_set(err, ERR_SYSTEM, "%s must belong to uid %u, and have the mode 0600", path,
                       geteuid());
    AUTO_BUF struct buf text = {0};
    TRY(io_read_all(fd, path, LONGEST_PROXY_SECRET, &text, err));
    const char *secret = buf_text(&text);
    secret += text_starts_with(secret, TEXT_BYTE_ORDER_MARK) ? strlen(TEXT_BYTE_ORDER_MARK) : 0;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, secret, " \t\r\n");
    size_t length = words.count == 1 ? strlen(words.items[0]) : 0;
    if (length < SHORTEST_PROXY_SECRET)
        return err_set(err, ERR_SYSTEM, "%s must hold one word of at least %d characters", path,
                       SHORTEST_PROXY_SECRET);
    if (strlen(offered) != length || CRYPTO_memcmp(offered, words.items[0], length) != 0)
        return err_set(err, ERR_DENIED, "the proxy's secret is wrong");
    return ERR_NONE;
}

enum err_code proof_by_proxy(const DoorSettings *settings, const Knock *knock, struct arena *arena,
                             Owner *user, struct err *err)
{
    static const char way[] = "the proxy's log-in";
    if (!*settings->proxy_header)
        return err_set(err, ERR_DENIED, "this portal has no sign-on proxy");
    if (check_proxy(settings->proxy_secret_file, knock->secret, err))
        return log_and_hide(way, knock->user, knock, "the request is not from the sign-on proxy",
                            err);
    if (find_person(settings, knock->user, arena, user, err) ||
        check_account(settings, knock, user, arena, err))
        return log_and_hide(way, knock->user, knock,
                            "you have no account on this cluster, or it is closed", err);
    return ERR_NONE;
}

enum err_code proof_by_pass(const DoorSettings *settings, const Knock *knock, struct arena *arena,
                            Owner *user, const Pass **pass, struct err *err)
{
    CheckPass check = CHECK_PASS__INIT;
    check.secret = (ProtobufCBinaryData){strlen(knock->secret), (uint8_t *)knock->secret};
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHECK_PASS, &check, arena, &reply, err));
    if (reply->passes->n_passes != 1)
        return err_set(err, ERR_SYSTEM, "the controller's reply holds no token");
    *pass = reply->passes->passes[0];

    /* By both name and number, since either may have gone to someone else since. */
    const struct passwd *entry = getpwnam((*pass)->user);
    struct passwd nameless = {(*pass)->user, "", geteuid(), getegid(), "", "/", ""};
    if (!entry && (*pass)->uid == geteuid())
        entry = &nameless;
    if (!entry || entry->pw_uid != (*pass)->uid)
        return err_set(err, ERR_DENIED, "the token's user, %s, is not known on this node",
                       (*pass)->user);
    describe(entry, arena, user);
    if (knock->kind != KNOCK__KIND__LOG_OUT && check_account(settings, knock, user, arena, err))
        return log_and_hide("a token", user->user_name, knock, "your account is closed", err);
    return ERR_NONE;
}
