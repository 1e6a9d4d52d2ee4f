#include "shepherd/script.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/shell.h"
#include "dialect/slurm/display.h"
#include "model/job.h"
#include "model/software.h"
#include "net/privilege.h"
#include "net/spool.h"
#include "shepherd/errand.h"
#include "shepherd/storage.h"
#include "shepherd/variables.h"

enum {
    FILE_MODE = 0700,
    COMPLAINTS_FD = STDERR_FILENO + 1,
    LONGEST_INTERPRETER_LINE = 256, /* what the kernel reads */
};

/* Its owner may have shared it, linked it elsewhere, or taken a lease on it. */
static int open_used_file(const char *path, struct stat *found)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_mode == (S_IFREG | FILE_MODE) &&
        status.st_nlink == 1) {
        *found = status;
        return io_take(&fd);
    }
    unlink(path);
    return -1;
}

enum err_code script_save(const Launch *launch, const AttemptId *id, const AttemptId *previous,
                          struct err *err)
{
    struct spool_path path = spool_path(id, SPOOL_SCRIPT);
    const Owner *owner = launch->job->owner;
    ProtobufCBinaryData script = launch->payload->script;
    struct stat used = {0}; /* a new file is empty, and root's if root makes it */
    AUTO_CLOSE int fd = -1;
    if (previous && spool_pass_on(previous, id, SPOOL_SCRIPT))
        fd = open_used_file(path.text, &used);
    if (fd < 0)
        fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    if (fd < 0 || !io_write_all(fd, script.data, script.len) ||
        (used.st_size > (off_t)script.len && ftruncate(fd, (off_t)script.len) < 0))
        return err_sys(err, "cannot write %s", path.text);
    if (used.st_uid != owner->uid && geteuid() == 0 && fchown(fd, owner->uid, owner->gid) < 0)
        return err_sys(err, "cannot give %s to uid %u", path.text, owner->uid);
    return ERR_NONE;
}

/* The agent's log goes, like every other descriptor, before any path of the owner's is opened,
 * since /dev/stderr and /proc/self/fd lead to open files. Standard input and output are /dev/null
 * already. */
static void let_go_of_log(void)
{
    if (dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE);
}

static void restore_signals(void)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static char *stream_path(const Job *job, enum job_stream stream)
{
    struct buf path = {0};
    dialect_stream_path(&path, job, stream);
    return buf_take(&path);
}

static enum err_code open_output(const Job *job, const char *path, enum job_stream stream,
                                 bool makes_folders, struct err *err)
{
    bool empties = job_empties_output(job, job->request->batch->open_mode);
    AUTO_CLOSE int fd = -1;
    TRY(io_open_output(path, empties, makes_folders, &fd, err));
    if (dup2(fd, (int)stream) < 0)
        return err_sys(err, "cannot open the output file %s", path);
    return ERR_NONE;
}

static enum err_code open_input(const Job *job, struct err *err)
{
    AUTO_FREE char *path = stream_path(job, JOB_STDIN);
    AUTO_CLOSE int fd = -1;
    TRY(io_open_input(path, &fd, err));
    if (dup2(fd, STDIN_FILENO) < 0)
        return err_sys(err, "cannot open the input file %s", path);
    return ERR_NONE;
}

static enum err_code enter_folder(const char *folder, struct err *err)
{
    if (*folder != '/')
        return err_set(err, ERR_INVALID, "the working directory '%s' is not a full path", folder);
    if (chdir(folder) < 0)
        return err_sys(err, "cannot enter the working directory %s", folder);
    return ERR_NONE;
}

/* The error file comes first, so that it can tell of any other failure. */
static enum err_code enter_folder_and_open_files(const Job *job, struct err *err)
{
    AUTO_FREE char *output = stream_path(job, JOB_STDOUT);
    AUTO_FREE char *error = stream_path(job, JOB_STDERR);
    if (enter_folder(job->request->batch->work_folder, err) != ERR_NONE) {
        /* Making the file's folders could make the missing working directory. */
        struct err unreported;
        if (*error == '/')
            open_output(job, error, JOB_STDERR, false, &unreported);
        return err->code;
    }
    TRY(open_output(job, error, JOB_STDERR, true, err));
    if (strcmp(output, error) != 0)
        TRY(open_output(job, output, JOB_STDOUT, true, err));
    else if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return err_sys(err, "cannot open the output file %s", output);
    return *job->request->batch->input ? open_input(job, err) : ERR_NONE;
}

/* The kernel gives the same errors for a script and for its interpreter. */
static enum err_code explain_exec_failure(const char *path, ProtobufCBinaryData script,
                                          struct err *err)
{
    int cause = errno;
    AUTO_FREE char *line = xstrndup(script.len ? (const char *)script.data : "",
                                    LESSER(script.len, LONGEST_INTERPRETER_LINE));
    bool blames_interpreter = text_starts_with(line, "#!") && access(path, X_OK) == 0;
    errno = cause;
    if (cause == E2BIG)
        return err_sys(err, "the script's arguments and environment are more than the node allows");
    if (!blames_interpreter)
        return err_sys(err, "cannot run the script %s", path);
    const char *interpreter = line + 2 + strspn(line + 2, " \t");
    return err_sys(err, "cannot run the script's interpreter '%.*s'",
                   (int)strcspn(interpreter, " \t\n"), interpreter);
}

static enum err_code add_software(const Launch *launch, const struct node *node, char ***arguments,
                                  struct variables *variables, struct err *err)
{
    const Batch *batch = launch->job->request->batch;
    struct software_wish wish = {
        .software = launch->settings ? launch->settings->software : NULL,
        .stack = batch->software_stack,
        .image = batch->container_image,
        .has_gpus = launch->job->placement->shares[0]->n_gpus > 0,
        .program_folder = node->program_folder,
        .script = &launch->payload->script,
        .interpreted = shell_interpreter(launch) != NULL,
    };
    return software_wrap(&wish, arguments, variables, err);
}

/* Returns only if it fails. */
static enum err_code become_script(const Launch *launch, const AttemptId *id,
                                   const struct node *node, const struct containment *containment,
                                   pid_t shepherd, struct err *err)
{
    const Job *job = launch->job;
    if (setsid() < 0)
        return err_sys(err, "cannot set up the job's process");
    TRY(containment_become_owner(containment, err));
    /* A change of user clears this, so it comes after. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != shepherd)
        return err_set(err, ERR_SYSTEM, "the job's shepherd is gone");
    restore_signals();
    umask(job->request->batch->umask);
    if (job->request->errand)
        return errand_become(launch, node, err);
    TRY(enter_folder_and_open_files(job, err));

    AUTO_ARENA struct arena arena = {0};
    char *path = arena_printf(&arena, "%s/%s", node->folder, spool_path(id, SPOOL_SCRIPT).text);
    char **arguments = variables_arguments(launch, path, &arena);
    struct variables variables = {&arena};
    TRY(variables_of_script(launch, node, containment, path, &variables, err));
    if (job->request->batch->starts_in_tmp) {
        TRY(enter_folder(variables_get(&variables, "TMPDIR"), err));
        variables_set(&variables, "PWD", variables_get(&variables, "TMPDIR"));
    }
    char *interpreter = shell_interpreter(launch);
    if (interpreter)
        arguments = software_prepend(&arena, &interpreter, 1, arguments);
    TRY(add_software(launch, node, &arguments, &variables, err));
    if (job->request->batch->login)
        arguments = shell_wrap_in_login(job, arguments, launch->payload->environment,
                                        job->request->batch->login_only_adds ? &variables : NULL,
                                        node->program_folder, &arena);
    execve(arguments[0], arguments, variables_vector(&variables));
    if (interpreter && errno != E2BIG)
        return err_sys(err, "cannot run the script's interpreter '%s'", arguments[0]);
    return explain_exec_failure(path, launch->payload->script, err);
}

/* The cause's number, and then the words. */
static void tell_shepherd(int complaints, EndCause cause, const struct err *err)
{
    dprintf(complaints, "%c%s", (char)cause, err->message);
}

static _Noreturn void complain(const Job *job, const struct err *err)
{
    tell_shepherd(COMPLAINTS_FD, END_CAUSE__UNLAUNCHABLE, err);
    struct buf cause = {0};
    text_add_printable(&cause, err->message);
    dprintf(STDERR_FILENO, "drover: job %" PRIu64 " did not start: %s\n", job->id, cause.data);
    _exit(EXIT_FAILURE);
}

/* What the child does before it becomes the owner. Returns only if it succeeds. */
static void prepare_with_privilege(const Launch *launch, struct containment *containment,
                                   int complaints, int errand_log)
{
    struct err err;
    if (containment_enter(containment, PART_SCRIPT, NULL, &err) != ERR_NONE) {
        tell_shepherd(complaints, END_CAUSE__NEVER_STARTED, &err);
        _exit(EXIT_FAILURE);
    }
    if ((errand_log >= 0 && dup2(errand_log, STDOUT_FILENO) < 0) ||
        dup3(complaints, COMPLAINTS_FD, O_CLOEXEC) < 0)
        _exit(EXIT_FAILURE);
    closefrom(COMPLAINTS_FD + 1);
    if (storage_prepare(launch, &err) != ERR_NONE) {
        tell_shepherd(COMPLAINTS_FD,
                      err.code == ERR_DENIED ? END_CAUSE__UNLAUNCHABLE : END_CAUSE__NEVER_STARTED,
                      &err);
        _exit(EXIT_FAILURE);
    }
    let_go_of_log();
}

enum err_code script_start(struct script *script, const Launch *launch, const AttemptId *id,
                           const struct node *node, struct containment *containment,
                           struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    AUTO_CLOSE int log = -1;
    if (launch->job->request->errand && (log = memfd_create("log", MFD_CLOEXEC)) < 0)
        return err_sys(err, "cannot make a log");
    pid_t shepherd = getpid();
    pid_t pid = 0;
    TRY(containment_fork(containment, PART_SCRIPT, &pid, err));
    if (pid == 0) {
        prepare_with_privilege(launch, containment, writer, log);
        become_script(launch, id, node, containment, shepherd, err);
        complain(launch->job, err);
    }
    *script = (struct script){pid, io_take(&reader), io_take(&log)};
    return ERR_NONE;
}

bool script_failed_to_start(const struct script *script, EndCause *cause, struct err *err)
{
    char number = 0;
    if (read(script->complaints, &number, 1) <= 0)
        return false;
    *cause = (EndCause)number;
    ssize_t got = read(script->complaints, err->message, sizeof err->message - 1);
    err->message[GREATER(got, 0)] = '\0';
    return true;
}

static pid_t fork_as_owner(const Job *job)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    let_go_of_log();
    closefrom(STDERR_FILENO + 1);
    struct err err;
    if (privilege_drop(job->owner, &err) != ERR_NONE)
        _exit(EXIT_FAILURE);
    return 0;
}

static void remove_stream(const Job *job, enum job_stream stream)
{
    AUTO_FREE char *path = stream_path(job, stream);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
        unlink(path);
}

pid_t script_remove_outputs(const Job *job)
{
    const Batch *batch = job->request->batch;
    pid_t pid =
        batch->success_removes_output || batch->success_removes_error ? fork_as_owner(job) : -1;
    if (pid != 0)
        return pid;
    if (batch->success_removes_output)
        remove_stream(job, JOB_STDOUT);
    if (batch->success_removes_error)
        remove_stream(job, JOB_STDERR);
    _exit(EXIT_SUCCESS);
}

pid_t script_leave_note(const Job *job, const char *event, const char *why, const char *line)
{
    pid_t pid = fork_as_owner(job);
    if (pid != 0)
        return pid;

    AUTO_FREE char *subject = xasprintf("JOB %" PRIu64, job->id);
    AUTO_BUF struct buf note = {0};
    slurm_format_end_note(&note, subject, job->placement->shares[0]->node, event, why);
    if (line) {
        buf_add_char(&note, '\n');
        text_add_printable(&note, line);
    }
    AUTO_FREE char *path = stream_path(job, JOB_STDERR);
    int fd = *path == '/' ? open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK) : -1;
    if (fd >= 0)
        dprintf(fd, "%s\n", note.data);
    _exit(EXIT_SUCCESS);
}

pid_t script_note_out_of_memory(const Job *job, const char *explanation)
{
    AUTO_FREE char *why = xasprintf(": %s", explanation);
    return script_leave_note(job, "RAN OUT OF MEMORY", why, NULL);
}
