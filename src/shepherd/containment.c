#include "shepherd/containment.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "shepherd/family.h"

struct part {
    int64_t id;
    pid_t leader;
    struct rusage usage;
    struct part *next;
};

struct containment {
    const struct node *node;
    struct part *parts;
};

static struct part *find(const struct containment *containment, int64_t id)
{
    struct part *part = containment->parts;
    while (part && part->id != id)
        part = part->next;
    return part;
}

static void add(struct containment *containment, int64_t id)
{
    struct part *part = xmalloc(sizeof *part);
    *part = (struct part){.id = id, .next = containment->parts};
    containment->parts = part;
}

enum err_code containment_create(UNUSED const Launch *launch, UNUSED const AttemptId *id,
                                 const struct node *node, struct containment **made,
                                 UNUSED struct err *err)
{
    *made = xcalloc(1, sizeof **made);
    (*made)->node = node;
    add(*made, PART_SCRIPT);
    return ERR_NONE;
}

void containment_destroy(struct containment *containment)
{
    while (containment && containment->parts) {
        struct part *part = containment->parts;
        containment->parts = part->next;
        free(part);
    }
    free(containment);
}

enum err_code containment_open_step(struct containment *containment, uint32_t step,
                                    UNUSED const StepShare *share, UNUSED struct err *err)
{
    add(containment, step);
    return ERR_NONE;
}

void containment_close_step(struct containment *containment, uint32_t step)
{
    for (struct part **link = &containment->parts; *link; link = &(*link)->next) {
        struct part *part = *link;
        if (part->id == step) {
            *link = part->next;
            free(part);
            return;
        }
    }
}

enum err_code containment_fork(struct containment *containment, int64_t part, pid_t *pid,
                               struct err *err)
{
    *pid = fork();
    if (*pid < 0)
        return err_sys(err, "cannot fork");
    find(containment, part)->leader = *pid;
    return ERR_NONE;
}

enum err_code containment_enter(struct containment *containment, int64_t part, struct err *err)
{
    if (part >= 0)
        family_found();
    if (setrlimit(RLIMIT_NOFILE, &containment->node->open_files) < 0)
        return err_sys(err, "cannot set the job's limits");
    return ERR_NONE;
}

enum err_code containment_adopt(UNUSED struct containment *containment, UNUSED pid_t pid,
                                int *mounts, struct err *err)
{
    *mounts = -1;
    return err_set(err, ERR_UNSUPPORTED, "the job has no cgroup to hold another process");
}

void containment_add_variables(UNUSED const struct containment *containment, struct buf *out)
{
    static const char variables[] = "TMPDIR=/tmp\0SLURM_TMPDIR=/tmp";
    buf_add(out, variables, sizeof variables);
}

void containment_reaped(struct containment *containment, pid_t pid, const struct rusage *usage)
{
    for (struct part *part = containment->parts; part; part = part->next) {
        if (part->leader == pid) {
            part->leader = 0;
            part->usage = *usage;
        }
    }
}

void containment_signal(struct containment *containment, int64_t id, int number)
{
    const struct part *part = find(containment, id);
    if (id == PART_WHOLE_JOB)
        family_signal(number);
    else if (part && part->leader)
        kill(part->leader, number);
}

void containment_terminate(struct containment *containment, int64_t part)
{
    containment_signal(containment, part, SIGTERM);
    containment_signal(containment, part, SIGCONT);
}

void containment_freeze(struct containment *containment, int64_t part, bool frozen)
{
    containment_signal(containment, part, frozen ? SIGSTOP : SIGCONT);
}

size_t containment_kill(struct containment *containment, int64_t part)
{
    if (part == PART_WHOLE_JOB)
        return family_kill(NULL, 0);
    containment_signal(containment, part, SIGKILL);
    return !containment_is_empty(containment, part);
}

bool containment_is_empty(struct containment *containment, int64_t id)
{
    siginfo_t info;
    if (id == PART_WHOLE_JOB)
        return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0;
    const struct part *part = find(containment, id);
    return !part || !part->leader;
}

void containment_measure(struct containment *containment, int64_t id, Outcome *outcome)
{
    const struct part *part = find(containment, id);
    if (!part)
        return;
    outcome->user_cpu_us = part->usage.ru_utime.tv_sec * 1000000 + part->usage.ru_utime.tv_usec;
    outcome->system_cpu_us = part->usage.ru_stime.tv_sec * 1000000 + part->usage.ru_stime.tv_usec;
    outcome->peak_memory_kib = (uint64_t)part->usage.ru_maxrss;
}

void containment_explain_memory(UNUSED struct containment *containment, UNUSED int64_t part,
                                struct buf *out)
{
    buf_add_text(out, "it ran out of memory");
}

enum err_code containment_move(UNUSED struct containment *containment,
                               UNUSED const Confinement *confinement, UNUSED struct err *err)
{
    return ERR_NONE;
}
