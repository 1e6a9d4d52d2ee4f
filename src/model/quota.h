/* quota.h - how what someone holds on a file system stands against its rules. */
#ifndef MODEL_QUOTA_H
#define MODEL_QUOTA_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/job.pb-c.h"
#include "model/quota.pb-c.h"

/* The limits of one by name, or else of everyone; NULL if there are none. Root's user and group
 * have none. */
const QuotaRule *quota_find_rule(const FileSystem *filesystem, const Space *space);

/* These accept NULL for the rule. */
bool quota_is_over_soft(const Space *space, const QuotaRule *rule);
Standing quota_standing(const Space *space, const QuotaRule *rule, int64_t now_ms);

/* Whether it is theirs, one of their groups', or a project's whose folder is either. */
bool quota_concerns(const Space *space, const Owner *person);

const char *quota_subject_name(QuotaRule__Subject subject);

/* For one that is over a limit: "user ada has 6G on home, and the limit is 5G". */
void quota_describe(struct buf *out, const Space *space, const QuotaRule *rule);

/* What tells it from all others. The caller frees it. */
char *quota_key(const Space *space);

#endif
