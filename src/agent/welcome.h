/* welcome.h - the controller's last Welcome, kept in the spool for an agent that starts alone. */
#ifndef AGENT_WELCOME_H
#define AGENT_WELCOME_H

#include "model/node.pb-c.h"

/* A clone, which the caller frees. Every field is at its default if none was kept. */
Welcome *welcome_load(void);

/* Replaces the clone in *kept. If the disk will not take it, that is logged. */
void welcome_keep(Welcome **kept, const Welcome *welcome);

#endif
