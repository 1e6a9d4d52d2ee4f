/* qsub_main.c - qsub is a program of its own, and is linked statically, as sbatch is. */
#include "cli/commands.h"
#include "cli/q_choice.h"

static int qsub_main(int argc, char **argv)
{
    return q_choose_and_submit(argc, argv, Q_ANY, pbs_qsub, sge_qsub);
}

int main(int argc, char **argv)
{
    return command_run(qsub_main, argc, argv);
}
