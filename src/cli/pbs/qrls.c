#include "cli/q_command.h"
#include "cli/report.h"

int pbs_qrls(UNUSED struct q_command *command)
{
    report_error("this dialect is not supported");
    return EXIT_FAILURE;
}
