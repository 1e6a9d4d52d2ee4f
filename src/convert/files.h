/* files.h - reading Slurm's files from disk, with what they include. */
#ifndef CONVERT_FILES_H
#define CONVERT_FILES_H

#include "convert/draft.h"

/* All but the first may be NULL. "-" is standard input. */
struct slurm_paths {
    const char *main;
    const char *topology; /* by default, these two are beside the first if they are anywhere */
    const char *gres;
    const char *accounts;
    const char *qos;
};

/* The paths must last as long as the conf. */
MUST_USE enum err_code files_read(const struct slurm_paths *paths, struct conf *conf,
                                  struct slurm_files *files, struct err *err);

#endif
