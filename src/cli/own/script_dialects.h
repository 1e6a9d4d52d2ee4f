/* script_dialects.h - what a script asks for, as its own dialect reads it with no cluster. */
#ifndef CLI_OWN_SCRIPT_DIALECTS_H
#define CLI_OWN_SCRIPT_DIALECTS_H

#include "dialect/directives.h"
#include "model/call.pb-c.h"

struct script_dialect {
    const char *name;
    const char *title;
    const char *prefix;
    /* The request, and any notices, live in the notices' arena. */
    enum err_code (*read)(const struct buf *script, const char *label, struct notices *notices,
                          JobRequest **request, struct err *err);
};

enum script_kind {
    SCRIPT_SLURM,
    SCRIPT_PBS,
    SCRIPT_SGE,
    SCRIPT_KINDS,
};

extern const struct script_dialect script_dialects[SCRIPT_KINDS];

/* By its directives, in that order if it has several kinds; Slurm if it has none. */
enum script_kind script_kind_of(const struct buf *script);

/* Reads and cleans the file, or standard input for "-". */
MUST_USE enum err_code script_load(const char *path, struct buf *script, struct err *err);

#endif
