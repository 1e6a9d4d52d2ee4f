/* The site file. A site that is accepted must serve for a core, and for an export. */
#include "convert/export.h"
#include "core/core.h"
#include "fuzz.h"
#include "site/site.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct site *site = NULL;
    struct err err;
    if (!ACCEPTED(site_parse("site.yaml", (const char *)bytes, length, &site, &err)))
        return 0;
    struct core *core = core_new(site, (struct core_sink){0});
    core_set_time(core, INT64_C(1800000000000));
    core_finish_loading(core, 1);
    core_work(core);
    core_free(core);
    struct outbound outbound = {site, "head"};
    export_site(&outbound);
    export_free(&outbound);
    site_free(site);
    return 0;
}
