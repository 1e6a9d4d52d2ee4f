/* syntax.h - the bytes of Slurm's files, parsed into lines. Nothing here opens a file. */
#ifndef CONVERT_SYNTAX_H
#define CONVERT_SYNTAX_H

#include "convert/conf.h"

/* Adds the lines of what the Include at `line` names. */
typedef enum err_code include_fn(void *context, const struct conf_line *line, const char *pattern,
                                 struct err *err);

struct source {
    struct conf *conf;
    struct conf_lines *lines; /* to add to */
    const char *name;         /* lasts as long as the conf */
    include_fn *include;
    void *context;
};

/* slurm.conf, topology.conf and gres.conf. */
MUST_USE enum err_code syntax_parse_conf(const struct source *source, const char *bytes,
                                         size_t length, struct err *err);

/* What `sacctmgr dump` writes, where "Account - a:Fairshare=2" gives Account=a Fairshare=2; or what
 * `sacctmgr -P show qos` prints, where each row gives QOS=name and its other columns. */
MUST_USE enum err_code syntax_parse_accounts(const struct source *source, const char *bytes,
                                             size_t length, struct err *err);

#endif
