/* lodge.c - what runs on each node of an allocation. It joins in a folder of its own, runs an agent
 * there, and when that ends leaves nothing behind, so that the allocation ends too. */
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "admin/commands.h"
#include "admin/enrol.h"
#include "admin/process.h"
#include "base/clock.h"
#include "base/duration.h"
#include "base/io.h"
#include "base/number.h"
#include "base/paths.h"
#include "base/signal_reset.h"
#include "base/strlist.h"
#include "base/text.h"
#include "machine/allotted.h"
#include "machine/survey.h"
#include "model/limits.h"
#include "model/pool.pb-c.h"
#include "model/wire.h"

enum {
    LONGEST_JOINING_S = 60,
    JOINING_PAUSE_S = 1,
    OPEN_FOLDERS = 32,
};

static enum err_code read_own_token(const char *path, const struct variables *step,
                                    struct token *token, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    TRY(io_read_file(path, LIMIT_FRAME_BYTES, &text, err));
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&text), "\n");
    const char *rank_text = variables_get(step, "SLURM_PROCID");
    int64_t rank = 0;
    if (number_parse(rank_text ? rank_text : "", 0, (int64_t)lines.count - 1, &rank, err))
        return err_prefix(err, "SLURM_PROCID");
    return token_parse(lines.items[rank], token, err);
}

static enum err_code write_lodging(struct folder *folder, const struct variables *step,
                                   const struct token *token, int64_t patience_s, struct err *err)
{
    Lodging lodging = LODGING__INIT;
    lodging.host = (char *)g_get_host_name();
    lodging.patience_s = (uint32_t)patience_s;
    lodging.on_loopback = text_starts_with(token->address, "127.");
    TRY(survey_machine(&folder->arena, &lodging.hardware, err));
    lodging.hardware->tmp_mib = survey_space_mib(folder->path);
    TRY(allotted_narrow(lodging.hardware, step, err));
    AUTO_BUF struct buf bytes = {0};
    wire_pack(&bytes, &lodging);
    return folder_replace(folder, PATHS_LODGING, &bytes, err);
}

/* The controller may be restarting. */
static enum err_code join_patiently(struct folder *folder, const struct token *token,
                                    int64_t patience_s, const sigset_t *signals, struct err *err)
{
    int64_t deadline_ms = clock_steady_ms() + LESSER(patience_s, LONGEST_JOINING_S) * 1000;
    struct tls_holder holder;
    while (enrol(folder, token, &holder, err))
        if (err->code == ERR_DENIED || clock_steady_ms() > deadline_ms ||
            sigtimedwait(signals, NULL, &(struct timespec){JOINING_PAUSE_S}) > 0)
            return err->code;
    return folder_commit_private(folder, PATHS_CREDENTIALS, err);
}

static bool is_slurms(const char *entry)
{
    return text_starts_with(entry, "SLURM") || text_starts_with(entry, "SRUN_");
}

static void reset_signals(UNUSED void *context)
{
    signal_reset_all();
}

static enum err_code run_agent(struct folder *folder, struct variables *variables,
                               const sigset_t *signals, struct err *err)
{
    AUTO_FREE char *programs = paths_program_folder();
    char *argv[] = {arena_printf(&folder->arena, "%s/drover-agent", programs),
                    arena_printf(&folder->arena, "--dir=%s", folder->path), NULL};
    variables_drop(variables, is_slurms);
    pid_t agent = 0;
    g_autoptr(GError) fault = NULL;
    if (!g_spawn_async(NULL, argv, variables_vector(variables), G_SPAWN_DO_NOT_REAP_CHILD,
                       reset_signals, NULL, &agent, &fault))
        return err_set(err, ERR_SYSTEM, "%s", fault->message);
    for (;;) {
        if (TEMP_FAILURE_RETRY(sigwaitinfo(signals, NULL)) != SIGCHLD)
            return ERR_NONE;
        int status = 0;
        for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            if (pid == agent)
                return status ? err_set(err, ERR_SYSTEM, "the agent failed") : ERR_NONE;
    }
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

static enum err_code stay(const char *path, struct variables *step, const struct token *token,
                          int64_t patience_s, const sigset_t *signals, struct err *err)
{
    __attribute__((cleanup(folder_close))) struct folder folder = {.lock = -1};
    TRY(folder_open(&folder, path, err));
    TRY(write_lodging(&folder, step, token, patience_s, err));
    TRY(join_patiently(&folder, token, patience_s, signals, err));
    return run_agent(&folder, step, signals, err);
}

enum err_code lodge_run(const struct arguments *arguments, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct variables step = {&arena};
    for (char **entry = environ; *entry; entry++)
        variables_put(&step, *entry);
    int64_t patience_s = 0;
    if (duration_parse(arguments->patience ? arguments->patience : "", &patience_s, err))
        return err_prefix(err, "--patience");
    AUTO_TOKEN struct token token = {0};
    TRY(read_own_token(*arguments->operands, &step, &token, err));

    sigset_t signals;
    sigemptyset(&signals);
    static const int numbers[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    if (sigprocmask(SIG_BLOCK, &signals, NULL) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return err_sys(err, "cannot prepare to watch over the agent");
    char *path = arena_printf(&arena, "%s/drover-node.XXXXXX", g_get_tmp_dir());
    if (!mkdtemp(path))
        return err_sys(err, "cannot make a folder in %s", g_get_tmp_dir());
    enum err_code code = stay(path, &step, &token, patience_s, &signals, err);
    process_kill_descendants();
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return code;
}
