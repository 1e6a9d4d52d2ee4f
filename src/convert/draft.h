/* draft.h - a site file in the making, from the lines of Slurm's files. It does no I/O. */
#ifndef CONVERT_DRAFT_H
#define CONVERT_DRAFT_H

#include "convert/conf.h"

struct slurm_files {
    const char *name; /* of slurm.conf */
    struct conf_lines main;
    struct conf_lines topology;
    struct conf_lines gres;
    struct conf_lines accounts; /* and QOS */
};

/* Appends a site file that site_parse accepts, and notes in the conf all that it leaves out. */
MUST_USE enum err_code draft_site(struct conf *conf, const struct slurm_files *files,
                                  struct buf *out, struct err *err);

#endif
