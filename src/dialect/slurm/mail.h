/* mail.h - the events of --mail-type, by name. */
#ifndef DIALECT_SLURM_MAIL_H
#define DIALECT_SLURM_MAIL_H

#include <stdint.h>

#include "base/buf.h"
#include "base/err.h"

/* "BEGIN,END", to a set of MailEvents. NONE undoes what comes before it. Words that mean nothing
 * are appended to `unknown`, if it is given and some other word means something; else it fails. */
MUST_USE enum err_code slurm_parse_mail_events(const char *text, uint32_t *events,
                                               struct buf *unknown, struct err *err);
void slurm_format_mail_events(struct buf *out, uint32_t events);

#endif
