/* The keys `login` and `nodes` of `portal`: how people log in, and where. */
#include "model/pass.pb-c.h"
#include "model/wire.h"
#include "site/portal.h"
#include "site/sections.h"
#include "site/values.h"

static enum err_code read_header(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    TRY(value_read_name(reader, value, field, err));
    return value_check_name(value->text, "-_", err);
}

#define FIELD(name) offsetof(DoorSettings, name)

static const struct key keys[] = {
    {"passwords", value_read_wire_flag, FIELD(takes_passwords), .usual = "true"},
    {"pam_service", value_read_name, FIELD(pam_service), .usual = "login"},
    {"pam_folder", value_read_path, FIELD(pam_folder)},
    {"proxy_header", read_header, FIELD(proxy_header)},
    {"proxy_secret_file", value_read_path, FIELD(proxy_secret_file)},
    {"lowest_uid", value_read_number, FIELD(lowest_uid), .usual = "1000"},
    {"session", value_read_time, FIELD(session_s), .usual = "12h"},
    {"longest_token", value_read_time, FIELD(longest_token_s), .usual = "365d"},
};

enum err_code section_read_portal_login(struct reader *reader, const struct value *value,
                                        UNUSED void *field, struct err *err)
{
    static const struct key_table table = {"'login'", keys, COUNT_OF(keys)};
    DoorSettings *door = wire_new(reader->arena, &door_settings__descriptor);
    reader->site->portal->door = door;
    TRY(reader_read_map(reader, &table, value, door, err));
    if (!*door->proxy_header != !*door->proxy_secret_file)
        return err_set(err, ERR_INVALID,
                       "'proxy_header' and 'proxy_secret_file' go together, since anyone could "
                       "send the header");
    return ERR_NONE;
}

enum err_code section_read_portal_nodes(struct reader *reader, const struct value *value,
                                        UNUSED void *field, struct err *err)
{
    struct site_portal *portal = reader->site->portal;
    AUTO_STRLIST struct strlist names = {0};
    TRY(value_read_hosts(reader, value, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        const struct site_node *host = site_find_host(reader->site, names.items[i]);
        if (!host || host->role != SITE_ROLE_LOGIN)
            return err_set(err, ERR_INVALID, "%s is not one of the login nodes", names.items[i]);
        ARENA_PUSH(reader->arena, portal->nodes, portal->node_count, (char *)host->name);
    }
    return ERR_NONE;
}
