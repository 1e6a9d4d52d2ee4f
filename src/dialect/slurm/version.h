/* version.h - the Slurm whose behaviour the commands follow. */
#ifndef DIALECT_SLURM_VERSION_H
#define DIALECT_SLURM_VERSION_H

#define SLURM_VERSION "22.05.8-drover" DROVER_VERSION
#define SLURM_VERSION_JSON "{\"major\": 22, \"minor\": 5, \"micro\": 8}"

/* Launchers such as Open MPI's use Slurm only if this starts "slurm MAJOR.MINOR". */
#define SLURM_VERSION_LINE "slurm " SLURM_VERSION

#endif
