#include "store/deletion_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/database.h"

enum {
    GLANCE_MS = 50
};

/* It is on the folder. Closing a descriptor of the database would drop SQLite's own locks. */
static enum err_code lock(const struct store_place *place, int how, const atomic_bool *given_up,
                          int *fd, struct err *err)
{
    if (!database_driver(place)->is_local)
        return ERR_NONE;
    *fd = open(place->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return err_sys(err, "cannot open %s", place->folder);
    while (TEMP_FAILURE_RETRY(flock(*fd, how)) < 0) {
        if (errno != EWOULDBLOCK)
            return err_sys(err, "cannot lock %s", place->folder);
        if (given_up && atomic_load(given_up))
            return err_set(err, ERR_TRY_LATER, "archiving was given up");
        clock_sleep_ms(GLANCE_MS);
    }
    return ERR_NONE;
}

enum err_code deletion_lock_to_read(const struct store_place *place, int *fd, struct err *err)
{
    return lock(place, LOCK_SH, NULL, fd, err);
}

enum err_code deletion_lock_to_delete(const struct store_place *place, const atomic_bool *given_up,
                                      int *fd, struct err *err)
{
    return lock(place, LOCK_EX | LOCK_NB, given_up, fd, err);
}
