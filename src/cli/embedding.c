#include "cli/embedding.h"

#include "cli/report.h"

static struct embedding *in_force;

void embedding_begin(struct embedding *embedding)
{
    in_force = embedding;
}

struct embedding *embedding_in_force(void)
{
    return in_force;
}

bool embedding_allows_waiting(void)
{
    if (in_force)
        report_warning("the option to wait for the job is ignored: this answers once it is queued");
    return !in_force;
}
