#include "tree/branch.h"

#include <string.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/random.h"
#include "model/wire.h"

enum {
    STEADY_CONNECTION_MS = 1000
};

static void advance_dial(void *context)
{
    struct branch *branch = context;
    if (!branch->is_dialling)
        return;
    enum dial_state state = dial_advance(&branch->dial, &branch->why_cut);
    if (state == DIAL_WAITING)
        return;
    if (state == DIAL_CONNECTED) {
        hop_connect(&branch->hop, dial_take(&branch->dial), &branch->greeting);
        branch->connected_ms = clock_steady_ms();
        err_fill(&branch->why_cut, ERR_UNREACHABLE, "the connection to it broke");
    } else if (state == DIAL_AGAIN) {
        branch->redial_ms = clock_steady_ms() + dial_pause_ms(++branch->failures);
    } else {
        branch->is_cut = true;
    }
    dial_free(&branch->dial);
    branch->is_dialling = false;
}

void branch_dial(struct branch *branch)
{
    dial_start(&branch->dial, branch->route.node_socket, branch->route.grant, branch->route.node);
    branch->is_dialling = true;
    advance_dial(branch);
}

void branch_init(struct branch *branch, struct branch_route route)
{
    *branch = (struct branch){.route = route, .greeting.is_guest = route.as_guest};
    random_fill(branch->greeting.token, sizeof branch->greeting.token);
    err_fill(&branch->why_cut, ERR_UNREACHABLE, "it never answered");
    hop_init(&branch->hop);
}

static void cut(struct branch *branch)
{
    if (branch->is_dialling)
        dial_free(&branch->dial);
    branch->is_dialling = false;
    branch->is_cut = true;
    io_close(&branch->hop.fd);
}

void branch_free(struct branch *branch)
{
    cut(branch);
    hop_free(&branch->hop);
}

void branch_send(struct branch *branch, const Down *down)
{
    if (!branch->is_done)
        hop_send_down(&branch->hop, down);
}

bool branch_has_room(const struct branch *branch)
{
    return branch->is_done || link_has_room(branch->hop.link);
}

static void dismiss(struct branch *branch)
{
    branch_send(branch, DOWN(DISMISS, .dismiss = true));
    branch->is_done = true;
    hop_flush(&branch->hop);
}

static Up *report_loss(struct branch *branch, struct arena *arena)
{
    branch->is_done = true;
    NodeLost *lost = wire_new(arena, &node_lost__descriptor);
    lost->node = branch->route.node;
    lost->cause = branch->why_cut.message;
    return arena_copy(arena, UP(LOST, .lost = lost), sizeof(Up));
}

Up *branch_next(struct branch *branch, bool wants_bulk, struct arena *arena)
{
    Up *up = hop_next(&branch->hop, &up__descriptor, wants_bulk, arena);
    if (branch->hop.is_damaged) {
        err_fill(&branch->why_cut, ERR_DAMAGED, "what it sent makes no sense");
        cut(branch);
    }
    if (branch->is_done)
        return NULL;
    if (up && up->body_case == UP__BODY_DONE) {
        dismiss(branch);
        return NULL;
    }
    /* Its last word may be among the bulk that is held back. */
    return !up && wants_bulk && branch->is_cut ? report_loss(branch, arena) : up;
}

static void mend(struct branch *branch, struct loop *loop)
{
    int64_t now_ms = clock_steady_ms();
    if (branch->connected_ms) {
        bool was_steady = now_ms - branch->connected_ms >= STEADY_CONNECTION_MS;
        branch->failures = was_steady ? 0 : branch->failures + 1;
        branch->redial_ms = now_ms + (was_steady ? 0 : dial_pause_ms(branch->failures));
        branch->connected_ms = 0;
    }
    if (branch->stops_mending)
        cut(branch);
    else if (!branch->is_dialling && now_ms >= branch->redial_ms)
        branch_dial(branch);

    if (branch->is_dialling) {
        struct pollfd wanted = dial_pollfd(&branch->dial);
        loop_watch(loop, wanted.fd, wanted.events, advance_dial, branch);
    } else {
        loop_wake_at(loop, branch->is_cut ? 0 : branch->redial_ms);
    }
}

void branch_watch(struct branch *branch, struct loop *loop)
{
    if (branch->is_cut || branch_is_closed(branch))
        return;
    if (branch->hop.fd < 0)
        mend(branch, loop);
    hop_watch(&branch->hop, loop);
}

void branch_stop_mending(struct branch *branch)
{
    branch->stops_mending = true;
}

void branch_leave(struct branch *branch)
{
    dismiss(branch);
    cut(branch);
}

bool branch_is_closed(const struct branch *branch)
{
    return branch->is_done && (branch->is_cut || link_is_settled(branch->hop.link));
}
