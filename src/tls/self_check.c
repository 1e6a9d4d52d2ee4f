#include "tls/self_check.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/paths.h"
#include "model/wire.h"
#include "tls/authority.h"
#include "tls/credentials.h"
#include "tls/tcp.h"

enum {
    LARGEST_FILE_BYTES = 16 << 10
};

struct survey {
    Vitals *vitals;
    struct arena *arena;
};

static char *path_of(struct survey survey, const char *name)
{
    return arena_printf(survey.arena, "%s/%s", survey.vitals->folder, name);
}

static bool has(struct survey survey, const char *name)
{
    return access(path_of(survey, name), F_OK) == 0;
}

/* Empty if it cannot be read. */
static char *read_text(struct survey survey, const char *name)
{
    AUTO_BUF struct buf text = {0};
    struct err ignored;
    if (io_read_file(path_of(survey, name), LARGEST_FILE_BYTES, &text, &ignored))
        return "";
    return g_strchomp(arena_strdup(survey.arena, buf_text(&text)));
}

/* See net/daemon.h. */
static bool is_stopped(struct survey survey, const char *daemon)
{
    const char *path = path_of(survey, arena_printf(survey.arena, "%s.pid", daemon));
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return errno == ENOENT;
    /* Closing would not unlock it, if another thread had forked meanwhile. */
    return flock(fd, LOCK_SH | LOCK_NB) == 0 && flock(fd, LOCK_UN) == 0;
}

static void find_stopped(struct survey survey)
{
    Vitals *vitals = survey.vitals;
    bool is_head = has(survey, PATHS_AUTHORITY);
    bool is_joined = has(survey, PATHS_CREDENTIALS);
    vitals->is_alone = !is_head && !is_joined;
    const struct {
        char *name;
        bool belongs;
    } daemons[] = {
        {"controller", is_head || !is_joined},
        {"agent", is_joined || !is_head},
        {"portal", has(survey, PATHS_PORTAL_WANTED) || has(survey, PATHS_PORTAL_ADDRESS)},
    };
    for (size_t i = 0; i < COUNT_OF(daemons); i++)
        if (daemons[i].belongs && is_stopped(survey, daemons[i].name))
            ARENA_PUSH(survey.arena, vitals->stopped, vitals->n_stopped, daemons[i].name);
}

static void find_open_keys(struct survey survey)
{
    static const char *const keys[] = {PATHS_AUTHORITY "/" AUTHORITY_KEY,
                                       PATHS_CREDENTIALS "/" CREDENTIALS_KEY, PATHS_GRANT_KEY,
                                       PATHS_INHERITED_GRANT_KEY, PATHS_PORTAL_TOKEN};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *path = path_of(survey, keys[i]);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_mode & (S_IRWXG | S_IRWXO))
            ARENA_PUSH(survey.arena, survey.vitals->open_keys, survey.vitals->n_open_keys, path);
    }
}

static void read_certificate(struct survey survey)
{
    static const char name[] = PATHS_CREDENTIALS "/" CREDENTIALS_CERTIFICATE;
    if (access(path_of(survey, PATHS_CREDENTIALS), X_OK) < 0)
        return;
    g_autoptr(X509) certificate = pem_parse_certificate(read_text(survey, name));
    if (!certificate) {
        survey.vitals->certificate_trouble =
            arena_printf(survey.arena, "%s holds no certificate", path_of(survey, name));
        return;
    }
    survey.vitals->certificate_issued_s = certificate_issued_s(certificate);
    survey.vitals->certificate_expiry_s = certificate_expiry_s(certificate);
}

Vitals *self_check_folder(const char *folder, struct arena *arena)
{
    Vitals *vitals = wire_new(arena, &vitals__descriptor);
    struct survey survey = {vitals, arena};
    vitals->folder = arena_strdup(arena, folder);
    vitals->version = DROVER_VERSION;
    find_stopped(survey);
    find_open_keys(survey);
    read_certificate(survey);
    vitals->containment_lacks = read_text(survey, PATHS_CONTAINMENT_LACKS);
    struct statvfs space;
    /* The store may be a file system of its own. */
    vitals->knows_space =
        statvfs(has(survey, PATHS_STORE) ? path_of(survey, PATHS_STORE) : folder, &space) == 0 &&
        space.f_blocks > 0;
    if (vitals->knows_space)
        vitals->free_mib = space.f_bavail * space.f_frsize >> 20;
    vitals->clock_ms = clock_wall_ms();
    return vitals;
}

/* Nothing is sent or trusted, so the certificate is read and not verified. */
static enum err_code read_expiry(int fd, int64_t *expiry_s, struct err *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = context ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    ERR_clear_error();
    const X509 *certificate =
        ssl && SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1 ? SSL_get0_peer_certificate(ssl) : NULL;
    enum err_code code = ERR_NONE;
    if (certificate)
        *expiry_s = certificate_expiry_s(certificate);
    else
        code = err_set(err, ERR_UNREACHABLE, "it makes no TLS handshake");
    ERR_clear_error();
    SSL_free(ssl);
    return code;
}

static void try_portal(struct survey survey, int patience_ms)
{
    const char *address = read_text(survey, PATHS_PORTAL_ADDRESS);
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_NONE, NULL);
    if (!uri || !g_uri_get_host(uri) || is_stopped(survey, "portal"))
        return;
    AUTO_CLOSE int fd = -1;
    struct err err;
    if (tcp_reach(g_uri_get_host(uri), (uint16_t)g_uri_get_port(uri), patience_ms, &fd, &err) ||
        (g_str_equal(g_uri_get_scheme(uri), "https") &&
         read_expiry(fd, &survey.vitals->portal_expiry_s, &err)))
        survey.vitals->portal_trouble = arena_printf(survey.arena, "%s: %s", address, err.message);
}

Vitals *self_check(const char *folder, int patience_ms, struct arena *arena)
{
    Vitals *vitals = self_check_folder(folder, arena);
    AUTO_FREE char *programs = paths_program_folder();
    vitals->lacks_pmix = access(arena_printf(arena, "%s/drover-pmix", programs), X_OK) < 0;
    try_portal((struct survey){vitals, arena}, patience_ms);
    vitals->clock_ms = clock_wall_ms();
    return vitals;
}
