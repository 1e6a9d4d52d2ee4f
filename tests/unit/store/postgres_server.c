#include "postgres_server.h"

#include <glib.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "unit.h"

enum {
    PATIENCE_MS = 120000
};

static struct {
    char *programs;
    char *folder;
    char *address;
    uid_t uid;
    gid_t gid;
    GPid pid;
} server;

/* PostgreSQL refuses to run as root. */
static void become_its_user(UNUSED void *unused)
{
    if (geteuid() == 0 && (setgroups(0, NULL) || setgid(server.gid) || setuid(server.uid)))
        _exit(1);
    prctl(PR_SET_PDEATHSIG, SIGQUIT);
}

static GPid start(const char *program, const char **argv)
{
    g_autofree char *path = g_build_filename(server.programs, program, NULL);
    argv[0] = path;
    GPid pid = 0;
    assert_true(g_spawn_async(server.folder, (char **)argv, (char *[]){NULL},
                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                              become_its_user, NULL, &pid, NULL));
    return pid;
}

static bool succeeds(GPid pid)
{
    int status = 0;
    return waitpid(pid, &status, 0) == pid && status == 0;
}

static char *find_programs(void)
{
#ifdef DROVER_POSTGRES
    glob_t found;
    if (glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) == 0) {
        char *programs = g_path_get_dirname(found.gl_pathv[found.gl_pathc - 1]);
        globfree(&found);
        return programs;
    }
#endif
    print_message("PostgreSQL's tests are skipped: they need libpq and Debian's postgresql\n");
    return NULL;
}

const char *postgres_server_start(void)
{
    server.programs = find_programs();
    if (!server.programs)
        return NULL;
    const struct passwd *user = geteuid() == 0 ? getpwnam("nobody") : getpwuid(geteuid());
    server.uid = user->pw_uid;
    server.gid = user->pw_gid;
    server.folder = g_mkdtemp(g_strdup("/tmp/drover-postgres-XXXXXX"));
    assert_true(geteuid() != 0 || chown(server.folder, server.uid, server.gid) == 0);
    server.address = g_strdup_printf("postgresql:///postgres?user=drover&host=%s", server.folder);
    assert_true(succeeds(
        start("initdb", (const char *[]){"", "-N", "-Atrust", "-Udrover", "-Ddata", NULL})));
    server.pid = start("postgres", (const char *[]){"", "-Ddata", "-k", server.folder, "-F",
                                                    "--listen_addresses=", "--shared_buffers=16MB",
                                                    "--log_min_messages=panic", NULL});
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    while (!succeeds(start("pg_isready", (const char *[]){"", "-d", server.address, NULL}))) {
        assert_true(clock_steady_ms() < deadline_ms);
        clock_sleep_ms(20);
    }
    return server.address;
}

void postgres_server_stop(void)
{
    kill(server.pid, SIGINT);
    succeeds(server.pid);
    g_spawn_sync(NULL, (char *[]){"/bin/rm", "-r", server.folder, NULL}, NULL, 0, NULL, NULL, NULL,
                 NULL, NULL, NULL);
    g_free(server.programs);
    g_free(server.folder);
    g_free(server.address);
}

void postgres_server_run(const char *sql)
{
    assert_true(succeeds(
        start("psql", (const char *[]){"", "-Xq", "-d", server.address, "-c",
                                       "SET client_min_messages = error", "-c", sql, NULL})));
}
