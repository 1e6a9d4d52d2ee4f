#include <stdio.h>

#include "fs/backup/restic.h"
#include "unit.h"

TEST(a_file_whose_inode_has_the_top_bit_is_listed)
{
    char listing[] = "{\"path\":\"/a\",\"size\":1125899906842625,\"inode\":18446744073709551615}\n";
    FILE *stream = fmemopen(listing, strlen(listing), "r");
    json_auto_t *node = restic_next(stream);
    fclose(stream);
    assert_string_equal(restic_text(node, "path"), "/a");
    assert_int_equal(restic_number(node, "size"), (UINT64_C(1) << 50) + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_whose_inode_has_the_top_bit_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
