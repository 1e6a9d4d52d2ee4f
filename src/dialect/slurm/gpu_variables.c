#include "dialect/slurm/gpu_variables.h"

#include "base/number.h"
#include "base/text.h"

/* NULL if the agent has not described it. */
static const Gpu *gpu_at(const struct gpu_view *view, size_t position)
{
    const Confinement *node = view->confinement;
    return node && position < node->n_node_gpus ? node->node_gpus[position] : NULL;
}

static bool is_denied(const struct gpu_view *view, size_t position)
{
    return view->others_denied && !(view->held >> position & 1) &&
           gpu_at(view, position)->n_device_files;
}

/* CUDA counts, in the order of the PCI bus, the cards that it can open. False if that cannot be
 * foreseen: beside a slice, or behind a card that the agent knows nothing of. */
static bool find_cuda_number(const struct gpu_view *view, const Gpu *gpu, size_t *number)
{
    gpu_set known = 0;
    gpu_set denied = 0;
    bool sees_slice = false;
    const Gpu *other = NULL;
    for (size_t i = 0; i < LIMIT_NODE_GPUS && (other = gpu_at(view, i)); i++) {
        sees_slice |= !is_denied(view, i) && text_starts_with(other->visible_name, "MIG-");
        if (other->number < LESSER(gpu->number, LIMIT_NODE_GPUS)) {
            known |= (gpu_set)1 << other->number;
            denied |= (gpu_set)is_denied(view, i) << other->number;
        }
    }
    *number = gpu->number - gpu_set_count(denied);
    return !sees_slice && gpu_set_count(known) == gpu->number;
}

static void add_cuda_number(struct buf *out, const struct gpu_view *view, size_t position)
{
    size_t number = position;
    if (gpu_at(view, position))
        find_cuda_number(view, gpu_at(view, position), &number);
    number_format(out, number, 0);
}

static void add_uuid(struct buf *out, const struct gpu_view *view, size_t position)
{
    const Gpu *gpu = gpu_at(view, position);
    if (gpu && *gpu->visible_name)
        buf_add_text(out, gpu->visible_name);
    else
        add_cuda_number(out, view, position);
}

/* Scripts read the list as integers, so UUIDs are the last resort. */
static bool needs_uuids(const struct gpu_view *view)
{
    size_t number = 0;
    for (gpu_set left = view->usable; left; left &= left - 1) {
        const Gpu *gpu = gpu_at(view, (size_t)__builtin_ctzll(left));
        if (gpu && !find_cuda_number(view, gpu, &number))
            return true;
    }
    return false;
}

static void add_position(struct buf *out, UNUSED const struct gpu_view *view, size_t position)
{
    number_format(out, position, 0);
}

static void add_list(struct buf *out, const char *name, const struct gpu_view *view, gpu_set set,
                     void (*add)(struct buf *, const struct gpu_view *, size_t))
{
    buf_add_text(out, name);
    for (gpu_set left = set; left; left &= left - 1) {
        if (left != set)
            buf_add_char(out, ',');
        add(out, view, (size_t)__builtin_ctzll(left));
    }
    buf_add_char(out, '\0');
}

void gpu_variables_add(struct buf *out, const struct gpu_view *view)
{
    if (!view->held && !gpu_at(view, 0))
        return;
    add_list(out, "CUDA_VISIBLE_DEVICES=", view, view->usable,
             needs_uuids(view) ? add_uuid : add_cuda_number);
    if (!view->held)
        return;
    /* By default CUDA puts the fastest first, and its numbers would not be the node's. */
    buf_printf(out, "CUDA_DEVICE_ORDER=PCI_BUS_ID%c", '\0');
    buf_printf(out, "SLURM_GPUS_ON_NODE=%zu%c", gpu_set_count(view->held), '\0');
    add_list(out, view->of_step ? "SLURM_STEP_GPUS=" : "SLURM_JOB_GPUS=", view, view->held,
             add_position);
}

bool gpu_variables_include(const char *entry)
{
    static const char *const names[] = {
        "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=",    "GPU_DEVICE_ORDINAL=",
        "HIP_VISIBLE_DEVICES=",  "ROCR_VISIBLE_DEVICES=", "SLURM_GPUS_ON_NODE=",
        "SLURM_STEP_GPUS=",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*entry == *names[i] && text_starts_with(entry, names[i]))
            return true;
    return false;
}
