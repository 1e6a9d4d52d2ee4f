/* Lanes: the entries of one shape, terms and priority, each in a pairing heap with the oldest at
 * its head. Entries come into the queue and leave it here. */
#include "base/alloc.h"
#include "sched/claims/zones.h"
#include "sched/queue/pass.h"
#include "sched/queue/policy.h"
#include "sched/queue/work.h"

enum {
    PATIENCE_STEP_MS = 10000
};

static guint hash_lane(const void *key)
{
    const struct lane *lane = key;
    return (guint)(((uintptr_t)lane->shape >> 4) * 31 + ((uintptr_t)lane->terms >> 4)) +
           lane->priority;
}

static gboolean is_same_lane(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    return a->shape == b->shape && a->terms == b->terms && a->priority == b->priority;
}

GHashTable *lanes_new(void)
{
    return g_hash_table_new(hash_lane, is_same_lane);
}

static bool is_earlier(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->serial != b->serial ? a->serial < b->serial : a->task < b->task;
}

/* Both are roots, or NULL. */
static struct queue_entry *meld(struct queue_entry *a, struct queue_entry *b)
{
    if (!a || !b)
        return a ? a : b;
    struct queue_entry *root = is_earlier(b, a) ? b : a;
    struct queue_entry *child = root == a ? b : a;
    child->sibling = root->child;
    if (child->sibling)
        child->sibling->above = child;
    child->above = root;
    root->child = child;
    return root;
}

static struct queue_entry *pop_sibling(struct queue_entry **list)
{
    struct queue_entry *first = *list;
    if (first) {
        *list = first->sibling;
        first->sibling = first->above = NULL;
    }
    return first;
}

static struct queue_entry *meld_siblings(struct queue_entry *list)
{
    struct queue_entry *pairs = NULL;
    while (list) {
        struct queue_entry *first = pop_sibling(&list);
        struct queue_entry *pair = meld(first, pop_sibling(&list));
        pair->sibling = pairs;
        pairs = pair;
    }
    struct queue_entry *root = NULL;
    while (pairs)
        root = meld(root, pop_sibling(&pairs));
    return root;
}

/* Gives the new root. */
static struct queue_entry *cut_out(struct queue_entry *root, struct queue_entry *entry)
{
    struct queue_entry *rest = meld_siblings(entry->child);
    if (entry == root)
        return rest;
    *(entry->above->child == entry ? &entry->above->child : &entry->above->sibling) =
        entry->sibling;
    if (entry->sibling)
        entry->sibling->above = entry->above;
    return meld(root, rest);
}

struct queue_entry *lane_walk_next(struct lane_walk *walk)
{
    struct queue_entry *last = walk->at;
    if (!last)
        return walk->at = walk->passed ? NULL : walk->lane->head;
    walk->at = meld_siblings(g_steal_pointer(&last->child));
    last->sibling = walk->passed;
    walk->passed = last;
    return walk->at;
}

void lane_walk_end(struct lane_walk *walk)
{
    while (walk->passed)
        walk->at = meld(pop_sibling(&walk->passed), walk->at);
}

/* As if its serials were evenly spread. */
static size_t guess_count_before(const struct lane *lane, const struct queue_entry *entry)
{
    uint64_t first = lane->head->serial;
    double part = (double)(entry->serial - first) / (double)(lane->last_serial - first + 1);
    return 1 + (size_t)(part * (double)(lane->length - 1));
}

size_t lane_count_before(const struct lane *lane, const struct queue_entry *entry, size_t *visits)
{
    if (!is_earlier(lane->head, entry))
        return 0;
    if (entry->serial > lane->last_serial)
        return lane->length;
    if (*visits < lane->length)
        return guess_count_before(lane, entry);
    *visits -= lane->length;
    size_t count = 0;
    g_autoptr(GPtrArray) to_visit = g_ptr_array_new();
    for (g_ptr_array_add(to_visit, lane->head); to_visit->len > 0;) {
        const struct queue_entry *at = g_ptr_array_remove_index(to_visit, to_visit->len - 1);
        for (; at; at = at->sibling) {
            if (!is_earlier(at, entry))
                continue;
            count++;
            g_ptr_array_add(to_visit, at->child);
        }
    }
    return count;
}

static struct lane *open_lane(struct queue *queue, const struct lane *wanted)
{
    struct lane *lane = xmalloc(sizeof *lane);
    *lane = *wanted;
    lane->claimant_link.data = lane;
    g_hash_table_add(queue->lanes, lane);
    struct claimant *claimant = lane->terms->claimant;
    if (claimant->lanes.length == 0) {
        claimant->contender = queue->contenders->len;
        g_ptr_array_add(queue->contenders, claimant);
    }
    g_queue_push_tail_link(&claimant->lanes, &lane->claimant_link);
    queue->waiting_rival_groups += lane->shape->rival_group->lane_count++ == 0;
    return lane;
}

static void close_lane(struct queue *queue, struct lane *lane)
{
    struct claimant *claimant = lane->terms->claimant;
    g_queue_unlink(&claimant->lanes, &lane->claimant_link);
    if (claimant->lanes.length == 0) {
        struct claimant *last = queue->contenders->pdata[queue->contenders->len - 1];
        last->contender = claimant->contender;
        g_ptr_array_remove_index_fast(queue->contenders, (guint)claimant->contender);
        policy_forget(queue, claimant);
    }
    queue->waiting_rival_groups -= --lane->shape->rival_group->lane_count == 0;
    g_hash_table_remove(queue->lanes, lane);
    free(lane);
}

static void step_in(struct queue *queue, struct lane *lane, const struct key *key)
{
    lane->key = *key;
    lane_order_insert(&queue->lane_order, lane);
    pass_note_arrival(queue, lane);
    zones_note_arrival(queue, lane);
}

static void step_out(struct queue *queue, struct lane *lane)
{
    pass_note_departure(queue, lane);
    zones_note_departure(queue, lane);
    lane_order_remove(&queue->lane_order, lane);
}

static void change_head(struct queue *queue, struct lane *lane, struct queue_entry *head)
{
    if (head == lane->head)
        return;
    bool was_in = lane->head != NULL;
    if (was_in)
        step_out(queue, lane);
    lane->head = head;
    if (head) {
        struct key key = was_in ? policy_next_key(queue, lane) : policy_key(queue, lane);
        step_in(queue, lane, &key);
    } else {
        close_lane(queue, lane);
    }
}

void lane_reorder(struct queue *queue, struct lane *lane)
{
    struct key key = policy_key(queue, lane);
    queue->work += WORK_TO_JUDGE_LANE;
    if (key_compare(&key, &lane->key) == 0)
        return;
    queue->work += WORK_TO_MOVE_LANE;
    step_out(queue, lane);
    step_in(queue, lane, &key);
    queue->version++;
}

void queue_add(struct queue *queue, struct queue_entry *entry)
{
    struct lane wanted = {
        .shape = entry->shape, .terms = entry->terms, .priority = entry->priority};
    struct lane *lane = g_hash_table_lookup(queue->lanes, &wanted);
    if (!lane)
        lane = open_lane(queue, &wanted);
    entry->lane = lane;
    lane->length++;
    lane->last_serial = GREATER(lane->last_serial, entry->serial);
    entry->child = entry->sibling = entry->above = NULL;
    entry->terms->claimant->waiting += 1 + (size_t)entry->more_tasks;
    queue->counts.entries++;
    queue->version++;
    change_head(queue, lane, meld(lane->head, entry));
    zones_note_entry(queue, entry, lane, true);
}

void queue_remove(struct queue *queue, struct queue_entry *entry)
{
    struct lane *lane = g_steal_pointer(&entry->lane);
    lane->length--;
    zones_note_entry(queue, entry, lane, false);
    pass_note_less_due(queue, entry->terms->claimant);
    entry->terms->claimant->waiting -= 1 + (size_t)entry->more_tasks;
    queue->counts.entries--;
    queue->version++;
    change_head(queue, lane, cut_out(lane->head, entry));
}

struct claimant *const *queue_contenders(const struct queue *queue, size_t *count)
{
    *count = queue->contenders->len;
    return (struct claimant *const *)queue->contenders->pdata;
}

/* In a large queue it is rounded down, so that one round serves many lanes. */
int64_t lane_patience_ms(const struct queue *queue, const struct lane *lane)
{
    const struct demand *demand = lane->shape->mould->demand;
    if (!demand->relaxed)
        return 0;
    int64_t until_ms = lane->head->since_ms + demand->patience_ms;
    bool is_rounded = demand->patience_ms > PATIENCE_STEP_MS && queue_is_large(queue);
    return until_ms - (is_rounded ? until_ms % PATIENCE_STEP_MS : 0);
}

const struct demand *lane_demand(const struct queue *queue, const struct lane *lane)
{
    const struct demand *demand = lane->shape->mould->demand;
    return demand->relaxed && lane_patience_ms(queue, lane) <= queue->now_ms ? demand->relaxed
                                                                             : demand;
}
