#include "admin/detect.h"

#include <glib.h>
#include <hwloc.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

/* The caller frees it. */
static char *mark_for(const char *body)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, -1);
    return xasprintf("# This machine, detected anew at each start unless you edit this. [%.12s]\n",
                     sum);
}

size_t detect_mark_length(const struct buf *text)
{
    const char *line_end = strchr(buf_text(text), '\n');
    if (!line_end)
        return 0;
    AUTO_FREE char *mark = mark_for(line_end + 1);
    return text_starts_with(text->data, mark) ? strlen(mark) : 0;
}

/* The short host name, as far as it can name a node. */
static void add_node_name(struct buf *body)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    g_strcanon(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    bool usable = g_ascii_isalnum(*host) && strcasecmp(host, "all") != 0;
    buf_printf(body, "  - names: \"%s\"\n", usable ? host : "localhost");
}

static void add_processors(struct buf *body, hwloc_topology_t topology)
{
    int cpus = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    int sockets = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    buf_printf(body, "    cpus: %d\n", cpus);

    /* Mixed cores, or a share of a machine, may have no regular layout. */
    if (cores > 0 && sockets > 0 && cpus % cores == 0 && cores % sockets == 0)
        buf_printf(body, "    sockets: %d\n    cores_per_socket: %d\n    threads_per_core: %d\n",
                   sockets, cores / sockets, cpus / cores);
}

static bool load_usable_part(hwloc_topology_t topology)
{
    hwloc_bitmap_t usable = hwloc_bitmap_alloc();
    bool loaded = usable && hwloc_topology_load(topology) == 0 &&
                  hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_THREAD) == 0 &&
                  hwloc_topology_restrict(topology, usable, 0) == 0;
    hwloc_bitmap_free(usable);
    return loaded;
}

static enum err_code describe(hwloc_topology_t topology, struct buf *text, struct err *err)
{
    if (!load_usable_part(topology))
        return err_sys(err, "cannot detect this machine; describe it with --site");
    AUTO_BUF struct buf body = {0};
    buf_add_text(&body, "nodes:\n");
    add_node_name(&body);
    add_processors(&body, topology);
    buf_printf(&body, "    memory: %" PRIu64 "M\n",
               hwloc_get_root_obj(topology)->total_memory >> 20);
    AUTO_FREE char *mark = mark_for(body.data);
    buf_printf(text, "%s%s", mark, body.data);
    return ERR_NONE;
}

enum err_code detect_site(struct buf *text, struct err *err)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) < 0)
        return err_sys(err, "cannot start hwloc");
    enum err_code code = describe(topology, text, err);
    hwloc_topology_destroy(topology);
    return code;
}
