#include "core/jobs/watch.h"

#include "base/alloc.h"

enum {
    TASK_BITS = 23,
    EVERY_MOVE = INDEXSET_LARGEST + 2, /* in a key, in place of a task */
};
_Static_assert(EVERY_MOVE < 1 << TASK_BITS, "a key holds a task number");

struct watch_list {
    uint64_t key;
    GQueue watches;
};

struct news {
    uint64_t job_id;
    uint64_t array_id;
    struct indexset tasks;
    bool whole_moved;
};

struct watches {
    GHashTable *lists; /* by key */
    struct watch_list fresh;
    struct watch_list due;
    struct watch_list last;
    GQueue news;
};

static uint64_t key_of(struct target target)
{
    if (target.every_move)
        return target.id << TASK_BITS | EVERY_MOVE;
    return target.id << TASK_BITS | (target.one_task ? target.task + 1 : 0);
}

static guint hash_key(const void *key)
{
    uint64_t value = *(const uint64_t *)key;
    return (guint)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void free_news(void *item)
{
    struct news *news = item;
    indexset_free(&news->tasks);
    free(news);
}

struct watches *watches_new(void)
{
    struct watches *watches = xcalloc(1, sizeof *watches);
    watches->lists = g_hash_table_new_full(hash_key, g_int64_equal, free, NULL);
    return watches;
}

void watches_free(struct watches *watches)
{
    g_queue_clear_full(&watches->news, free_news);
    g_hash_table_destroy(watches->lists);
    free(watches);
}

static void append(struct watch_list *list, struct watch *watch)
{
    watch->link = (GList){.data = watch};
    watch->list = list;
    g_queue_push_tail_link(&list->watches, &watch->link);
}

static struct watch *pop(struct watch_list *list)
{
    GList *link = g_queue_pop_head_link(&list->watches);
    if (!link)
        return NULL;
    struct watch *watch = link->data;
    watch->list = NULL;
    return watch;
}

void watch_soon(struct watches *watches, struct watch *watch)
{
    append(&watches->fresh, watch);
}

void watch_last(struct watches *watches, struct watch *watch)
{
    if (!watch->list)
        append(&watches->last, watch);
}

void watch_set(struct watches *watches, struct watch *watch, struct target target)
{
    uint64_t key = key_of(target);
    struct watch_list *list = g_hash_table_lookup(watches->lists, &key);
    if (!list) {
        list = xcalloc(1, sizeof *list);
        list->key = key;
        g_hash_table_add(watches->lists, list);
    }
    append(list, watch);
}

void watch_cancel(struct watches *watches, struct watch *watch)
{
    struct watch_list *list = g_steal_pointer(&watch->list);
    if (!list)
        return;
    g_queue_unlink(&list->watches, &watch->link);
    if (list->key && g_queue_is_empty(&list->watches))
        g_hash_table_remove(watches->lists, list);
}

void watches_announce(struct watches *watches, uint64_t job_id, uint64_t array_id,
                      const struct indexset *tasks, bool whole_moved)
{
    /* A watch that is set from now on has looked at the job as it is. */
    if (g_hash_table_size(watches->lists) == 0)
        return;
    struct news *news = xcalloc(1, sizeof *news);
    news->job_id = job_id;
    news->array_id = array_id;
    news->whole_moved = whole_moved;
    if (tasks)
        indexset_copy(&news->tasks, tasks);
    g_queue_push_tail(&watches->news, news);
}

static void make_due(struct watches *watches, struct target target)
{
    uint64_t key = key_of(target);
    struct watch_list *list = g_hash_table_lookup(watches->lists, &key);
    if (!list)
        return;
    for (struct watch *watch = pop(list); watch; watch = pop(list))
        append(&watches->due, watch);
    g_hash_table_remove(watches->lists, list);
}

static void look_at_all(struct watch_list *list, struct core *core, const struct indexset *tasks)
{
    for (struct watch *watch = pop(list); watch; watch = pop(list))
        watch->look(core, watch, tasks);
}

void watches_settle(struct watches *watches, struct core *core)
{
    for (;;) {
        look_at_all(&watches->fresh, core, NULL);
        struct news *news = g_queue_pop_head(&watches->news);
        if (!news && g_queue_is_empty(&watches->last.watches))
            return;
        if (!news) {
            look_at_all(&watches->last, core, NULL);
            continue;
        }
        make_due(watches, (struct target){news->job_id});
        if (news->array_id)
            make_due(watches, (struct target){news->array_id, .every_move = true});
        if (news->whole_moved)
            make_due(watches, (struct target){news->array_id});
        INDEXSET_FOR_EACH (task, &news->tasks)
            make_due(watches, (struct target){news->array_id, true, task});
        look_at_all(&watches->due, core, &news->tasks);
        free_news(news);
    }
}
