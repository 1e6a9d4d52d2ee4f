#include "step/variables.h"

#include <string.h>

#include "base/alloc.h"
#include "dialect/slurm/gpu_variables.h"
#include "mpi/mpi.h"

void variables_set(struct strlist *list, const char *entry)
{
    size_t name_length = strcspn(entry, "=");
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        char *present = list->items[i];
        list->items[i] = NULL;
        if (strncmp(present, entry, name_length) == 0 && present[name_length] == '=')
            free(present);
        else
            list->items[kept++] = present;
    }
    list->count = kept;
    if (entry[name_length])
        strlist_add(list, entry);
}

static void set_each(struct strlist *list, const struct buf *entries)
{
    for (size_t at = 0; at < entries->len; at += strlen(entries->data + at) + 1)
        variables_set(list, entries->data + at);
}

static void inherit(struct strlist *list, const struct place *place)
{
    ProtobufCBinaryData sent = place->plan->environment;
    bool picks_gpus = place->share->n_gpus || place->setup->n_node_gpus;
    for (size_t at = 0; at < sent.len;) {
        char *entry = xstrndup((const char *)sent.data + at, sent.len - at);
        at += strlen(entry) + 1;
        if (mpi_is_stale_variable(entry) || (picks_gpus && gpu_variables_include(entry)))
            free(entry);
        else
            strlist_adopt(list, entry);
    }
}

static void add_gpu_variables(struct buf *out, const struct place *place, gpu_set usable)
{
    Confinement node = CONFINEMENT__INIT;
    node.node_gpus = place->setup->node_gpus;
    node.n_node_gpus = place->setup->n_node_gpus;
    gpu_set held = gpu_set_of(place->share->gpus, place->share->n_gpus);
    gpu_variables_add(out,
                      &(struct gpu_view){&node, held, usable, place->setup->denies_gpus, true});
}

void variables_for_task(struct strlist *list, const struct place *place, UNUSED size_t local,
                        UNUSED pid_t pid, gpu_set gpus)
{
    inherit(list, place);
    AUTO_BUF struct buf own = {0};
    add_gpu_variables(&own, place, gpus);
    set_each(list, &own);
    for (size_t i = 0; i < place->setup->n_variables; i++)
        variables_set(list, place->setup->variables[i]);
}
