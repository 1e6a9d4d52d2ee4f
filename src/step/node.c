#include "step/node.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "dialect/slurm/display.h"
#include "model/wire.h"
#include "net/tether.h"
#include "step/tasks.h"
#include "step/x_proxy.h"
#include "tree/branch.h"
#include "tree/layout.h"
#include "tree/redirect.h"

enum {
    /* How long a broken link is still waited for, once the step is to end. Only a time limit can
     * bring that order while the agent is away. */
    LAST_PATIENCE_MS = 1500,
    PATIENCE_AT_TIME_LIMIT_MS = 10000,
    INPUT_REPORT_BYTES = 256 << 10,
};

struct child {
    struct branch branch;
    bool wants_input;
    bool has_given_part;
};

struct node {
    struct place place;
    struct arena arena;
    struct loop loop;
    struct callers *callers;
    struct tasks *tasks; /* NULL until the start has come */
    struct x_proxy x_proxy;
    struct child *children;
    size_t child_count;

    struct buf parts; /* of the all-gather that is open */
    bool has_given_part;
    bool has_aborted;
    uint64_t input_reported;

    sigset_t early_signals; /* those that came before the tasks */
    bool has_lost_shepherd;
    int64_t patience_ms;
    int64_t ordered_to_end_ms; /* these are 0 until it happens */
    int64_t done_ms;
};

#define FOR_EACH_CHILD(child, node) \
    for (struct child * (child) = (node)->children; \
         (child) < (node)->children + (node)->child_count; (child)++)

static void give_own_part(void *context, const void *bytes, size_t length)
{
    struct node *node = context;
    buf_add(&node->parts, bytes, length);
    node->has_given_part = true;
}

static void abort_step(void *context, uint32_t status, const char *why)
{
    struct node *node = context;
    Abort abort = ABORT__INIT;
    abort.exit_status = status;
    abort.message = (char *)why;
    if (!node->has_aborted)
        callers_send(node->callers, UP(ABORT, .abort = &abort));
    node->has_aborted = true;
}

static void warn(void *context, const char *text)
{
    callers_warn(((struct node *)context)->callers, "%s", text);
}

static void open_children(struct node *node, const Down *start)
{
    const StepSetup *setup = node->place.setup;
    const Plan *plan = node->place.plan;
    const Redirect *input = redirect_of(plan, STDIN_FILENO);
    struct children below = layout_children(setup->step, plan, setup->share);
    node->children = xrealloc(node->children, below.count, sizeof *node->children);
    node->child_count = below.count;
    uint32_t next = below.first;
    FOR_EACH_CHILD (child, node) {
        *child = (struct child){0};
        branch_init(&child->branch, (struct branch_route){setup->node_socket, setup->grant, next});
        child->wants_input = input->kind != REDIRECT_KIND__REDIRECT_ONE_TASK ||
                             layout_leads_to(setup->step, plan, next, input->rank);
        branch_send(&child->branch, start);
        branch_dial(&child->branch);
        next++;
    }
}

/* A node enforces limits by itself, so it knows of this end before the controller does. */
static void announce_end(const struct node *node, StepEndCause cause)
{
    static const char *const causes[] = {
        [STEP_END_CAUSE__STEP_CANCELLED] = "",
        [STEP_END_CAUSE__STEP_TIMED_OUT] = " DUE TO TIME LIMIT",
        [STEP_END_CAUSE__JOB_OVER] = " DUE TO JOB END",
        [STEP_END_CAUSE__JOB_PREEMPTED] = " DUE TO PREEMPTION",
        [STEP_END_CAUSE__JOB_REQUEUED] = " DUE TO JOB REQUEUE",
        [STEP_END_CAUSE__JOB_LOST_NODE] = " DUE TO NODE FAILURE",
    };
    const Step *step = node->place.setup->step;
    AUTO_FREE char *subject = xasprintf("STEP %" PRIu64 ".%u", step->job_id, step->id);
    AUTO_BUF struct buf note = {0};
    slurm_format_end_note(&note, subject, node->place.share->node, "CANCELLED",
                          (size_t)cause < COUNT_OF(causes) ? causes[cause] : "");
    callers_warn(node->callers, "%s", note.data);
}

static void heed_order_to_end(struct node *node, StepEndCause cause)
{
    const struct place *place = &node->place;
    if (place->setup->share == 0 && place->plan && !place->plan->copy && !node->done_ms)
        announce_end(node, cause);
    if (cause == STEP_END_CAUSE__STEP_TIMED_OUT)
        node->patience_ms = PATIENCE_AT_TIME_LIMIT_MS;
    node->ordered_to_end_ms = clock_steady_ms();
    /* A copy is deaf to the shepherd's SIGTERM, and ends with its input. */
    if (node->tasks && place->plan && place->plan->copy)
        tasks_obey(node->tasks, DOWN(DISMISS, .dismiss = true));
}

static void hear_shepherd(void *context)
{
    struct node *node = context;
    for (struct tether_event event; !node->has_lost_shepherd && (event = tether_receive()).news;) {
        if (event.news == TETHER_CONNECTION)
            callers_accept(node->callers, event.connection);
        else if (event.news == TETHER_SIGNAL && node->tasks)
            tasks_obey(node->tasks, DOWN(SIGNAL, .signal = (uint32_t)event.signal));
        else if (event.news == TETHER_SIGNAL)
            sigaddset(&node->early_signals, event.signal);
        else if (event.news == TETHER_END && !node->ordered_to_end_ms)
            heed_order_to_end(node, event.cause);
        else if (event.news == TETHER_BROKEN)
            node->has_lost_shepherd = true;
    }
}

static bool has_begun_to_end(void *context)
{
    struct node *node = context;
    hear_shepherd(node);
    return node->ordered_to_end_ms || node->has_lost_shepherd;
}

static void start(struct node *node, const Down *down)
{
    if (node->tasks || !down->start->plan)
        return;
    node->place.start = wire_copy(&node->arena, down->start);
    node->place.plan = node->place.start->plan;
    open_children(node, down);
    x_proxy_open(&node->x_proxy, &node->place, node->callers);
    node->tasks =
        tasks_start(&node->place, node->callers,
                    (struct mpi_host){give_own_part, abort_step, warn, node}, has_begun_to_end);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&node->early_signals, number) > 0)
            tasks_obey(node->tasks, DOWN(SIGNAL, .signal = (uint32_t)number));
}

static void pass_down(struct node *node, const Down *down)
{
    FOR_EACH_CHILD (child, node) {
        if (down->body_case == DOWN__BODY_DISMISS && !child->branch.is_done)
            branch_leave(&child->branch);
        else if (down->body_case != DOWN__BODY_INPUT || child->wants_input)
            branch_send(&child->branch, down);
    }
    tasks_obey(node->tasks, down);
}

static void route_x11(struct node *node, const Down *down)
{
    const Step *step = node->place.setup->step;
    uint32_t target = down->x11->node;
    tunnels_take(&node->x_proxy.tunnels, down->x11);
    FOR_EACH_CHILD (child, node)
        if (target < step->n_shares &&
            layout_leads_to(step, node->place.plan, child->branch.route.node,
                            step->shares[target]->ranks[0]))
            branch_send(&child->branch, down);
}

static bool has_room_below(const struct node *node)
{
    FOR_EACH_CHILD (child, node)
        if (!branch_has_room(&child->branch))
            return false;
    return !node->tasks || tasks_have_room(node->tasks);
}

static void take_from_above(struct node *node)
{
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        const Down *down = callers_next(node->callers, has_room_below(node), &arena);
        if (!down)
            return;
        if (down->body_case == DOWN__BODY_START)
            start(node, down);
        else if (down->body_case == DOWN__BODY_X11)
            route_x11(node, down);
        else if (node->tasks)
            pass_down(node, down);
    }
}

static void report_input(struct node *node, uint64_t taken)
{
    if (taken < node->input_reported + INPUT_REPORT_BYTES)
        return;
    node->input_reported = taken;
    callers_send(node->callers, UP(INPUT_TAKEN, .input_taken = taken));
}

/* Each child gets a like share of the room, so that a loud one cannot starve the rest. */
static void take_from_child(struct node *node, struct child *child, bool has_room)
{
    for (size_t passed = 0;;) {
        AUTO_ARENA struct arena arena = {0};
        const Up *up = branch_next(&child->branch, has_room && passed < HOP_PIECE_BYTES, &arena);
        if (passed >= HOP_PIECE_BYTES)
            loop_wake_at(&node->loop, 0);
        if (!up)
            return;
        if (up->body_case == UP__BODY_GATHERING) {
            buf_add(&node->parts, up->gathering.data, up->gathering.len);
            child->has_given_part = true;
        } else if (up->body_case == UP__BODY_INPUT_TAKEN) {
            report_input(node, up->input_taken);
        } else {
            callers_send(node->callers, up);
            passed += up->body_case == UP__BODY_OUTPUT ? up->output->data.len : 0;
        }
    }
}

static void pass_on_parts(struct node *node)
{
    AUTO_BUF struct buf parts = node->parts;
    node->parts = (struct buf){0};
    node->has_given_part = false;
    FOR_EACH_CHILD (child, node)
        child->has_given_part = false;
    ProtobufCBinaryData joined = {parts.len, (uint8_t *)parts.data};
    if (node->place.setup->share == 0)
        pass_down(node, DOWN(GATHERED, .gathered = joined));
    else
        callers_send(node->callers, UP(GATHERING, .gathering = joined));
    loop_wake_at(&node->loop, 0); /* the next may have opened already */
}

static void advance_gather(struct node *node)
{
    const StepSetup *setup = node->place.setup;
    size_t given = node->has_given_part;
    const StepShare *absent = !given && tasks_have_ended(node->tasks) ? node->place.share : NULL;
    FOR_EACH_CHILD (child, node) {
        given += child->has_given_part;
        if (child->branch.is_done && !child->has_given_part)
            absent = setup->step->shares[child->branch.route.node];
    }
    if (given == node->child_count + 1) {
        pass_on_parts(node);
    } else if (given && absent && !node->has_aborted) {
        AUTO_FREE char *why = xasprintf(
            "the tasks on %s have ended, while others wait for them in MPI", absent->node);
        abort_step(node, EXIT_FAILURE, why);
    }
}

static bool is_all_passed_up(const struct node *node)
{
    FOR_EACH_CHILD (child, node)
        if (!child->branch.is_done)
            return false;
    return tasks_are_done(node->tasks);
}

/* Returns whether there was room for output in this turn. */
static bool advance(struct node *node)
{
    if (node->tasks)
        tasks_advance(node->tasks);
    take_from_above(node);
    if (!node->tasks)
        return false;
    bool has_room = callers_have_room(node->callers);
    FOR_EACH_CHILD (child, node)
        take_from_child(node, child, has_room);
    take_from_above(node); /* the children may have made room */
    if (!has_room && callers_have_room(node->callers))
        loop_wake_at(&node->loop, 0);
    report_input(node, tasks_input_taken(node->tasks));
    advance_gather(node);
    if (!node->done_ms && is_all_passed_up(node)) {
        callers_send(node->callers, UP(DONE, .done = true));
        node->done_ms = clock_steady_ms();
    }
    return has_room;
}

static bool has_run_out(struct node *node, int64_t since_ms)
{
    if (!since_ms)
        return false;
    if (clock_steady_ms() >= since_ms + node->patience_ms)
        return true;
    loop_wake_at(&node->loop, since_ms + node->patience_ms);
    return false;
}

static bool is_over(struct node *node)
{
    if (node->has_lost_shepherd)
        return true;
    bool is_deserted =
        node->ordered_to_end_ms && has_run_out(node, callers_absent_since_ms(node->callers));
    if (is_deserted)
        return !node->tasks || tasks_have_ended(node->tasks);
    if (!callers_have_dismissed(node->callers))
        return false;
    FOR_EACH_CHILD (child, node)
        if (!branch_is_closed(&child->branch))
            return false;
    return !node->tasks || (node->done_ms && (!callers_include_guests(node->callers) ||
                                              has_run_out(node, node->done_ms)));
}

static void watch(struct node *node, bool has_room)
{
    if (node->tasks)
        tasks_watch(node->tasks, &node->loop, has_room);
    x_proxy_watch(&node->x_proxy, &node->loop);
    bool stops_mending =
        has_run_out(node, node->ordered_to_end_ms) || has_run_out(node, node->done_ms);
    FOR_EACH_CHILD (child, node) {
        if (stops_mending)
            branch_stop_mending(&child->branch);
        branch_watch(&child->branch, &node->loop);
    }
    loop_watch(&node->loop, TETHER_FD, POLLIN, hear_shepherd, node);
}

void node_run(const StepSetup *setup)
{
    struct node node = {
        .place = {setup, setup->step->shares[setup->share],
                  .open_files = io_raise_open_file_limit()},
        .callers = callers_new(),
        .x_proxy = {-1},
        .patience_ms = LAST_PATIENCE_MS,
        .children = xcalloc(0, sizeof(struct child)),
    };
    sigemptyset(&node.early_signals);
    for (;;) {
        watch(&node, advance(&node));
        callers_watch(node.callers, &node.loop);
        if (is_over(&node))
            break;
        loop_wait(&node.loop);
    }
    if (node.tasks)
        tasks_report(node.tasks);
    else
        tether_report(EXIT_FAILURE, 0, "its command never said what to run");
    x_proxy_close(&node.x_proxy);
    callers_free(node.callers);
    tasks_free(node.tasks);
    FOR_EACH_CHILD (child, &node) {
        branch_leave(&child->branch);
        branch_free(&child->branch);
    }
    free(node.children);
    buf_free(&node.parts);
    loop_free(&node.loop);
    arena_free(&node.arena);
}
