/* limit_words.h - limits as sacctmgr's files spell them, and as the site file does. */
#ifndef CONVERT_LIMIT_WORDS_H
#define CONVERT_LIMIT_WORDS_H

#include <jansson.h>

#include "convert/conf.h"
#include "dialect/slurm/account_limits.h"

enum limit_holder {
    OF_ASSOCIATION = 1 << 0,
    OF_QOS = 1 << 1,
};

/* Takes the line's limits, and notes those on resources that Drover does not count. An
 * association's MaxJobs and MaxSubmitJobs are FOR_EACH_USER. */
MUST_USE enum err_code limit_words_read(struct conf *conf, const struct conf_line *line,
                                        enum limit_holder holder, struct slurm_limits *limits,
                                        struct err *err);

/* Appends each as "Word=value", after `separator`. Gives how many limits have no word. */
size_t limit_words_format(struct buf *out, enum limit_holder holder, struct slurm_limits limits,
                          char separator);

/* Adds to the entry's `limits`. Of two counts of a kind, the tighter stays. */
void limit_words_put(json_t *entry, LimitScope scope, LimitKind kind, int64_t value);

#endif
