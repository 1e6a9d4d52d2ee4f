/* serve.c - the helper that a node's agent starts, as root, for one request of a local user.
 *
 * Its standard input is the user's connection, and the kernel says who they are. It never opens a
 * path that the user names: their own command writes what is restored. Its errors go to the agent's
 * log, since they can name the repository, or other people's files.
 */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pathname.h"
#include "base/text.h"
#include "fs/backup/snapshot_files.h"
#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/quota/counting.h"
#include "fs/service.h"
#include "net/dial.h"
#include "net/unix.h"

static const struct timeval request_patience = {.tv_sec = 30};
static const struct timeval reading_patience = {.tv_sec = 600};

struct sending {
    BackupVersion version;
    bool only_counts;
    bool has_found;
};

static enum err_code send_version(struct sending *sending, struct err *err)
{
    FsAnswer answer = FS_ANSWER__INIT;
    answer.body_case = FS_ANSWER__BODY_VERSION;
    answer.version = &sending->version;
    return service_send(STDIN_FILENO, &answer, err);
}

static enum err_code pass_on(void *context, const FsAnswer *answer, struct err *err)
{
    struct sending *sending = context;
    if (!sending->has_found && !sending->only_counts)
        TRY(send_version(sending, err));
    sending->has_found = true;
    if (!sending->only_counts)
        return service_send(STDIN_FILENO, answer, err);
    BackupVersion *version = &sending->version;
    version->files += !S_ISDIR(answer->file->mode);
    version->bytes += answer->file->bytes;
    version->changed_ms = GREATER(version->changed_ms, answer->file->mtime_s * 1000);
    return ERR_NONE;
}

static enum err_code read_backups(const FsRequest *request, const FileSystem *filesystem,
                                  const Owner *person, bool *has_found, struct err *err)
{
    AUTO_RESTIC struct restic restic = {0};
    const char *cluster = NULL;
    struct snapshot *snapshots = NULL;
    size_t count = 0;
    TRY(cluster_get_name(&restic.arena, &cluster, err));
    TRY(restic_open(filesystem, cluster, &restic, err));
    TRY(restic_list_snapshots(&restic, &snapshots, &count, err));
    bool only_counts = request->kind == FS_REQUEST__KIND__VERSIONS;
    for (const struct snapshot *at = snapshots; at < snapshots + count; at++) {
        if (!text_starts_with(at->id, request->id) ||
            (request->before_ms && at->at_ms >= request->before_ms))
            continue;
        struct sending sending = {BACKUP_VERSION__INIT, only_counts};
        sending.version.id = (char *)at->id;
        sending.version.at_ms = at->at_ms;
        struct snapshot_query query = {
            &restic, at,       person, request->below, request->kind == FS_REQUEST__KIND__FETCH,
            pass_on, &sending,
        };
        TRY(snapshot_each_file(&query, err));
        *has_found |= sending.has_found;
        if (sending.has_found && !only_counts)
            break;
        if (sending.has_found)
            TRY(send_version(&sending, err));
    }
    return ERR_NONE;
}

static enum err_code log_and_hide(const Owner *person, const char *what, struct err *err)
{
    say_warning("cannot %s for uid %u: %s", what, person->uid, err->message);
    return err_set(err, ERR_SYSTEM,
                   "this node cannot %s. Use a login node, or tell an administrator: the cause is "
                   "in the agent's log",
                   what);
}

static enum err_code answer(const FsRequest *request, const Owner *person, struct arena *arena,
                            struct err *err)
{
    FileSystem *filesystem = NULL;
    TRY(cluster_get_filesystem(request->filesystem, arena, &filesystem, err));
    if (request->kind == FS_REQUEST__KIND__RECOUNT) {
        enum err_code code = count_again_for(filesystem, person, err);
        return code && code != ERR_TRY_LATER ? log_and_hide(person, "count files", err) : code;
    }
    const char *below = request->below;
    if ((unsigned)request->kind > FS_REQUEST__KIND__RECOUNT || strlen(below) >= PATH_MAX ||
        strcmp(below, "/") == 0 || (*below && strcmp(below, pathname_tidy(arena, "/", below)) != 0))
        return err_set(err, ERR_INVALID, "the request is malformed");
    if (!filesystem->backup)
        return err_set(err, ERR_INVALID, "'%s' is not backed up", filesystem->name);
    bool has_found = false;
    if (read_backups(request, filesystem, person, &has_found, err))
        return log_and_hide(person, "read the backups", err);
    if (has_found)
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "no %sbackup has anything of yours at %.300s%.600s",
                   *request->id || request->before_ms ? "such " : "", filesystem->path, below);
}

static enum err_code run(UNUSED const void *settings, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Owner person = OWNER__INIT;
    TRY(unix_identify(STDIN_FILENO, &person, &arena, err));
    fcntl(STDIN_FILENO, F_SETFL, 0);
    setsockopt(STDIN_FILENO, SOL_SOCKET, SO_RCVTIMEO, &request_patience, sizeof(struct timeval));
    setsockopt(STDIN_FILENO, SOL_SOCKET, SO_SNDTIMEO, &reading_patience, sizeof(struct timeval));
    unix_widen(STDIN_FILENO);
    NodeReply welcome = NODE_REPLY__INIT;
    dial_answer(STDIN_FILENO, &welcome);

    struct frame_reader reader = {0};
    FsRequest *request = NULL;
    struct err outcome;
    FsEnd end = FS_END__INIT;
    if (service_read(STDIN_FILENO, &reader, &fs_request__descriptor, &arena, (void **)&request,
                     &outcome) ||
        answer(request, &person, &arena, &outcome)) {
        end.code = outcome.code;
        end.message = outcome.message;
    }
    frame_reader_free(&reader);
    FsAnswer last = FS_ANSWER__INIT;
    last.body_case = FS_ANSWER__BODY_END;
    last.end = &end;
    UNUSED enum err_code heard = service_send(STDIN_FILENO, &last, &outcome);
    return ERR_NONE;
}

static const struct option_spec options[] = {COMMAND_HELP_OPTION};

const struct command serve_command = {
    .name = "serve",
    .operands = "",
    .purpose = "Answers one user's request. Only the agent has use for it.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct command_line),
    .run = run,
};
