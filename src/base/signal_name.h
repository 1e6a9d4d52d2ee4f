/* signal_name.h - signals as people write them: USR1, SIGUSR1, usr1 or 10. */
#ifndef BASE_SIGNAL_NAME_H
#define BASE_SIGNAL_NAME_H

#include <stdint.h>

#include "base/err.h"

MUST_USE enum err_code signal_parse(const char *text, uint32_t *signal, struct err *err);

/* Fails for one that no process can act on. */
MUST_USE enum err_code signal_check_warning(uint32_t signal, struct err *err);

#endif
