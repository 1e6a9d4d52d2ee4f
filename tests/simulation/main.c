/* The deterministic simulation; see docs/testing.md. The seeds run in a child, so that one that
 * crashes or hangs is named like any other. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "world.h"

enum {
    MOST_CPU_S_A_SEED = 60,
    MOST_FAILURES = 20,
    SEEDS_FOR_EVERY_TALLY = 200,
};

/* Shared with the child. */
struct progress {
    uint64_t seed;
    uint64_t tallies[TALLY_COUNT];
};

uint64_t *tallies;

static void run_seeds(struct progress *progress, uint64_t end, bool is_traced, const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/key", folder);
    struct grant_key *key = NULL;
    struct err err;
    if (grant_key_open(path, &key, &err))
        broken("set-up", "%s", err.message);
    for (; progress->seed < end; progress->seed++) {
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {MOST_CPU_S_A_SEED}}, NULL);
        run_seed((uint32_t)progress->seed, is_traced, folder, key);
    }
    grant_key_free(key);
}

static int count_failures(struct progress *progress, uint64_t end, bool is_traced,
                          const char *folder)
{
    int failures = 0;
    for (; progress->seed < end && failures < MOST_FAILURES; progress->seed++, failures++) {
        pid_t child = fork();
        if (child == 0) {
            run_seeds(progress, end, is_traced, folder);
            exit(0);
        }
        int status = 1;
        if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
            break;
        if (progress->seed == end)
            printf("A seed leaked memory.\n");
        else
            printf("Seed %" PRIu64 " failed%s%s. Replay it with: scripts/simulate --trace %" PRIu64
                   " 1\n",
                   progress->seed, WIFSIGNALED(status) ? ": " : "",
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "", progress->seed);
    }
    return failures;
}

/* Gives how many are 0. */
static int show_tallies(void)
{
#define TALLY_TEXT(name) #name,
    static const char *const names[] = {TALLIES(TALLY_TEXT)};
    int missing = 0;
    for (size_t i = 0; i < TALLY_COUNT; i++) {
        g_autofree char *words = g_strdelimit(g_ascii_strdown(names[i], -1), "_", ' ');
        printf("%11" PRIu64 " %s\n", tallies[i], words);
        missing += tallies[i] == 0;
    }
    return missing;
}

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
        unlink(path);
    }
    rmdir(folder);
}

static bool read_number(const char *text, uint64_t *number)
{
    return g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, number, NULL);
}

int main(int argc, char **argv)
{
    bool is_traced = argc > 1 && strcmp(argv[1], "--trace") == 0;
    uint64_t first = 0;
    uint64_t count = 0;
    if (argc != 3 + is_traced || !read_number(argv[argc - 2], &first) ||
        !read_number(argv[argc - 1], &count)) {
        fprintf(stderr, "usage: simulation [--trace] FIRST COUNT, each a number from 1\n");
        return 2;
    }
    g_autofree char *folder = g_dir_make_tmp("drover-simulation-XXXXXX", NULL);
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!folder || progress == MAP_FAILED) {
        perror("simulation: cannot make a temporary folder and shared memory");
        return 2;
    }
    setenv("TZ", "UTC", true);
    setvbuf(stdout, NULL, _IOLBF, 0);
    progress->seed = first;
    tallies = progress->tallies;
    int failures = count_failures(progress, first + count, is_traced, folder);
    remove_folder(folder);

    bool has_gaps = count >= SEEDS_FOR_EVERY_TALLY && show_tallies() > 0;
    if (has_gaps)
        printf("Those that are counted 0 never happened.\n");
    printf("%" PRIu64 " seeds ran, and %d failed.\n", LESSER(progress->seed - first, count),
           failures);
    return failures > 0 || has_gaps;
}
