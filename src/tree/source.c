#include "tree/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "tree/redirect.h"
#include "tree/terminal.h"

enum {
    /* Nothing tells a running process that it has come to the foreground. */
    BACKGROUND_REST_MS = 200
};

enum err_code source_open(struct source *source, const Plan *plan, const StepGranted *granted,
                          struct branch *branch, struct err *err)
{
    const Redirect *redirect = redirect_of(plan, STDIN_FILENO);
    *source = (struct source){branch, redirect, .file = -1, .origin.own = -1};
    source->has_ended =
        redirect->kind == REDIRECT_KIND__REDIRECT_NONE || redirect_is_on_nodes(redirect);
    if (source->has_ended)
        return ERR_NONE;
    if (redirect->kind == REDIRECT_KIND__REDIRECT_FILE)
        TRY(redirect_open(plan, STDIN_FILENO, granted->job,
                          &(struct pattern_task){granted->step->id}, &source->file, err));
    int fd = source->file >= 0 ? source->file : STDIN_FILENO;
    source->origin = borrowed_open(fd, O_RDONLY);
    source->is_terminal = isatty(fd);
    return ERR_NONE;
}

void source_close(struct source *source)
{
    borrowed_close(&source->origin);
    io_close(&source->file);
}

static bool rests_in_background(struct source *source)
{
    if (!source->is_terminal || !terminal_is_withheld(source->origin.fd))
        return false;
    source->resting_until_ms = clock_steady_ms() + BACKGROUND_REST_MS;
    return true;
}

static void read_piece(void *context)
{
    struct source *source = context;
    uint8_t piece[HOP_PIECE_BYTES];
    ssize_t got = borrowed_read(&source->origin, piece, sizeof piece);
    int cause = got < 0 ? errno : 0;
    if (cause == EAGAIN || cause == EINTR || (cause == EIO && rests_in_background(source)))
        return;
    /* nohup leaves an input that cannot be read, and a terminal that has hung up gives EIO. */
    if (cause != EBADF && !source->is_terminal)
        source->failure = cause;

    Input input = INPUT__INIT;
    input.data = (ProtobufCBinaryData){(size_t)GREATER(got, 0), piece};
    input.ends = source->has_ended = got <= 0;
    input.from_guest = source->branch->route.as_guest;
    input.to_one_task = source->redirect->kind == REDIRECT_KIND__REDIRECT_ONE_TASK;
    input.rank = source->redirect->rank;
    source->sent += input.data.len;
    branch_send(source->branch, DOWN(INPUT, .input = &input));
}

void source_watch(struct source *source, struct loop *loop)
{
    const struct branch *branch = source->branch;
    bool is_far_ahead =
        !branch->route.as_guest && source->sent >= source->taken + SOURCE_LEAD_BYTES;
    if (source->has_ended || is_far_ahead || branch->is_done || !branch_has_room(branch))
        return;
    if (source->is_terminal &&
        (clock_steady_ms() < source->resting_until_ms || rests_in_background(source)))
        loop_wake_at(loop, source->resting_until_ms);
    else
        loop_watch(loop, source->origin.fd, POLLIN, read_piece, source);
}
