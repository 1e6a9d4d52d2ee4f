/* dialect.h - all that the rest of Drover needs of the dialect that a job was submitted in.
 *
 * Each call picks by Batch.dialect; a job that was listed without its Batch counts as Slurm's.
 */
#ifndef DIALECT_DIALECT_H
#define DIALECT_DIALECT_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/err.h"
#include "base/variables.h"
#include "model/step.pb-c.h"

/* Holds the number of a job that is not Slurm's, so that any command in it can start a step. */
#define DIALECT_JOB_VARIABLE "DROVER_JOB_ID"

/* Numbered as their descriptors are. */
enum job_stream {
    JOB_STDIN,
    JOB_STDOUT,
    JOB_STDERR,
};

/* A process of a job: its script, a task of one of its steps, or a login. */
struct dialect_facts {
    const Job *job; /* placed, and with its Batch */
    const char *cluster;
    const char *program_folder;
    uint32_t position;       /* of this node, among the job's shares */
    const char *script_path; /* NULL but for the script */
    const Step *step;        /* NULL but for a task */
    uint32_t rank;
};

/* What a dialect provides. */
struct dialect {
    /* Sets the job's variables, and those that MPI launchers go by. TMPDIR is set already. */
    void (*add_variables)(const struct dialect_facts *facts, struct variables *variables);
    /* Writes its host files by dialect_write_file. May be NULL. */
    enum err_code (*write_files)(const struct dialect_facts *facts,
                                 const struct variables *variables, struct err *err);
    /* Whether NAME=value describes a job, so that an inherited copy would be about another. */
    bool (*describes_job)(const char *entry);
    /* Appends a full path, defaults included. The job may be waiting, and may be many tasks. */
    void (*stream_path)(struct buf *out, const Job *job, enum job_stream stream);
};

extern const struct dialect slurm_dialect;
extern const struct dialect pbs_dialect;
extern const struct dialect sge_dialect;

Dialect dialect_of(const Job *job);

void dialect_add_variables(const struct dialect_facts *facts, struct variables *variables);

/* For the owner's own process, once it has its variables. */
MUST_USE enum err_code dialect_write_files(const struct dialect_facts *facts,
                                           const struct variables *variables, struct err *err);

/* In any dialect. */
bool dialect_describes_job(const char *entry);

/* Nothing if the job was listed without its Batch. */
void dialect_stream_path(struct buf *out, const Job *job, enum job_stream stream);

/* The job that this process runs in, whatever its dialect; 0 if there is none. */
uint64_t dialect_enclosing_job(void);

/* The path of a file in the job's TMPDIR. It lives in the variables' arena. */
char *dialect_file_path(const struct variables *variables, const char *name);

/* Makes that file, unless another process of the job has. No reader sees it half written. */
MUST_USE enum err_code dialect_write_file(const struct variables *variables, const char *name,
                                          const struct buf *text, struct err *err);

void dialect_set_number(struct variables *variables, const char *name, uint64_t number);

/* Puts the folder of Drover's commands on the PATH, in front, unless it is there. */
void dialect_put_on_path(struct variables *variables, const char *program_folder);

#endif
