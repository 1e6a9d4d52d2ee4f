/* err.h - a failure's kind, for programs, and its cause, for people. */
#ifndef BASE_ERR_H
#define BASE_ERR_H

#include "base/macros.h"

/* The numbers travel on the wire: add to the end, and never renumber. */
enum err_code {
    ERR_NONE = 0,
    ERR_SYSTEM,  /* a system call or library failed */
    ERR_INVALID, /* malformed input */
    ERR_TOO_BIG, /* past a stated limit */
    ERR_DENIED,
    ERR_UNSUPPORTED,
    ERR_UNREACHABLE,     /* the request certainly had no effect */
    ERR_OUTCOME_UNKNOWN, /* the request may or may not have taken effect */
    ERR_TRY_LATER,
    ERR_DISK_FULL,
    ERR_DAMAGED,
    ERR_NO_SUCH_JOB,
    ERR_NO_SUCH_NODE,
    ERR_NO_SUCH_PARTITION,
    ERR_NO_SUCH_FEATURE,
    ERR_NO_SUCH_GRES,
    ERR_CANNOT_FIT, /* no set of nodes could ever satisfy the request */
    ERR_TIME_LIMIT,
    ERR_BAD_ARRAY,
    ERR_BAD_DEPENDENCY,
    ERR_JOB_ENDED,
    ERR_JOB_NOT_PENDING,
    ERR_JOB_NOT_RUNNING,
    ERR_JOB_NOT_SUSPENDED,
    ERR_NOT_REQUEUEABLE,
    ERR_NODE_STATE,
    ERR_STEP_CPUS, /* a step wants more than its job has */
    ERR_STEP_MEMORY,
    ERR_STEP_NODES,
    ERR_STEP_LIMIT,
    ERR_NO_SUCH_LICENCE,
    ERR_REFUSED_BY_SITE, /* by its submission hook */
    ERR_BAD_ACCOUNT,
    ERR_BAD_QOS,
    ERR_OVER_LIMIT, /* of an account, user, partition or QOS */
    ERR_EXISTS,
    ERR_NO_SUCH_RESERVATION,
    ERR_RESERVATION_DENIED,
    ERR_RESERVATION_OVERLAP,
    ERR_RESERVATION_IN_USE,
    ERR_NODES_BUSY,
    ERR_PARTITION_CLOSED, /* to this user */
    ERR_NO_SUCH_RESOURCE = 260,
    ERR_NO_STORE = 530,
    ERR_NO_SUCH_FILE = 720,
    ERR_FILE_CHANGED,
    ERR_NOT_EMPTY,
    ERR_WRONG_KIND, /* of file */
    ERR_WRONG_OFFSET,
    ERR_NOT_TEXT,
    ERR_KEY_REUSED = 740,    /* by a different request */
    ERR_TOO_MANY_JOBS = 280, /* over a limit on queued jobs, so it may be taken later */
};

enum {
    ERR_MESSAGE_SIZE = 1024
};

struct err {
    enum err_code code;
    char message[ERR_MESSAGE_SIZE];
};

void err_fill(struct err *err, enum err_code code, const char *format, ...) PRINTF_LIKE(3, 4);
void err_fill_errno(struct err *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both yield the code, for `return err_set(...)`; macros, so that analysers can see that.
 * Messages start in lower case and have no full stop. err_sys appends the text of errno. */
#define err_set(err, code, ...) (err_fill(err, code, __VA_ARGS__), err_yield(code))
#define err_sys(err, ...) (err_fill_errno(err, __VA_ARGS__), err_yield(ERR_SYSTEM))

static inline enum err_code err_yield(enum err_code code)
{
    return code;
}

/* Puts context before the message, as "context: message", and returns the code. */
enum err_code err_prefix(struct err *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns from the calling function if the call fails. */
#define TRY(call) \
    do { \
        enum err_code try_code_ = (call); \
        if (try_code_ != ERR_NONE) \
            return try_code_; \
    } while (0)

#endif
