#include "shepherd/spares.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "shepherd/claim.h"

enum {
    MOST_SPARES = 32 /* in each hierarchy */
};

/* A cgroup is never renamed over another. */
static bool exchange(const char *folder, bool takes)
{
    const char *name = strrchr(folder, '/') + 1;
    AUTO_FREE char *above = xstrndup(folder, (size_t)(name - folder));
    AUTO_CLOSE int home = open(above, O_PATH | O_CLOEXEC);
    unsigned first = (unsigned)getpid(); /* so that a shepherd finds at once the one that it left */
    for (unsigned i = 0; home >= 0 && i < MOST_SPARES; i++) {
        AUTO_FREE char *spare = claims_spare_name(name, (first + i) % MOST_SPARES);
        if (renameat(home, takes ? spare : name, home, takes ? name : spare) == 0)
            return true;
        if (errno != (takes ? ENOENT : EEXIST))
            break;
    }
    return false;
}

bool spares_take(const char *folder)
{
    return exchange(folder, true);
}

bool spares_give(const char *folder)
{
    return exchange(folder, false);
}
