#include "dialect/sge/places.h"

#include <string.h>

#include "base/strlist.h"
#include "model/limits.h"

struct sge_place sge_read_place(const char *text, struct arena *arena)
{
    struct sge_place place = {"*", "*", "*"};
    const char *at = strchrnul(text, '@');
    if (at > text)
        place.queue = arena_strndup(arena, text, (size_t)(at - text));
    if (*at && at[1] == '@' && strcmp(at + 2, SGE_ALL_HOSTS) != 0)
        place.group = arena_strdup(arena, at + 2);
    else if (*at && at[1] && at[1] != '@')
        place.host = arena_strdup(arena, at + 1);
    return place;
}

/* Each list is empty if any of the places leaves that part open. */
struct places {
    struct sge_list queues;
    struct sge_list hosts;
    struct sge_list groups;
};

static void add_once(struct sge_list *list, char *item, struct arena *arena)
{
    if (!strings_contain(list->items, list->count, item))
        ARENA_PUSH(arena, list->items, list->count, item);
}

static void close_list(struct sge_list *list)
{
    if (strings_contain(list->items, list->count, "*"))
        *list = (struct sge_list){0};
}

static struct places gather(struct sge_options *options, const struct sge_list *list)
{
    struct arena *arena = options->reading.notices.arena;
    struct places places = {0};
    struct sge_list distinct = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct sge_place place = sge_read_place(list->items[i], arena);
        add_once(&distinct, list->items[i], arena);
        add_once(&places.queues, place.queue, arena);
        add_once(&places.hosts, place.host, arena);
        add_once(&places.groups, place.group, arena);
    }
    if (places.queues.count * places.hosts.count * places.groups.count > distinct.count)
        sge_notice(options, "-q %.200s is read as any of its queues on any of its hosts",
                   sge_list_text(list, arena));
    close_list(&places.queues);
    close_list(&places.hosts);
    close_list(&places.groups);
    return places;
}

enum err_code sge_choose_queues(struct sge_options *options, Resources *resources, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    Chunk *chunk = resources->chunks[0];
    struct places hard = gather(options, &options->hard.queues);
    struct places soft = gather(options, &options->soft.queues);
    struct places master = gather(options, &options->master_queues);
    if (master.hosts.count || master.groups.count)
        return err_set(err, ERR_UNSUPPORTED,
                       "-masterq may name only queues: the first slot's host cannot be chosen");
    if (master.queues.count)
        hard.queues = master.queues;
    resources->partitions = hard.queues.items;
    resources->n_partitions = hard.queues.count;
    resources->preferred_partitions = soft.queues.items;
    resources->n_preferred_partitions = soft.queues.count;
    chunk->hosts = hard.hosts.items;
    chunk->n_hosts = hard.hosts.count;
    chunk->preferred_hosts = soft.hosts.items;
    chunk->n_preferred_hosts = soft.hosts.count;
    chunk->constraint = sge_list_join(&hard.groups, "|", arena);
    chunk->prefer = sge_list_join(&soft.groups, "|", arena);
    if (hard.groups.count && soft.groups.count)
        chunk->prefer = arena_printf(arena, "(%s)&(%s)", chunk->constraint, chunk->prefer);
    /* A host may be in any queue, and not only in the default one. */
    if (!hard.queues.count && options->hard.queues.count)
        ARENA_PUSH(arena, resources->partitions, resources->n_partitions, "*");
    return ERR_NONE;
}

/* a|b, (a|b), !a or !(a|b). Only one term may name the hosts to use. */
static bool read_term(char *term, struct sge_list *hosts, bool *has_wanted, struct arena *arena)
{
    bool avoids = *term == '!';
    term += avoids;
    size_t length = strlen(term);
    bool is_grouped = *term == '(' && term[length - 1] == ')';
    if (is_grouped) {
        term[length - 1] = '\0';
        term++;
    }
    if (!*term || strpbrk(term, "!()") || (avoids ? !is_grouped && strchr(term, '|') : *has_wanted))
        return false;
    *has_wanted |= !avoids;
    for (char *name = NULL; (name = strsep(&term, "|"));)
        if (*name)
            ARENA_PUSH(arena, hosts->items, hosts->count,
                       avoids ? arena_printf(arena, "!%s", name) : name);
    return true;
}

/* An & binds more tightly than a |, so a|b&!c is not (a|b)&!c. */
static bool is_loose_choice(const char *term)
{
    return strchr(term, '|') && !strchr(term, '(');
}

enum err_code sge_read_hosts(const char *expression, struct sge_list *hosts, struct arena *arena,
                             struct err *err)
{
    bool has_wanted = hosts->count > 0;
    bool is_joined = strchr(expression, '&');
    char *rest = arena_strdup(arena, expression);
    for (char *term = NULL; (term = strsep(&rest, "&"));)
        if ((is_joined && is_loose_choice(term)) || !read_term(term, hosts, &has_wanted, arena))
            return err_set(err, ERR_UNSUPPORTED,
                           "hostname=%.80s is not supported: name the hosts to use once, by -q or "
                           "as a|b, and those to avoid as in (a|b)&!c&!(d|e)",
                           expression);
    if (hosts->count > LIMIT_DEPENDENCIES)
        return err_set(err, ERR_TOO_BIG, "a list may have at most %d items", LIMIT_DEPENDENCIES);
    return ERR_NONE;
}

enum err_code sge_choose_hosts(const char *expression, bool is_soft, Resources *resources,
                               struct arena *arena, struct err *err)
{
    Chunk *chunk = resources->chunks[0];
    struct sge_list hosts = {0};
    if (!is_soft)
        hosts = (struct sge_list){chunk->hosts, chunk->n_hosts};
    TRY(sge_read_hosts(expression, &hosts, arena, err));
    *(is_soft ? &chunk->preferred_hosts : &chunk->hosts) = hosts.items;
    *(is_soft ? &chunk->n_preferred_hosts : &chunk->n_hosts) = hosts.count;
    return ERR_NONE;
}
