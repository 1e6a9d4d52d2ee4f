#include "sched/place/packing.h"

#include "base/alloc.h"
#include "sched/place/bins.h"

/* A bin, as one part sees it when its turn comes. */
struct spot {
    struct bin *bin;
    struct bin before;
    int64_t capacity;
    int64_t capacity_from_here; /* in this spot and all that follow */
    int64_t rivals;             /* later parts that could use it */
    int64_t given;
    bool is_twin;  /* of the spot before it */
    int64_t twins; /* that follow it */
};

struct turn {
    size_t part;
    double tightness; /* the part of its room that it needs */
    int64_t size;
    bool names_gpu_type;
    struct spot *spots;
    size_t spot_count;
};

enum method {
    FILLING,   /* each node as full as may be */
    SPREADING, /* each part as thin as may be, which mixes them */
    SEARCHING,
};

struct packing {
    struct packing_task *task;
    struct bin *bins;
    size_t bin_count;
    struct turn *turns;
    size_t turn_count;
    int64_t used_bins;
    enum method method;
};

int64_t packing_capacity(const struct packing_task *task, size_t part, size_t node)
{
    struct bin bin = bin_new(task, node);
    return bin_capacity(task, &bin, part);
}

static const struct demand_part *part_of(const struct packing *packing, const struct turn *turn)
{
    return &packing->task->demand->parts[turn->part];
}

static int64_t total_capacity(const struct packing *packing, size_t part)
{
    int64_t total = 0;
    for (size_t i = 0; i < packing->bin_count; i++)
        total += bin_capacity(packing->task, &packing->bins[i], part);
    return total;
}

/* A part that takes any GPU must not get the type that another needs. Then the hardest first. */
static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    if (a->names_gpu_type != b->names_gpu_type)
        return COMPARE(b->names_gpu_type, a->names_gpu_type);
    if (a->tightness != b->tightness)
        return COMPARE(b->tightness, a->tightness);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->part, b->part);
}

/* False if some part could not fit even by itself. */
static bool order_turns(struct packing *packing)
{
    for (size_t i = 0; i < packing->turn_count; i++) {
        const struct demand_part *part = &packing->task->demand->parts[i];
        const struct gpu_need *gpus = &part->demand->gpus;
        int64_t capacity = total_capacity(packing, i);
        if (capacity < part->copies)
            return false;
        packing->turns[i] = (struct turn){i, (double)part->copies / (double)capacity,
                                          load_cpus(part->demand, bin_copy_load(part->demand)),
                                          gpus->kind_count > 0 && *gpus->kinds[0].type};
    }
    qsort(packing->turns, packing->turn_count, sizeof *packing->turns, compare_turns);
    return true;
}

/* Nodes that it has already, the plainest, the fewest islands, the most use, and the fullest. */
static int compare_for_site(const void *left, const void *right)
{
    const struct spot *a = left;
    const struct spot *b = right;
    if (a->before.is_used != b->before.is_used)
        return COMPARE(b->before.is_used, a->before.is_used);
    if (a->before.declared->grade != b->before.declared->grade)
        return COMPARE(a->before.declared->grade, b->before.declared->grade);
    if (a->before.island_cpus != b->before.island_cpus)
        return COMPARE(b->before.island_cpus, a->before.island_cpus);
    if (a->before.declared->island != b->before.declared->island)
        return COMPARE(a->before.declared->island, b->before.declared->island);
    if (a->capacity != b->capacity)
        return COMPARE(b->capacity, a->capacity);
    int order = bin_compare(&a->before, &b->before);
    return order ? order : COMPARE(a->before.node, b->before.node);
}

/* Nodes that the later parts have least use for. Twins come together. */
static int compare_for_search(const void *left, const void *right)
{
    const struct spot *a = left;
    const struct spot *b = right;
    if (a->rivals != b->rivals)
        return COMPARE(a->rivals, b->rivals);
    if (a->before.is_used != b->before.is_used)
        return COMPARE(b->before.is_used, a->before.is_used);
    if (a->capacity != b->capacity)
        return COMPARE(b->capacity, a->capacity);
    int order = bin_compare(&a->before, &b->before);
    return order ? order : COMPARE(a->before.node, b->before.node);
}

static int64_t count_takers(const struct packing *packing, const struct bin *bin,
                            const struct turn *from, bool only_apart)
{
    int64_t count = 0;
    for (const struct turn *turn = from; turn < packing->turns + packing->turn_count; turn++)
        if (!only_apart || part_of(packing, turn)->apart)
            count += bin_capacity(packing->task, bin, turn->part) > 0;
    return count;
}

static void list_spots(struct packing *packing, struct turn *turn)
{
    turn->spots = xrealloc(turn->spots, packing->bin_count, sizeof *turn->spots);
    turn->spot_count = 0;
    for (struct bin *bin = packing->bins; bin < packing->bins + packing->bin_count; bin++) {
        struct spot spot = {bin, *bin, bin_capacity(packing->task, bin, turn->part)};
        if (spot.capacity && packing->method == SEARCHING)
            spot.rivals = count_takers(packing, bin, turn + 1, false);
        if (spot.capacity)
            turn->spots[turn->spot_count++] = spot;
    }
    struct spot *spots = turn->spots;
    qsort(spots, turn->spot_count, sizeof *spots,
          packing->method == SEARCHING ? compare_for_search : compare_for_site);
    int64_t capacity = 0;
    for (size_t i = turn->spot_count; i-- > 0;) {
        spots[i].capacity_from_here = capacity += spots[i].capacity;
        spots[i].is_twin = i > 0 && bin_is_twin(&spots[i].before, &spots[i - 1].before);
        if (spots[i].is_twin)
            spots[i - 1].twins = spots[i].twins + 1;
    }
}

/* As many as may be on the earliest spots. Gives the number left over. */
static int64_t deal(struct turn *turn, size_t from, int64_t left)
{
    for (struct spot *spot = turn->spots + from; spot < turn->spots + turn->spot_count; spot++) {
        spot->given = LESSER(left, spot->is_twin ? spot[-1].given : spot->capacity);
        left -= spot->given;
    }
    return left;
}

static int64_t deal_thinly(struct turn *turn, int64_t left)
{
    for (int64_t before = 0; left > 0 && left != before && turn->spot_count > 0;) {
        int64_t round = GREATER(left / (int64_t)turn->spot_count, 1);
        before = left;
        for (struct spot *spot = turn->spots; spot < turn->spots + turn->spot_count; spot++) {
            int64_t more = LESSER(LESSER(round, left), spot->capacity - spot->given);
            spot->given += more;
            left -= more;
        }
    }
    return left;
}

/* Moves on to the next deal in descending order. False if there is none. */
static bool deal_again(struct turn *turn, int64_t *left)
{
    int64_t to_follow = *left;
    for (size_t i = turn->spot_count; i-- > 0;) {
        struct spot *spot = &turn->spots[i];
        int64_t beyond_twins = spot->capacity_from_here - (spot->twins + 1) * spot->capacity;
        if (spot->given && to_follow < spot->twins * (spot->given - 1) + beyond_twins) {
            spot->given--;
            *left = deal(turn, i + 1, to_follow + 1);
            return true;
        }
        to_follow += spot->given;
    }
    return false;
}

static void apply(struct packing *packing, const struct turn *turn, bool undo)
{
    for (const struct spot *spot = turn->spots; spot < turn->spots + turn->spot_count; spot++) {
        if (!spot->given)
            continue;
        packing->used_bins += spot->before.is_used ? 0 : undo ? -1 : 1;
        if (undo)
            *spot->bin = spot->before;
        else
            bin_take(packing->task, spot->bin, turn->part, spot->given);
    }
}

/* Each later part must fit by itself, and the nodes that any of them could use must be enough. */
static bool has_hope(const struct packing *packing, const struct turn *from)
{
    int64_t lone_copies = 0;
    int64_t cpus = 0;
    for (const struct turn *turn = from; turn < packing->turns + packing->turn_count; turn++) {
        const struct demand_part *part = part_of(packing, turn);
        lone_copies += part->apart ? part->copies : 0;
        cpus += turn->size * part->copies;
        if (total_capacity(packing, turn->part) < part->copies)
            return false;
    }
    for (const struct bin *bin = packing->bins; bin < packing->bins + packing->bin_count; bin++) {
        lone_copies -= lone_copies > 0 && count_takers(packing, bin, from, true) > 0;
        cpus -= cpus > 0 && count_takers(packing, bin, from, false) > 0 ? bin->room.cpus : 0;
    }
    return lone_copies == 0 && cpus <= 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each chunk */
static bool solve(struct packing *packing, struct turn *turn)
{
    struct packing_task *task = packing->task;
    bool searches = packing->method == SEARCHING;
    int64_t turns_left = packing->turns + packing->turn_count - turn;
    if (turns_left == 0)
        return true;
    task->budget -= searches ? (int64_t)packing->bin_count * turns_left : 0;
    if (searches && !has_hope(packing, turn))
        return false;
    list_spots(packing, turn);
    int64_t copies = part_of(packing, turn)->copies;
    int64_t left = packing->method == SPREADING ? deal_thinly(turn, copies) : deal(turn, 0, copies);
    do {
        if (left == 0) {
            apply(packing, turn, false);
            if (packing->used_bins <= task->demand->max_nodes && solve(packing, turn + 1))
                return true;
            apply(packing, turn, true);
        }
        task->budget -= searches ? (int64_t)turn->spot_count : 0;
    } while (searches && turns_left > 1 && task->budget > 0 && deal_again(turn, &left));
    return false;
}

static bool solve_by(struct packing *packing, enum method method)
{
    packing->method = method;
    return solve(packing, packing->turns);
}

static void fill_seating(const struct packing *packing, struct seating *seating)
{
    seating->partition = packing->task->choice->partition;
    seating->piece_count = 0;
    for (const struct turn *turn = packing->turns; turn < packing->turns + packing->turn_count;
         turn++) {
        seating->pieces = xrealloc(seating->pieces, seating->piece_count + turn->spot_count,
                                   sizeof *seating->pieces);
        for (const struct spot *spot = turn->spots; spot < turn->spots + turn->spot_count; spot++)
            if (spot->given)
                seating->pieces[seating->piece_count++] =
                    bin_piece(packing->task, &spot->before, spot->bin, turn->part, spot->given);
    }
    compound_sum_pieces(seating);
    bins_round_up(packing->task, seating);
}

static void make_bins(struct packing *packing, struct candidate_list nodes)
{
    const struct pool *pool = packing->task->pool;
    bool spans = nodes.count > 1 && pool->site->switch_count > 0;
    AUTO_FREE int64_t *island_cpus =
        spans ? xcalloc(pool->site->switch_count, sizeof *island_cpus) : NULL;
    for (size_t i = 0; spans && i < nodes.count; i++)
        island_cpus[nodes.items[i]->island] += nodes.items[i]->free_cpus;
    for (size_t i = 0; i < nodes.count; i++) {
        packing->bins[i] = bin_new(packing->task, nodes.items[i]->node);
        packing->bins[i].island_cpus = spans ? island_cpus[nodes.items[i]->island] : 0;
    }
}

bool packing_fit(struct packing_task *task, struct candidate_list nodes, struct seating *seating)
{
    size_t part_count = task->demand->part_count;
    AUTO_FREE struct bin *bins = xrealloc(NULL, nodes.count, sizeof *bins);
    AUTO_FREE struct turn *turns = xcalloc(part_count, sizeof *turns);
    struct packing packing = {task, bins, nodes.count, turns, part_count};
    make_bins(&packing, nodes);
    if (!order_turns(&packing))
        return false;
    bool fits = solve_by(&packing, FILLING) ||
                (task->budget > 0 && solve_by(&packing, SEARCHING)) ||
                (task->budget <= 0 && solve_by(&packing, SPREADING));
    if (fits && seating)
        fill_seating(&packing, seating);
    for (size_t i = 0; i < part_count; i++)
        free(turns[i].spots);
    return fits;
}
