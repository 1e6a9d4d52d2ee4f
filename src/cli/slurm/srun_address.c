#include "cli/slurm/srun_address.h"

#include <limits.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "model/wire.h"

#define ANY_PORT "9"

/* Connecting a datagram socket picks the route, and sends nothing. */
static bool find_route(const char *address, char *own, size_t size)
{
    struct addrinfo wish = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *node = NULL;
    if (getaddrinfo(address, ANY_PORT, &wish, &node) != 0)
        return false;
    AUTO_CLOSE int fd = socket(node->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_storage source;
    socklen_t length = sizeof source;
    bool found = fd >= 0 && connect(fd, node->ai_addr, node->ai_addrlen) == 0 &&
                 getsockname(fd, (struct sockaddr *)&source, &length) == 0 &&
                 getnameinfo((struct sockaddr *)&source, length, own, (socklen_t)size, NULL, 0,
                             NI_NUMERICHOST) == 0;
    freeaddrinfo(node);
    return found;
}

const char *srun_address(const Grant *grant, struct arena *arena)
{
    const Step *step = wire_unpack(arena, &step__descriptor, grant->step.data, grant->step.len);
    char own[HOST_NAME_MAX + 1] = "";
    if (!step || !step->n_shares || !find_route(step->shares[0]->address, own, sizeof own))
        gethostname(own, sizeof own - 1);
    return arena_strdup(arena, own);
}
