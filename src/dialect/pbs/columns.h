/* columns.h - qstat's listings of one line for each job.
 *
 * A value is one word, so that tools can count columns. One that is too long is cut, and ends in a
 * star; but an id, which is given to qdel, only loses the end of its server's name.
 */
#ifndef DIALECT_PBS_COLUMNS_H
#define DIALECT_PBS_COLUMNS_H

#include "dialect/pbs/rows.h"

struct pbs_layout {
    bool alternative; /* -a and its kin */
    bool wide;
    bool with_hosts;
    bool with_comment;
    bool on_one_line;
    bool with_progress; /* in place of the time used */
    bool with_start;    /* likewise, the expected one */
    bool in_gigabytes;
};

void pbs_add_header(struct buf *out, const struct pbs_view *view, const struct pbs_layout *layout);
void pbs_add_row(struct buf *out, const struct pbs_view *view, const struct pbs_layout *layout,
                 const struct pbs_row *row);

#endif
