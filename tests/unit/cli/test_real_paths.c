#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/real_paths.h"
#include "unit.h"

static long faults_of_children(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return usage.ru_minflt;
}

static void assert_leads(const char *here, const char *name, const char *expected, bool is_known)
{
    AUTO_ARENA struct arena arena = {0};
    struct path_link link = {arena_printf(&arena, "%s/%s", here, name)};
    assert_null(real_paths_find(&(struct path_link *){&link}, 1, is_known ? here : NULL, &arena));
    assert_string_equal(link.real_path, arena_printf(&arena, "%s/%s", here, expected));
}

/* The kernel keeps no note of what is absent from a tmpfs, so its cache cannot answer for one. */
TEST(a_folder_that_answers_needs_no_child)
{
    char made[] = "/dev/shm/drover-test-XXXXXX";
    bool has_openat2 = syscall(SYS_openat2, -1, NULL, NULL, 0) < 0 && errno == EINVAL;
    if (!has_openat2 || !mkdtemp(made))
        skip();
    assert_int_equal(chdir(made), 0);
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    assert_int_equal(symlink("results/today", "latest"), 0);

    long before = faults_of_children();
    assert_leads(here, "./absent", "absent", true);
    assert_leads(here, "latest/out", "results/today/out", true);
    assert_int_equal(faults_of_children(), before);
    assert_leads(here, "latest/out", "results/today/out", false);

    assert_int_equal(unlink("latest"), 0);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(rmdir(here), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_that_answers_needs_no_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
