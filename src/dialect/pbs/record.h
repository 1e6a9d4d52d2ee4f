/* record.h - the attributes of a job, queue, server or node, as `qstat -f` and pbsnodes show them.
 */
#ifndef DIALECT_PBS_RECORD_H
#define DIALECT_PBS_RECORD_H

#include "dialect/pbs/rows.h"
#include "model/cluster.pb-c.h"

struct pbs_field {
    const char *name; /* with a dot, it is one of a group, as Resource_List.mem is */
    const char *text;
    enum {
        PBS_TEXT,
        PBS_NUMBER,
        PBS_INSTANT,
    } kind;
    int64_t number; /* for an instant, seconds since 1970 */
};

/* It starts zeroed. */
struct pbs_record {
    struct arena arena;
    const char *name;
    struct pbs_field *fields; /* those of a group are together */
    size_t count;
};

void pbs_record_free(struct pbs_record *record);
#define AUTO_PBS_RECORD __attribute__((cleanup(pbs_record_free)))

/* Empty text, and an instant of 0, are left out. The name is not copied. */
void pbs_put(struct pbs_record *record, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
void pbs_put_buf(struct pbs_record *record, const char *name, struct buf *text); /* empties it */
void pbs_put_number(struct pbs_record *record, const char *name, int64_t number);
void pbs_put_instant(struct pbs_record *record, const char *name, int64_t instant_ms);
void pbs_put_duration(struct pbs_record *record, const char *name, int64_t seconds);
void pbs_put_size(struct pbs_record *record, const char *name, uint64_t mib);

/* The job must have been listed with its Batch. */
void pbs_describe_job(struct pbs_record *record, const struct pbs_view *view,
                      const struct pbs_row *row);
void pbs_describe_queue(struct pbs_record *record, const struct pbs_view *view,
                        const PartitionInfo *queue, const struct pbs_state_counts *counts);
void pbs_describe_server(struct pbs_record *record, const struct pbs_view *view,
                         const ClusterInfo *cluster, const struct pbs_state_counts *counts);

/* `jobs` is the value of its attribute of that name. */
void pbs_describe_node(struct pbs_record *record, const struct pbs_view *view, const NodeInfo *node,
                       const char *jobs);

/* "free", "job-busy" or "down,offline", say. */
const char *pbs_node_state(const struct pbs_view *view, const NodeInfo *node);

/* "TITLEname", a line for each attribute, and an empty one. No line is ever folded. */
void pbs_add_record(struct buf *out, const struct pbs_record *record, const char *title,
                    size_t indent);

/* The same on one line, with a backslash before each `delimiter` in a value. */
void pbs_add_delimited(struct buf *out, const struct pbs_record *record, const char *title,
                       const char *delimiter);

/* The version of the PBS whose layouts are followed, for tools that go by it. */
const char *pbs_version(Dialect flavour);

#endif
