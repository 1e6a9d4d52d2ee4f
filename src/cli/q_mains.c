/* q_mains.c - the commands that PBS and Grid Engine both have. qsub is a program of its own. */
#include "cli/commands.h"
#include "cli/q_choice.h"

int qstat_main(int argc, char **argv)
{
    return q_choose_and_run(argc, argv, q_evidence_of_qstat, pbs_qstat, sge_qstat);
}

int qdel_main(int argc, char **argv)
{
    return q_choose_and_run(argc, argv, q_evidence_of_qdel, pbs_qdel, sge_qdel);
}

int qhold_main(int argc, char **argv)
{
    return q_choose_and_run(argc, argv, q_evidence_of_qdel, pbs_qhold, sge_qhold);
}

int qrls_main(int argc, char **argv)
{
    return q_choose_and_run(argc, argv, q_evidence_of_qdel, pbs_qrls, sge_qrls);
}

int qalter_main(int argc, char **argv)
{
    return q_choose_and_run(argc, argv, q_evidence_of_qalter, pbs_qalter, sge_qalter);
}
