#include "cli/batch.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "model/limits.h"
#include "model/wire.h"

enum err_code batch_find_folder(struct arena *arena, char **folder, struct err *err)
{
    AUTO_FREE char *current = getcwd(NULL, 0);
    if (!current)
        return err_sys(err, "cannot find the current directory");
    *folder = arena_strdup(arena, current);
    return ERR_NONE;
}

static char *join_words(struct arena *arena, const char *first, char *const *rest, size_t count)
{
    AUTO_BUF struct buf line = {0};
    buf_add_text(&line, first);
    for (size_t i = 0; i < count && line.len < LIMIT_DISPLAYED_COMMAND_BYTES; i++) {
        buf_add_char(&line, ' ');
        buf_add_text(&line, rest[i]);
    }
    buf_truncate(&line, LIMIT_DISPLAYED_COMMAND_BYTES);
    return arena_strdup(arena, buf_text(&line));
}

void batch_describe_command(Batch *batch, const char *path, char *const *arguments, size_t count,
                            struct arena *arena)
{
    batch->command = join_words(arena, path, arguments, count);
    batch->path_length = (uint32_t)LESSER(strlen(path), strlen(batch->command));
}

void batch_describe_submitter(struct arena *arena, char *const *words, size_t count, Batch *batch)
{
    batch->submit_line = join_words(arena, words[0], words + 1, count - 1);
    char host[HOST_NAME_MAX + 1];
    if (gethostname(host, sizeof host) == 0)
        batch->submit_host = arena_strdup(arena, host);
    batch->umask = umask(0);
    umask(batch->umask);
}

static ProtobufCBinaryData keep(struct arena *arena, const struct buf *bytes)
{
    return (ProtobufCBinaryData){bytes->len, arena_copy(arena, buf_text(bytes), bytes->len)};
}

void batch_add_payload(Submit *submit, const struct buf *environment, char *const *arguments,
                       size_t count, struct arena *arena)
{
    AUTO_BUF struct buf packed = {0};
    for (size_t i = 0; i < count; i++)
        buf_add_with_nul(&packed, arguments[i]);
    submit->payload = wire_new(arena, &payload__descriptor);
    submit->payload->environment = keep(arena, environment);
    submit->payload->arguments = keep(arena, &packed);
}
