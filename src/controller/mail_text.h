/* mail_text.h - the headers and body of a notice, or of a mail about a job. */
#ifndef CONTROLLER_MAIL_TEXT_H
#define CONTROLLER_MAIL_TEXT_H

#include "core/core.h"

/* `recipients` are plain addresses, with commas. */
void mail_text_write(struct buf *out, const struct site *site, const char *recipients,
                     const struct mail *mail);

/* It lacks the header To. */
void mail_text_write_notice(struct buf *out, const struct site *site, const Notice *notice);

#endif
