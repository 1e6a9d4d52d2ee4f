/* join.c - `drover join`: making this machine the node that a token is for. */
#include <string.h>
#include <unistd.h>

#include "admin/access.h"
#include "admin/commands.h"
#include "admin/enrol.h"
#include "base/io.h"
#include "base/paths.h"
#include "base/say.h"
#include "base/script.h"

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

enum err_code join_run(const struct arguments *arguments, struct err *err)
{
    if (*arguments->operands)
        return err_set(
            err, ERR_INVALID,
            "a token is read from standard input or a file, since anyone can see a command line");
    AUTO_TOKEN struct token token = {0};
    TRY(read_token(arguments->token_file, &token, err));
    AUTO_FREE char *path = NULL;
    AUTO_CLUSTER struct cluster cluster = CLUSTER_INIT;
    TRY(folder_choose(arguments->folder, &path, err));
    TRY(cluster_open(&cluster, path, err));
    if (!cluster.is_head && folder_has(&cluster.folder, PATHS_STORE))
        return err_set(err, ERR_INVALID, "%s holds another cluster; choose a new folder with --dir",
                       cluster.folder.path);

    struct tls_holder holder;
    TRY(enrol_cluster(&cluster, &token, &holder, err));
    TRY(access_write_env(&cluster, err));
    access_warn_if_not_for_all(&cluster);
    TRY(cluster_start_joined(&cluster, err));
    say("This machine has joined the cluster as the %s node %s.", tls_role_name(holder.role),
        holder.name);
    return ERR_NONE;
}
