#include "cli/archives.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/programs.h"
#include "cli/report.h"
#include "dialect/slurm/display.h"
#include "model/wire.h"

void archives_warn(const JobList *list)
{
    if (!list->archived_until_ms)
        return;
    AUTO_BUF struct buf until = {0};
    slurm_format_instant(&until, list->archived_until_ms, "");
    report_warning("this reaches back past the site's retention: jobs that ended by %s may be "
                   "archived, and are then left out; an administrator can read them with "
                   "'sacct --file'",
                   buf_text(&until));
}

static enum err_code run_reader(const char *path, int input, int output, struct err *err)
{
    char *argv[] = {"drover-store", "store", "recall", "--", (char *)path, NULL};
    bool succeeded = false;
    TRY(program_run_own(&(struct own_program){argv[0], argv, environ, input, output}, &succeeded,
                        err));
    return succeeded ? ERR_NONE : err_set(err, ERR_SYSTEM, "cannot read the archives in %s", path);
}

enum err_code archives_list(const char *path, const ListHistory *query, struct arena *arena,
                            JobList *jobs, struct err *err)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, query);
    AUTO_CLOSE int input = memfd_create("query", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("jobs", MFD_CLOEXEC);
    if (input < 0 || output < 0 || !io_write_all(input, packed.data, packed.len))
        return err_sys(err, "cannot pass the query on");
    lseek(input, 0, SEEK_SET);
    TRY(run_reader(path, input, output, err));
    lseek(output, 0, SEEK_SET);
    buf_truncate(&packed, 0);
    TRY(io_read_all(output, "the list of archived jobs", INT32_MAX, &packed, err));
    const JobList *list = wire_unpack(arena, &job_list__descriptor, packed.data, packed.len);
    if (!list)
        return err_set(err, ERR_TOO_BIG, "too many archived jobs match; ask for a shorter period");
    *jobs = *list;
    return ERR_NONE;
}
