#include "tree/redirect.h"

#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "model/job.h"
#include "net/rescue.h"

const Redirect *redirect_of(const Plan *plan, int stream)
{
    static const Redirect all = REDIRECT__INIT;
    static const Redirect first_task = {PROTOBUF_C_MESSAGE_INIT(&redirect__descriptor),
                                        REDIRECT_KIND__REDIRECT_ONE_TASK};
    if (plan->pty)
        return &first_task;
    if (stream == STDERR_FILENO && plan->error)
        return plan->error;
    const Redirect *given = stream == STDIN_FILENO ? plan->input : plan->output;
    return given ? given : &all;
}

bool redirect_is_on_nodes(const Redirect *redirect)
{
    return redirect->kind == REDIRECT_KIND__REDIRECT_FILE &&
           pattern_has_symbol(redirect->pattern, "tnN");
}

bool redirect_carries(const Redirect *redirect, uint32_t rank)
{
    if (redirect->kind == REDIRECT_KIND__REDIRECT_ONE_TASK)
        return redirect->rank == rank;
    return redirect->kind != REDIRECT_KIND__REDIRECT_NONE && !redirect_is_on_nodes(redirect);
}

enum err_code redirect_open(const Plan *plan, int stream, const Job *job,
                            const struct pattern_task *task, int *fd, struct err *err)
{
    AUTO_BUF struct buf path = {0};
    const char *pattern = redirect_of(plan, stream)->pattern;
    pattern_expand_for_task(&path, pattern, job, task);
    if (stream == STDIN_FILENO)
        return io_open_input(buf_text(&path), fd, err);
    bool empties = job_empties_output(job, plan->open_mode);
    AUTO_CLOSE int opened = -1;
    TRY(io_open_output(buf_text(&path), empties, true, &opened, err));
    if (text_starts_with(pattern, "/"))
        TRY(rescue_note(buf_text(&path), empties, err));
    *fd = io_take(&opened);
    return ERR_NONE;
}
