/* NodeName lines, gres.conf and topology.conf. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "convert/export.h"

static bool has_address(const struct site_node *node)
{
    return strcmp(node->address, node->name) != 0;
}

static void add_names(struct buf *out, const char *key, const struct site_node *nodes, size_t count,
                      bool of_addresses)
{
    AUTO_FREE char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = (char *)(of_addresses ? nodes[i].address : nodes[i].name);
    buf_add_text(out, key);
    hostlist_format(out, names, count);
}

/* Slurm needs a file for each GPU, so where NVML finds them we give the usual ones. */
static void add_gpus(struct outbound *outbound, const struct site_node *nodes, size_t count,
                     json_t *remark)
{
    const Hardware *hardware = nodes->hardware;
    struct buf *gres = &outbound->files[EXPORT_GRES];
    for (size_t first = 0, end = 0; first < hardware->n_gpus; first = end) {
        const char *type = hardware->gpus[first]->type;
        AUTO_STRLIST struct strlist files = {0};
        for (; end < hardware->n_gpus && strcmp(hardware->gpus[end]->type, type) == 0; end++) {
            const Gpu *gpu = hardware->gpus[end];
            strlist_adopt(&files, gpu->n_device_files ? xstrdup(gpu->device_files[0])
                                                      : xasprintf("/dev/nvidia%zu", end));
        }
        buf_printf(&outbound->files[EXPORT_MAIN], "%sgpu:%s%s%zu", first ? "," : " Gres=", type,
                   *type ? ":" : "", files.count);
        add_names(gres, "NodeName=", nodes, count, false);
        buf_printf(gres, " Name=gpu%s%s File=", *type ? " Type=" : "", type);
        hostlist_format(gres, files.items, files.count);
        buf_add_char(gres, '\n');
    }
    if (hardware->n_gpus && !hardware->gpus[0]->n_device_files) {
        json_object_set_new(remark, "gpu_devices", json_null());
        export_note(outbound, "gres.conf guesses the GPUs' files for %s and its like", nodes->name);
    }
}

static void add_group(struct outbound *outbound, const struct site_node *nodes, size_t count)
{
    struct buf *out = &outbound->files[EXPORT_MAIN];
    add_names(out, "NodeName=", nodes, count, false);
    if (has_address(nodes))
        add_names(out, " NodeAddr=", nodes, count, true);
    buf_printf(out, " CPUs=%u Sockets=%u CoresPerSocket=%u ThreadsPerCore=%u RealMemory=%" PRIu64,
               nodes->cpus, nodes->sockets, nodes->cores_per_socket, nodes->threads_per_core,
               nodes->memory_mib);
    if (nodes->hardware->tmp_mib)
        buf_printf(out, " TmpDisk=%" PRIu64, nodes->hardware->tmp_mib);
    buf_add_text(out, nodes->feature_count ? " Features=" : "");
    strings_join(out, nodes->features, nodes->feature_count, ",");
    json_auto_t *remark = json_object();
    add_gpus(outbound, nodes, count, remark);
    if (nodes->whole_node_jobs_only) {
        json_object_set_new(remark, "whole_node_jobs_only", json_true());
        export_note(outbound, "left out: whole_node_jobs_only, of %s and its like", nodes->name);
    }
    export_end_line(out, remark);
}

void export_nodes(struct outbound *outbound)
{
    const struct site *site = outbound->site;
    struct buf *out = &outbound->files[EXPORT_MAIN];
    buf_add_char(out, '\n');
    buf_add_text(&outbound->files[EXPORT_GRES], EXPORT_HEADING "\n");
    for (size_t first = 0, end = 0; first < site->node_count; first = end) {
        const struct site_node *node = &site->nodes[first];
        while (end < site->node_count && site->nodes[end].hardware == node->hardware &&
               site->nodes[end].whole_node_jobs_only == node->whole_node_jobs_only &&
               has_address(&site->nodes[end]) == has_address(node))
            end++;
        add_group(outbound, node, end - first);
    }
    for (size_t i = 0; i < site->login_count; i++) {
        const struct site_node *node = &site->logins[i];
        json_auto_t *remark =
            json_pack("{s[{ssssss*}]}", "nodes", "names", node->name, "role", "login", "address",
                      has_address(node) ? node->address : NULL);
        export_end_line(out, remark);
    }
}

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

/* For each switch, the names of its nodes, or of its children that have nodes below them. */
static GPtrArray *list_below(const struct site *site)
{
    GPtrArray *below = g_ptr_array_new_with_free_func(free_list);
    for (size_t i = 0; i < site->switch_count; i++)
        g_ptr_array_add(below, g_ptr_array_new());
    for (size_t i = 0; i < site->node_count; i++) {
        const char *name = site->nodes[i].name;
        for (size_t at = site->nodes[i].island; at != SITE_NOT_FOUND;) {
            GPtrArray *names = below->pdata[at];
            g_ptr_array_add(names, (char *)name);
            name = site->switches[at].name;
            at = names->len == 1 ? site->switches[at].parent : SITE_NOT_FOUND;
        }
    }
    return below;
}

void export_switches(struct outbound *outbound)
{
    const struct site *site = outbound->site;
    struct buf *out = &outbound->files[EXPORT_TOPOLOGY];
    buf_add_text(out, EXPORT_HEADING "\n");
    g_autoptr(GPtrArray) below = list_below(site);
    bool has_any = false;
    for (size_t i = 0; i < site->switch_count; i++) {
        const struct site_switch *each = &site->switches[i];
        const GPtrArray *names = below->pdata[i];
        json_auto_t *remark = NULL;
        if (names->len) {
            buf_printf(out, "SwitchName=%s %s=", each->name, each->level ? "Switches" : "Nodes");
            hostlist_format(out, (char **)names->pdata, names->len);
            has_any = true;
        } else {
            remark = json_pack("{s[{ssss*}]}", "switches", "name", each->name, "parent",
                               each->parent == SITE_NOT_FOUND ? NULL
                                                              : site->switches[each->parent].name);
        }
        export_end_line(out, remark);
    }
    if (has_any)
        buf_printf(&outbound->files[EXPORT_MAIN],
                   "TopologyPlugin=topology/tree\nSchedulerParameters=max_switch_wait=%" PRId64
                   "\n",
                   site->island_wait_s);
}
