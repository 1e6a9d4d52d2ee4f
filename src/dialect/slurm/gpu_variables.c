#include "dialect/slurm/gpu_variables.h"

#include "base/number.h"
#include "base/text.h"

/* NULL if the agent has not described it. */
static const Gpu *gpu_at(const struct gpu_view *view, size_t position)
{
    const Confinement *node = view->confinement;
    return node && position < node->n_node_gpus ? node->node_gpus[position] : NULL;
}

/* CUDA counts only the devices that it can open. */
static uint32_t count_denied_before(const struct gpu_view *view, const Gpu *gpu)
{
    uint32_t denied = 0;
    const Gpu *other = NULL;
    for (size_t i = 0; i < LIMIT_NODE_GPUS && (other = gpu_at(view, i)); i++)
        denied += !(view->held >> i & 1) && other->n_device_files && other->number < gpu->number;
    return view->others_denied ? denied : 0;
}

static void add_cuda_name(struct buf *out, const struct gpu_view *view, size_t position)
{
    const Gpu *gpu = gpu_at(view, position);
    if (gpu && *gpu->visible_name)
        buf_add_text(out, gpu->visible_name);
    else
        number_format(out, gpu ? gpu->number - count_denied_before(view, gpu) : position, 0);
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
    add_list(out, "CUDA_VISIBLE_DEVICES=", view, view->usable, add_cuda_name);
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
