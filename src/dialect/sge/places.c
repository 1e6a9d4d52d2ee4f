#include "dialect/sge/places.h"

#include <string.h>

#include "base/strlist.h"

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
        list->count = 0;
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

static char *any_feature(const struct sge_list *groups, struct arena *arena)
{
    AUTO_BUF struct buf text = {0};
    strings_join(&text, groups->items, groups->count, "|");
    return arena_strdup(arena, buf_text(&text));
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
    chunk->constraint = any_feature(&hard.groups, arena);
    if (soft.groups.count)
        chunk->prefer = hard.groups.count ? arena_printf(arena, "(%s)&(%s)", chunk->constraint,
                                                         any_feature(&soft.groups, arena))
                                          : any_feature(&soft.groups, arena);
    /* A host may be in any queue, and not only in the default one. */
    if (!hard.queues.count && options->hard.queues.count)
        ARENA_PUSH(arena, resources->partitions, resources->n_partitions, "*");
    return ERR_NONE;
}

/* !a, !a&!b or !(a|b). */
static bool only_excludes(const char *expression)
{
    if (expression[0] == '!' && expression[1] == '(')
        return !strpbrk(expression + 2, "!&(") && strcmp(strchrnul(expression, ')'), ")") == 0;
    for (const char *at = strchr(expression, '&'); at; at = strchr(at + 1, '&'))
        if (at[1] != '!')
            return false;
    return *expression == '!' && !strpbrk(expression, "|(");
}

enum err_code sge_choose_hosts(const char *expression, bool is_soft, Resources *resources,
                               struct arena *arena, struct err *err)
{
    Chunk *chunk = resources->chunks[0];
    struct sge_list names = {0};
    TRY(sge_list_add(&names, expression, "|&!()", arena, err));
    if (!is_soft && only_excludes(expression) && !strpbrk(expression, "*?")) {
        resources->excluded_nodes = sge_list_text(&names, arena);
    } else if (strpbrk(expression, "!&") || names.count == 0) {
        return err_set(err, ERR_UNSUPPORTED,
                       "hostname=%.80s is not supported: give hosts or patterns as a|b, or hosts "
                       "to avoid as !a&!b",
                       expression);
    } else if (is_soft) {
        chunk->preferred_hosts = names.items;
        chunk->n_preferred_hosts = names.count;
    } else if (chunk->n_hosts) {
        return err_set(err, ERR_UNSUPPORTED, "hosts are named by both -q and -l hostname");
    } else {
        chunk->hosts = names.items;
        chunk->n_hosts = names.count;
    }
    return ERR_NONE;
}
