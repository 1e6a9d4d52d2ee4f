/* Who runs the cluster, and how its users get mail. */
#include "site/sections.h"
#include "site/values.h"

/* Directories allow nearly anything in a name, blanks too, as in "domain users". */
static enum err_code read_names(struct reader *reader, const struct value *value, char ***names,
                                size_t *count, struct err *err)
{
    TRY(value_read_words(reader, value,
                         (struct word_list){names, count, value_check_printable, ","}, err));
    for (size_t i = 0; i < *count; i++)
        g_strstrip((*names)[i]);
    return ERR_NONE;
}

enum err_code section_read_user_names(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    struct site_people *people = field;
    return read_names(reader, value, &people->users, &people->user_count, err);
}

enum err_code section_read_group_names(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    struct site_people *people = field;
    return read_names(reader, value, &people->groups, &people->group_count, err);
}

enum err_code section_read_people(struct reader *reader, const struct value *value, void *people,
                                  struct err *err)
{
    static const struct key keys[] = {{"users", section_read_user_names},
                                      {"groups", section_read_group_names}};
    static const struct key_table table = {"a list of people", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, people, err);
}

static enum err_code read_sender(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(value_check_printable(value->text, err));
    if (!g_str_is_ascii(value->text))
        return err_set(err, ERR_INVALID, "'%.60s' must be ASCII, as a mail header is", value->text);
    *(const char **)field = arena_strdup(reader->arena, value->text);
    return ERR_NONE;
}

enum err_code section_read_mail(struct reader *reader, const struct value *value, void *mail,
                                struct err *err)
{
    static const struct key keys[] = {
        {"program", value_read_path, offsetof(struct site_mail, program)},
        {"from", read_sender, offsetof(struct site_mail, from)},
        {"domain", value_read_name, offsetof(struct site_mail, domain)},
    };
    static const struct key_table table = {"'mail'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, mail, err);
}
