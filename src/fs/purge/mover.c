#include "fs/purge/mover.h"

#include <errno.h>

#include "base/io.h"
#include "fs/renames.h"

enum {
    /* Past this, a file's further names wait for another purge period. */
    MOST_LINKED_FILES = 1 << 20
};

struct protected_move {
    struct move *move;
    struct protection *by_folder;
};

void moved_links_init(struct moved_links *links)
{
    for (size_t i = 0; i < MOVER_STRIPES; i++) {
        g_mutex_init(&links->stripes[i].lock);
        links->stripes[i].ctimes = (struct inode_map){.most = MOST_LINKED_FILES / MOVER_STRIPES};
    }
}

void moved_links_free(struct moved_links *links)
{
    for (size_t i = 0; i < MOVER_STRIPES; i++) {
        g_mutex_clear(&links->stripes[i].lock);
        inode_map_clear(&links->stripes[i].ctimes);
    }
}

static struct outcome failure(int error)
{
    return (struct outcome){facts_is_gone(error) || error == EDQUOT ? FATE_LEFT : FATE_FAILED,
                            error};
}

static struct outcome inspect_slot(const struct move *move, const PurgeFile *file)
{
    struct facts facts;
    if (!facts_read_afresh(move->slots, purge_file_slot(file).text, &facts))
        return (struct outcome){errno == ENOENT ? FATE_LEFT : FATE_UNWANTED};
    bool is_wanted = purge_file_matches(file, move->uid, &facts);
    return (struct outcome){is_wanted ? FATE_HELD : FATE_UNWANTED, .ctime_ns = facts.ctime_ns};
}

static struct outcome move_file(const struct move *move, int folder, const PurgeFile *file,
                                int64_t our_ctime_ns)
{
    struct facts facts;
    if (!facts_read_afresh(folder, file->name, &facts))
        return failure(errno);
    if (!purge_file_matches(file, move->uid, &facts) ||
        (facts.ctime_ns != file->ctime_ns && facts.ctime_ns != our_ctime_ns))
        return (struct outcome){FATE_LEFT};
    int refusal = run_claim(move->run, &move->run->moves, file->bytes);
    if (refusal)
        return failure(refusal);
    if (move->run->is_dry)
        return (struct outcome){FATE_HELD};
    /* A network file system may report the failure of a rename that it has made. */
    struct slot slot = purge_file_slot(file);
    int error =
        renames_into_slot(folder, file->name, file->inode, move->slots, slot.text) ? 0 : errno;
    struct outcome outcome = inspect_slot(move, file);
    if (outcome.fate != FATE_LEFT || !error || facts_is_gone(error))
        return outcome;
    return (struct outcome){FATE_FAILED, error};
}

static struct outcome move_linked_file(const struct move *move, int folder, const PurgeFile *file)
{
    struct link_stripe *stripe = &move->links->stripes[file->inode % MOVER_STRIPES];
    g_mutex_lock(&stripe->lock);
    uint64_t *ours = inode_map_at(&stripe->ctimes, file->inode);
    struct outcome outcome =
        move_file(move, folder, file, ours && *ours ? (int64_t)*ours : file->ctime_ns);
    if (ours && outcome.fate == FATE_HELD)
        *ours = (uint64_t)outcome.ctime_ns;
    g_mutex_unlock(&stripe->lock);
    return outcome;
}

static bool is_at_its_path(const struct move *move, uint32_t folder, uint64_t inode)
{
    AUTO_CLOSE int fd = purge_list_open_folder(move->run->root->fd, move->list, folder);
    struct facts facts;
    return fd >= 0 && facts_read(fd, "", &facts) && facts.inode == inode;
}

/* Had the folder been moved out of the tree, or under a protected path, its files were not ours to
 * take. */
static void undo_mistakes(const struct move *move, int folder, size_t first, size_t end)
{
    struct facts facts;
    bool has_stayed = facts_read(folder, "", &facts) &&
                      is_at_its_path(move, move->list->files[first]->folder, facts.inode);
    for (size_t i = first; i < end; i++) {
        enum fate *fate = &move->outcomes[i].fate;
        bool is_mistake = *fate == FATE_UNWANTED || (*fate == FATE_HELD && !has_stayed);
        if (!is_mistake)
            continue;
        const PurgeFile *file = move->list->files[i];
        bool is_back =
            renames_out_of_slot(move->slots, purge_file_slot(file).text, folder, file->name);
        *fate = is_back ? FATE_RETURNED : FATE_UNWANTED;
    }
}

static void move_stretch(void *context, size_t first, size_t end)
{
    const struct protected_move *moving = context;
    const struct move *move = moving->move;
    const struct run *run = move->run;
    if (run->moves.is_spent)
        return;
    uint32_t place = move->list->files[first]->folder;
    AUTO_CLOSE int folder = purge_list_open_folder(run->root->fd, move->list, place);
    int error = errno;
    bool has_moved = false;
    for (size_t i = first; i < end && !run->moves.is_spent; i++) {
        const PurgeFile *file = move->list->files[i];
        if (run_spares_file(run, STAGE_QUARANTINE, moving->by_folder[place], move->uid, file))
            continue;
        if (folder < 0)
            move->outcomes[i] = failure(error == EXDEV ? ENOENT : error);
        else if (file->links > 1)
            move->outcomes[i] = move_linked_file(move, folder, file);
        else
            move->outcomes[i] = move_file(move, folder, file, file->ctime_ns);
        has_moved |= move->outcomes[i].fate != FATE_LEFT;
    }
    if (has_moved && folder >= 0 && !run->is_dry)
        undo_mistakes(move, folder, first, end);
}

void mover_move(struct move *move)
{
    AUTO_FREE struct protection *by_folder =
        protections_of_folders(move->run->protections, move->list);
    run_share_out(move->run, move->list, move_stretch, &(struct protected_move){move, by_folder});
}

static void inspect_stretch(void *context, size_t first, size_t end)
{
    const struct move *move = context;
    uint32_t place = move->list->files[first]->folder;
    bool has_stayed = is_at_its_path(move, place, move->list->folders[place]->inode);
    for (size_t i = first; i < end; i++) {
        move->outcomes[i] = inspect_slot(move, move->list->files[i]);
        if (move->outcomes[i].fate == FATE_HELD && !has_stayed)
            move->outcomes[i].fate = FATE_UNWANTED;
    }
}

void mover_inspect(struct move *move)
{
    run_share_out(move->run, move->list, inspect_stretch, move);
}
