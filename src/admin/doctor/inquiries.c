#include "admin/doctor/inquiries.h"

#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "admin/cluster.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/nobody.h"
#include "model/vitals.h"
#include "model/wire.h"
#include "net/client.h"
#include "tls/self_check.h"
#include "tls/tcp.h"

enum {
    FIRST_ORDINARY_ID = 1000,
    MOST_LISTED = 400, /* users, and as many groups */
    LONGEST_PAUSE_MS = 500,
    DIALLERS = 256,
};

struct inquest {
    int patience_ms;
    struct arena *arena;
    Chart *chart;
};

typedef enum err_code inquiry_fn(const struct inquest *inquest, struct err *err);

/* For waiting on others, which leaves time to tell who did not answer. */
static int64_t early_deadline_ms(const struct inquest *inquest)
{
    return clock_steady_ms() + inquest->patience_ms * INT64_C(3) / 4;
}

static enum err_code find_folder(const struct inquest *inquest, UNUSED struct err *err)
{
    g_autofree char *folder = g_path_get_dirname(client_socket_path(inquest->arena));
    AUTO_FREE char *real = realpath(folder, NULL);
    Chart *chart = inquest->chart;
    chart->folder = arena_strdup(inquest->arena, real ? real : folder);
    chart->is_bare = !cluster_was_ever_started(chart->folder);
    return ERR_NONE;
}

static enum err_code check_self(const struct inquest *inquest, UNUSED struct err *err)
{
    inquest->chart->vitals =
        self_check(inquest->chart->folder, inquest->patience_ms / 3, inquest->arena);
    return ERR_NONE;
}

static enum err_code ping(const struct inquest *inquest, struct err *err)
{
    Chart *chart = inquest->chart;
    enum err_code code = client_ping(NULL, inquest->arena, &chart->health, err);
    if (code)
        chart->unreachable = arena_strdup(inquest->arena, err->message);
    chart->is_turned_away = code == ERR_DENIED;
    return ERR_NONE;
}

/* Systems number their own accounts as they please, and no job runs as one. */
static size_t add_person(const struct inquest *inquest, const char *name, bool is_group,
                         uint32_t id)
{
    if (id < FIRST_ORDINARY_ID || id == NOBODY_ID)
        return 0;
    Person *person = wire_new(inquest->arena, &person__descriptor);
    person->name = arena_strdup(inquest->arena, name);
    person->is_group = is_group;
    person->id = id;
    ARENA_PUSH(inquest->arena, inquest->chart->people, inquest->chart->n_people, person);
    return 1;
}

static enum err_code list_people(const struct inquest *inquest, UNUSED struct err *err)
{
    const struct passwd *user = NULL;
    for (size_t count = 0; count < MOST_LISTED && (user = getpwent());)
        count += add_person(inquest, user->pw_name, false, user->pw_uid);
    const struct group *group = NULL;
    for (size_t count = 0; count < MOST_LISTED && (group = getgrent());)
        count += add_person(inquest, group->gr_name, true, group->gr_gid);
    return ERR_NONE;
}

static bool is_complete(const Examination *examination)
{
    for (size_t i = 0; i < examination->n_agents; i++)
        if (!examination->agents[i]->is_absent && !examination->agents[i]->vitals)
            return false;
    return true;
}

static enum err_code ask_to_examine(const struct inquest *inquest, Examine *query, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = NULL;
    int64_t before_ms = clock_wall_ms();
    TRY(client_ask(CALL__BODY_EXAMINE, query, &arena, &reply, err));
    Examination *answer = reply->examination;
    if (!answer->own)
        return err_set(err, ERR_INVALID, "the controller's reply names no node");
    answer->own->skew_ms = -vitals_least_skew_ms(answer->clock_ms, before_ms, clock_wall_ms());
    free(inquest->chart->examination);
    inquest->chart->examination = wire_clone(answer);
    return ERR_NONE;
}

/* A first answer that asks nothing of the agents tells whether the caller may. */
static enum err_code introduce(const struct inquest *inquest, struct err *err)
{
    Examine query = EXAMINE__INIT;
    query.asked_ms = INT64_MAX;
    TRY(ask_to_examine(inquest, &query, err));
    inquest->chart->examination->n_agents = 0;
    return ERR_NONE;
}

static enum err_code examine(const struct inquest *inquest, struct err *err)
{
    Chart *chart = inquest->chart;
    int64_t deadline_ms = early_deadline_ms(inquest);
    Examine query = EXAMINE__INIT;
    query.people = chart->people;
    query.n_people = chart->n_people;
    query.patience_ms = (uint32_t)inquest->patience_ms / 2;
    chart->examination = NULL;
    for (int64_t pause_ms = 25;; pause_ms = LESSER(pause_ms * 2, LONGEST_PAUSE_MS)) {
        TRY(ask_to_examine(inquest, &query, err));
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (is_complete(chart->examination) || left_ms <= 0)
            return ERR_NONE;
        query.asked_ms = chart->examination->asked_ms;
        query.n_people = 0;
        clock_sleep_ms(LESSER(pause_ms, left_ms));
    }
}

static enum err_code list_nodes(const struct inquest *inquest, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_CLUSTER, NULL, inquest->arena, &reply, err));
    inquest->chart->cluster = reply->cluster;
    return ERR_NONE;
}

static enum err_code list_filesystems(const struct inquest *inquest, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_FILESYSTEMS, NULL, inquest->arena, &reply, err));
    inquest->chart->filesystems = reply->filesystem_list;
    return ERR_NONE;
}

static enum err_code list_drift(const struct inquest *inquest, struct err *err)
{
    ListDrift query = LIST_DRIFT__INIT;
    query.nodes = "ALL";
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_LIST_DRIFT, &query, inquest->arena, &reply, err));
    inquest->chart->drift = reply->drift;
    return ERR_NONE;
}

struct dialling {
    int patience_ms;
    GMutex lock; /* over the chart, and the count */
    GCond progress;
    size_t unfinished;
};

static void set_port_trouble(struct dialling *dialling, Examinee *node, char *trouble, bool is_last)
{
    g_mutex_lock(&dialling->lock);
    node->port_trouble = trouble;
    dialling->unfinished -= is_last;
    g_cond_signal(&dialling->progress);
    g_mutex_unlock(&dialling->lock);
}

static void dial(void *examinee, void *context)
{
    Examinee *node = examinee;
    struct dialling *dialling = context;
    set_port_trouble(dialling, node, "its address was not found or reached in time", false);
    AUTO_CLOSE int fd = -1;
    struct err err;
    bool failed = tcp_reach(node->address, AGENT_PORT, dialling->patience_ms, &fd, &err);
    set_port_trouble(dialling, node, failed ? xstrdup(err.message) : "", true);
}

/* It keeps the lock, and its threads end with the process. */
static enum err_code try_ports(const struct inquest *inquest, UNUSED struct err *err)
{
    Examination *examination = inquest->chart->examination;
    int64_t deadline_us =
        g_get_monotonic_time() + (early_deadline_ms(inquest) - clock_steady_ms()) * 1000;
    struct dialling *dialling = arena_alloc(inquest->arena, sizeof *dialling);
    dialling->patience_ms = inquest->patience_ms / 3;
    g_mutex_init(&dialling->lock);
    g_cond_init(&dialling->progress);
    g_mutex_lock(&dialling->lock);
    GThreadPool *pool = g_thread_pool_new(dial, dialling, DIALLERS, false, NULL);
    for (size_t i = 0; i <= examination->n_agents; i++) {
        Examinee *node = i ? examination->agents[i - 1] : examination->own;
        if (*node->address)
            dialling->unfinished += g_thread_pool_push(pool, node, NULL) != 0;
    }
    while (dialling->unfinished > 0)
        if (!g_cond_wait_until(&dialling->progress, &dialling->lock, deadline_us))
            break;
    inquest->chart->tried_ports = true;
    return ERR_NONE;
}

static bool always(UNUSED const Chart *chart)
{
    return true;
}

static bool has_folder(const Chart *chart)
{
    return *chart->folder;
}

static bool has_controller(const Chart *chart)
{
    return chart->health;
}

static bool has_examination(const Chart *chart)
{
    return chart->examination;
}

static bool is_administrator(const Chart *chart)
{
    return chart->examination && chart->examination->is_whole;
}

static const struct inquiry {
    const char *doing;
    inquiry_fn *make;
    bool (*is_due)(const Chart *chart);
} inquiries[] = {
    {"finding the cluster's folder", find_folder, always},
    {"looking this machine over", check_self, has_folder},
    {"calling the controller", ping, has_folder},
    {"asking the controller about this node", introduce, has_controller},
    {"listing this machine's users and groups", list_people, is_administrator},
    {"asking the agents", examine, is_administrator},
    {"listing the nodes", list_nodes, has_examination},
    {"listing the file systems", list_filesystems, has_examination},
    {"listing drift", list_drift, has_examination},
    {"trying the step ports", try_ports, has_examination},
};

static void note_failure(const struct inquest *inquest, const struct inquiry *inquiry,
                         const char *why)
{
    ARENA_PUSH(inquest->arena, inquest->chart->unanswered, inquest->chart->n_unanswered,
               arena_printf(inquest->arena, "%s: %s", inquiry->doing, why));
}

/* It keeps none of our descriptors, so that nobody waits for their end if it is stuck. */
static _Noreturn void run_child(const struct inquest *inquest, const struct inquiry *inquiry,
                                int answer)
{
    signal(SIGPIPE, SIG_IGN);
    int nothing = open("/dev/null", O_WRONLY);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || dup2(answer, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || dup2(nothing, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    struct err err;
    if (inquiry->make(inquest, &err))
        note_failure(inquest, inquiry, err.message);
    struct buf packed = {0};
    wire_pack(&packed, inquest->chart);
    _exit(io_write_all(STDIN_FILENO, packed.data, packed.len) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The child is not waited for, since one that is stuck in the kernel outlasts SIGKILL. */
static enum err_code make_apart(struct inquest *inquest, const struct inquiry *inquiry,
                                struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int reader = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        run_child(inquest, inquiry, ends[1]);
    io_close(&ends[1]);
    if (pid < 0)
        return err_sys(err, "cannot fork");
    AUTO_BUF struct buf packed = {0};
    if (!io_read_in_time(reader, inquest->patience_ms, &packed)) {
        kill(pid, SIGKILL);
        return err_set(err, ERR_TRY_LATER, "it did not finish within %d s",
                       inquest->patience_ms / 1000);
    }
    Chart *chart = wire_unpack(inquest->arena, &chart__descriptor, packed.data, packed.len);
    if (!chart || packed.len == 0)
        return err_set(err, ERR_SYSTEM, "its process died");
    /* An unpacked array cannot be grown in place. */
    char **failures = g_steal_pointer(&chart->unanswered);
    size_t count = chart->n_unanswered;
    for (chart->n_unanswered = 0; chart->n_unanswered < count;)
        ARENA_PUSH(inquest->arena, chart->unanswered, chart->n_unanswered, *failures++);
    inquest->chart = chart;
    return ERR_NONE;
}

enum err_code inquiries_make(const char *folder, int patience_ms, struct arena *arena,
                             Chart **chart, struct err *err)
{
    struct inquest inquest = {patience_ms, arena, wire_new(arena, &chart__descriptor)};
    inquest.chart->host = arena_strdup(arena, g_get_host_name());
    TRY(cluster_aim_calls(folder, err));
    for (size_t i = 0; i < COUNT_OF(inquiries); i++) {
        if (inquiries[i].is_due(inquest.chart) && make_apart(&inquest, &inquiries[i], err))
            note_failure(&inquest, &inquiries[i], err->message);
        if (inquest.chart->is_bare)
            return err_set(err, ERR_INVALID,
                           "there is no cluster in %s; 'drover join' makes this machine a node of "
                           "one, 'drover up' starts one of its own, and --dir names another folder",
                           inquest.chart->folder);
    }
    *chart = inquest.chart;
    return ERR_NONE;
}
