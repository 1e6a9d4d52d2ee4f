/* A real shepherd in a temporary folder, for what no command can bring about at will. */
#include "shepherd/shepherd.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/paths.h"
#include "model/shepherd.pb-c.h"
#include "model/wire.h"
#include "net/frame.h"
#include "net/spool.h"
#include "net/unix.h"
#include "sample_launch.h"
#include "shepherd/warning.h"
#include "unit.h"

struct world {
    struct arena arena;
    char *folder;
    AttemptId id;
    ToAgent *launch;
    Job *job;
    pid_t shepherd;
    int connection;
};

static void start_shepherd(struct world *world)
{
    struct spool_path path = spool_path(&world->id, SPOOL_SOCKET);
    AUTO_CLOSE int listener = unix_listen(path.text, 0600);
    world->connection = unix_connect(path.text);
    assert_int_equal(fcntl(world->connection, F_SETFL, 0), 0);
    world->shepherd = fork();
    if (world->shepherd != 0)
        return;
    close(world->connection);
    sigset_t child_ends;
    sigemptyset(&child_ends);
    sigaddset(&child_ends, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child_ends, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct node node = {world->folder, "/"};
    getrlimit(RLIMIT_NOFILE, &node.open_files);
    shepherd_main(listener, signalfd(-1, &child_ends, SFD_NONBLOCK), &node);
}

static int set_up(void **state)
{
    struct world *world = *state = xcalloc(1, sizeof *world);
    world->folder = mkdtemp(arena_strdup(&world->arena, "/tmp/drover-test-XXXXXX"));
    if (!world->folder || chdir(world->folder) < 0 || mkdir(PATHS_SPOOL, 0700) < 0)
        return -1;
    world->launch = sample_launch(&world->arena);
    world->job = world->launch->launch->job;
    world->job->owner->uid = geteuid();
    world->job->owner->gid = getegid();
    world->job->request->batch->work_folder = world->folder;
    world->job->request->batch->output = "out";
    attempt_id__init(&world->id);
    world->id.job_id = world->job->id;
    start_shepherd(world);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    spool_remove(&world->id);
    unlink("out");
    unlink("claims");
    int result = rmdir(PATHS_SPOOL) | rmdir(world->folder);
    arena_free(&world->arena);
    free(world);
    return result;
}

static void send_all_but(struct world *world, const ToAgent *message, size_t withheld)
{
    AUTO_BUF struct buf frame = {0};
    frame_pack(&frame, message);
    assert_true(io_write_all(world->connection, frame.data, frame.len - withheld));
}

static void launch(struct world *world, const char *commands)
{
    char *script = arena_printf(&world->arena, "#!/bin/sh\n%s\n", commands);
    world->launch->launch->payload->script =
        (ProtobufCBinaryData){strlen(script), (uint8_t *)script};
    send_all_but(world, world->launch, 0);
}

static void order(struct world *world, StopCause stop)
{
    Orders orders = ORDERS__INIT;
    orders.time_limit_s = TIME_UNLIMITED;
    orders.stop = stop;
    ToAgent message = TO_AGENT__INIT;
    message.body_case = TO_AGENT__BODY_ORDERS;
    message.orders = &orders;
    send_all_but(world, &message, 0);
}

/* As a later agent would learn of it. */
static const Ended *recorded_end(struct world *world)
{
    io_close(&world->connection);
    int status = 0;
    if (world->shepherd)
        assert_int_equal(waitpid(world->shepherd, &status, 0), world->shepherd);
    world->shepherd = 0;
    assert_int_equal(status, 0);
    return spool_read_end(&world->id, 1, &world->arena);
}

static void assert_output_has(const char *words)
{
    AUTO_BUF struct buf output = {0};
    assert_succeeds(io_read_file("out", 4096, &output, &err));
    assert_contains(buf_text(&output), words);
}

TEST(half_a_launch_leaves_no_record)
{
    send_all_but(*state, ((struct world *)*state)->launch, 1);
    assert_int_equal(recorded_end(*state)->cause, END_CAUSE__NEVER_STARTED);
}

TEST(a_job_launched_suspended_starts_when_resumed)
{
    ((struct world *)*state)->job->state = JOB_STATE__SUSPENDED;
    launch(*state, "echo job $SLURM_JOB_ID; exit 3");
    order(*state, STOP_CAUSE__KEEP_RUNNING);
    assert_int_equal(recorded_end(*state)->outcome->exit_status, 3);
    assert_output_has("job 12\n");
}

TEST(a_job_launched_suspended_and_then_stopped_never_runs)
{
    ((struct world *)*state)->job->state = JOB_STATE__SUSPENDED;
    launch(*state, "true");
    order(*state, STOP_CAUSE__FOR_CANCEL);
    assert_int_equal(recorded_end(*state)->cause, END_CAUSE__STOPPED);
    assert_int_equal(access("out", F_OK), -1);
}

TEST(the_time_limit_needs_no_agent)
{
    ((struct world *)*state)->job->request->time_limit_s = 1;
    launch(*state, "setsid /bin/sleep 1000 & /bin/sleep 1000");
    const Ended *ended = recorded_end(*state);
    assert_int_equal(ended->cause, END_CAUSE__TIMED_OUT);
    assert_int_equal(ended->outcome->signal, SIGTERM);
    assert_output_has(" DUE TO TIME LIMIT ***\n");
}

/* As Grid Engine's soft time limit makes it. */
TEST(a_warning_for_every_process_goes_to_them_all_at_a_preemption)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = sample_launch(&arena)->launch->job;
    job->request->batch->warning = wire_new(&arena, &warning_signal__descriptor);
    job->request->batch->warning->to_every_process = true;
    Orders orders = ORDERS__INIT;
    orders.preemption = wire_new(&arena, &preemption__descriptor);
    orders.preemption->notice_ms = 1;
    orders.preemption->is_own_signal = true;
    SignalTarget target = SIGNAL_TARGET__STEPS;
    assert_true(warnings_take(&(struct warnings){0}, job, &orders, &target));
    assert_int_equal(target, SIGNAL_TARGET__EVERY_PROCESS);
}

TEST(a_damaged_record_gives_the_true_end_or_none)
{
    struct world *world = *state;
    launch(world, "exit 7");
    assert_int_equal(recorded_end(world)->outcome->exit_status, 7);
    AUTO_CLOSE int fd = open(spool_path(&world->id, SPOOL_RECORD).text, O_RDWR);
    size_t lost = 0;
    char byte = 0;
    for (off_t at = 0; pread(fd, &byte, 1, at) == 1; at++) {
        assert_int_equal(pwrite(fd, &(char){(char)~byte}, 1, at), 1);
        const Ended *ended = recorded_end(world);
        lost += ended->cause == END_CAUSE__LOST;
        assert_true(ended->cause == END_CAUSE__LOST || ended->outcome->exit_status == 7);
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
    }
    off_t size = lseek(fd, 0, SEEK_END);
    assert_int_equal(lost, size / 2);
    while (size > 0) {
        assert_int_equal(ftruncate(fd, --size), 0);
        assert_int_not_equal(recorded_end(world)->cause, END_CAUSE__NEVER_STARTED);
    }
    assert_int_equal(recorded_end(world)->cause, END_CAUSE__LOST);
}

static void await_end(struct world *world)
{
    struct frame_reader reader = {0};
    const void *body = NULL;
    size_t length = 0;
    while (frame_reader_next(&reader, &body, &length) == FRAME_PARTIAL)
        assert_true(frame_reader_fill(&reader, world->connection) > 0);
    FromShepherd *report = wire_unpack(&world->arena, &from_shepherd__descriptor, body, length);
    frame_reader_free(&reader);
    assert_int_equal(report->ended->id->job_id, world->id.job_id);
    assert_true(report->stays);
}

/* As an agent does, once the attempt is forgotten. */
static void launch_next(struct world *world, const char *commands)
{
    await_end(world);
    AttemptId previous = world->id;
    world->job->id = ++world->id.job_id;
    assert_true(spool_pass_on(&previous, &world->id, SPOOL_SOCKET));
    launch(world, commands);
}

TEST(the_next_job_has_files_of_its_own_and_no_order_of_the_last)
{
    struct world *world = *state;
    launch(world, "exit 3 # and more, so that this is the longer script\n)");
    struct pollfd ended = {world->connection, POLLIN};
    assert_int_equal(poll(&ended, 1, -1), 1);
    order(world, STOP_CAUSE__FOR_CANCEL);
    launch_next(world, "cd spool; echo *");
    assert_int_equal(recorded_end(world)->cause, END_CAUSE__EXITED);
    assert_int_equal(recorded_end(world)->outcome->exit_status, 0);
    assert_output_has("13.0.record 13.0.script 13.0.socket\n");
}

TEST(what_a_job_does_to_its_script_or_folder_does_not_last)
{
    struct world *world = *state;
    launch(world, "/bin/ln $0 kept; /bin/chmod 755 $TMPDIR");
    launch_next(world, "/bin/grep -q 755 kept && /bin/rm kept && /bin/chmod 755 $0 &&"
                       "[ $(/bin/stat -c %a $TMPDIR) = 700 ] && echo >passed >$TMPDIR/.left");
    launch_next(world, "/bin/rm passed && echo $(/bin/stat -c %a $0 $TMPDIR; /bin/ls -A $TMPDIR)");
    assert_int_equal(recorded_end(world)->outcome->exit_status, 0);
    assert_output_has("700 700\n");
}

static size_t count_descriptors(pid_t pid)
{
    AUTO_FREE char *pattern = xasprintf("/proc/%d/fd/*", (int)pid);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

TEST(descriptors_do_not_grow_from_job_to_job)
{
    enum {
        JOBS = 40
    };
    struct world *world = *state;
    launch(world, "true");
    launch_next(world, "true");
    size_t at_first = count_descriptors(world->shepherd);
    for (int i = 0; i < JOBS; i++)
        launch_next(world, "true");
    assert_true(count_descriptors(world->shepherd) < at_first + JOBS / 2);
    assert_int_equal(recorded_end(world)->cause, END_CAUSE__EXITED);
}

TEST(a_record_that_a_power_cut_left_with_an_earlier_end_is_lost)
{
    struct world *world = *state;
    launch(world, "true");
    assert_int_equal(recorded_end(world)->cause, END_CAUSE__EXITED);
    AttemptId previous = world->id;
    world->id.job_id++;
    assert_true(spool_pass_on(&previous, &world->id, SPOOL_RECORD));
    spool_remove(&previous);
    assert_int_equal(recorded_end(world)->cause, END_CAUSE__LOST);
    assert_int_equal(recorded_end(world)->start_ms, 0);
}

int main(void)
{
#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        IN_WORLD(half_a_launch_leaves_no_record),
        IN_WORLD(a_job_launched_suspended_starts_when_resumed),
        IN_WORLD(a_job_launched_suspended_and_then_stopped_never_runs),
        IN_WORLD(the_time_limit_needs_no_agent),
        cmocka_unit_test(a_warning_for_every_process_goes_to_them_all_at_a_preemption),
        IN_WORLD(a_damaged_record_gives_the_true_end_or_none),
        IN_WORLD(the_next_job_has_files_of_its_own_and_no_order_of_the_last),
        IN_WORLD(what_a_job_does_to_its_script_or_folder_does_not_last),
        IN_WORLD(descriptors_do_not_grow_from_job_to_job),
        IN_WORLD(a_record_that_a_power_cut_left_with_an_earlier_end_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
