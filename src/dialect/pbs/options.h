/* options.h - the options of PBS's qsub and qalter, from a command line and from #PBS lines.
 *
 * Each option sets an attribute, under the name that `qstat -f` shows. Reading only records the
 * text, so the places may be read in any order; request.h gives it its meaning. Torque's options
 * and Pro's are one table. It needs no cluster, and all text lives in the notices' arena.
 */
#ifndef DIALECT_PBS_OPTIONS_H
#define DIALECT_PBS_OPTIONS_H

#include "base/options.h"
#include "dialect/directives.h"
#include "model/job.pb-c.h"

#define PBS_PREFIX "#PBS"
#define PBS_RESOURCE "Resource_List."

/* A later layer overrides an earlier one. Within a layer, the last mention counts. */
enum pbs_layer {
    PBS_FROM_JOB, /* what a job that is being altered has */
    PBS_FROM_SCRIPT,
    PBS_FROM_COMMAND_LINE,
};

struct pbs_setting {
    const char *name;
    const char *value;
    enum pbs_layer layer;
    const char *origin; /* "job.sh:3"; NULL unless it is from a script */
    char letter;        /* of its option */
};

/* It starts as {{arena}}. */
struct pbs_options {
    struct notices notices;
    struct pbs_setting *settings;
    size_t count;
    struct option_table table; /* made at the first reading */
    enum pbs_layer layer;      /* the one being read */
    const char *line;
    bool wants_help;
    bool wants_version;
    char **operands; /* NULL-ended */
    size_t operand_count;
    char **command; /* NULL-ended, from after "--"; NULL if there is no "--" */
};

MUST_USE enum err_code pbs_read_command_line(struct pbs_options *options, int argc, char **argv,
                                             struct err *err);

/* Of a script that has been through script_clean. `prefix` is NULL for the usual. */
MUST_USE enum err_code pbs_read_directives(struct pbs_options *options, const struct buf *script,
                                           const char *name, const char *prefix, struct err *err);

/* Takes in what a job was submitted with, below what has been read. */
void pbs_read_job(struct pbs_options *options, const JobRequest *request);

/* NULL if it is not set. */
const struct pbs_setting *pbs_setting(const struct pbs_options *options, const char *name);
const char *pbs_value(const struct pbs_options *options, const char *name);

/* What a job was submitted with; NULL if that did not include the attribute. */
const char *pbs_attribute(const JobRequest *request, const char *name);

/* "job.sh:3: -l walltime", for messages. */
const char *pbs_setting_label(const struct pbs_options *options, const struct pbs_setting *setting);

/* Torque or Pro, if the options are of just one of them; else `otherwise`. */
Dialect pbs_flavour(const struct pbs_options *options, Dialect otherwise);

#endif
