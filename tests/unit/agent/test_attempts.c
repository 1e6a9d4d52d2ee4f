#include "agent/attempts.h"

#include "sample_launch.h"
#include "unit.h"

struct world {
    struct attempts *attempts;
    struct arena arena;
    struct buf effects;
    bool disk_is_full;
    AttemptId id;
    int64_t launch_ms;
};

static enum err_code start(void *context, const AttemptId *id, UNUSED const ToAgent *launch,
                           struct err *err)
{
    struct world *world = context;
    if (world->disk_is_full)
        return err_set(err, ERR_DISK_FULL, "no space");
    buf_printf(&world->effects, "start %u;", id->attempt);
    return ERR_NONE;
}

static void tell(void *context, const AttemptId *id, UNUSED const ToAgent *message)
{
    buf_printf(&((struct world *)context)->effects, "tell %u;", id->attempt);
}

static void erase(void *context, const AttemptId *id)
{
    buf_printf(&((struct world *)context)->effects, "erase %u;", id->attempt);
}

static void greet(void *context, UNUSED AttemptId **ids, size_t count)
{
    buf_printf(&((struct world *)context)->effects, "hello of %zu;", count);
}

static void report(void *context, const Ended *ended)
{
    buf_printf(&((struct world *)context)->effects, "report %u %s;", ended->id->attempt,
               ended->explanation);
}

static int set_up(void **state)
{
    static const struct attempt_effects effects = {start, tell, erase, greet, report};
    struct world *world = *state = xcalloc(1, sizeof *world);
    world->attempts = attempts_new(&effects, world);
    attempt_id__init(&world->id);
    world->id.job_id = 12;
    attempts_connected(world->attempts);
    buf_truncate(&world->effects, 0);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    attempts_free(world->attempts);
    arena_free(&world->arena);
    buf_free(&world->effects);
    free(world);
    return 0;
}

/* A letter an event: Launch, Orders, Forget, End, Connect, Disconnect, Spool; a digit picks the
 * attempt that those after it are about. */
static void happen(struct world *world, char event)
{
    ToAgent *message = sample_launch(&world->arena);
    message->launch->job->attempt = world->id.attempt;
    message->launch->job->start_ms = world->launch_ms;
    Orders orders = ORDERS__INIT;
    Ended ended = ENDED__INIT;
    orders.id = ended.id = &world->id;
    ended.explanation = "done";
    if (event == 'O') {
        message->body_case = TO_AGENT__BODY_ORDERS;
        message->orders = &orders;
    } else if (event == 'F') {
        message->body_case = TO_AGENT__BODY_FORGET;
        message->forget = &world->id;
    }
    if (strchr("LOF", event))
        attempts_told(world->attempts, message, 1);
    else if (event == 'E')
        attempts_ended(world->attempts, &ended);
    else if (event == 'C')
        attempts_connected(world->attempts);
    else if (event == 'D')
        attempts_disconnected(world->attempts);
    else if (event == 'S')
        attempts_found(world->attempts, &world->id);
    else
        world->id.attempt = (uint32_t)(event - '0');
}

static void expect(struct world *world, const char *events, const char *effects)
{
    while (*events)
        happen(world, *events++);
    assert_string_equal(buf_text(&world->effects), effects);
    buf_truncate(&world->effects, 0);
}

TEST(repeated_and_late_messages_do_no_harm)
{
    expect(*state, "OFE", "");
    expect(*state, "LLOL", "start 0;tell 0;");
    expect(*state, "F", "");
    expect(*state, "EELO", "report 0 done;");
    expect(*state, "FF", "erase 0;");
    expect(*state, "LOEF", "");
}

TEST(attempts_of_one_job_are_apart)
{
    expect(*state, "0L1L0E1O0F1O", "start 0;start 1;report 0 done;tell 1;erase 0;tell 1;");
}

TEST(an_end_is_reported_on_each_connection_until_forgotten)
{
    expect(*state, "LDE", "start 0;");
    expect(*state, "CDC", "hello of 1;report 0 done;hello of 1;report 0 done;");
    expect(*state, "FDC", "erase 0;hello of 0;");
}

TEST(what_is_in_the_spool_is_listed_and_not_launched)
{
    expect(*state, "DSSCLO", "hello of 1;tell 0;");
}

TEST(a_launch_that_never_started_may_be_tried_again)
{
    struct world *world = *state;
    world->disk_is_full = true;
    world->launch_ms = 1000;
    expect(world, "LO", "report 0 no space;");
    world->disk_is_full = false;
    expect(world, "LFL", "erase 0;"); /* which are copies */
    world->launch_ms += 1000;
    expect(world, "L", "start 0;");
}

int main(void)
{
#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        IN_WORLD(repeated_and_late_messages_do_no_harm),
        IN_WORLD(attempts_of_one_job_are_apart),
        IN_WORLD(an_end_is_reported_on_each_connection_until_forgotten),
        IN_WORLD(what_is_in_the_spool_is_listed_and_not_launched),
        IN_WORLD(a_launch_that_never_started_may_be_tried_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
