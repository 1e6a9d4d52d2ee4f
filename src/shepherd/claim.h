/* claim.h - names for a job's cgroups and folder that tell whose they are, and whether their
 * shepherd still lives.
 *
 * A name holds a token of the agent's folder and the shepherd's pid. The shepherd locks the byte at
 * that offset of a file in the agent's folder, which is the working directory. The file also lists
 * the folders in which private space was ever made. A process may hold only one `struct claims`.
 */
#ifndef SHEPHERD_CLAIM_H
#define SHEPHERD_CLAIM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/err.h"
#include "base/strlist.h"

struct claims {
    int file;
    uint64_t token;
    struct strlist tmp_folders;
};

#define CLAIMS_INIT \
    { \
        .file = -1 \
    }

MUST_USE enum err_code claims_open(struct claims *claims, struct err *err);

/* Also gives up the caller's claim. */
void claims_close(struct claims *claims);
#define AUTO_CLAIMS __attribute__((cleanup(claims_close)))

/* The first call opens the claims. The caller frees the name, and may add anything to it that does
 * not start with a digit. */
MUST_USE enum err_code claims_stake(struct claims *claims, uint64_t job_id, const char *tmp_folder,
                                    char **name, struct err *err);

/* A lock for changing the folder that holds all jobs' private folders. Without it a crowd of
 * shepherds spins on the kernel's, for up to a fifth of all their time; on this one they sleep. */
void claims_take_turn(const struct claims *claims);
void claims_end_turn(const struct claims *claims);

/* The pid of the shepherd that a name belongs to; 0 if the name is not one of this agent's. */
pid_t claims_owner(const struct claims *claims, const char *name);
bool claims_is_held(const struct claims *claims, pid_t owner);

/* A name of the same agent as `name`, that belongs to no shepherd. The caller frees it. */
char *claims_spare_name(const char *name, unsigned number);
bool claims_is_spare(const struct claims *claims, const char *name);

#endif
