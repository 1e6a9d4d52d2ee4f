/* Who runs the cluster, and how its users get mail. */
#include "site/sections.h"
#include "site/values.h"

enum err_code section_read_people(struct reader *reader, const struct value *value, void *people,
                                  struct err *err)
{
    static const struct key keys[] = {
        {"users", value_read_words, LIST_FIELD(struct site_people, users, user_count),
         NAMES_OF_PEOPLE},
        {"groups", value_read_words, LIST_FIELD(struct site_people, groups, group_count),
         NAMES_OF_PEOPLE},
    };
    static const struct key_table table = {"a list of people", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, people, err);
}

/* An empty list would read as "everyone" to some, and as "nobody" to others. */
enum err_code section_read_submitters(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    const struct site_people *people = field;
    TRY(section_read_people(reader, value, field, err));
    if (people->user_count + people->group_count == 0)
        return err_set(err, ERR_INVALID, "name a user or a group, or leave it out to let all in");
    return ERR_NONE;
}

static enum err_code read_sender(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    TRY(value_read_text(reader, value, field, err));
    if (!g_str_is_ascii(value->text))
        return err_set(err, ERR_INVALID, "'%.60s' must be ASCII, as a mail header is", value->text);
    return ERR_NONE;
}

enum err_code section_read_mail(struct reader *reader, const struct value *value, void *mail,
                                struct err *err)
{
    static const struct key keys[] = {
        {"program", value_read_path, offsetof(struct site_mail, program),
         .usual = "/usr/sbin/sendmail"},
        {"from", read_sender, offsetof(struct site_mail, from)},
        {"domain", value_read_name, offsetof(struct site_mail, domain)},
    };
    static const struct key_table table = {"'mail'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, mail, err);
}
