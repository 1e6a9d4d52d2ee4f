/* Accounts, and who coordinates their jobs. */
#include "site/sections.h"
#include "site/values.h"

static enum err_code read_entry(struct reader *reader, const struct value *map, void *declared,
                                struct err *err)
{
    static const struct key keys[] = {
        {"name", value_read_name, offsetof(struct site_account, name), .required = true},
        {"coordinators", section_read_people, offsetof(struct site_account, coordinators)},
    };
    static const struct key_table table = {"an account", keys, COUNT_OF(keys)};
    struct site_account account = {0};
    TRY(reader_read_map(reader, &table, map, &account, err));
    TRY(reader_declare(reader, declared, "account", account.name, map->line, err));
    ARENA_PUSH(reader->arena, reader->site->accounts, reader->site->account_count, account);
    return ERR_NONE;
}

enum err_code section_read_accounts(struct reader *reader, const struct value *value,
                                    UNUSED void *field, struct err *err)
{
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_entry, declared, err);
}
