#include "cli/joining.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/io.h"
#include "base/number.h"
#include "cli/calls.h"
#include "cli/signals.h"
#include "dialect/slurm/job_id.h"

enum {
    SECOND_MS = 1000
};

static enum err_code find_array_task(const struct slurm_job_id *id, struct arena *arena,
                                     uint64_t *job_id, struct err *err)
{
    JobFilter *filter = job_filter_new(id->ref, arena);
    JobList *found = NULL;
    TRY(call_list_jobs(filter, true, arena, &found, err));
    if (found->n_jobs != 1)
        return err_set(err, ERR_NO_SUCH_JOB, "'%.80s' does not name exactly one job", id->text);
    *job_id = found->jobs[0]->id;
    return ERR_NONE;
}

enum err_code joining_read_name(const char *text, struct arena *arena, struct step_name *name,
                                struct err *err)
{
    struct slurm_job_id id;
    TRY(slurm_parse_job_id(text, arena, &id, err));
    int64_t step = 0;
    if (id.step && number_parse(id.step, 0, INT32_MAX, &step, err) != ERR_NONE)
        return err_set(err, ERR_INVALID, "'%.80s' is not a step that srun started", text);
    *name = (struct step_name){id.ref->id, id.step != NULL, (uint32_t)step};
    return strchr(text, '_') ? find_array_task(&id, arena, &name->job_id, err) : ERR_NONE;
}

enum err_code joining_join(struct step_name name, struct arena *arena, StepGranted **granted,
                           struct err *err)
{
    JoinStep join = JOIN_STEP__INIT;
    join.job_id = name.job_id;
    join.step = name.step;
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_JOIN_STEP, &join, arena, &reply, err));
    *granted = reply->step_granted;
    return ERR_NONE;
}

struct vigil {
    struct session *session;
    int signals;
    int signal;
    int64_t patience_s;
    int64_t broken_s;
};

static void on_signal(void *context)
{
    struct vigil *vigil = context;
    int signal = signals_next(vigil->signals);
    if (!signal)
        return;
    vigil->signal = signal;
    session_give_up(vigil->session);
}

static void each_second(void *context)
{
    struct vigil *vigil = context;
    vigil->broken_s = session_is_connected(vigil->session) ? 0 : vigil->broken_s + 1;
    if (vigil->broken_s >= vigil->patience_s)
        session_stop_mending(vigil->session);
    session_after(vigil->session, SECOND_MS, each_second, vigil);
}

static enum err_code run_watched(struct session *session, int64_t patience_s, int *signal,
                                 struct err *err)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction present;
        if (sigaction(endings[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
            sigaddset(&set, endings[i]);
    }
    AUTO_CLOSE int signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        return err_sys(err, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, NULL);
    struct vigil vigil = {session, signals, 0, patience_s};
    session_watch(session, signals, on_signal, &vigil);
    session_after(session, SECOND_MS, each_second, &vigil);
    enum err_code code = session_run(session, err);
    *signal = vigil.signal;
    return code;
}

enum err_code joining_run(const struct session_setup *setup, int64_t patience_s,
                          struct joining_end *end, struct err *err)
{
    struct session *session = NULL;
    TRY(session_new(setup, &session, err));
    enum err_code code = run_watched(session, patience_s, &end->signal, err);
    end->outcome = session_outcome(session);
    session_free(session);
    return code;
}
