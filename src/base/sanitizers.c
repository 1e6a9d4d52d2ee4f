#include "base/sanitizers.h"

#include <stdlib.h>

#include "base/alloc.h"

void sanitizers_hand_on(UNUSED struct strlist *environment)
{
#ifdef __SANITIZE_ADDRESS__
    /* The search for leaks traces its own process, which one that has changed its user may not. */
    static const char *const settings[][2] = {{"ASAN_OPTIONS", ":detect_leaks=0"},
                                              {"UBSAN_OPTIONS", ""}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *value = getenv(settings[i][0]);
        if (value)
            strlist_adopt(environment, xasprintf("%s=%s%s", settings[i][0], value, settings[i][1]));
    }
#endif
}
