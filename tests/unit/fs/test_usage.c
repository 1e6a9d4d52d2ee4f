#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "base/io.h"
#include "fs/purge/purge_list.h"
#include "fs/scan/usage.h"
#include "model/wire.h"
#include "unit.h"

enum {
    FILES = 500
};

TEST(hard_links_count_once_however_little_memory_there_is)
{
    g_autofree char *top = g_dir_make_tmp("drover-test-XXXXXX", NULL);
    AUTO_CLOSE int folder = open(top, O_RDONLY | O_DIRECTORY);
    for (uint32_t i = 0; i < FILES; i++) {
        AUTO_CLOSE int fd = openat(folder, numeral_of(i).text, O_CREAT | O_WRONLY, 0600);
        assert_int_equal(ftruncate(fd, i), 0);
        assert_int_equal(linkat(folder, numeral_of(i).text, folder, numeral_of(FILES + i).text, 0),
                         0);
    }
    for (size_t keys = 0; keys < 3; keys++) {
        AUTO_USAGE struct usage usage = {0};
        assert_succeeds(
            usage_measure(&(struct usage_request){top, .link_memory = keys}, &usage, &err));
        assert_int_equal(usage.total.files, FILES);
        assert_int_equal(usage.total.bytes, FILES * (FILES - 1) / 2);
        assert_int_equal(usage.further_names, FILES);
    }
    for (uint32_t i = 0; i < 2 * FILES; i++)
        unlinkat(folder, numeral_of(i).text, 0);
    rmdir(top);
}

TEST(a_list_that_could_lead_out_of_the_tree_is_unsound)
{
    AUTO_ARENA struct arena arena = {0};
    PurgeList list = PURGE_LIST__INIT;
    assert_false(purge_list_is_sound(&list));
    for (int i = 0; i < 2; i++)
        ARENA_PUSH(&arena, list.folders, list.n_folders,
                   wire_new(&arena, &purge_folder__descriptor));
    char *const names[] = {"", ".", "..", "a/b", "/"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        list.folders[1]->name = names[i];
        assert_false(purge_list_is_sound(&list));
    }
    list.folders[1]->name = "...";
    assert_true(purge_list_is_sound(&list));
    list.folders[1]->parent = 1;
    assert_false(purge_list_is_sound(&list));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_links_count_once_however_little_memory_there_is),
        cmocka_unit_test(a_list_that_could_lead_out_of_the_tree_is_unsound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
