/* post.h - notices and mail about jobs, sent through the site's sendmail. A mail is sent at most
 * once. */
#ifndef CONTROLLER_POST_H
#define CONTROLLER_POST_H

#include "controller/errands.h"
#include "core/core.h"

enum {
    POST_PEER = 0, /* in the outbox, where no connection has this name */
    MAILS_AT_ONCE = 2,
};

/* Appends a parcel, which holds all that post_send needs, to wait for the commit. */
void post_wrap(struct buf *parcel, const struct site *site, const struct mail *mail);
void post_wrap_notice(struct buf *parcel, const struct site *site, const Notice *notice);

/* Failures are logged. */
void post_send(struct errands *mails, const struct site *site, const struct buf *parcel);

/* Tells the submitter if the mail that the job asks for will not go as asked. */
void post_add_notice(const struct site *site, const JobRequest *request, Submitted *submitted,
                     struct arena *arena);

#endif
