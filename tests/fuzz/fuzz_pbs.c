/* A job script for PBS, from its bytes to the queue. */
#include "busy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    busy_submit_script(SCRIPT_PBS, bytes, length);
    return 0;
}
