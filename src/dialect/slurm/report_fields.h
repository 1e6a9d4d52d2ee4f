/* report_fields.h - sreport's units and fields. Their rows are struct slurm_report_row. */
#ifndef DIALECT_SLURM_REPORT_FIELDS_H
#define DIALECT_SLURM_REPORT_FIELDS_H

#include "dialect/slurm/columns.h"
#include "dialect/slurm/keywords.h"
#include "model/tally.h"

struct slurm_report_unit {
    struct slurm_keyword keyword;
    const char *title;
    int seconds; /* in one of it; 0 if only the percentage is shown */
    bool with_percentage;
};

struct slurm_report_tres {
    const char *name;
    enum tally_measure measure;
};

/* NULL if the word names none. */
const struct slurm_report_unit *slurm_report_unit(const char *word);

/* Appends those of a list such as "cpu,gres/gpu" or "all", in the arena. */
MUST_USE enum err_code slurm_report_parse_tres(const char *text, struct arena *arena,
                                               struct slurm_report_tres **items, size_t *count,
                                               struct err *err);

/* `whole` is what a percentage is of; if it is 0, none is shown. */
void slurm_report_format_amount(struct buf *out, const struct slurm_report_unit *unit,
                                double seconds, double whole);

/* It owns nothing, and its strings are never NULL. */
struct slurm_report_row {
    const char *cluster;
    const char *account;
    const char *user;
    size_t indent;
    struct tally_sum sum;

    const struct slurm_report_unit *unit;
    struct slurm_report_tres tres;
    double capacity; /* how much of it the cluster has; 0 if that is not known */
    double period_s;
    const char *const *cells; /* for the columns that a report adds */
};

extern const struct slurm_fields slurm_report_fields;

/* Widens the columns of amounts whose width was not given, to hold these rows'. */
void slurm_report_fit(struct slurm_layout *layout, const struct slurm_report_row *rows,
                      size_t count, const struct slurm_report_unit *unit);

#endif
