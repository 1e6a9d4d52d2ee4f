/* drover-gpu-check UUID...: waits until nothing computes on these GPUs, or says on standard output
 * why it gave up. It is apart from the shepherd, which is static and so cannot load the driver.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "gpu/nvml.h"

enum {
    PATIENCE_MS = 3000, /* the driver takes a moment to clear up after the last job */
    PAUSE_MS = 200,
    DRIVER_PATIENCE_S = 120,
};

static void give_up(UNUSED int number)
{
    static const char words[] = "the GPU driver does not answer";
    UNUSED ssize_t written = write(STDOUT_FILENO, words, sizeof words - 1);
    _exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, give_up);
    alarm(DRIVER_PATIENCE_S);
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    struct err err;
    for (int i = 1; i < argc; i++) {
        while (nvml_check_idle(argv[i], &err)) {
            if (err.code != ERR_TRY_LATER || clock_steady_ms() >= deadline_ms) {
                fputs(err.message, stdout);
                return EXIT_FAILURE;
            }
            clock_sleep_ms(PAUSE_MS);
        }
    }
    return EXIT_SUCCESS;
}
