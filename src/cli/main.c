/* main.c - one program under many names: it runs the command that it was called as. */
#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "cli/commands.h"

static const struct {
    const char *name;
    command_fn *run;
} commands[] = {
    {"pbs_tmrsh", pbs_tmrsh_main}, {"pbsdsh", pbsdsh_main},   {"pbsnodes", pbsnodes_main},
    {"qacct", qacct_main},         {"qalter", qalter_main},   {"qconf", qconf_main},
    {"qdel", qdel_main},           {"qhold", qhold_main},     {"qhost", qhost_main},
    {"qlogin", qlogin_main},       {"qmod", qmod_main},       {"qrerun", qrerun_main},
    {"qrls", qrls_main},           {"qrsh", qrsh_main},       {"qselect", qselect_main},
    {"qsig", qsig_main},           {"qstat", qstat_main},     {"sacct", sacct_main},
    {"sacctmgr", sacctmgr_main},   {"salloc", salloc_main},   {"sattach", sattach_main},
    {"sbcast", sbcast_main},       {"scancel", scancel_main}, {"scontrol", scontrol_main},
    {"scrontab", scrontab_main},   {"sdiag", sdiag_main},     {"seff", seff_main},
    {"sinfo", sinfo_main},         {"sprio", sprio_main},     {"squeue", squeue_main},
    {"sreport", sreport_main},     {"srun", srun_main},       {"sshare", sshare_main},
    {"sstat", sstat_main},
};

static command_fn *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run;
    return drover_main;
}

int main(int argc, char **argv)
{
    return command_run(find_command(program_invocation_short_name), argc, argv);
}
