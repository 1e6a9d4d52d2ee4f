/* joining.h - a new node trades its token for a certificate; see tls/token.h. */
#ifndef CONTROLLER_JOINING_H
#define CONTROLLER_JOINING_H

#include "controller/head.h"

/* Takes over the session, whose peer has no certificate. The bytes are its first record. */
void joining_begin(struct head *head, struct tls_session *session, const void *bytes,
                   size_t length);

#endif
