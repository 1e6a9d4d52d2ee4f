#include "shepherd/devices.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/io.h"
#include "shepherd/cgroup_tree.h"

static bool has(struct devices devices, struct device wanted)
{
    for (size_t i = 0; i < devices.count; i++)
        if (devices.items[i].is_block == wanted.is_block &&
            devices.items[i].major == wanted.major && devices.items[i].minor == wanted.minor)
            return true;
    return false;
}

/* A file that is missing, or no device, gives nobody any access. */
static void add_files(struct devices *devices, const Gpu *gpu, struct devices except,
                      struct arena *arena)
{
    for (size_t i = 0; i < gpu->n_device_files; i++) {
        struct stat file;
        if (stat(gpu->device_files[i], &file) < 0 ||
            !(S_ISCHR(file.st_mode) || S_ISBLK(file.st_mode)))
            continue;
        struct device device = {S_ISBLK(file.st_mode), major(file.st_rdev), minor(file.st_rdev)};
        if (!has(except, device) && !has(*devices, device))
            ARENA_PUSH(arena, devices->items, devices->count, device);
    }
}

struct devices devices_withheld(const Confinement *confinement, const uint32_t *given,
                                size_t given_count, struct arena *arena)
{
    struct devices needed = {0};
    for (size_t i = 0; i < given_count; i++)
        if (given[i] < confinement->n_node_gpus)
            add_files(&needed, confinement->node_gpus[given[i]], (struct devices){0}, arena);
    struct devices withheld = {0};
    for (size_t i = 0; i < confinement->n_node_gpus; i++)
        add_files(&withheld, confinement->node_gpus[i], needed, arena);
    return withheld;
}

enum err_code devices_deny_v1(const char *cgroup, struct devices devices, struct err *err)
{
    for (size_t i = 0; i < devices.count; i++) {
        const struct device *device = &devices.items[i];
        AUTO_FREE char *rule =
            xasprintf("%c %u:%u rwm", device->is_block ? 'b' : 'c', device->major, device->minor);
        if (!cgroup_file_write(cgroup, "devices.deny", rule))
            return err_sys(err, "cannot deny the device %s in %s", rule, cgroup);
    }
    return ERR_NONE;
}

enum {
    VERDICT = BPF_REG_0,
    REQUEST = BPF_REG_1,
    TYPE = BPF_REG_2,
    MAJOR = BPF_REG_3,
    MINOR = BPF_REG_4,
    TYPE_MASK = 0xffff, /* the rest of the word is the kind of access */
};

#define LOAD(to, field) \
    { \
        BPF_LDX | BPF_W | BPF_MEM, to, REQUEST, offsetof(struct bpf_cgroup_dev_ctx, field), 0 \
    }
#define SKIP_UNLESS(from, value, count) \
    { \
        BPF_JMP | BPF_JNE | BPF_K, from, 0, count, (int32_t)(value) \
    }
#define RETURN(allowed) \
    {BPF_ALU64 | BPF_MOV | BPF_K, VERDICT, 0, 0, allowed}, \
    { \
        BPF_JMP | BPF_EXIT \
    }

static void compile(struct buf *program, struct devices devices)
{
    const struct bpf_insn start[] = {
        LOAD(TYPE, access_type),
        {BPF_ALU | BPF_AND | BPF_K, TYPE, 0, 0, TYPE_MASK},
        LOAD(MAJOR, major),
        LOAD(MINOR, minor),
    };
    buf_add(program, start, sizeof start);
    for (size_t i = 0; i < devices.count; i++) {
        const struct device *device = &devices.items[i];
        const struct bpf_insn deny[] = {
            SKIP_UNLESS(TYPE, device->is_block ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, 4),
            SKIP_UNLESS(MAJOR, device->major, 3),
            SKIP_UNLESS(MINOR, device->minor, 2),
            RETURN(false),
        };
        buf_add(program, deny, sizeof deny);
    }
    const struct bpf_insn end[] = {RETURN(true)};
    buf_add(program, end, sizeof end);
}

enum err_code devices_deny_v2(const char *cgroup, struct devices devices, struct err *err)
{
    AUTO_BUF struct buf program = {0};
    compile(&program, devices);
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program.data;
    request.insn_cnt = (uint32_t)(program.len / sizeof(struct bpf_insn));
    request.license = (uintptr_t) "";
    AUTO_CLOSE int filter = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
    if (filter < 0)
        return err_sys(err, "cannot load the filter of GPU devices");

    AUTO_CLOSE int folder = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)folder;
    request.attach_bpf_fd = (uint32_t)filter;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    if (folder < 0 || syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) < 0)
        return err_sys(err, "cannot attach the filter of GPU devices to %s", cgroup);
    return ERR_NONE;
}
