/* export.h - a site as Slurm's configuration. It does no I/O. */
#ifndef CONVERT_EXPORT_H
#define CONVERT_EXPORT_H

#include <jansson.h>

#include "base/buf.h"
#include "site/site.h"

#define EXPORT_HEADING "# Written by drover export."

enum export_file {
    EXPORT_MAIN,
    EXPORT_TOPOLOGY,
    EXPORT_GRES,
    EXPORT_QOS,      /* commands for sacctmgr, since its dumps hold no QOS */
    EXPORT_ACCOUNTS, /* for `sacctmgr load` */
    EXPORT_FILES,
};

extern const char *const export_file_names[EXPORT_FILES];

/* Start with the first two, and the rest zeroed. */
struct outbound {
    const struct site *site;
    const char *controller; /* Slurm's SlurmctldHost */
    struct buf files[EXPORT_FILES];
    struct buf notes; /* lines that say what Slurm cannot express */
};

void export_site(struct outbound *outbound);
void export_free(struct outbound *outbound);

/* For export_*.c. */

void export_note(struct outbound *outbound, const char *format, ...) PRINTF_LIKE(2, 3);

/* Ends the line, with the keys that Slurm lacks in a comment, if there are any. */
void export_end_line(struct buf *out, const json_t *remark);

/* Whether a name can stand in a list in Slurm's files. */
bool export_is_plain(const char *name);

/* Whether the partition's people are carried by an account that is made for it. */
bool export_needs_account(const struct site_partition *partition);
const struct site_people *export_people_of(const struct site_partition *partition);
#define EXPORT_OWN_NAME "partition-%s"

void export_nodes(struct outbound *outbound);
void export_switches(struct outbound *outbound);
void export_partitions(struct outbound *outbound);
void export_accounts(struct outbound *outbound);

#endif
