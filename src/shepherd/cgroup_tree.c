#include "shepherd/cgroup_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"

#define DAEMONS "drover-daemons"

enum {
    LARGEST_FILE = 64 << 20,
    MOST_MOVE_ROUNDS = 10,
    /* Words of a line of mountinfo: from its start, and from its "-". */
    ROOT_WORD = 3,
    MOUNT_POINT_WORD = 4,
    TYPE_AFTER_DASH = 1,
    OPTIONS_AFTER_DASH = 3,
};

static const struct {
    const char *name;
    bool is_v2_controller; /* the others are in every v2 cgroup */
} roles[CGROUP_ROLE_COUNT] = {
    [CGROUP_FREEZER] = {"freezer"},     [CGROUP_MEMORY] = {"memory", true},
    [CGROUP_CPU_TIME] = {"cpuacct"},    [CGROUP_PIDS] = {"pids", true},
    [CGROUP_CPUSET] = {"cpuset", true}, [CGROUP_DEVICES] = {"devices"},
};

static int open_file(const char *folder, const char *file, int flags)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, file);
    return open(path, flags | O_CLOEXEC);
}

bool cgroup_file_write(const char *folder, const char *file, const char *text)
{
    AUTO_CLOSE int fd = open_file(folder, file, O_WRONLY);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

bool cgroup_file_read(const char *folder, const char *file, struct buf *out)
{
    AUTO_CLOSE int fd = open_file(folder, file, O_RDONLY);
    struct err err;
    return fd >= 0 && io_read_all(fd, file, LARGEST_FILE, out, &err) == ERR_NONE;
}

void pids_free(struct pids *pids)
{
    free(pids->items);
}

void cgroup_file_add_pids(const char *folder, struct pids *pids)
{
    AUTO_BUF struct buf text = {0};
    cgroup_file_read(folder, "cgroup.procs", &text);
    uint64_t pid = 0;
    for (const char *at = buf_text(&text); number_scan(&at, &pid); at += *at == '\n') {
        if (pid == 0) /* of another pid namespace */
            continue;
        pids->items = xgrow(pids->items, pids->count, sizeof *pids->items);
        pids->items[pids->count++] = (pid_t)pid;
    }
}

static bool lists(const char *list, const char *word)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, list, ", \n");
    return strings_contain(words.items, words.count, word);
}

static bool file_lists(const char *folder, const char *file, const char *word)
{
    AUTO_BUF struct buf text = {0};
    return cgroup_file_read(folder, file, &text) && lists(buf_text(&text), word);
}

static struct strlist own_lines(const char *file)
{
    AUTO_BUF struct buf text = {0};
    cgroup_file_read("/proc/self", file, &text);
    struct strlist lines = {0};
    strlist_split(&lines, buf_text(&text), "\n");
    return lines;
}

/* A `controller` of NULL, here and below, stands for the v2 tree. */
static char *own_cgroup(const char *controller)
{
    AUTO_STRLIST struct strlist lines = own_lines("cgroup");
    for (size_t i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && (controller ? lists(controllers, controller) : !*controllers))
            return xstrdup(path);
    }
    return NULL;
}

/* A container may have only a part of the hierarchy mounted. */
static char *find_in_mount(const char *line, const char *controller, const char *own)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " ");
    size_t dash = MOUNT_POINT_WORD + 1;
    while (dash < words.count && strcmp(words.items[dash], "-") != 0)
        dash++;
    if (dash + OPTIONS_AFTER_DASH >= words.count ||
        strcmp(words.items[dash + TYPE_AFTER_DASH], controller ? "cgroup" : "cgroup2") != 0 ||
        (controller && !lists(words.items[dash + OPTIONS_AFTER_DASH], controller)))
        return NULL;
    const char *root = words.items[ROOT_WORD][1] ? words.items[ROOT_WORD] : "";
    if (!text_starts_with(own, root))
        return NULL;
    const char *rest = own + strlen(root);
    if (*rest && *rest != '/')
        return NULL;
    return xasprintf("%s%s", words.items[MOUNT_POINT_WORD], strcmp(rest, "/") == 0 ? "" : rest);
}

static char *find_home(const char *controller)
{
    AUTO_FREE char *own = own_cgroup(controller);
    AUTO_STRLIST struct strlist mounts = own_lines("mountinfo");
    for (size_t i = 0; own && i < mounts.count; i++) {
        AUTO_FREE char *home = find_in_mount(mounts.items[i], controller, own);
        AUTO_FREE char *members = home ? xasprintf("%s/cgroup.procs", home) : NULL;
        if (home && access(members, W_OK) == 0)
            return xstrdup(home);
    }
    return NULL;
}

/* Empty for a process that has ended. */
static void read_program(pid_t pid, char program[PATH_MAX])
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", (int)pid);
    ssize_t length = readlink(link, program, PATH_MAX - 1);
    program[GREATER(length, 0)] = '\0';
}

static bool are_all_ours(const struct pids *pids, const char *program_folder)
{
    AUTO_FREE char *prefix = xasprintf("%s/drover", program_folder);
    for (size_t i = 0; i < pids->count; i++) {
        char program[PATH_MAX];
        read_program(pids->items[i], program);
        if (*program && !text_starts_with(program, prefix))
            return false;
    }
    return true;
}

static void move_all(const struct pids *pids, const char *folder)
{
    for (size_t i = 0; i < pids->count; i++) {
        AUTO_FREE char *pid = xasprintf("%d", (int)pids->items[i]);
        cgroup_file_write(folder, "cgroup.procs", pid);
    }
}

/* Whether it is now free to give its children controllers. The root of all always is. */
static bool vacate(const char *home, const char *program_folder)
{
    AUTO_BUF struct buf type = {0};
    if (!cgroup_file_read(home, "cgroup.type", &type))
        return true;
    AUTO_FREE char *daemons = xasprintf("%s/" DAEMONS, home);
    for (int round = 0; round < MOST_MOVE_ROUNDS; round++) {
        AUTO_PIDS struct pids pids = {0};
        cgroup_file_add_pids(home, &pids);
        if (pids.count == 0)
            return true;
        if (!are_all_ours(&pids, program_folder) || (mkdir(daemons, 0755) < 0 && errno != EEXIST))
            return false;
        move_all(&pids, daemons);
    }
    return false;
}

static bool switch_controller(const char *home, char sign, enum cgroup_role role)
{
    AUTO_FREE char *change = xasprintf("%c%s", sign, roles[role].name);
    return cgroup_file_write(home, "cgroup.subtree_control", change);
}

static void open_v2(struct cgroup_tree *tree, const char *home, const char *program_folder)
{
    bool has_controllers =
        file_lists(home, "cgroup.controllers", "memory") && vacate(home, program_folder);
    tree->version = 2;
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        if (!roles[role].is_v2_controller ||
            (has_controllers && switch_controller(home, '+', role)))
            tree->homes[role] = xstrdup(home);
}

static void forget(struct cgroup_tree *tree)
{
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        free(tree->homes[role]);
    *tree = (struct cgroup_tree){0};
}

static bool open_v1(struct cgroup_tree *tree)
{
    tree->version = 1;
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        tree->homes[role] = find_home(roles[role].name);
    const char *cpuset = tree->homes[CGROUP_CPUSET];
    tree->balances_load = cpuset && file_lists(cpuset, "cpuset.sched_load_balance", "1");
    if (tree->homes[CGROUP_FREEZER] && tree->homes[CGROUP_MEMORY] && tree->homes[CGROUP_CPU_TIME])
        return true;
    forget(tree);
    return false;
}

void cgroup_tree_open(struct cgroup_tree *tree, const char *program_folder)
{
    if (geteuid() != 0 || open_v1(tree))
        return;
    AUTO_FREE char *home = find_home(NULL);
    if (!home)
        return;
    char *last = strrchr(home, '/');
    if (last && strcmp(last + 1, DAEMONS) == 0)
        *last = '\0';
    open_v2(tree, home, program_folder);
}

static bool has_other_shepherd(const struct pids *pids)
{
    for (size_t i = 0; i < pids->count; i++) {
        char program[PATH_MAX];
        read_program(pids->items[i], program);
        if (pids->items[i] != getpid() && strstr(program, "/drover-shepherd"))
            return true;
    }
    return false;
}

static void move_back(const char *home)
{
    AUTO_FREE char *daemons = xasprintf("%s/" DAEMONS, home);
    AUTO_PIDS struct pids pids = {0};
    cgroup_file_add_pids(daemons, &pids);
    if (pids.count == 0 || has_other_shepherd(&pids))
        return;
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++)
        if (roles[role].is_v2_controller)
            switch_controller(home, '-', role);
    move_all(&pids, home);
    rmdir(daemons);
}

void cgroup_tree_close(struct cgroup_tree *tree)
{
    if (tree->version == 2)
        move_back(tree->homes[CGROUP_FREEZER]);
    forget(tree);
}

void cgroup_tree_add_lacks(const struct cgroup_tree *tree, struct buf *out)
{
    if (!tree->version)
        buf_add_text(out, "cgroups");
    for (enum cgroup_role role = 0; tree->version && role < CGROUP_ROLE_COUNT; role++)
        if (!tree->homes[role])
            buf_printf(out, "%sthe %s controller", out->len ? ", " : "", roles[role].name);
}

bool cgroup_tree_describe(const struct cgroup_tree *tree, struct buf *out)
{
    if (!tree->version) {
        buf_add_text(out, "a subreaper, with no cgroups");
        return false;
    }
    buf_printf(out, "cgroup v%d below %s", tree->version, tree->homes[CGROUP_FREEZER]);
    bool is_whole = true;
    for (enum cgroup_role role = 0; role < CGROUP_ROLE_COUNT; role++) {
        if (tree->homes[role])
            continue;
        buf_printf(out, "%s%s", is_whole ? ", without " : " or ", roles[role].name);
        is_whole = false;
    }
    return is_whole;
}
