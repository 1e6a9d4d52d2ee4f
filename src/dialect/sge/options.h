/* options.h - the options of qsub, qrsh, qlogin and qalter, from wherever they come.
 *
 * It needs no cluster. Sources are read from the weakest to the strongest: a later value replaces
 * an earlier one, and lists add up. Each value is checked as it is read, so an error or a notice
 * about a file starts with "name:line: ". All that is kept lives in the notices' arena.
 */
#ifndef DIALECT_SGE_OPTIONS_H
#define DIALECT_SGE_OPTIONS_H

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

/* NULL or zero means that it was not given. */
struct sge_options {
    struct sge_reading {
        enum sge_command command;
        int64_t now_ms;
        struct notices notices;
        struct option_table table;
        const char *where; /* NULL on the command line */
        unsigned depth;    /* of files within files */
    } reading;

    /* Only their texts are used. Each that is given goes into the request as it stands. */
    JobRequest job;
    Batch batch;

    const char *reservation;
    const char *work_folder;
    const char *shell;
    const char *prefix;
    const char *display;
    const char *holds; /* qalter's letters */
    const char *users;
    struct sge_wishes hard;
    struct sge_wishes soft;
    struct sge_list master_queues;
    struct sge_list predecessors;
    struct sge_list array_predecessors;
    struct sge_list variables;
    struct sge_list context;
    struct sge_list mail_to;
    Parallel *parallel;
    struct sge_range range;
    int64_t hard_time_s;
    int64_t soft_time_s;
    int64_t begin_ms;
    int64_t priority;
    int64_t throttle;
    uint32_t mail_events;
    enum sge_answer binary;
    enum sge_answer through_shell;
    enum sge_answer join;
    enum sge_answer now;
    enum sge_answer pty;
    enum sge_answer rerun;
    enum sge_answer reserve;
    enum sge_answer sync;
    bool has_priority;
    bool has_throttle;
    bool has_mail;
    bool has_context;
    bool reads_soft;
    bool all_variables;
    bool help;
    bool hold;
    bool inherit;
    bool no_shell;
    bool no_stdin;
    bool notify;
    bool only_tests; /* -w v, -w p */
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
