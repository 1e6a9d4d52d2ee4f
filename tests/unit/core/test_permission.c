#include <glib.h>

#include "core/access/permission.h"
#include "core/access/roster.h"
#include "model/wire.h"
#include "unit.h"

#define SITE \
    "nodes: [{names: 'n[1-2]', cpus: 4, memory: 4G}]\n" \
    "administrators: {users: [u5]}\n" \
    "operators: {users: [nobody-at-all], groups: [g40]}\n" \
    "accounts: [{name: ours, coordinators: {users: [u3]}}, {name: theirs, coordinators: " \
    "{users: [u2]}}]\n"

enum {
    OWNER_UID = 1,
    OPERATORS_GID = 40,
};

/* Each is one letter in the table below. The job is user 1's, under the account "ours". */
static const struct person {
    char letter;
    uint32_t uid;
    enum route route;
    bool owns_controller;
    uint32_t group;
} people[] = {
    {'j', OWNER_UID, ROUTE_LOGIN_NODE},
    {'J', OWNER_UID, ROUTE_COMPUTE_NODE},
    {'u', 2, ROUTE_LOGIN_NODE}, /* a coordinator, but of another account */
    {'c', 3, ROUTE_LOGIN_NODE},
    {'o', 4, ROUTE_LOGIN_NODE, .group = OPERATORS_GID},
    {'O', 4, ROUTE_COMPUTE_NODE, .group = OPERATORS_GID},
    {'a', 5, ROUTE_LOCAL},
    {'A', 5, ROUTE_COMPUTE_NODE},
    {'h', 0, ROUTE_LOCAL, true}, /* root on the head */
    {'l', 0, ROUTE_LOGIN_NODE, true},
    {'R', 0, ROUTE_COMPUTE_NODE},
    {'g', UINT32_MAX, ROUTE_AGENT},
};

static const struct {
    const char *allowed;
    bool condo_owner;
} expected[OPERATION_COUNT] = {
    [OPERATION_UNKNOWN] = {""},
    [OPERATION_LOOK] = {"jJucoOaAhlR"},
    [OPERATION_SUBMIT] = {"jJucoOaAhl"},
    [OPERATION_READ_SCRIPT] = {"jJ"},
    [OPERATION_CONTROL_JOB] = {"jJcoahl", true},
    [OPERATION_CHANGE_JOB] = {"jJoahl"},
    [OPERATION_REDIRECT_JOB] = {"jJahl"},
    [OPERATION_START_STEP] = {"jJ"},
    [OPERATION_JOIN_STEP] = {"jJ"},
    [OPERATION_MEASURE_JOB] = {"jJoahl"},
    [OPERATION_DRIVE_JOB] = {"jJ"},
    [OPERATION_SUSPEND_JOB] = {"oahl"},
    [OPERATION_RAISE_PRIORITY] = {"oahl"},
    [OPERATION_EXTEND_RUNNING_JOB] = {"oahl"},
    [OPERATION_LIFT_ADMINISTRATORS_HOLD] = {"oahl"},
    [OPERATION_DRAIN_NODE] = {"oahlR", true},
    [OPERATION_CHANGE_NODE] = {"oahl"},
    [OPERATION_RESERVE] = {"oahl"},
    [OPERATION_REBOOT_NODE] = {"ahl"},
    [OPERATION_READ_ADVISORIES] = {"oahl"},
    [OPERATION_CHANGE_ADVISORY] = {"ahl"},
    [OPERATION_CHANGE_TRUST] = {"ahl"},
    [OPERATION_MANAGE_STORAGE] = {"ahl"},
    [OPERATION_ANNOUNCE_DEED] = {"ahl"},
    [OPERATION_RELOAD_SITE] = {"ahl"},
    [OPERATION_EXAMINE] = {"ahl"},
    [OPERATION_IMPORT_HISTORY] = {"ahl"},
    [OPERATION_RESET_STATISTICS] = {"oahl"},
    [OPERATION_SEND_NOTICES] = {"oahl"},
    [OPERATION_READ_AUDIT] = {"oahl"},
    [OPERATION_KEEP_INVENTORY] = {"oahl"},
    [OPERATION_SPEAK_FOR_NODE] = {"hg"},
    [OPERATION_HOLD_PASSES] = {"jJucoOaAhl"},
    [OPERATION_MANAGE_PASSES] = {"ahl"},
    [OPERATION_MANAGE_CONDO] = {"oahl", true},
    [OPERATION_CHOOSE_OWN_ACCOUNT] = {"jJucoOaAhl"},
    [OPERATION_MANAGE_ACCOUNT] = {"coahl"},
    [OPERATION_CHANGE_ALLOCATION] = {"oahl"},
};

/* Names such as u5 and g40 stand for their numbers. */
static enum roster_finding look_up(const char *name, bool is_group, uint32_t *id)
{
    if (name[0] != (is_group ? 'g' : 'u'))
        return ROSTER_NO_SUCH_NAME;
    *id = (uint32_t)strtoul(name + 1, NULL, 10);
    return ROSTER_FOUND;
}

static struct site *parse_site(void)
{
    struct site *site = NULL;
    assert_succeeds(site_parse("site", SITE, strlen(SITE), &site, &err));
    return site;
}

static struct roster *make_roster(void)
{
    struct site *site = parse_site();
    struct core *core = core_new(site, (struct core_sink){0});
    struct roster *roster = roster_new(core);
    core_free(core);
    site_free(site);
    roster_resolve(roster, look_up);
    return roster;
}

static Job *make_job(uint32_t uid, char *node, struct arena *arena)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->owner = wire_new(arena, &owner__descriptor);
    job->owner->uid = uid;
    job->request = wire_new(arena, &job_request__descriptor);
    job->request->account = "ours";
    job->placement = wire_new(arena, &placement__descriptor);
    Share *share = wire_new(arena, &share__descriptor);
    share->node = node;
    ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
    return job;
}

static bool may(const struct person *person, const struct roster *roster, enum operation operation,
                const Job *job)
{
    Owner identity = OWNER__INIT;
    identity.uid = identity.gid = person->uid;
    identity.groups = (uint32_t[]){person->group};
    identity.n_groups = person->group != 0;
    struct caller caller = {1,
                            person->owns_controller,
                            &identity,
                            person->route,
                            person->route == ROUTE_LOCAL ? NULL : "n1",
                            roster};
    struct err err;
    return permission_check(&caller, operation, job, &err) == ERR_NONE;
}

TEST(every_role_against_every_operation)
{
    AUTO_ARENA struct arena arena = {0};
    struct roster *roster = make_roster();
    const Job *job = make_job(OWNER_UID, "n1", &arena);
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        if (!expected[operation].allowed || (operation && !permission_roles_for(operation)))
            fail_msg("operation %d has no entry, here or in the table", operation);
        AUTO_BUF struct buf allowed = {0};
        for (size_t i = 0; i < COUNT_OF(people); i++)
            if (may(&people[i], roster, operation, job))
                buf_add_char(&allowed, people[i].letter);
        if (g_strcmp0(buf_text(&allowed), expected[operation].allowed) != 0)
            fail_msg("operation %d is allowed to '%s'", operation, buf_text(&allowed));
        assert_int_equal(!!(permission_roles_for(operation) & ROLE_CONDO_OWNER),
                         expected[operation].condo_owner);
    }
    roster_free(roster);
}

TEST(a_compute_nodes_root_owns_only_roots_jobs_on_that_node)
{
    AUTO_ARENA struct arena arena = {0};
    const struct person root = {'R', 0, ROUTE_COMPUTE_NODE};
    assert_true(may(&root, NULL, OPERATION_START_STEP, make_job(0, "n1", &arena)));
    assert_false(may(&root, NULL, OPERATION_START_STEP, make_job(0, "n2", &arena)));
}

TEST(every_call_has_a_rule)
{
    struct site *site = parse_site();
    struct core *core = core_new(site, (struct core_sink){0});
    Owner identity = OWNER__INIT;
    struct caller root = {1, true, &identity};
    for (unsigned i = 0; i < call__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &call__descriptor.fields[i];
        if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
            continue;
        AUTO_ARENA struct arena arena = {0};
        Call call = CALL__INIT;
        call.body_case = field->id;
        call.ping = wire_new(&arena, field->descriptor);
        struct call_needs needs;
        struct err err;
        if (core_vet_call(core, &root, &call, &arena, &needs, &err) == ERR_UNSUPPORTED)
            fail_msg("the call %s has no rule", field->name);
    }
    core_free(core);
    site_free(site);
}

static enum roster_finding stay_silent(UNUSED const char *name, UNUSED bool is_group,
                                       UNUSED uint32_t *id)
{
    return ROSTER_NO_ANSWER;
}

static enum roster_finding deny(UNUSED const char *name, UNUSED bool is_group, UNUSED uint32_t *id)
{
    return ROSTER_NO_SUCH_NAME;
}

TEST(a_silent_directory_changes_no_role)
{
    Owner person = OWNER__INIT;
    person.uid = 5;
    struct roster *roster = make_roster();
    roster_resolve(roster, stay_silent);
    assert_true(roster_is_administrator(roster, &person));
    roster_resolve(roster, deny);
    roster_resolve(roster, stay_silent);
    assert_false(roster_is_administrator(roster, &person));
    roster_free(roster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_role_against_every_operation),
        cmocka_unit_test(a_compute_nodes_root_owns_only_roots_jobs_on_that_node),
        cmocka_unit_test(every_call_has_a_rule),
        cmocka_unit_test(a_silent_directory_changes_no_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
