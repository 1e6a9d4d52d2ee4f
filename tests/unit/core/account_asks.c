#include "account_asks.h"

#include <math.h>

#include "core/accounts/account_list.h"
#include "model/wire.h"

static const ListAccounts everything = {PROTOBUF_C_MESSAGE_INIT(&list_accounts__descriptor), true,
                                        true, .shares_of_user = "", .shares_of_account = ""};

void rig_use_site(struct rig *rig, const char *site_text)
{
    rig_crash(rig, site_text);
    rig_connect(rig);
}

enum err_code ask_change(struct rig *rig, enum who who, AccountChange **changes)
{
    ChangeAccounts asked = CHANGE_ACCOUNTS__INIT;
    asked.changes = changes;
    while (changes[asked.n_changes])
        asked.n_changes++;

    /* Over the wire, strings that were left out become empty. */
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, &asked);
    Call call = {.body_case = CALL__BODY_CHANGE_ACCOUNTS};
    call.change_accounts =
        wire_unpack(&rig->arena, &change_accounts__descriptor, packed.data, packed.len);
    return reply_code(rig_call(rig, who, call));
}

const AccountList *ask_accounts(struct rig *rig)
{
    Call call = {.body_case = CALL__BODY_LIST_ACCOUNTS};
    call.list_accounts = (ListAccounts *)&everything;
    return rig_call(rig, ALICE, call)->account_list;
}

const FairShare *ask_share(struct rig *rig, const char *account, const char *user)
{
    const AccountList *list = ask_accounts(rig);
    size_t i = 0;
    while (i < list->n_shares && (strcmp(list->shares[i]->account, account) != 0 ||
                                  strcmp(list->shares[i]->user, user) != 0))
        i++;
    assert_true(i < list->n_shares);
    return list->shares[i];
}

void assert_accounts_match_twin(struct rig *rig)
{
    AUTO_ARENA struct arena arena = {0};
    struct core *twin = rig_twin(rig);
    AccountList *live = account_list(rig->core, &everything, &arena);
    AccountList *loaded = account_list(twin, &everything, &arena);
    assert_int_equal(live->n_shares, loaded->n_shares);
    for (size_t i = 0; i < live->n_shares; i++) {
        const FairShare *a = live->shares[i];
        const FairShare *b = loaded->shares[i];
        assert_string_equal(a->account, b->account);
        assert_string_equal(a->user, b->user);
        assert_int_equal(a->opportunistic, b->opportunistic);
        if (fabs(a->raw_usage - b->raw_usage) > 1e-4)
            fail_msg("%s/%s has used %f, but %f after a load", a->account, a->user, a->raw_usage,
                     b->raw_usage);
    }
    live->n_shares = loaded->n_shares = 0;
    AUTO_BUF struct buf live_bytes = {0};
    AUTO_BUF struct buf loaded_bytes = {0};
    wire_pack(&live_bytes, live);
    wire_pack(&loaded_bytes, loaded);
    assert_int_equal(live_bytes.len, loaded_bytes.len);
    assert_memory_equal(live_bytes.data, loaded_bytes.data, live_bytes.len);
    core_free(twin);
}
