/* scrontab_install.h - putting a table of recurring jobs in force. */
#ifndef CLI_SLURM_SCRONTAB_INSTALL_H
#define CLI_SLURM_SCRONTAB_INSTALL_H

#include "base/buf.h"
#include "base/err.h"

/* An empty text removes the table. If it fails, the earlier table stands. */
MUST_USE enum err_code scrontab_install(struct buf *text, const char *home, struct err *err);

#endif
