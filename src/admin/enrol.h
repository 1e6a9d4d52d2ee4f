/* enrol.h - getting a token, and with one a node's credentials. */
#ifndef ADMIN_ENROL_H
#define ADMIN_ENROL_H

#include "admin/cluster.h"
#include "tls/token.h"

/* Of the cluster that commands reach. */
MUST_USE enum err_code enrol_ask_for_token(const char *node, int64_t valid_s, struct token *token,
                                           struct err *err);

/* Leaves the credentials staged, for folder_commit_private. */
MUST_USE enum err_code enrol(struct folder *folder, const struct token *token,
                             struct tls_holder *holder, struct err *err);

/* Puts them in place too, and stops any agent that had others. */
MUST_USE enum err_code enrol_cluster(struct cluster *cluster, const struct token *token,
                                     struct tls_holder *holder, struct err *err);

#endif
