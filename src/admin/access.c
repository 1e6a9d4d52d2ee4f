#include "admin/access.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/on_slurm.h"
#include "base/paths.h"
#include "base/say.h"
#include "net/custody.h"

#define ENV_FILE "env"

/* Quoted only if a shell needs it. The result lasts as long as the cluster. */
static const char *shell_word(struct cluster *cluster, const char *text)
{
    if (!text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-")])
        return arena_strdup(&cluster->folder.arena, text);
    g_autofree char *quoted = g_shell_quote(text);
    return arena_strdup(&cluster->folder.arena, quoted);
}

enum err_code access_write_env(struct cluster *cluster, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "# Source this file to use the cluster from a shell.\n");
    buf_printf(&text, "export " PATHS_SOCKET_VARIABLE "=%s\n",
               shell_word(cluster, cluster->socket_path));
    if (strchr(programs, ':'))
        say_warning("%s has a colon in it, and so cannot be put on PATH", programs);
    else
        buf_printf(&text, "export PATH=%s\"${PATH:+:$PATH}\"\n", shell_word(cluster, programs));
    const char *portal = folder_read_line(&cluster->folder, PATHS_PORTAL_ADDRESS);
    if (portal)
        buf_printf(&text, "export DROVER_PORTAL_URL=%s\n", shell_word(cluster, portal));
    /* Drover's commands would take the allocation's variables for their own. */
    if (cluster->within)
        buf_printf(&text,
                   "export " ON_SLURM_WITHIN_VARIABLE "=%ju\n"
                   "eval \"$(env | sed -n '/^SLURM_CONF/d; s/^\\(SLURMD*_[A-Z0-9_]*\\)=.*/unset "
                   "\\1/p')\"\n",
                   (uintmax_t)cluster->within);
    if (folder_file_holds(&cluster->folder, ENV_FILE, &text))
        return ERR_NONE;
    return folder_replace(&cluster->folder, ENV_FILE, &text, err);
}

static void warn_if_closed(const char *path, const char *what)
{
    AUTO_FREE char *partial = xasprintf("%s/", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        if (stat(partial, &status) == 0 && !(status.st_mode & S_IXOTH)) {
            say_warning("other users cannot reach %s, because %s has mode %04o", what, partial,
                        status.st_mode & ALLPERMS);
            return;
        }
        *slash = '/';
    }
}

void access_warn_if_private(const struct cluster *cluster)
{
    AUTO_FREE char *programs = paths_program_folder();
    AUTO_FREE char *command = xasprintf("%s/drover", programs);
    warn_if_closed(cluster->folder.path, "the cluster");
    warn_if_closed(command, "the programs");
    struct err err;
    if (custody_check(cluster->folder.path, &err))
        say_warning("another user could replace the cluster's folder, and so become root: %s",
                    err.message);
}

void access_warn_if_not_for_all(struct cluster *cluster)
{
    if (geteuid() == 0)
        access_warn_if_private(cluster);
    else
        say_warning("without root, this serves only you; to serve every user, run 'drover down "
                    "--dir %s' and start again as root",
                    shell_word(cluster, cluster->folder.path));
}

void access_say_next_steps(struct cluster *cluster)
{
    say("Next:");
    say("  . %s", shell_word(cluster, folder_file(&cluster->folder, ENV_FILE)));
    say("  sbatch --wrap 'echo hello'    # then squeue, sacct or sinfo");
    say("  drover down                   # stops the cluster");
}
