#include "model/staging.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "model/wire.h"

/* Up to the first of `stops` that is not escaped, without the blanks around it. */
static char *take_part(const char **cursor, const char *stops, struct arena *arena)
{
    AUTO_BUF struct buf part = {0};
    const char *at = *cursor + strspn(*cursor, " \t");
    for (; *at && !strchr(stops, *at); at++) {
        if (*at == '\\' && at[1] && strchr(",@\\", at[1]))
            at++;
        buf_add_char(&part, *at);
    }
    *cursor = at;
    size_t length = part.len;
    while (length > 0 && isblank((unsigned char)part.data[length - 1]))
        length--;
    return arena_strndup(arena, buf_text(&part), length);
}

enum err_code staging_check_remote(const char *name, struct err *err)
{
    bool is_plain = isalnum((unsigned char)*name) || *name == '_';
    for (const char *at = name; *at; at++)
        is_plain = is_plain && (isalnum((unsigned char)*at) || strchr("_-. ", *at));
    if (is_plain)
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "'%.80s' is not the name of a remote; make one with 'rclone config'", name);
}

static char *last_name(const char *path, struct arena *arena)
{
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return arena_strndup(arena, path + start, end - start);
}

static enum err_code read_transfer(const char **cursor, Transfer *transfer, struct arena *arena,
                                   struct err *err)
{
    char *far = take_part(cursor, ",@", arena);
    bool names_local = **cursor == '@';
    if (names_local) {
        transfer->local = far;
        ++*cursor;
        far = take_part(cursor, ",", arena);
    }
    char *colon = strchr(far, ':');
    transfer->path = far;
    if (colon && !strchr("/~$", *far)) {
        transfer->remote = arena_strndup(arena, far, (size_t)(colon - far));
        transfer->path = colon + 1;
        TRY(staging_check_remote(transfer->remote, err));
    } else if (!*far || !strchr("/~$", *far)) {
        return err_set(err, ERR_INVALID,
                       "'%.200s' is neither REMOTE:PATH nor a full path; write LOCAL@REMOTE:PATH",
                       far);
    }
    if (!names_local)
        transfer->local = last_name(transfer->path, arena);
    if (!*transfer->local)
        return err_set(err, ERR_INVALID, "'%.200s' needs a local name; write LOCAL@REMOTE:PATH",
                       far);
    return ERR_NONE;
}

enum err_code staging_ask_for(JobRequest *request, Errand__Kind kind, const char *list,
                              struct arena *arena, struct err *err)
{
    if (!request->staging)
        request->staging = wire_new(arena, &staging__descriptor);
    Staging *staging = request->staging;
    for (const char *cursor = list;; cursor++) {
        Transfer *transfer = wire_new(arena, &transfer__descriptor);
        TRY(read_transfer(&cursor, transfer, arena, err));
        if (kind == ERRAND__KIND__STAGE_IN)
            ARENA_PUSH(arena, staging->in, staging->n_in, transfer);
        else
            ARENA_PUSH(arena, staging->out, staging->n_out, transfer);
        if (!*cursor)
            return ERR_NONE;
    }
}

bool job_is_staging_out(const Job *job)
{
    return job->staging && (job->staging->outward == STAGING_PROGRESS__OUTWARD__DUE ||
                            job->staging->outward == STAGING_PROGRESS__OUTWARD__CALLED_OFF);
}

bool job_is_transfer(const Job *job)
{
    return job->request->errand && job->request->errand->job_id;
}

const char *errand_kind_name(Errand__Kind kind)
{
    static const char *const names[] = {
        [ERRAND__KIND__STAGE_IN] = "stage-in", [ERRAND__KIND__STAGE_OUT] = "stage-out",
        [ERRAND__KIND__SCAN] = "scan",         [ERRAND__KIND__PURGE] = "purge",
        [ERRAND__KIND__BACKUP] = "backup",     [ERRAND__KIND__VERIFY] = "verify",
    };
    return (size_t)kind < COUNT_OF(names) ? names[kind] : "errand";
}
