#include "dialect/slurm/launchers.h"

#include "base/text.h"
#include "dialect/dialect.h"

static char **find(char **variables, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (*variables[i] == *name && text_starts_with(variables[i], name))
            return &variables[i];
    return NULL;
}

void launchers_point_at(const char *program_folder, char ***variables, size_t *count,
                        struct arena *arena)
{
    static const struct {
        const char *name;
        const char *value;  /* NULL for the path of srun */
        const char *unless; /* the user has chosen a way of launching */
    } defaults[] = {
        {"HYDRA_LAUNCHER_EXEC=", NULL, "HYDRA_LAUNCHER="},
        {"HYDRA_LAUNCHER_EXTRA_ARGS=", "--external-launcher", "HYDRA_LAUNCHER="},
        {"I_MPI_HYDRA_BOOTSTRAP_EXEC=", NULL, "I_MPI_HYDRA_BOOTSTRAP="},
        {"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=", "--external-launcher", "I_MPI_HYDRA_BOOTSTRAP="},
        {"OMPI_MCA_plm_slurm_args=", "--external-launcher"},
        {"PRTE_MCA_plm_slurm_args=", "--external-launcher"},
    };
    /* Open MPI has no setting for it, and runs the first srun on the PATH. */
    dialect_put_on_path(&(struct variables){arena, *variables, *count}, program_folder);
    const char *srun = arena_printf(arena, "%s/srun", program_folder);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (find(*variables, *count, defaults[i].name) ||
            (defaults[i].unless && find(*variables, *count, defaults[i].unless)))
            continue;
        const char *value = defaults[i].value ? defaults[i].value : srun;
        ARENA_PUSH(arena, *variables, *count, arena_printf(arena, "%s%s", defaults[i].name, value));
    }
}
