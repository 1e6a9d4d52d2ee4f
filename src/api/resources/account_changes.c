/* account_changes.c - adding, changing and removing accounts, members, users and QOS. */
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/limits.h"
#include "api/tables.h"
#include "model/preemption.h"
#include "model/wire.h"
#include "net/client.h"

/* Keys of a request that have the name and the type of a field of its record. */
static const struct {
    const char *key;
    AccountField field;
} plain_keys[] = {
    {"parent", ACCOUNT_FIELD__SET_PARENT},
    {"description", ACCOUNT_FIELD__SET_DESCRIPTION},
    {"organization", ACCOUNT_FIELD__SET_ORGANIZATION},
    {"share", ACCOUNT_FIELD__SET_SHARE},
    {"opportunistic", ACCOUNT_FIELD__SET_OPPORTUNISTIC},
    {"qos", ACCOUNT_FIELD__SET_QOS},
    {"default_qos", ACCOUNT_FIELD__SET_DEFAULT_QOS},
    {"default_account", ACCOUNT_FIELD__SET_DEFAULT_ACCOUNT},
    {"priority", ACCOUNT_FIELD__SET_PRIORITY},
    {"usage_factor", ACCOUNT_FIELD__SET_USAGE_FACTOR},
    {"preempts", ACCOUNT_FIELD__SET_PREEMPTS},
    {"min_run_s", ACCOUNT_FIELD__SET_MIN_RUN},
    {"grace_s", ACCOUNT_FIELD__SET_GRACE},
};

#define SLOT(type, record, offset) (*(type *)((char *)(record) + (offset)))

static void fill_field(const struct api_request *request, ProtobufCMessage *record,
                       const ProtobufCFieldDescriptor *field)
{
    const char *key = field->name;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        SLOT(char **, record, field->offset) =
            argument_list(request, key, &SLOT(size_t, record, field->quantifier_offset));
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        SLOT(char *, record, field->offset) = argument_text(request, key);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        SLOT(protobuf_c_boolean, record, field->offset) = argument_flag(request, key);
    else if (field->type == PROTOBUF_C_TYPE_DOUBLE)
        SLOT(double, record, field->offset) = json_number_value(argument(request, key));
    else if (field->type == PROTOBUF_C_TYPE_INT64)
        SLOT(int64_t, record, field->offset) = argument_number(request, key);
    else
        SLOT(uint32_t, record, field->offset) = (uint32_t)argument_number(request, key);
}

static void add_field(const struct api_request *request, AccountChange *change, AccountField field)
{
    ARENA_PUSH(request->arena, change->fields, change->n_fields, field);
}

static AccountChange *add_change(const struct api_request *request, ChangeAccounts *changes,
                                 AccountVerb verb)
{
    AccountChange *change = wire_new(request->arena, &account_change__descriptor);
    change->verb = verb;
    ARENA_PUSH(request->arena, changes->changes, changes->n_changes, change);
    return change;
}

/* The change is of the route's verb, and has the plain keys. */
static AccountChange *begin(const struct api_request *request, ChangeAccounts *changes,
                            ProtobufCMessage *record)
{
    AccountChange *change = add_change(request, changes, *(const AccountVerb *)api_detail(request));
    for (size_t i = 0; i < COUNT_OF(plain_keys); i++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(record->descriptor, plain_keys[i].key);
        if (!field || !json_object_get(request->body, field->name))
            continue;
        fill_field(request, record, field);
        add_field(request, change, plain_keys[i].field);
    }
    if (argument_flag(request, "reset_usage"))
        add_field(request, change, ACCOUNT_FIELD__RESET_USAGE);
    return change;
}

static enum err_code finish(struct api_request *request, ChangeAccounts *changes, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CHANGE_ACCOUNTS, changes, request->arena, &reply, err));
    bool is_new = changes->changes[0]->verb == ACCOUNT_VERB__ADD_RECORD;
    return answer_done(request, is_new ? STATUS_CREATED : STATUS_OK, "",
                       document_texts(reply->acted->notices, reply->acted->n_notices));
}

/* A new record's is in the body, and another's in the path. */
static char *name_of(const struct api_request *request, const char *parameter)
{
    char *name = argument_text(request, "name");
    return name ? name : (char *)api_text(request, parameter);
}

static void change_coordinators(const struct api_request *request, ChangeAccounts *changes,
                                const char *key, AccountField field)
{
    size_t count = 0;
    char **names = argument_list(request, key, &count);
    if (count == 0)
        return;
    struct arena *arena = request->arena;
    AccountChange *change = add_change(request, changes, ACCOUNT_VERB__MODIFY_RECORD);
    add_field(request, change, field);
    Account *account = change->account = wire_new(arena, &account__descriptor);
    account->name = name_of(request, "account");
    for (size_t i = 0; i < count; i++) {
        if (*names[i] == '@')
            ARENA_PUSH(arena, account->coordinator_groups, account->n_coordinator_groups,
                       names[i] + 1);
        else
            ARENA_PUSH(arena, account->coordinators, account->n_coordinators, names[i]);
    }
}

/* One that exists keeps its periods. */
static enum err_code set_budget(const struct api_request *request, AccountChange *change,
                                struct err *err)
{
    add_field(request, change, ACCOUNT_FIELD__SET_BUDGET);
    int64_t cpu_s = argument_number(request, "budget_cpu_s");
    if (cpu_s == 0)
        return ERR_NONE;
    AccountList *list = NULL;
    TRY(limits_fetch(LIMITS_OF_ACCOUNTS, request->arena, &list, err));
    const Account *old = limits_find_account(list, change->account->name);
    Budget *budget =
        old && old->budget ? old->budget : wire_new(request->arena, &budget__descriptor);
    budget->hard |= !old || !old->budget;
    budget->cpu_s = cpu_s;
    change->account->budget = budget;
    return ERR_NONE;
}

static enum err_code change_account(struct api_request *request, struct err *err)
{
    ChangeAccounts changes = CHANGE_ACCOUNTS__INIT;
    Account account = ACCOUNT__INIT;
    AccountChange *change = begin(request, &changes, &account.base);
    change->account = &account;
    account.name = name_of(request, "account");
    account.limits = limits_read(request, &account.n_limits);
    if (argument(request, "budget_cpu_s"))
        TRY(set_budget(request, change, err));
    change_coordinators(request, &changes, "add_coordinators", ACCOUNT_FIELD__ADD_COORDINATORS);
    change_coordinators(request, &changes, "remove_coordinators", ACCOUNT_FIELD__DROP_COORDINATORS);
    return finish(request, &changes, err);
}

static enum err_code change_member(struct api_request *request, struct err *err)
{
    ChangeAccounts changes = CHANGE_ACCOUNTS__INIT;
    Member member = MEMBER__INIT;
    begin(request, &changes, &member.base)->member = &member;
    char *name = name_of(request, "member");
    member.account = argument_text(request, "account");
    member.is_group = *name == '@';
    member.name = name + member.is_group;
    member.limits = limits_read(request, &member.n_limits);
    return finish(request, &changes, err);
}

static enum err_code change_user(struct api_request *request, struct err *err)
{
    ChangeAccounts changes = CHANGE_ACCOUNTS__INIT;
    User user = USER__INIT;
    begin(request, &changes, &user.base)->user = &user;
    user.name = name_of(request, "user");
    user.limits = limits_read(request, &user.n_limits);
    return finish(request, &changes, err);
}

static enum err_code change_qos(struct api_request *request, struct err *err)
{
    ChangeAccounts changes = CHANGE_ACCOUNTS__INIT;
    Qos qos = QOS__INIT;
    AccountChange *change = begin(request, &changes, &qos.base);
    change->qos = &qos;
    qos.name = name_of(request, "qos");
    qos.limits = limits_read(request, &qos.n_limits);
    qos.has_usage_factor = argument(request, "usage_factor") != NULL;
    if (argument(request, "preempt")) {
        TRY(preempt_mode_parse(argument_text(request, "preempt"), &qos.preempt_mode, err));
        add_field(request, change, ACCOUNT_FIELD__SET_PREEMPT_MODE);
    }
    return finish(request, &changes, err);
}

#define VERB(name) (&(const AccountVerb){ACCOUNT_VERB__##name##_RECORD})

const struct api_handler api_account_change_handlers[] = {
    {"create_account", change_account, VERB(ADD)},
    {"update_account", change_account, VERB(MODIFY)},
    {"delete_account", change_account, VERB(REMOVE)},
    {"add_account_member", change_member, VERB(ADD)},
    {"update_account_member", change_member, VERB(MODIFY)},
    {"delete_account_member", change_member, VERB(REMOVE)},
    {"update_user", change_user, VERB(MODIFY)},
    {"delete_user", change_user, VERB(REMOVE)},
    {"create_qos", change_qos, VERB(ADD)},
    {"update_qos", change_qos, VERB(MODIFY)},
    {"delete_qos", change_qos, VERB(REMOVE)},
    {0},
};
