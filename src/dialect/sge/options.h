/* options.h - the options of qsub, qrsh, qlogin and qalter, from wherever they come.
 *
 * It needs no cluster. Sources are read from the weakest to the strongest: a later value replaces
 * an earlier one, and lists add up. Each value is checked as it is read, so an error or a notice
 * about a file starts with "name:line: ". All that is kept lives in the notices' arena.
 */
#ifndef DIALECT_SGE_OPTIONS_H
#define DIALECT_SGE_OPTIONS_H

#include "dialect/alteration.h"
#include "dialect/sge/syntax.h"
#include "dialect/sge/values.h"

#define SGE_PREFIX "#$"

enum sge_command {
    SGE_QSUB,
    SGE_QRSH,
    SGE_QLOGIN,
    SGE_QALTER,
};

enum sge_answer {
    SGE_UNSAID,
    SGE_NO,
    SGE_YES,
};

/* What -hard and -soft apply to. */
struct sge_wishes {
    struct sge_list resources; /* NAME or NAME=VALUE, with no name twice, and no run time */
    struct sge_list queues;
};

/* A row of the table. */
struct sge_option {
    struct option_spec spec;
    struct alteration alteration;
    const char *modifies[2]; /* what qalter says that it has modified */
};

/* It points into itself, so it cannot be copied. */
struct sge_options {
    struct sge_reading {
        enum sge_command command;
        int64_t now_ms;
        struct notices notices;
        struct option_table table;
        const char *where;         /* NULL on the command line */
        unsigned depth;            /* of files within files */
        const JobRequest *altered; /* NULL for a new job */
    } reading;
    const struct sge_option **given; /* each once */
    size_t given_count;

    /* The job, in which most options put their values. */
    Submit submit;
    JobRequest request;
    Batch batch;
    Resources resources;
    Dependencies dependencies;

    /* What request.h adds to that once all are read. Zero means that it was not given. */
    const char *work_folder;
    struct sge_wishes hard;
    struct sge_wishes soft;
    struct sge_list master_queues;
    struct sge_list context;
    struct sge_range range;
    int64_t hard_time_s;
    int64_t soft_time_s;

    /* What steers the command. */
    const char *prefix;
    const char *display;
    const char *holds; /* qalter's letters */
    const char *users;
    struct sge_list variables;
    enum sge_answer binary;
    enum sge_answer through_shell;
    enum sge_answer now;
    enum sge_answer pty;
    enum sge_answer sync;
    bool reads_soft;
    bool all_variables;
    bool help;
    bool inherit;
    bool no_shell;
    bool no_stdin;
    bool only_shows; /* -verify */
    bool terse;
    bool verbose;
};

/* The rows of a command. They live in the arena. */
struct option_table sge_option_table(enum sge_command command, struct arena *arena);

/* Whether any of the commands has it. The name has no dash. */
bool sge_has_option(const char *name);

void sge_options_begin(struct sge_options *options, enum sge_command command, int64_t now_ms,
                       struct arena *arena);

/* For qalter. The Batch, the Resources and the lists that add up start as the job's, which they
 * point into. */
MUST_USE enum err_code sge_options_begin_over(struct sge_options *options, const JobRequest *job,
                                              int64_t now_ms, struct arena *arena, struct err *err);

/* Back to how they began. */
MUST_USE enum err_code sge_options_clear(struct sge_options *options, struct err *err);

/* `words` has no program's name. The operands point into it. */
MUST_USE enum err_code sge_read_command_line(struct sge_options *options, char *const *words,
                                             size_t count, struct sge_list *operands,
                                             struct err *err);

/* The lines of a cleaned script that start with `prefix`, wherever they are. */
MUST_USE enum err_code sge_read_directives(struct sge_options *options, const struct buf *script,
                                           const char *name, const char *prefix, struct err *err);

/* A file of options, such as .sge_request. */
MUST_USE enum err_code sge_read_option_file(struct sge_options *options, const char *path,
                                            struct err *err);

/* About what is being read just now. */
void sge_notice(struct sge_options *options, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
