#include "asks.h"
#include "model/wire.h"

#define SITE \
    RIG_SITE "filesystems: [{name: s, path: /s/$USER, variable: S, other_paths: /alias,\n" \
             "  purge: {after: 1d, exemptions: [{user: bob, until: 2030-01-01}]},\n" \
             "  backup: {repository: /secret}}]\n"

static void begin(struct rig *rig)
{
    rig_crash(rig, SITE);
    rig_connect(rig);
}

static void submit_naming(struct rig *rig, char *folder, char *output, char *named)
{
    struct arena *arena = &rig->arena;
    Submit *submit = wire_new(arena, &submit__descriptor);
    JobRequest *request = submit->request = wire_new(arena, &job_request__descriptor);
    request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, request->resources->chunks, request->resources->n_chunks,
               wire_new(arena, &chunk__descriptor));
    request->batch = wire_new(arena, &batch__descriptor);
    request->batch->work_folder = folder;
    request->batch->output = output;
    submit->payload = wire_new(arena, &payload__descriptor);
    submit->payload->script = (ProtobufCBinaryData){1, (uint8_t *)"#"};
    submit->footprint = wire_new(arena, &footprint__descriptor);
    NamedPath *path = wire_new(arena, &named_path__descriptor);
    path->path = named;
    ARENA_PUSH(arena, submit->footprint->named, submit->footprint->n_named, path);
    const Reply *reply =
        rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_SUBMIT, .submit = submit});
    assert_int_equal(reply_code(reply), ERR_NONE);
}

static const Reply *ask_paths(struct rig *rig, enum who who, uint64_t from_job_id)
{
    ListPathsInUse asked = LIST_PATHS_IN_USE__INIT;
    asked.filesystem = "s";
    asked.from_job_id = from_job_id;
    return rig_call(rig, who,
                    (Call){.body_case = CALL__BODY_LIST_PATHS_IN_USE, .list_paths_in_use = &asked});
}

static const char *paths_in_use(struct rig *rig)
{
    const char *text = "";
    uint64_t next = 0;
    do {
        const PathsInUse *list = ask_paths(rig, ADMIN, next)->paths_in_use;
        for (size_t i = 0; i < list->n_paths; i++)
            text = arena_printf(&rig->arena, "%s%d:%s%s ", text, (int)list->paths[i]->job_id,
                                list->paths[i]->path, list->paths[i]->is_prefix ? "*" : "");
        next = list->next_job_id;
    } while (next);
    return text;
}

RIG_TEST(paths_are_in_use_until_their_job_ends_and_outlast_a_restart)
{
    begin(rig);
    submit_naming(rig, "/alias/w/", "/s/out-%j", "$S/run");
    submit_naming(rig, "/elsewhere", "", "/sx/y");
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_string_equal(paths_in_use(rig), "1:/s/w 1:/s/out-* 1:/s/alice/run ");
    const PathInUse *first = ask_paths(rig, ADMIN, 0)->paths_in_use->paths[0];
    assert_int_equal(first->state, JOB_STATE__RUNNING);
    assert_int_equal(first->submit_ms, rig_job(rig, "1")->submit_ms);
    rig_exit(rig, "1", 0);
    assert_string_equal(paths_in_use(rig), "");
}

RIG_TEST(a_long_queue_is_listed_in_pieces)
{
    begin(rig);
    rig->manual = true;
    for (int i = 0; i < 4100; i++)
        submit_naming(rig, "/", "", i == 4095 || i == 4096 ? "/s/x" : "/y");
    assert_int_not_equal(ask_paths(rig, ADMIN, 0)->paths_in_use->next_job_id, 0);
    assert_string_equal(paths_in_use(rig), "4096:/s/x 4097:/s/x ");
}

RIG_TEST(only_administrators_see_paths_and_secrets)
{
    begin(rig);
    submit_naming(rig, "/", "", "/s/private");
    assert_int_equal(reply_code(ask_paths(rig, ALICE, 0)), ERR_DENIED);
    assert_null(rig_job(rig, "1")->request->batch->footprint);
    Call list = {.body_case = CALL__BODY_LIST_FILESYSTEMS, .list_filesystems = &(Empty)EMPTY__INIT};
    const FileSystem *seen = rig_call(rig, ALICE, list)->filesystem_list->filesystems[0];
    assert_string_equal(seen->backup->repository, "");
    assert_int_equal(seen->purge->n_exemptions, 0);
    seen = rig_call(rig, ADMIN, list)->filesystem_list->filesystems[0];
    assert_string_equal(seen->backup->repository, "/secret");
    assert_int_equal(seen->purge->n_exemptions, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_in_use_until_their_job_ends_and_outlast_a_restart),
        cmocka_unit_test(a_long_queue_is_listed_in_pieces),
        cmocka_unit_test(only_administrators_see_paths_and_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
