/* drover-bench-emulator: the nodes and users of bench/scale, which runs it in a folder of inputs.
 *
 * `join` enrols the nodes. `run POSITION` connects them, and obeys lines from standard input until
 * that ends. It answers each with its tally:
 *
 *   submit N   submits the next N jobs of the plan
 *   drain N    ends N scripts a second
 *   churn N    the same, and submits a job for each that finishes
 *   verify     compares the tally with the controller's records
 *   status     does nothing else
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "emulator/login.h"
#include "emulator/nodes.h"

enum {
    TICK_US = 1000,
    LONGEST_CATCH_UP_US = 250000,
    LONGEST_LINE = 64,
};

struct emulator {
    struct event_base *loop;
    struct tally tally;
    struct nodes *nodes;
    struct login *login;
    struct event *tick;
    int64_t ends_a_second;
    int64_t ended_until_us;
    bool refills;
    uint64_t replaced; /* of the tally's finished jobs */
    struct err failure;
};

static void on_tick(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct emulator *emulator = context;
    int64_t now_us = clock_steady_us();
    int64_t from_us = GREATER(emulator->ended_until_us, now_us - LONGEST_CATCH_UP_US);
    int64_t due = (now_us - from_us) * emulator->ends_a_second / G_USEC_PER_SEC;
    emulator->ended_until_us = from_us + due * G_USEC_PER_SEC / emulator->ends_a_second;
    nodes_end_scripts(emulator->nodes, (size_t)due);
    if (emulator->refills)
        login_submit(emulator->login, emulator->tally.finished - emulator->replaced);
    emulator->replaced = emulator->tally.finished;
}

static void set_churn(struct emulator *emulator, int64_t ends_a_second, bool refills)
{
    emulator->refills = refills;
    emulator->replaced = emulator->tally.finished;
    emulator->ends_a_second = ends_a_second;
    emulator->ended_until_us = clock_steady_us();
    if (ends_a_second > 0)
        event_add(emulator->tick, &(struct timeval){0, TICK_US});
    else
        event_del(emulator->tick);
}

static enum err_code obey(struct emulator *emulator, const char *line, struct err *err)
{
    int64_t number = strtoll(line + strcspn(line, " "), NULL, 10);
    if (g_str_has_prefix(line, "submit "))
        login_submit(emulator->login, (uint64_t)number);
    else if (g_str_has_prefix(line, "drain "))
        set_churn(emulator, number, false);
    else if (g_str_has_prefix(line, "churn "))
        set_churn(emulator, number, true);
    else if (g_str_equal(line, "verify\n"))
        TRY(tally_verify(&emulator->tally, err));
    else if (!g_str_equal(line, "status\n"))
        return err_set(err, ERR_INVALID, "there is no order '%s'", line);
    tally_print(&emulator->tally);
    return ERR_NONE;
}

/* The next line is not sent until this one is answered, so none stays behind in the buffer. */
static void on_line(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct emulator *emulator = context;
    char line[LONGEST_LINE];
    if (!fgets(line, sizeof line, stdin) || obey(emulator, line, &emulator->failure))
        event_base_loopbreak(emulator->loop);
}

static enum err_code emulate(struct workload *workload, uint64_t position, struct err *err)
{
    g_autoptr(GPtrArray) loaded = NULL;
    TRY(inputs_load_credentials(&loaded, err));
    struct credentials **credentials = (struct credentials **)loaded->pdata;
    struct emulator emulator = {event_base_new()};
    tally_begin(&emulator.tally);
    emulator.login = login_new(emulator.loop, credentials[0], workload, position, &emulator.tally);
    emulator.nodes = nodes_new(emulator.loop, credentials + 1, loaded->len - 1, &emulator.tally);
    emulator.tick = event_new(emulator.loop, -1, EV_PERSIST, on_tick, &emulator);
    struct event *lines =
        event_new(emulator.loop, STDIN_FILENO, EV_READ | EV_PERSIST, on_line, &emulator);
    event_add(lines, NULL);
    event_base_dispatch(emulator.loop);

    event_free(lines);
    event_free(emulator.tick);
    nodes_free(emulator.nodes);
    login_free(emulator.login);
    tally_free(&emulator.tally);
    event_base_free(emulator.loop);
    *err = emulator.failure;
    return err->code;
}

static enum err_code run(int argc, char **argv, struct err *err)
{
    signal(SIGPIPE, SIG_IGN);
    io_raise_open_file_limit();
    TRY(log_set_level("error", err));
    if (argc == 2 && g_str_equal(argv[1], "join"))
        return inputs_join_nodes(err);
    if (argc != 3 || !g_str_equal(argv[1], "run"))
        return err_set(err, ERR_INVALID, "this program is started by bench/scale");
    struct workload *workload = NULL;
    enum err_code code = workload_load(&workload, err);
    if (code == ERR_NONE)
        code = emulate(workload, strtoull(argv[2], NULL, 10), err);
    workload_free(workload);
    return code;
}

int main(int argc, char **argv)
{
    struct err err;
    if (run(argc, argv, &err) == ERR_NONE)
        return EXIT_SUCCESS;
    log_error("%s", err.message);
    return EXIT_FAILURE;
}
