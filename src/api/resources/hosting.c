#include "api/resources/hosting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "cli/commands.h"
#include "cli/q_choice.h"

void hosted_free(struct hosted *hosted)
{
    strlist_free(&hosted->argv);
    strlist_free(&hosted->variables);
    buf_free(&hosted->remarks);
}

static int run_command(struct hosted *hosted)
{
    /* The command may reorder it. */
    int argc = (int)hosted->argv.count;
    char **argv = arena_copy(hosted->embedding.arena, hosted->argv.items,
                             (hosted->argv.count + 1) * sizeof *argv);
    if (hosted->kind == SCRIPT_SLURM)
        return sbatch_main(argc, argv);
    return q_choose_and_submit(argc, argv, hosted->kind == SCRIPT_PBS ? Q_PBS : Q_GRID_ENGINE,
                               pbs_qsub, sge_qsub);
}

static ssize_t collect(void *remarks, const char *bytes, size_t length)
{
    buf_add(remarks, bytes, length);
    return (ssize_t)length;
}

static ssize_t discard(UNUSED void *nothing, UNUSED const char *bytes, size_t length)
{
    return (ssize_t)length;
}

static void run_with_streams(struct hosted *hosted)
{
    FILE *own_output = stdout;
    FILE *own_errors = stderr;
    char *own_name = program_invocation_short_name;
    FILE *output = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard});
    FILE *errors = fopencookie(&hosted->remarks, "w", (cookie_io_functions_t){.write = collect});
    if (!output || !errors)
        abort();
    stdout = output;
    stderr = errors;
    program_invocation_short_name = hosted->argv.items[0];
    embedding_begin(&hosted->embedding);
    hosted->succeeded = run_command(hosted) == EXIT_SUCCESS;
    embedding_begin(NULL);
    program_invocation_short_name = own_name;
    stdout = own_output;
    stderr = own_errors;
    fclose(output);
    fclose(errors);
}

static size_t count_variables(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return count;
}

static bool is_given(const struct strlist *variables, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;
    for (size_t i = 0; i < variables->count; i++)
        if (strncmp(variables->items[i], entry, length) == 0)
            return true;
    return false;
}

/* The array that libc made is libc's to move, so the worker goes back to a copy of it. */
static void run_with_variables(struct hosted *hosted)
{
    static char **restored;
    size_t own_count = count_variables();
    char **own = xcalloc(own_count + 1, sizeof *own);
    memcpy(own, environ, own_count * sizeof *own);

    const struct strlist *given = &hosted->variables;
    char **lent =
        arena_alloc(hosted->embedding.arena, (own_count + given->count + 1) * sizeof *lent);
    size_t count = 0;
    for (size_t i = 0; i < own_count; i++)
        if (!is_given(given, own[i]))
            lent[count++] = own[i];
    for (size_t i = 0; i < given->count; i++)
        lent[count++] = given->items[i];
    environ = lent;
    run_with_streams(hosted);
    environ = own;
    free(restored);
    restored = own;
    if (is_given(given, "TZ="))
        tzset();
}

static enum err_code run_with_input(struct hosted *hosted, struct err *err)
{
    AUTO_CLOSE int input = -1;
    TRY(io_open_text(hosted->input ? hosted->input : "", &input, err));
    AUTO_CLOSE int own = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (own < 0 || dup2(input, STDIN_FILENO) < 0)
        return err_sys(err, "cannot hand over the script");
    run_with_variables(hosted);
    dup2(own, STDIN_FILENO);
    return ERR_NONE;
}

enum err_code hosting_run(struct hosted *hosted, struct err *err)
{
    AUTO_CLOSE int own = open(".", O_PATH | O_CLOEXEC);
    if (own < 0)
        return err_sys(err, "cannot open the current directory");
    if (chdir(hosted->folder) < 0)
        return err_set(err, ERR_INVALID, "folder: cannot enter %.500s: %s", hosted->folder,
                       strerror(errno));
    enum err_code code = run_with_input(hosted, err);
    /* Every submission names its folder in full, so none depends on this. */
    (void)!fchdir(own);
    return code;
}
