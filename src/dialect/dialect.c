#include "dialect/dialect.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "base/text.h"
#include "dialect/pbs/job.h"

Dialect dialect_of(const Job *job)
{
    return job->request->batch ? job->request->batch->dialect : DIALECT__SLURM;
}

static const struct dialect *pick(const Job *job)
{
    switch (dialect_of(job)) {
    case DIALECT__TORQUE:
    case DIALECT__PBS_PRO:
        return &pbs_dialect;
    case DIALECT__GRID_ENGINE:
        return &sge_dialect;
    default:
        return &slurm_dialect;
    }
}

/* Such a script reads PBS's variables, though sbatch submitted it. */
static bool has_pbs_lines(const Job *job)
{
    Dialect lines = job->request->batch ? job->request->batch->written_in : DIALECT__SLURM;
    return lines == DIALECT__TORQUE || lines == DIALECT__PBS_PRO;
}

void dialect_add_variables(const struct dialect_facts *facts, struct variables *variables)
{
    const struct dialect *dialect = pick(facts->job);
    if (dialect != &slurm_dialect)
        dialect_set_number(variables, DIALECT_JOB_VARIABLE, facts->job->id);
    dialect_put_on_path(variables, facts->program_folder);
    dialect->add_variables(facts, variables);
    if (has_pbs_lines(facts->job))
        pbs_add_plain_variables(facts, variables);
}

enum err_code dialect_write_files(const struct dialect_facts *facts,
                                  const struct variables *variables, struct err *err)
{
    const struct dialect *dialect = has_pbs_lines(facts->job) ? &pbs_dialect : pick(facts->job);
    return dialect->write_files ? dialect->write_files(facts, variables, err) : ERR_NONE;
}

bool dialect_describes_job(const char *entry)
{
    return slurm_dialect.describes_job(entry) || pbs_dialect.describes_job(entry) ||
           sge_dialect.describes_job(entry) || text_starts_with(entry, DIALECT_JOB_VARIABLE "=");
}

void dialect_stream_path(struct buf *out, const Job *job, enum job_stream stream)
{
    if (job->request->batch)
        pick(job)->stream_path(out, job, stream);
}

uint64_t dialect_enclosing_job(void)
{
    const char *text = getenv("SLURM_JOB_ID");
    if (!text)
        text = getenv(DIALECT_JOB_VARIABLE);
    uint64_t id = 0;
    return text && number_scan(&text, &id) && !*text ? id : 0;
}

char *dialect_file_path(const struct variables *variables, const char *name)
{
    const char *folder = variables_get(variables, "TMPDIR");
    return arena_printf(variables->arena, "%s/%s", folder ? folder : "/tmp", name);
}

enum err_code dialect_write_file(const struct variables *variables, const char *name,
                                 const struct buf *text, struct err *err)
{
    const char *path = dialect_file_path(variables, name);
    if (access(path, F_OK) == 0)
        return ERR_NONE;
    char *draft = arena_printf(variables->arena, "%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0 || !io_write_all(fd, text->data, text->len) || rename(draft, path) < 0)
        return err_sys(err, "cannot write %s", path);
    return ERR_NONE;
}

void dialect_set_number(struct variables *variables, const char *name, uint64_t number)
{
    variables_put(variables, arena_printf(variables->arena, "%s=%" PRIu64, name, number));
}

void dialect_put_on_path(struct variables *variables, const char *program_folder)
{
    struct arena *arena = variables->arena;
    const char *path = variables_get(variables, "PATH");
    if (path &&
        !strstr(arena_printf(arena, ":%s:", path), arena_printf(arena, ":%s:", program_folder)))
        variables_set(variables, "PATH", arena_printf(arena, "%s:%s", program_folder, path));
}
