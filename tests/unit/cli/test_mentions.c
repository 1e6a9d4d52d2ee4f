#include "unit.h"

#include "base/buf.h"
#include "cli/mentions.h"

static const char environment[] = "USER=ada\0HOME=/home/ada\0DATA=/d\0PATH=/a:/b\0RUN=3";

static void add_set(struct buf *out, const struct path_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        buf_printf(out, "%s%s%s", out->len ? " " : "", set->items[i].path,
                   set->items[i].is_prefix ? "*" : "");
}

static struct mentions *read_script(const char *script, struct arena *arena)
{
    Batch *batch = arena_copy(arena, &(Batch)BATCH__INIT, sizeof *batch);
    batch->work_folder = "/w";
    batch->submit_folder = "/from";
    struct mentions *mentions = arena_alloc(arena, sizeof *mentions);
    *mentions = (struct mentions){batch, {sizeof environment, (uint8_t *)environment}, arena};
    AUTO_FREE char *unended = xmalloc(strlen(script));
    memcpy(unended, script, strlen(script)); /* NOLINT(bugprone-not-null-terminated-result) */
    mentions_read_text(mentions, unended, strlen(script));
    return mentions;
}

TEST(words_are_read_as_a_shell_would_split_them)
{
    static const char *const cases[][2] = {
        {"#!/bin/bash\n# /no\nls /a/b # /neither\n", "/a/b"},
        {"prog --in=/a,/b >/c 2>/dev/null -I/e;cat</f", "/a /b /c /e /f"},
        {"x=${#list}; ls /a", "/a"},
        {"ls /s/$USER/x /s/${USER}", "/s/ada/x /s/ada"},
        {"ls /s/run-$RUN/x /s/*.dat /s/a{1,2}", "/s/run-* /s/ /s/a* $RUN/x"},
        {"ls \"$S\"/x ${S}/y ${S:-/tmp}", "$S/x $S/y $S"},
        {"ls $DATA/x $PATH ~/y $1/z", "/d/x /home/ada/y $DATA/x $PATH $HOME/y"},
        {"ls \"/s/my run\" /s/my\\ other", "/s/my*"},
        {"sh -c 'cd /s; ./go'", "/s /s/./go"},
        {"open(\"/s/f\", 'r'); x = ['/s/g']", "/s/f /s/g"},
        {"curl https://host/x; echo 1 / 2", ""},
        {"cd $PBS_O_WORKDIR\r\nrun in/a\r\n", "/from /from/in/a $PBS_O_WORKDIR"},
        {"cd sub", "/w/sub"},
        {"echo $ ${ $$ \\ % * \"", ""},
        {"echo ${A", "$A"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = {0};
        const struct mentions *mentions = read_script(cases[i][0], &arena);
        AUTO_BUF struct buf found = {0};
        add_set(&found, &mentions->full);
        add_set(&found, &mentions->relative);
        add_set(&found, &mentions->variables);
        assert_string_equal(buf_text(&found), cases[i][1]);
    }
}

TEST(the_last_cd_to_a_known_place_counts)
{
    AUTO_ARENA struct arena arena = {0};
    assert_false(read_script("cd sub; echo abcd /x", &arena)->changes_folder);
    const struct mentions *mentions = read_script("cd /a\ncd \"$DATA\"/b && cd c", &arena);
    assert_string_equal(mentions->entered_path, "/d/b");
    assert_string_equal(mentions->entered_variable, "$DATA");
    mentions = read_script("cd /a; cd $(mktemp -d)", &arena);
    assert_true(mentions->changes_folder);
    assert_null(mentions->entered_path);
}

TEST(too_many_paths_give_way_to_their_folders_and_none_is_lost)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf script = {0};
    for (int i = 0; i < 5000; i++)
        buf_printf(&script, "cat /s/ada/set%d/file%d\n", i % 3, i);
    buf_add_text(&script, "cat /t/last /u/");
    buf_add_repeated(&script, 'x', 10000);
    const struct path_set *set = &read_script(script.data, &arena)->full;
    assert_int_equal(set->count, 5);
    assert_string_equal(set->items[2].path, "/s/ada/set2");
    assert_string_equal(set->items[3].path, "/t/last");
    assert_int_equal(strlen(set->items[4].path), FOOTPRINT_LONGEST_PATH);
    assert_true(set->items[4].is_prefix);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_read_as_a_shell_would_split_them),
        cmocka_unit_test(the_last_cd_to_a_known_place_counts),
        cmocka_unit_test(too_many_paths_give_way_to_their_folders_and_none_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
