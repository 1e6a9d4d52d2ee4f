#include "gpu/nvml.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#include "base/io.h"
#include "base/number.h"
#include "model/gpu_types.h"
#include "model/wire.h"

#define LIBRARY "libnvidia-ml.so.1"

enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_NO_PERMISSION = 4,
    NVML_ERROR_INSUFFICIENT_SIZE = 7,
    NVML_MIG_ENABLED = 1,
    NVML_TEXT_BYTES = 96,
    MOST_CPUS = 8192,
    MOST_MINORS_BYTES = 4 << 20,
};

struct nvml_device;

/* Each returns a status. */
struct nvml {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*by_index)(unsigned index, struct nvml_device **device);
    int (*by_uuid)(const char *uuid, struct nvml_device **device);
    int (*name)(struct nvml_device *device, char *name, unsigned size);
    int (*uuid)(struct nvml_device *device, char *uuid, unsigned size);
    int (*minor)(struct nvml_device *device, unsigned *minor);
    int (*affinity)(struct nvml_device *device, unsigned words, unsigned long *cpus);
    int (*mig_mode)(struct nvml_device *device, unsigned *current, unsigned *pending);
    int (*most_slices)(struct nvml_device *device, unsigned *count);
    int (*slice)(struct nvml_device *device, unsigned index, struct nvml_device **slice);
    int (*gpu_instance)(struct nvml_device *slice, unsigned *id);
    int (*compute_instance)(struct nvml_device *slice, unsigned *id);
    int (*processes)(struct nvml_device *device, unsigned *count, void *list);
};

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {
    {"nvmlInit_v2", offsetof(struct nvml, init)},
    {"nvmlShutdown", offsetof(struct nvml, shutdown)},
    {"nvmlDeviceGetCount_v2", offsetof(struct nvml, count)},
    {"nvmlDeviceGetHandleByIndex_v2", offsetof(struct nvml, by_index)},
    {"nvmlDeviceGetHandleByUUID", offsetof(struct nvml, by_uuid)},
    {"nvmlDeviceGetName", offsetof(struct nvml, name)},
    {"nvmlDeviceGetUUID", offsetof(struct nvml, uuid)},
    {"nvmlDeviceGetMinorNumber", offsetof(struct nvml, minor)},
    {"nvmlDeviceGetCpuAffinity", offsetof(struct nvml, affinity)},
    {"nvmlDeviceGetMigMode", offsetof(struct nvml, mig_mode)},
    {"nvmlDeviceGetMaxMigDeviceCount", offsetof(struct nvml, most_slices)},
    {"nvmlDeviceGetMigDeviceHandleByIndex", offsetof(struct nvml, slice)},
    {"nvmlDeviceGetGpuInstanceId", offsetof(struct nvml, gpu_instance)},
    {"nvmlDeviceGetComputeInstanceId", offsetof(struct nvml, compute_instance)},
    {"nvmlDeviceGetComputeRunningProcesses_v2", offsetof(struct nvml, processes)},
};

bool nvml_is_installed(void)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        dlclose(library);
    return library != NULL;
}

/* After a success, call shutdown. The library itself stays, as another thread may be using it. */
static bool nvml_open(struct nvml *nvml)
{
    nvml->library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = nvml->library ? dlsym(nvml->library, symbols[i].name) : NULL;
        if (!function)
            return false;
        memcpy((char *)nvml + symbols[i].offset, &function, sizeof function);
    }
    return nvml->init() == NVML_SUCCESS;
}

struct search {
    struct nvml nvml;
    const char *mig_minors;
    struct arena *arena;
    Hardware *found;
};

struct card {
    struct nvml_device *device;
    unsigned index;
    unsigned minor;
};

static void add_near_cpus(const struct search *search, struct card card, Gpu *gpu)
{
    unsigned long words[MOST_CPUS / LONG_WIDTH] = {0};
    if (search->nvml.affinity(card.device, COUNT_OF(words), words) != NVML_SUCCESS)
        return;
    for (uint32_t cpu = 0; cpu < MOST_CPUS; cpu++)
        if (words[cpu / LONG_WIDTH] >> cpu % LONG_WIDTH & 1)
            ARENA_PUSH(search->arena, gpu->near_cpus, gpu->n_near_cpus, cpu);
}

/* Of the card, or a slice of it. NULL if it does not answer. */
static Gpu *describe(const struct search *search, struct card card, struct nvml_device *device)
{
    struct arena *arena = search->arena;
    char name[NVML_TEXT_BYTES + 1] = "";
    char uuid[NVML_TEXT_BYTES + 1] = "";
    if (search->nvml.name(device, name, NVML_TEXT_BYTES) != NVML_SUCCESS ||
        search->nvml.uuid(device, uuid, NVML_TEXT_BYTES) != NVML_SUCCESS)
        return NULL;
    Gpu *gpu = wire_new(arena, &gpu__descriptor);
    gpu->model = arena_strdup(arena, name);
    gpu->type = gpu_type_of_model(name, arena);
    gpu->visible_name = arena_strdup(arena, uuid);
    gpu->number = card.index;
    ARENA_PUSH(arena, gpu->device_files, gpu->n_device_files,
               arena_printf(arena, "/dev/nvidia%u", card.minor));
    add_near_cpus(search, card, gpu);
    return gpu;
}

/* `minors` has lines such as "gpu0/gi1/ci0/access 13", and starts with a line end. */
static bool add_capability(const char *minors, const char *instance, Gpu *gpu, struct arena *arena)
{
    const char *key = arena_printf(arena, "\n%s/access ", instance);
    const char *at = strstr(minors, key);
    uint64_t minor = 0;
    if (!at)
        return false;
    at += strlen(key);
    if (!number_scan(&at, &minor))
        return false;
    ARENA_PUSH(arena, gpu->device_files, gpu->n_device_files,
               arena_printf(arena, "/dev/nvidia-caps/nvidia-cap%u", (unsigned)minor));
    return true;
}

/* A slice whose files are unknown could not be kept from other jobs, so it is left out. */
static void add_slices(const struct search *search, struct card card)
{
    const struct nvml *nvml = &search->nvml;
    struct arena *arena = search->arena;
    AUTO_BUF struct buf minors = {0};
    buf_add_char(&minors, '\n');
    struct err err;
    unsigned most = 0;
    if (io_read_file(search->mig_minors, MOST_MINORS_BYTES, &minors, &err) ||
        nvml->most_slices(card.device, &most) != NVML_SUCCESS)
        return;
    for (unsigned i = 0; i < most; i++) {
        struct nvml_device *slice = NULL;
        unsigned gpu_instance = 0;
        unsigned compute_instance = 0;
        if (nvml->slice(card.device, i, &slice) != NVML_SUCCESS ||
            nvml->gpu_instance(slice, &gpu_instance) != NVML_SUCCESS ||
            nvml->compute_instance(slice, &compute_instance) != NVML_SUCCESS)
            continue;
        Gpu *gpu = describe(search, card, slice);
        const char *outer = arena_printf(arena, "gpu%u/gi%u", card.minor, gpu_instance);
        const char *inner = arena_printf(arena, "%s/ci%u", outer, compute_instance);
        if (gpu && add_capability(minors.data, outer, gpu, arena) &&
            add_capability(minors.data, inner, gpu, arena))
            ARENA_PUSH(arena, search->found->gpus, search->found->n_gpus, gpu);
    }
}

static void add_card(const struct search *search, unsigned index)
{
    const struct nvml *nvml = &search->nvml;
    struct card card = {.index = index};
    unsigned mode = 0;
    unsigned pending = 0;
    if (nvml->by_index(index, &card.device) != NVML_SUCCESS ||
        nvml->minor(card.device, &card.minor) != NVML_SUCCESS)
        return;
    if (nvml->mig_mode(card.device, &mode, &pending) == NVML_SUCCESS && mode == NVML_MIG_ENABLED) {
        add_slices(search, card);
        return;
    }
    Gpu *gpu = describe(search, card, card.device);
    if (gpu)
        ARENA_PUSH(search->arena, search->found->gpus, search->found->n_gpus, gpu);
}

void nvml_find_gpus(const char *mig_minors, struct arena *arena, Hardware *found)
{
    struct search search = {.mig_minors = mig_minors, .arena = arena, .found = found};
    if (!nvml_open(&search.nvml))
        return;
    unsigned count = 0;
    if (search.nvml.count(&count) == NVML_SUCCESS)
        for (unsigned index = 0; index < count; index++)
            add_card(&search, index);
    search.nvml.shutdown();
}

enum err_code nvml_check_idle(const char *uuid, struct err *err)
{
    struct nvml nvml = {0};
    if (!nvml_open(&nvml))
        return err_set(err, ERR_SYSTEM, "the driver of %s does not answer", uuid);
    struct nvml_device *device = NULL;
    unsigned count = 0;
    uint64_t no_room = 0;
    int status = nvml.by_uuid(uuid, &device);
    if (status == NVML_SUCCESS)
        status = nvml.processes(device, &count, &no_room);
    nvml.shutdown();
    if (status == NVML_ERROR_INSUFFICIENT_SIZE)
        return err_set(err, ERR_TRY_LATER, "%s is still in use by %u process%s; see nvidia-smi",
                       uuid, count, count == 1 ? "" : "es");
    if (status == NVML_SUCCESS || status == NVML_ERROR_NOT_SUPPORTED ||
        status == NVML_ERROR_NO_PERMISSION)
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "%s does not answer (NVML error %d)", uuid, status);
}
