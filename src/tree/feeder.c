#include "tree/feeder.h"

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

enum err_code feeder_open(struct feeder *feeder, const Plan *plan, const StepGranted *granted,
                          struct branch *branch, struct err *err)
{
    const Redirect *redirect = redirect_of(plan, STDIN_FILENO);
    *feeder = (struct feeder){branch, redirect, .file = -1, .origin.own = -1};
    feeder->has_ended =
        redirect->kind == REDIRECT_KIND__REDIRECT_NONE || redirect_is_on_nodes(redirect);
    if (feeder->has_ended)
        return ERR_NONE;
    if (redirect->kind == REDIRECT_KIND__REDIRECT_FILE)
        TRY(redirect_open(plan, STDIN_FILENO, granted->job,
                          &(struct pattern_task){granted->step->id}, &feeder->file, err));
    int fd = feeder->file >= 0 ? feeder->file : STDIN_FILENO;
    feeder->origin = borrowed_open(fd, O_RDONLY);
    feeder->is_terminal = isatty(fd);
    return ERR_NONE;
}

void feeder_close(struct feeder *feeder)
{
    borrowed_close(&feeder->origin);
    io_close(&feeder->file);
}

static bool rests_in_background(struct feeder *feeder)
{
    if (!feeder->is_terminal || !terminal_is_withheld(feeder->origin.fd))
        return false;
    feeder->resting_until_ms = clock_steady_ms() + BACKGROUND_REST_MS;
    return true;
}

static void read_piece(void *context)
{
    struct feeder *feeder = context;
    uint8_t piece[HOP_PIECE_BYTES];
    ssize_t got = borrowed_read(&feeder->origin, piece, sizeof piece);
    int cause = got < 0 ? errno : 0;
    if (cause == EAGAIN || cause == EINTR || (cause == EIO && rests_in_background(feeder)))
        return;
    /* nohup leaves an input that cannot be read, and a terminal that has hung up gives EIO. */
    if (cause != EBADF && !feeder->is_terminal)
        feeder->failure = cause;

    Input input = INPUT__INIT;
    input.data = (ProtobufCBinaryData){(size_t)GREATER(got, 0), piece};
    input.ends = feeder->has_ended = got <= 0;
    input.from_guest = feeder->branch->route.as_guest;
    input.to_one_task = feeder->redirect->kind == REDIRECT_KIND__REDIRECT_ONE_TASK;
    input.rank = feeder->redirect->rank;
    feeder->sent += input.data.len;
    branch_send(feeder->branch, DOWN(INPUT, .input = &input));
}

void feeder_watch(struct feeder *feeder, struct loop *loop)
{
    const struct branch *branch = feeder->branch;
    bool is_far_ahead =
        !branch->route.as_guest && feeder->sent >= feeder->taken + FEEDER_LEAD_BYTES;
    if (feeder->has_ended || is_far_ahead || branch->is_done || !branch_has_room(branch))
        return;
    if (feeder->is_terminal &&
        (clock_steady_ms() < feeder->resting_until_ms || rests_in_background(feeder)))
        loop_wake_at(loop, feeder->resting_until_ms);
    else
        loop_watch(loop, feeder->origin.fd, POLLIN, read_piece, feeder);
}
