#include "core/access/passes.h"
#include "model/wire.h"
#include "rig.h"

#define HOUR_MS INT64_C(3600000)

static ProtobufCBinaryData secret_of(struct rig *rig, const char *name)
{
    char *secret = arena_printf(&rig->arena, "%40s", name);
    return (ProtobufCBinaryData){strlen(secret), (uint8_t *)secret};
}

static AddPass wish_for(struct rig *rig, Pass__Kind kind, const char *name)
{
    AddPass wish = ADD_PASS__INIT;
    wish.kind = kind;
    wish.name = (char *)name;
    wish.secret = secret_of(rig, name);
    return wish;
}

static const Reply *ask_for(struct rig *rig, enum who who, AddPass wish)
{
    return rig_call(rig, who, (Call){.body_case = CALL__BODY_ADD_PASS, .add_pass = &wish});
}

static enum err_code code_of(const Reply *reply)
{
    return reply->body_case == REPLY__BODY_FAILURE ? reply->failure->code : ERR_NONE;
}

static const Pass *add(struct rig *rig, enum who who, AddPass wish)
{
    const Reply *reply = ask_for(rig, who, wish);
    assert_int_equal(code_of(reply), ERR_NONE);
    return reply->passes->passes[0];
}

static bool is_good(struct rig *rig, const char *name)
{
    CheckPass check = CHECK_PASS__INIT;
    check.secret = secret_of(rig, name);
    return !code_of(
        rig_call(rig, FRANK, (Call){.body_case = CALL__BODY_CHECK_PASS, .check_pass = &check}));
}

static size_t revoke_id(struct rig *rig, enum who who, const Pass *pass)
{
    ChoosePasses choice = CHOOSE_PASSES__INIT;
    choice.id = pass->id;
    return rig_call(rig, who,
                    (Call){.body_case = CALL__BODY_REVOKE_PASSES, .revoke_passes = &choice})
        ->passes->n_passes;
}

RIG_TEST(a_pass_outlasts_a_crash_and_not_its_time)
{
    AddPass wish = wish_for(rig, PASS__KIND__TOKEN, "laptop");
    wish.valid_s = 3600;
    const Pass *pass = add(rig, BOB, wish);
    assert_string_equal(pass->user, rig_name(BOB));
    assert_int_equal(pass->digest.len, 0);
    rig_crash(rig, NULL);
    rig_pass_ms(rig, HOUR_MS - 1);
    assert_true(is_good(rig, "laptop"));
    assert_false(is_good(rig, "desktop"));
    rig_pass_ms(rig, 1);
    assert_false(is_good(rig, "laptop"));
    add(rig, BOB, wish_for(rig, PASS__KIND__TOKEN, "desktop"));
    assert_int_equal(passes_count(rig->core->passes), 1);
}

RIG_TEST(a_session_ends_with_the_token_that_opened_it)
{
    AddPass wish = wish_for(rig, PASS__KIND__TOKEN, "token");
    wish.valid_s = 60;
    const Pass *token = add(rig, BOB, wish);
    wish = wish_for(rig, PASS__KIND__SESSION, "session");
    wish.parent = token->id;
    assert_int_equal(code_of(ask_for(rig, ALICE, wish)), ERR_DENIED);
    assert_int_equal(add(rig, BOB, wish)->expires_ms, token->expires_ms);
    assert_int_equal(revoke_id(rig, ALICE, token), 0);
    assert_true(is_good(rig, "session"));
    assert_int_equal(revoke_id(rig, ADMIN, token), 1);
    rig_crash(rig, NULL);
    assert_false(is_good(rig, "session"));
    assert_false(is_good(rig, "token"));
}

RIG_TEST(a_watcher_hears_only_the_id_of_what_is_revoked)
{
    const Pass *pass = add(rig, BOB, wish_for(rig, PASS__KIND__TOKEN, "token"));
    assert_null(rig_call(
        rig, FRANK,
        (Call){.body_case = CALL__BODY_WATCH_PASSES, .watch_passes = &(Empty)EMPTY__INIT}));
    assert_string_equal(rig->waited->passes->settings->pam_service, "login");
    revoke_id(rig, BOB, pass);
    assert_true(rig->waited->more);
    assert_string_equal(rig->waited->passes->passes[0]->id, pass->id);
    assert_string_equal(rig->waited->passes->passes[0]->user, "");
}

RIG_TEST(too_many_tokens_are_refused_and_the_oldest_session_makes_way)
{
    for (int i = 0; i < 100; i++) {
        add(rig, BOB, wish_for(rig, PASS__KIND__TOKEN, arena_printf(&rig->arena, "t%d", i)));
        add(rig, BOB, wish_for(rig, PASS__KIND__SESSION, arena_printf(&rig->arena, "s%d", i)));
        rig_pass_ms(rig, 1);
    }
    AddPass more = wish_for(rig, PASS__KIND__TOKEN, "more");
    assert_int_equal(code_of(ask_for(rig, BOB, more)), ERR_OVER_LIMIT);
    add(rig, ALICE, more);
    add(rig, BOB, wish_for(rig, PASS__KIND__SESSION, "latest"));
    assert_false(is_good(rig, "s0"));
    assert_true(is_good(rig, "s1") && is_good(rig, "t0") && is_good(rig, "latest"));
}

RIG_TEST(a_bad_wish_is_refused)
{
    AddPass wish = wish_for(rig, PASS__KIND__TOKEN, "two\nlines");
    assert_int_equal(code_of(ask_for(rig, BOB, wish)), ERR_INVALID);
    wish = wish_for(rig, PASS__KIND__TOKEN, "short");
    wish.secret.len = 8;
    assert_int_equal(code_of(ask_for(rig, BOB, wish)), ERR_INVALID);
    wish = wish_for(rig, PASS__KIND__TOKEN, "long");
    wish.valid_s = INT64_MAX;
    assert_contains(ask_for(rig, BOB, wish)->failure->message, "at most 365-00:00:00");
    wish.valid_s = 0;
    add(rig, BOB, wish);
    assert_int_equal(code_of(ask_for(rig, ALICE, wish)), ERR_INVALID);
    wish.secret = secret_of(rig, "another");
    assert_int_equal(code_of(ask_for(rig, BOB, wish)), ERR_EXISTS);
}

static enum err_code answer_from(struct rig *rig, enum route route, const char *node, Call call)
{
    Owner identity = OWNER__INIT;
    identity.uid = BOB;
    struct caller caller = {1, false, &identity, route, node};
    struct err err;
    return passes_answer(rig->core, &caller, &call, &rig->arena, &(PassList)PASS_LIST__INIT, &err);
}

RIG_TEST(only_the_portals_nodes_have_a_door_and_no_compute_node_makes_a_pass)
{
    rig_crash(rig, "nodes: [{names: n1, cpus: 1, memory: 1G}, {names: 'l[1-2]', role: login}]\n"
                   "portal: {nodes: l1}\n");
    Call read = {.body_case = CALL__BODY_READ_DOOR};
    assert_int_equal(answer_from(rig, ROUTE_LOCAL, NULL, read), ERR_NONE);
    assert_int_equal(answer_from(rig, ROUTE_LOGIN_NODE, "l1", read), ERR_NONE);
    assert_int_equal(answer_from(rig, ROUTE_LOGIN_NODE, "l2", read), ERR_UNSUPPORTED);
    assert_int_equal(answer_from(rig, ROUTE_COMPUTE_NODE, "n1", read), ERR_UNSUPPORTED);
    AddPass wish = wish_for(rig, PASS__KIND__TOKEN, "token");
    Call call = {.body_case = CALL__BODY_ADD_PASS, .add_pass = &wish};
    assert_int_equal(answer_from(rig, ROUTE_COMPUTE_NODE, "n1", call), ERR_DENIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_outlasts_a_crash_and_not_its_time),
        cmocka_unit_test(a_session_ends_with_the_token_that_opened_it),
        cmocka_unit_test(a_watcher_hears_only_the_id_of_what_is_revoked),
        cmocka_unit_test(too_many_tokens_are_refused_and_the_oldest_session_makes_way),
        cmocka_unit_test(a_bad_wish_is_refused),
        cmocka_unit_test(only_the_portals_nodes_have_a_door_and_no_compute_node_makes_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
