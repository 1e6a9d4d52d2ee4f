/* account_asks.h - the calls on accounts, written briefly. */
#ifndef TESTS_CORE_ACCOUNT_ASKS_H
#define TESTS_CORE_ACCOUNT_ASKS_H

#include "asks.h"

/* Restarts the rig on another site, and connects its agent. */
void rig_use_site(struct rig *rig, const char *site_text);

/* Records for changes, as in ACCOUNT("physics", .share = 2). */
/* NOLINTBEGIN(bugprone-macro-parentheses): it is a designator and its value. */
#define RECORD(Type, type, ...) \
    .type = &(Type) \
    { \
        PROTOBUF_C_MESSAGE_INIT(&type##__descriptor), __VA_ARGS__ \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define ACCOUNT(...) RECORD(Account, account, .name = __VA_ARGS__)
#define MEMBER(in, ...) RECORD(Member, member, .account = in, .name = __VA_ARGS__)
#define USER(...) RECORD(User, user, .name = __VA_ARGS__)
#define QOS(...) RECORD(Qos, qos, .name = __VA_ARGS__)
#define LIMIT(scope, kind, value) \
    .n_limits = 1, .limits = (Limit *[]) \
    { \
        &(Limit) \
        { \
            PROTOBUF_C_MESSAGE_INIT(&limit__descriptor), LIMIT_SCOPE__##scope, \
                LIMIT_KIND__LIMIT_##kind, value \
        } \
    }
#define FIELD(name) \
    .n_fields = 1, .fields = (AccountField[]) \
    { \
        ACCOUNT_FIELD__##name \
    }
#define CHANGE(action, ...) \
    (&(AccountChange){PROTOBUF_C_MESSAGE_INIT(&account_change__descriptor), \
                      .verb = ACCOUNT_VERB__##action##_RECORD, __VA_ARGS__})

/* `changes` ends with NULL. */
enum err_code ask_change(struct rig *rig, enum who who, AccountChange **changes);

#define TRY_MANAGE(who, ...) ask_change(rig, who, (AccountChange *[]){__VA_ARGS__, NULL})
#define MANAGE(...) assert_int_equal(TRY_MANAGE(__VA_ARGS__), ERR_NONE)

/* With shares and use. */
const AccountList *ask_accounts(struct rig *rig);

/* `user` is empty for the account's own row. It fails the test if there is none. */
const FairShare *ask_share(struct rig *rig, const char *account, const char *user);

/* A core built from the store must list the same accounts, usage and use of limits. */
void assert_accounts_match_twin(struct rig *rig);

#endif
