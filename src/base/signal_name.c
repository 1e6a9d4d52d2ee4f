#include "base/signal_name.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

static int signal_by_name(const char *text)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    if (strcasecmp(name, "IO") == 0) /* the C library knows it only as POLL */
        return SIGIO;
    for (int number = 1; number < NSIG; number++) {
        const char *known = sigabbrev_np(number);
        if (known && strcasecmp(name, known) == 0)
            return number;
    }
    return 0;
}

enum err_code signal_parse(const char *text, uint32_t *signal, struct err *err)
{
    int64_t number = signal_by_name(text);
    if (!number && number_parse(text, 0, NSIG - 1, &number, err))
        return err_set(err, ERR_INVALID,
                       "'%.60s' is not a signal: give a name such as USR1, or a number up to %d",
                       text, NSIG - 1);
    *signal = (uint32_t)number;
    return ERR_NONE;
}

enum err_code signal_check_warning(uint32_t signal, struct err *err)
{
    if (signal == 0 || signal == SIGKILL || signal == SIGSTOP)
        return err_set(err, ERR_INVALID, "a job cannot catch that signal; USR1 and TERM are usual");
    return ERR_NONE;
}
