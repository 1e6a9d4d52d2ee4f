/* Slurm's files, with form feeds between: slurm.conf, topology.conf, gres.conf and the accounts.
 * The site file that is made of them must be sound. */
#include <string.h>

#include "convert/draft.h"
#include "convert/syntax.h"
#include "fuzz.h"
#include "site/site.h"

static enum err_code include_nothing(UNUSED void *context, UNUSED const struct conf_line *line,
                                     UNUSED const char *pattern, UNUSED struct err *err)
{
    return ERR_NONE;
}

static enum err_code parse(const char *at, size_t rest, struct conf *conf,
                           struct slurm_files *files, struct err *err)
{
    struct conf_lines *parts[] = {&files->main, &files->topology, &files->gres, &files->accounts};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *end = memchr(at, '\f', rest);
        size_t length = end ? (size_t)(end - at) : rest;
        struct source source = {conf, parts[i], files->name, include_nothing};
        TRY(parts[i] == &files->accounts ? syntax_parse_accounts(&source, at, length, err)
                                         : syntax_parse_conf(&source, at, length, err));
        if (!end)
            break;
        at = end + 1;
        rest -= length + 1;
    }
    return ERR_NONE;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    __attribute__((cleanup(conf_free))) struct conf conf = {0};
    struct slurm_files files = {"slurm.conf"};
    AUTO_BUF struct buf text = {0};
    struct site *site = NULL;
    struct err err;
    if (ACCEPTED(parse((const char *)bytes, length, &conf, &files, &err)) &&
        ACCEPTED(draft_site(&conf, &files, &text, &err)))
        assert(ACCEPTED(site_parse("site.yaml", text.data, text.len, &site, &err)));
    conf_format_notes(&conf, &text);
    site_free(site);
    return 0;
}
