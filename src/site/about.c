/* The keys that only describe the site, for `drover describe` and the portal. */
#include <string.h>

#include "base/text.h"
#include "site/sections.h"
#include "site/values.h"

/* YAML's folded and literal styles leave line ends in it. */
static enum err_code read_prose(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    TRY(value_check_text(value, err));
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, " \t\r\n");
    AUTO_BUF struct buf line = {0};
    strings_join(&line, words.items, words.count, " ");
    TRY(value_check_printable(buf_text(&line), err));
    *(char **)field = arena_strdup(reader->arena, buf_text(&line));
    return ERR_NONE;
}

/* Pages link to it, so no other scheme will do. */
static enum err_code read_web_address(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    TRY(value_read_text(reader, value, field, err));
    if (!text_starts_with(value->text, "https://") && !text_starts_with(value->text, "http://"))
        return err_set(err, ERR_INVALID, "'%.60s' does not start with https:// or http://",
                       value->text);
    if (strpbrk(value->text, " <>\""))
        return err_set(err, ERR_INVALID, "'%.60s' holds a blank, a quotation mark, < or >",
                       value->text);
    return ERR_NONE;
}

enum err_code section_read_about(struct reader *reader, const struct value *value, void *about,
                                 struct err *err)
{
#define FIELD(name) offsetof(struct site_about, name)
    static const struct key keys[] = {
        {"title", value_read_text, FIELD(title)},
        {"description", read_prose, FIELD(description)},
        {"organization", value_read_text, FIELD(organization)},
        {"operating_system", value_read_text, FIELD(operating_system)},
        {"support", read_prose, FIELD(support)},
        {"documentation", read_web_address, FIELD(documentation)},
    };
    static const struct key_table table = {"'about'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, about, err);
}

static enum err_code add_service(const char *word, unsigned *services, struct err *err)
{
    for (unsigned i = 0; i < SITE_SERVICE_COUNT; i++) {
        if (strcasecmp(word, site_service_names[i]) == 0) {
            *services |= 1U << i;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_INVALID, "'%.60s' is none of ssh, portal and transfer", word);
}

static enum err_code add_services(UNUSED struct reader *reader, const struct value *value,
                                  void *services, struct err *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, ", \t\n");
    for (size_t i = 0; i < words.count; i++)
        TRY(add_service(words.items[i], services, err));
    return ERR_NONE;
}

enum err_code section_read_services(struct reader *reader, const struct value *value,
                                    void *services, struct err *err)
{
    return value_read_each(reader, value, add_services, services, err);
}
