#include <string.h>
#include <unistd.h>

#include "admin/access.h"
#include "admin/commands.h"
#include "admin/petition.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/script.h"
#include "tls/credentials.h"

enum {
    LONGEST_TOKEN_FILE = 4096
};

static enum err_code read_typed(struct buf *text, struct err *err)
{
    fputs("Token: ", stderr);
    char line[LONGEST_TOKEN_FILE];
    if (!fgets(line, sizeof line, stdin))
        return err_set(err, ERR_INVALID, "no token was given");
    buf_add_text(text, line);
    return ERR_NONE;
}

static enum err_code read_token(const char *path, struct token *token, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    if (path)
        TRY(io_read_file(path, LONGEST_TOKEN_FILE, &text, err));
    else if (isatty(STDIN_FILENO))
        TRY(read_typed(&text, err));
    else
        TRY(io_read_all(STDIN_FILENO, "the token", LONGEST_TOKEN_FILE, &text, err));
    TRY(script_clean(&text, err));
    return token_parse(buf_text(&text), token, err);
}

static enum err_code enrol(struct folder *folder, const struct token *token,
                           struct tls_holder *holder, struct err *err)
{
    /* All that can be written first is, so that a bad disk does not use up the token. */
    struct arena *arena = &folder->arena;
    const char *staged = NULL;
    TRY(folder_stage_private(folder, PATHS_CREDENTIALS, &staged, err));
    g_autoptr(EVP_PKEY) key = NULL;
    TRY(pem_make_key(&key, err));
    TRY(pem_write_key(arena_printf(arena, "%s/" CREDENTIALS_KEY, staged), key, err));
    const char *address = arena_printf(arena, "%s\n", token->address);
    TRY(pem_write_bytes(arena_printf(arena, "%s/" CREDENTIALS_CONTROLLER, staged), address,
                        strlen(address), err));
    TRY(pem_write_bytes(arena_printf(arena, "%s/" CREDENTIALS_REVOCATIONS, staged), "", 0, err));

    g_autoptr(X509) certificate = NULL;
    g_autoptr(X509) authority = NULL;
    TRY(petition(token, key, &certificate, &authority, err));
    if (!certificate_holder(certificate, holder))
        return err_set(err, ERR_SYSTEM, "the controller's certificate for this node is malformed");
    AUTO_FREE char *skew = certificate_describe_skew(certificate_issued_s(certificate));
    if (skew)
        say_warning("%s", skew);
    TRY(pem_write_certificate(arena_printf(arena, "%s/" CREDENTIALS_AUTHORITY, staged), authority,
                              err));
    return pem_write_certificate(arena_printf(arena, "%s/" CREDENTIALS_CERTIFICATE, staged),
                                 certificate, err);
}

/* Commands here speak to the controller directly, and it cannot read the credentials. */
static enum err_code tell_head_its_node(struct folder *folder, const char *name, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s\n", name);
    TRY(folder_stage(folder, PATHS_HEAD_NODE, &text, err));
    return folder_commit(folder, PATHS_HEAD_NODE, err);
}

enum err_code join_run(const struct arguments *arguments, struct err *err)
{
    AUTO_TOKEN struct token token = {0};
    TRY(read_token(arguments->token_file, &token, err));
    AUTO_FREE char *path = NULL;
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(folder_choose(arguments->folder, &path, err));
    TRY(cluster_open(&cluster, path, err));
    if (!cluster.is_head && access(folder_file(&cluster.folder, PATHS_STORE), F_OK) == 0)
        return err_set(err, ERR_INVALID, "%s holds another cluster; choose a new folder with --dir",
                       cluster.folder.path);

    struct tls_holder holder;
    if (enrol(&cluster.folder, &token, &holder, err)) {
        folder_discard_private(&cluster.folder, PATHS_CREDENTIALS);
        return err->code;
    }
    TRY(service_stop(&cluster.agent, err));
    TRY(folder_commit_private(&cluster.folder, PATHS_CREDENTIALS, err));
    cluster.is_joined = true;
    if (cluster.is_head)
        TRY(tell_head_its_node(&cluster.folder, holder.name, err));
    TRY(access_write_env(&cluster, err));
    Health *health = NULL;
    TRY(cluster_start(&cluster, NULL, &health, err));
    say("This machine has joined cluster %s as the %s node %s.", health->cluster,
        tls_role_name(holder.role), holder.name);
    if (geteuid() == 0)
        access_warn_if_private(&cluster);
    return ERR_NONE;
}
