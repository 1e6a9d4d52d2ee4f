/* Which partitions are condos: those closed to all but some people, whose jobs push the jobs of a
 * more open partition off their nodes. docs/moving.md gives the rules. */
#include <string.h>

#include "base/duration.h"
#include "convert/stages.h"

bool draft_mode_preempts(const char *mode)
{
    return conf_list_has(mode, "CANCEL,SUSPEND,REQUEUE,CHECKPOINT");
}

void draft_set_preempt(json_t *entry, const char *mode)
{
    if (conf_list_has(mode, "CANCEL"))
        yaml_set_text(entry, "preempt", "cancel");
    else if (conf_list_has(mode, "SUSPEND"))
        yaml_set_text(entry, "preempt", "suspend");
}

static const char *value_of(const struct conf_line *line, const char *key)
{
    const struct conf_pair *pair = conf_find(line, key);
    return pair ? pair->value : NULL;
}

static const char *mode_of(const struct draft *draft, const struct draft_partition *partition)
{
    const char *own = value_of(partition->line, "PreemptMode");
    return own ? own : value_of(draft_setting(draft, "PreemptMode"), "PreemptMode");
}

static bool is_named_for_guests(const char *name)
{
    static const char *const words[] = {"preempt",  "scaveng",  "requeue",  "killable",
                                        "guest",    "ckpt",     "backfill", "standby",
                                        "windfall", "opportun", "lowpri"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

struct survey {
    struct draft *draft;
    bool by_tier;
    bool by_qos;
    bool *preemptible; /* for each partition, as is the next */
    bool *is_for_guests;
};

static struct draft_partition *partition_at(const struct survey *survey, guint position)
{
    return survey->draft->partitions->pdata[position];
}

/* With preemption by QOS, slurm.conf does not say who yields; a tier or a name has to tell. */
static bool yields(const struct survey *survey, guint guest, const struct draft_partition *owner)
{
    return survey->preemptible[guest] && (partition_at(survey, guest)->tier < owner->tier ||
                                          (survey->by_qos && survey->is_for_guests[guest]));
}

static json_t *people_of(const struct draft_partition *partition)
{
    return json_object_get(partition->entry, "submitters");
}

/* Whether all who may use the first are named by the second. */
static bool is_within(const struct draft_partition *inner, const struct draft_partition *outer)
{
    const char *kind = NULL;
    json_t *names = NULL;
    json_object_foreach (people_of(inner), kind, names) {
        g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
        size_t index = 0;
        json_t *name = NULL;
        json_array_foreach (json_object_get(people_of(outer), kind), index, name)
            g_hash_table_add(named, (char *)json_string_value(name));
        json_array_foreach (names, index, name)
            if (!g_hash_table_contains(named, json_string_value(name)))
                return false;
    }
    return people_of(inner) != NULL;
}

static bool looks_owned(const struct survey *survey, const struct draft_partition *owner)
{
    bool has_guests = false;
    for (guint i = 0; people_of(owner) && i < survey->draft->partitions->len; i++) {
        const struct draft_partition *other = partition_at(survey, i);
        if (other == owner || !bitmap_overlaps(other->nodes, owner->nodes))
            continue;
        if (yields(survey, i, owner)) {
            has_guests = has_guests || !is_within(other, owner);
            continue;
        }
        /* It is a fast lane over the site's own nodes. */
        size_t shared = bitmap_count_common(other->nodes, owner->nodes, owner->nodes);
        if (!people_of(other) && shared == other->node_count && 2 * shared > owner->node_count)
            return false;
    }
    return has_guests;
}

static enum err_code take_terms(struct draft *draft, const struct draft_partition *guest,
                                json_t *entry, struct err *err)
{
    int64_t seconds = 0;
    const struct conf_line *exempt = draft_setting(draft, "PreemptExemptTime");
    const char *text = conf_take(exempt, "PreemptExemptTime");
    if (text && !conf_list_has(text, "-1,NONE,INFINITE") &&
        duration_parse_clock(text, &seconds, err))
        return conf_blame(exempt, "PreemptExemptTime", err);
    draft_set_preempt(entry, mode_of(draft, guest));
    yaml_set_time(entry, "min_run", seconds);
    seconds = 0;
    TRY(conf_take_number(guest->line, "GraceTime", INT32_MAX, &seconds, err));
    yaml_set_time(entry, "grace", seconds);
    conf_take(guest->line, "PreemptMode");
    draft_take_setting(draft, "PreemptType");
    draft_take_setting(draft, "PreemptMode");
    return ERR_NONE;
}

/* The terms are those of the guest partition that has most of its nodes. */
static enum err_code make_condo(const struct survey *survey, struct draft_partition *owner,
                                struct err *err)
{
    const struct draft_partition *main_guest = NULL;
    size_t most = 0;
    for (guint i = 0; i < survey->draft->partitions->len; i++) {
        const struct draft_partition *other = partition_at(survey, i);
        size_t shared = bitmap_count_common(other->nodes, owner->nodes, owner->nodes);
        if (!other->is_condo && yields(survey, i, owner) && shared > most) {
            main_guest = other;
            most = shared;
        }
    }
    return main_guest ? take_terms(survey->draft, main_guest, owner->entry, err) : ERR_NONE;
}

static void judge_other(const struct survey *survey, guint position, const struct bitmap *owned)
{
    struct draft_partition *other = partition_at(survey, position);
    bool is_guest = false;
    const struct draft_partition *closed = NULL;
    for (guint i = 0; i < survey->draft->partitions->len; i++) {
        const struct draft_partition *owner = partition_at(survey, i);
        if (!owner->is_condo || !bitmap_overlaps(owner->nodes, other->nodes) ||
            is_within(other, owner))
            continue;
        is_guest = is_guest || yields(survey, position, owner);
        closed = owner;
    }
    if (closed && !is_guest) {
        is_guest = bitmap_count_common(other->nodes, owned, owned) == other->node_count;
        conf_note(survey->draft->conf, other->line,
                  is_guest
                      ? "%s has only the nodes of condos such as %s, so its jobs are now guests"
                      : "%s is not preemptible, so only owners get the nodes of condos such "
                        "as %s through it; 'guest: true' opens them",
                  other->name, closed->name);
    }
    if (is_guest) {
        json_object_set_new(other->entry, "guest", json_true());
        conf_take(other->line, "PreemptMode");
    }
}

static int by_size(const void *left, const void *right)
{
    const struct draft_partition *a = *(struct draft_partition *const *)left;
    const struct draft_partition *b = *(struct draft_partition *const *)right;
    return COMPARE(a->node_count, b->node_count);
}

/* Of a group's several partitions on the same nodes, the largest is its condo. */
static bool is_part_of_larger(const GPtrArray *candidates, guint position)
{
    const struct draft_partition *part = candidates->pdata[position];
    for (guint i = position + 1; i < candidates->len; i++) {
        const struct draft_partition *whole = candidates->pdata[i];
        if (whole->node_count > part->node_count &&
            bitmap_count_common(whole->nodes, part->nodes, part->nodes) == part->node_count &&
            json_equal(people_of(whole), people_of(part)))
            return true;
    }
    return false;
}

/* The smallest go first, since one that spans several groups' nodes is the staff's. */
static enum err_code choose(const struct survey *survey, struct bitmap *owned, struct err *err)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; i < survey->draft->partitions->len; i++) {
        struct draft_partition *partition = partition_at(survey, i);
        json_auto_t *remark = NULL;
        TRY(draft_read_remark(partition->line, &remark, err));
        const json_t *said = json_object_get(remark, "condo");
        if (said ? json_is_true(said) : looks_owned(survey, partition))
            g_ptr_array_add(candidates, partition);
    }
    g_ptr_array_sort(candidates, by_size);
    for (guint i = 0; i < candidates->len; i++) {
        struct draft_partition *owner = candidates->pdata[i];
        owner->is_condo =
            !bitmap_overlaps(owned, owner->nodes) && !is_part_of_larger(candidates, i);
        if (owner->is_condo)
            bitmap_add(owned, owner->nodes);
        else
            conf_note(survey->draft->conf, owner->line,
                      "%s shares nodes with a condo, so it is not one itself", owner->name);
    }
    return ERR_NONE;
}

enum err_code draft_find_condos(struct draft *draft, struct err *err)
{
    guint count = draft->partitions->len;
    AUTO_FREE bool *preemptible = xcalloc(count, sizeof *preemptible);
    AUTO_FREE bool *is_for_guests = xcalloc(count, sizeof *is_for_guests);
    const char *type = value_of(draft_setting(draft, "PreemptType"), "PreemptType");
    struct survey survey = {draft, conf_list_has(type, "preempt/partition_prio,partition_prio"),
                            conf_list_has(type, "preempt/qos,qos"), preemptible, is_for_guests};
    for (guint i = 0; i < count; i++) {
        const struct draft_partition *partition = partition_at(&survey, i);
        preemptible[i] =
            (survey.by_tier || survey.by_qos) && draft_mode_preempts(mode_of(draft, partition));
        is_for_guests[i] = is_named_for_guests(partition->name) ||
                           (conf_find(partition->line, "PreemptMode") && !people_of(partition));
    }
    AUTO_FREE struct bitmap *owned = bitmap_new(draft->nodes->len);
    TRY(choose(&survey, owned, err));
    for (guint i = 0; i < count; i++)
        if (!partition_at(&survey, i)->is_condo)
            judge_other(&survey, i, owned);
    for (guint i = 0; i < count; i++) {
        struct draft_partition *owner = partition_at(&survey, i);
        if (!owner->is_condo)
            continue;
        json_object_update(owner->entry, people_of(owner));
        json_object_del(owner->entry, "submitters");
        json_object_del(owner->entry, "priority");
        TRY(make_condo(&survey, owner, err));
    }
    return ERR_NONE;
}
