/* commands.h - the commands that the one small program answers to. Each is a main(). */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

typedef int command_fn(int argc, char **argv);

/* The whole of main(): it also sees that the standard streams are there, and were written. */
int command_run(command_fn *command, int argc, char **argv);

command_fn drover_main;
command_fn pbs_tmrsh_main;
command_fn pbsdsh_main;
command_fn pbsnodes_main;
command_fn qacct_main;
command_fn qalter_main;
command_fn qconf_main;
command_fn qdel_main;
command_fn qhold_main;
command_fn qhost_main;
command_fn qlogin_main;
command_fn qmod_main;
command_fn qrls_main;
command_fn qrerun_main;
command_fn qselect_main;
command_fn qsig_main;
command_fn qrsh_main;
command_fn qstat_main;
command_fn sacct_main;
command_fn sacctmgr_main;
command_fn salloc_main;
command_fn sattach_main;
command_fn sbatch_main;
command_fn sbcast_main;
command_fn scancel_main;
command_fn scontrol_main;
command_fn scrontab_main;
command_fn sdiag_main;
command_fn seff_main;
command_fn sinfo_main;
command_fn sprio_main;
command_fn squeue_main;
command_fn sreport_main;
command_fn srun_main;
command_fn sshare_main;
command_fn sstat_main;

/* Subcommands of `drover`; argv[0] is their own name. */
command_fn drover_cancel_main;
command_fn drover_restage_main;
command_fn drover_jobs_main;
command_fn drover_lint_main;
command_fn drover_logs_main;
command_fn drover_nodes_main;
command_fn drover_submit_main;
command_fn drover_top_main;
command_fn drover_wait_main;

#endif
