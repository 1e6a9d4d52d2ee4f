/* proxy.h - joins each connection on the socket that the tasks were told of to the server's own,
 * which did not exist when they started.
 */
#ifndef PMIX_PROXY_H
#define PMIX_PROXY_H

#include <stdint.h>

/* Never returns. */
_Noreturn void proxy_serve(int listener, uint16_t server_port);

#endif
