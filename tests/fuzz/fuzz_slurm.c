/* A job script for Slurm, from its bytes to the queue. */
#include "busy.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    busy_submit_script(SCRIPT_SLURM, bytes, length);
    return 0;
}
