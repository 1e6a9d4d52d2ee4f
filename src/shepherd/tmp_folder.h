/* tmp_folder.h - the private folder of a shepherd's job, under a name that claim.h gives it.
 *
 * Making and removing a folder can wait for the disk. So one that a job leaves as good as new is
 * taken back from its owner, and kept as a spare for the shepherd's next job.
 */
#ifndef SHEPHERD_TMP_FOLDER_H
#define SHEPHERD_TMP_FOLDER_H

#include "base/err.h"
#include "model/job.pb-c.h"
#include "shepherd/claim.h"

/* Which folder it is, and what its owner can change about it beside its entries. */
struct folder_traits {
    dev_t device;
    ino_t inode;
    mode_t mode;
    off_t size;
    ssize_t attribute_bytes;
    int flags;
};

struct tmp_folder {
    struct claims claims;
    char *path; /* NULL while there is neither a job's nor a spare */
    int fd;
    struct folder_traits as_made;
};

#define TMP_FOLDER_INIT \
    { \
        .claims = CLAIMS_INIT, .fd = -1 \
    }

/* Leaves at `path` an empty folder of the caller's, below `parent`. Its name starts with `name`. */
MUST_USE enum err_code tmp_folder_provide(struct tmp_folder *folder, const char *parent,
                                          const char *name, struct err *err);

/* Once the job is over: rescues steps' output, and removes the folder or makes it the spare. A
 * huge one is left to a child. */
void tmp_folder_vacate(struct tmp_folder *folder, const Job *job);

/* Between jobs. */
void tmp_folder_remove_spare(struct tmp_folder *folder);

#endif
