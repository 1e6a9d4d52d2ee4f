/* mailer.h - notices and mail about jobs, sent through the site's sendmail. A mail is sent at most
 * once. */
#ifndef CONTROLLER_MAILER_H
#define CONTROLLER_MAILER_H

#include "controller/hook_queue.h"
#include "core/core.h"

enum {
    MAILER_PEER = 0, /* in the outbox, where no connection has this name */
    MAILS_AT_ONCE = 2,
};

/* Appends a parcel, which holds all that mailer_send needs, to wait for the commit. */
void mailer_wrap(struct buf *parcel, const struct site *site, const struct mail *mail);
void mailer_wrap_notice(struct buf *parcel, const struct site *site, const Notice *notice);

/* Failures are logged. */
void mailer_send(struct hook_queue *mails, const struct site *site, const struct buf *parcel);

/* Tells the submitter if the mail that the job asks for will not go as asked. */
void mailer_add_notice(const struct site *site, const JobRequest *request, Submitted *submitted,
                       struct arena *arena);

#endif
