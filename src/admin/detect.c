#include "admin/detect.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/strlist.h"
#include "base/text.h"
#include "machine/survey.h"
#include "model/gpus.h"
#include "site/limits.h"

/* The caller frees it. */
static char *mark_for(const char *body)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);
    return xasprintf("# This machine, detected anew at each start unless you edit this. [%.12s]\n",
                     sum);
}

void detect_add_marked(struct buf *text, const char *body)
{
    AUTO_FREE char *mark = mark_for(body);
    buf_printf(text, "%s%s", mark, body);
}

size_t detect_mark_length(const struct buf *text)
{
    const char *line_end = strchr(buf_text(text), '\n');
    if (!line_end)
        return 0;
    AUTO_FREE char *mark = mark_for(line_end + 1);
    return text_starts_with(text->data, mark) ? strlen(mark) : 0;
}

enum err_code detect_read_given(const char *path, struct buf *text, struct site **site,
                                struct err *err)
{
    TRY(io_read_file(path, SITE_MOST_BYTES, text, err));
    TRY(site_parse(path, buf_text(text), text->len, site, err));
    buf_drop_front(text, detect_mark_length(text));
    return ERR_NONE;
}

/* The short host name, as far as it can name a node. */
static void add_node_name(struct buf *body)
{
    g_autofree char *host = g_strdup(g_get_host_name());
    host[strcspn(host, ".")] = '\0';
    g_strcanon(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    bool usable = g_ascii_isalnum(*host) && strcasecmp(host, "all") != 0;
    buf_printf(body, "  - names: \"%s\"\n", usable ? host : "localhost");
}

static void add_gpus(struct buf *body, const Hardware *found)
{
    gpu_set left = gpu_set_all(found->n_gpus);
    for (const char *before = "    gpus: {"; left; before = ", ") {
        const char *type = found->gpus[__builtin_ctzll(left)]->type;
        gpu_set alike = gpus_of_type(found, type);
        left &= ~alike;
        buf_printf(body, "%s\"%s\": %zu%s", before, type, gpu_set_count(alike), left ? "" : "}\n");
    }
}

static void add_hardware(struct buf *body, const Hardware *found)
{
    buf_printf(body, "    cpus: %u\n", found->cpus);
    if (found->sockets > 0)
        buf_printf(body, "    sockets: %u\n    cores_per_socket: %u\n    threads_per_core: %u\n",
                   found->sockets, found->cores_per_socket, found->threads_per_core);
    buf_printf(body, "    memory: %" PRIu64 "M\n", found->memory_mib);
    uint64_t tmp_mib = survey_space_mib(SITE_DEFAULT_TMP_FOLDER);
    if (tmp_mib > 0)
        buf_printf(body, "    tmp: %" PRIu64 "M\n", tmp_mib);
    add_gpus(body, found);
    if (found->n_features > 0) {
        buf_add_text(body, "    features: [");
        strings_join(body, found->features, found->n_features, ", ");
        buf_add_text(body, "]\n");
    }
}

enum err_code detect_site(struct buf *text, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Hardware *found = NULL;
    if (survey_machine(&arena, &found, err))
        return err_prefix(err, "describe the site with --site");
    AUTO_BUF struct buf body = {0};
    buf_add_text(&body, "nodes:\n");
    add_node_name(&body);
    add_hardware(&body, found);
    detect_add_marked(text, body.data);
    return ERR_NONE;
}
