#include "cli/submit_child.h"

#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "cli/programs.h"

enum err_code submit_child_run(const struct submit_child *child, uint64_t *job_id, struct err *err)
{
    AUTO_CLOSE int input = -1;
    AUTO_CLOSE int answer = -1;
    TRY(io_open_text(child->input ? child->input : "", &input, err));
    TRY(io_open_text("", &answer, err));
    struct own_program program = {child->program, child->argv, child->variables,
                                  input,          answer,      child->folder};
    bool succeeded = false;
    TRY(program_run_own(&program, &succeeded, err));
    char digits[32] = "";
    const char *cursor = digits;
    if (pread(answer, digits, sizeof digits - 1, 0) > 0 && number_scan(&cursor, job_id))
        return ERR_NONE;
    if (!succeeded)
        return err_set(err, ERR_DENIED, "its job was refused");
    return err_set(err, ERR_INVALID, "the script's options keep the job's id from showing");
}
