/* The record of a call that has no words of its own. */
#include "asks.h"
#include "core/audit/audit.h"
#include "model/wire.h"

static const AuditEntry *record_whole(struct rig *rig, const Call *call)
{
    Owner identity = OWNER__INIT;
    identity.uid = 7;
    audit_note_call(rig->core, call);
    audit_record(rig->core, &(struct caller){.identity = &identity}, call);
    const struct changes *changes = &rig->core->changes;
    const struct change *last = NULL;
    for (size_t i = 0; i < changes->count; i++)
        last = changes->items[i].record_kind == RECORD_AUDIT_ENTRY ? &changes->items[i] : last;
    return last ? wire_unpack(&rig->arena, &audit_entry__descriptor, last->body.data,
                              last->body.length)
                : wire_new(&rig->arena, &audit_entry__descriptor);
}

RIG_TEST(its_name_target_fields_and_reason_are_found)
{
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = "n[1-2]";
    act.reason = "new BIOS";
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ACT_ON_NODES;
    call.act_on_nodes = &act;
    call.sudo_user = "not believed";
    const AuditEntry *entry = record_whole(rig, &call);
    assert_string_equal(entry->action, "act on nodes");
    assert_string_equal(entry->target, "n[1-2]");
    assert_string_equal(entry->detail, "nodes=n[1-2] action=drain reason=\"new BIOS\"");
    assert_string_equal(entry->reason, "new BIOS");
    assert_string_equal(entry->sudo_user, "");
}

RIG_TEST(its_bytes_are_left_out)
{
    AddToken token = ADD_TOKEN__INIT;
    token.digest = (ProtobufCBinaryData){6, (uint8_t *)"secret"};
    token.valid_s = 60;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_ADD_TOKEN;
    call.add_token = &token;
    assert_string_equal(record_whole(rig, &call)->detail, "valid_s=60");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_name_target_fields_and_reason_are_found),
        cmocka_unit_test(its_bytes_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
