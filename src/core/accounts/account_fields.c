#include "core/accounts/account_fields.h"

#include <string.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "core/jobs/name_list.h"
#include "model/account.h"
#include "model/wire.h"

enum {
    MOST_NAMES = 1000 /* in one list */
};

struct field;
typedef enum err_code take_fn(struct record_draft *draft, const struct field *field,
                              struct err *err);

struct field {
    AccountField name;
    enum record_kind kind;
    take_fn *take;
    size_t offset;
    size_t count_offset; /* of a list */
};

#define SLOT(type, draft, offset) (*(type *)((char *)(draft)->record + (offset)))
#define GIVEN(type, draft, offset) (*(type const *)((const char *)(draft)->given + (offset)))

enum err_code account_fields_find_account(const struct registry *registry, const char *name,
                                          const Account **account, struct err *err)
{
    *account = registry_account(registry, name);
    return *account ? ERR_NONE
                    : err_set(err, ERR_BAD_ACCOUNT, "there is no account '%.100s'", name);
}

enum err_code account_fields_find_qos(const struct registry *registry, const char *name,
                                      const Qos **qos, struct err *err)
{
    *qos = registry_qos(registry, name);
    return *qos ? ERR_NONE : err_set(err, ERR_BAD_QOS, "there is no QOS '%.100s'", name);
}

static enum err_code take_text(struct record_draft *draft, const struct field *field,
                               struct err *err)
{
    char *text = GIVEN(char *, draft, field->offset);
    SLOT(char *, draft, field->offset) = text;
    return *text ? site_check_text(text, err) : ERR_NONE;
}

static enum err_code take_account(struct record_draft *draft, const struct field *field,
                                  struct err *err)
{
    char *name = GIVEN(char *, draft, field->offset);
    const Account *account = NULL;
    if (*name)
        TRY(account_fields_find_account(draft->registry, name, &account, err));
    SLOT(char *, draft, field->offset) = account ? account->name : name;
    return ERR_NONE;
}

static enum err_code take_qos(struct record_draft *draft, const struct field *field,
                              struct err *err)
{
    char *name = GIVEN(char *, draft, field->offset);
    const Qos *qos = NULL;
    if (*name)
        TRY(account_fields_find_qos(draft->registry, name, &qos, err));
    SLOT(char *, draft, field->offset) = qos ? qos->name : name;
    return ERR_NONE;
}

static enum err_code take_number(struct record_draft *draft, const struct field *field,
                                 struct err *err)
{
    bool is_share = field->name == ACCOUNT_FIELD__SET_SHARE;
    uint32_t most = is_share ? ACCOUNT_MOST_SHARE : ACCOUNT_MOST_PRIORITY;
    uint32_t number = GIVEN(uint32_t, draft, field->offset);
    if (number > most)
        return err_set(err, ERR_INVALID, "a %s may be at most %u, and this is %u",
                       is_share ? "share" : "priority", most, number);
    SLOT(uint32_t, draft, field->offset) = number;
    return ERR_NONE;
}

static enum err_code take_flag(struct record_draft *draft, const struct field *field,
                               UNUSED struct err *err)
{
    SLOT(protobuf_c_boolean, draft, field->offset) =
        GIVEN(protobuf_c_boolean, draft, field->offset);
    return ERR_NONE;
}

static enum err_code take_budget(struct record_draft *draft, UNUSED const struct field *field,
                                 struct err *err)
{
    Budget *budget = wire_copy(draft->arena, ((const Account *)draft->given)->budget);
    ((Account *)draft->record)->budget = budget;
    if (!budget)
        return ERR_NONE;
    budget->period_start_ms = budget->period_end_ms = 0;
    budget->spent_cpu_s = budget->promised_cpu_s = 0;
    return budget_check(budget, err);
}

static enum err_code take_factor(struct record_draft *draft, UNUSED const struct field *field,
                                 struct err *err)
{
    const Qos *given = draft->given;
    Qos *qos = draft->record;
    if (!(given->usage_factor >= 0 && given->usage_factor <= ACCOUNT_MOST_FACTOR))
        return err_set(err, ERR_INVALID, "a usage factor must lie between 0 and %d",
                       ACCOUNT_MOST_FACTOR);
    qos->has_usage_factor = given->has_usage_factor;
    qos->usage_factor = given->usage_factor;
    return ERR_NONE;
}

static enum err_code check_count(size_t count, struct err *err)
{
    if (count > MOST_NAMES)
        return err_set(err, ERR_TOO_BIG, "a list may have at most %d names", MOST_NAMES);
    return ERR_NONE;
}

static enum err_code given_names(const struct record_draft *draft, const struct field *field,
                                 struct name_list *names, struct err *err)
{
    *names = (struct name_list){GIVEN(char **, draft, field->offset),
                                GIVEN(size_t, draft, field->count_offset)};
    return check_count(names->count, err);
}

/* As the registry spells them, and each once. */
static enum err_code given_qos(const struct record_draft *draft, const struct field *field,
                               struct name_list *names, struct err *err)
{
    struct name_list given = {0};
    TRY(given_names(draft, field, &given, err));
    for (size_t i = 0; i < given.count; i++) {
        const Qos *qos = NULL;
        TRY(account_fields_find_qos(draft->registry, given.items[i], &qos, err));
        name_list_add(names, qos->name, draft->arena);
    }
    return ERR_NONE;
}

/* Sets the field to `old`, with or without `changed`. */
static enum err_code put_names(struct record_draft *draft, const struct field *field,
                               struct name_list old, struct name_list changed, bool dropping,
                               struct err *err)
{
    struct name_list names = {0};
    for (size_t i = 0; i < old.count; i++)
        if (!dropping || !strings_contain(changed.items, changed.count, old.items[i]))
            name_list_add(&names, old.items[i], draft->arena);
    for (size_t i = 0; !dropping && i < changed.count; i++)
        name_list_add(&names, changed.items[i], draft->arena);
    SLOT(char **, draft, field->offset) = names.items;
    SLOT(size_t, draft, field->count_offset) = names.count;
    return check_count(names.count, err);
}

static enum err_code take_qos_list(struct record_draft *draft, const struct field *field,
                                   struct err *err)
{
    struct name_list changed = {0};
    struct name_list old = {0};
    TRY(given_qos(draft, field, &changed, err));
    if (field->name != ACCOUNT_FIELD__SET_QOS) {
        name_list_add(&old, draft->qos.usual, draft->arena);
        for (size_t i = 0; i < draft->qos.count; i++)
            name_list_add(&old, draft->qos.names[i], draft->arena);
    }
    bool dropping = field->name == ACCOUNT_FIELD__DROP_QOS;
    TRY(put_names(draft, field, old, changed, dropping, err));
    size_t count = SLOT(size_t, draft, field->count_offset);
    if (dropping && count == 0)
        return err_set(err, ERR_BAD_QOS, "that would leave no QOS to use; add another first");
    char **names = SLOT(char **, draft, field->offset);
    if (count > 0)
        draft->qos = (struct qos_choice){
            names, count,
            strings_contain(names, count, draft->qos.usual) ? draft->qos.usual : names[0]};

    /* A default is always allowed, so it goes when the list leaves it out. */
    char **usual = draft->kind == RECORD_ACCOUNT ? &((Account *)draft->record)->default_qos
                                                 : &((Member *)draft->record)->default_qos;
    if (count > 0 && !strings_contain(names, count, *usual))
        *usual = "";
    return ERR_NONE;
}

static enum err_code take_people(struct record_draft *draft, const struct field *field,
                                 struct err *err)
{
    struct name_list given = {0};
    TRY(given_names(draft, field, &given, err));
    for (size_t i = 0; i < given.count; i++)
        TRY(site_check_text(given.items[i], err));
    struct name_list old = {SLOT(char **, draft, field->offset),
                            SLOT(size_t, draft, field->count_offset)};
    return put_names(draft, field, old, given, field->name == ACCOUNT_FIELD__DROP_COORDINATORS,
                     err);
}

static enum err_code take_preempts(struct record_draft *draft, const struct field *field,
                                   struct err *err)
{
    struct name_list changed = {0};
    TRY(given_qos(draft, field, &changed, err));
    const Qos *record = draft->record;
    struct name_list old = {record->preempts,
                            field->name == ACCOUNT_FIELD__SET_PREEMPTS ? 0 : record->n_preempts};
    return put_names(draft, field, old, changed, field->name == ACCOUNT_FIELD__DROP_PREEMPTS, err);
}

static enum err_code take_mode(struct record_draft *draft, const struct field *field,
                               struct err *err)
{
    PreemptMode mode = GIVEN(PreemptMode, draft, field->offset);
    if (!protobuf_c_enum_descriptor_get_value(&preempt_mode__descriptor, mode))
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this way to preempt");
    SLOT(PreemptMode, draft, field->offset) = mode;
    return ERR_NONE;
}

static enum err_code take_pause(struct record_draft *draft, const struct field *field,
                                struct err *err)
{
    int64_t seconds = GIVEN(int64_t, draft, field->offset);
    if (seconds < 0 || seconds > DURATION_LONGEST_S)
        return err_set(err, ERR_INVALID, "the time is out of range");
    SLOT(int64_t, draft, field->offset) = seconds;
    return ERR_NONE;
}

#define ACCOUNT(name, take, member) \
    ACCOUNT_FIELD__##name, RECORD_ACCOUNT, take, offsetof(Account, member)
#define MEMBER(name, take, member) \
    ACCOUNT_FIELD__##name, RECORD_MEMBER, take, offsetof(Member, member)
#define QOS(name, take, member) ACCOUNT_FIELD__##name, RECORD_QOS, take, offsetof(Qos, member)

static const struct field fields[] = {
    {ACCOUNT(SET_PARENT, take_account, parent)},
    {ACCOUNT(SET_DESCRIPTION, take_text, description)},
    {ACCOUNT(SET_ORGANIZATION, take_text, organization)},
    {ACCOUNT(SET_SHARE, take_number, share)},
    {ACCOUNT(SET_OPPORTUNISTIC, take_flag, opportunistic)},
    {ACCOUNT(SET_BUDGET, take_budget, budget)},
    {ACCOUNT(SET_QOS, take_qos_list, qos), offsetof(Account, n_qos)},
    {ACCOUNT(ADD_QOS, take_qos_list, qos), offsetof(Account, n_qos)},
    {ACCOUNT(DROP_QOS, take_qos_list, qos), offsetof(Account, n_qos)},
    {ACCOUNT(SET_DEFAULT_QOS, take_qos, default_qos)},
    {ACCOUNT(ADD_COORDINATORS, take_people, coordinators), offsetof(Account, n_coordinators)},
    {ACCOUNT(DROP_COORDINATORS, take_people, coordinators), offsetof(Account, n_coordinators)},
    {ACCOUNT(ADD_COORDINATORS, take_people, coordinator_groups),
     offsetof(Account, n_coordinator_groups)},
    {ACCOUNT(DROP_COORDINATORS, take_people, coordinator_groups),
     offsetof(Account, n_coordinator_groups)},
    {MEMBER(SET_SHARE, take_number, share)},
    {MEMBER(SET_QOS, take_qos_list, qos), offsetof(Member, n_qos)},
    {MEMBER(ADD_QOS, take_qos_list, qos), offsetof(Member, n_qos)},
    {MEMBER(DROP_QOS, take_qos_list, qos), offsetof(Member, n_qos)},
    {MEMBER(SET_DEFAULT_QOS, take_qos, default_qos)},
    {ACCOUNT_FIELD__SET_DEFAULT_ACCOUNT, RECORD_USER, take_account,
     offsetof(User, default_account)},
    {QOS(SET_DESCRIPTION, take_text, description)},
    {QOS(SET_PRIORITY, take_number, priority)},
    {QOS(SET_USAGE_FACTOR, take_factor, usage_factor)},
    {QOS(SET_PREEMPTS, take_preempts, preempts), offsetof(Qos, n_preempts)},
    {QOS(ADD_PREEMPTS, take_preempts, preempts), offsetof(Qos, n_preempts)},
    {QOS(DROP_PREEMPTS, take_preempts, preempts), offsetof(Qos, n_preempts)},
    {QOS(SET_PREEMPT_MODE, take_mode, preempt_mode)},
    {QOS(SET_MIN_RUN, take_pause, min_run_s)},
    {QOS(SET_GRACE, take_pause, grace_s)},
};

enum err_code account_fields_take(struct record_draft *draft, AccountField field, struct err *err)
{
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].kind != draft->kind || fields[i].name != field)
            continue;
        known = true;
        TRY(fields[i].take(draft, &fields[i], err));
    }
    return known ? ERR_NONE
                 : err_set(err, ERR_UNSUPPORTED, "this kind of record has no such field");
}

enum err_code account_fields_take_all(struct record_draft *draft, struct err *err)
{
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (field->kind == draft->kind && field->name != ACCOUNT_FIELD__ADD_QOS &&
            field->name != ACCOUNT_FIELD__DROP_QOS && field->name != ACCOUNT_FIELD__DROP_PREEMPTS &&
            field->name != ACCOUNT_FIELD__DROP_COORDINATORS)
            TRY(field->take(draft, field, err));
    return ERR_NONE;
}

/* The amounts, by scope and kind; -1 for none. */
static enum err_code lay_out(Limit *const *limits, size_t count,
                             int64_t amounts[ACCOUNT_SCOPES][ACCOUNT_LIMIT_KINDS], struct err *err)
{
    for (size_t i = 0; i < count; i++) {
        Limit sound = *limits[i];
        sound.value = sound.value == -1 ? 1 : sound.value;
        TRY(limit_check(&sound, err));
        amounts[sound.scope][sound.kind] = limits[i]->value;
    }
    return ERR_NONE;
}

enum err_code account_fields_take_limits(struct record_draft *draft, struct err *err)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
        ((const ProtobufCMessage *)draft->record)->descriptor, "limits");
    Limit ***limits = &SLOT(Limit **, draft, field->offset);
    size_t *count = &SLOT(size_t, draft, field->quantifier_offset);
    int64_t amounts[ACCOUNT_SCOPES][ACCOUNT_LIMIT_KINDS];
    memset(amounts, -1, sizeof amounts);
    TRY(lay_out(*limits, *count, amounts, err));
    TRY(lay_out(GIVEN(Limit **, draft, field->offset),
                GIVEN(size_t, draft, field->quantifier_offset), amounts, err));
    *limits = NULL;
    *count = 0;
    for (size_t scope = 0; scope < ACCOUNT_SCOPES; scope++) {
        for (size_t kind = 0; kind < ACCOUNT_LIMIT_KINDS; kind++) {
            if (amounts[scope][kind] < 0)
                continue;
            Limit *limit = wire_new(draft->arena, &limit__descriptor);
            limit->scope = (LimitScope)scope;
            limit->kind = (LimitKind)kind;
            limit->value = amounts[scope][kind];
            ARENA_PUSH(draft->arena, *limits, *count, limit);
        }
    }
    return ERR_NONE;
}
