#include "dialect/slurm/launchers.h"

#include "dialect/dialect.h"

void launchers_point_at(const char *program_folder, struct variables *variables)
{
    static const struct {
        const char *name;
        const char *value;  /* NULL for the path of srun */
        const char *unless; /* the user has chosen a way of launching */
    } defaults[] = {
        {"HYDRA_LAUNCHER_EXEC", NULL, "HYDRA_LAUNCHER"},
        {"HYDRA_LAUNCHER_EXTRA_ARGS", "--external-launcher", "HYDRA_LAUNCHER"},
        {"I_MPI_HYDRA_BOOTSTRAP_EXEC", NULL, "I_MPI_HYDRA_BOOTSTRAP"},
        {"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", "--external-launcher", "I_MPI_HYDRA_BOOTSTRAP"},
        {"OMPI_MCA_plm_slurm_args", "--external-launcher"},
        {"PRTE_MCA_plm_slurm_args", "--external-launcher"},
    };
    /* Open MPI has no setting for it, and runs the first srun on the PATH. */
    dialect_put_on_path(variables, program_folder);
    const char *srun = arena_printf(variables->arena, "%s/srun", program_folder);
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!defaults[i].unless || !variables_get(variables, defaults[i].unless))
            variables_default(variables, defaults[i].name,
                              defaults[i].value ? defaults[i].value : srun);
}
