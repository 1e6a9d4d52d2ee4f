/* quota.c - `drover quota`. */
#include <string.h>
#include <unistd.h>

#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/service.h"
#include "fs/show.h"
#include "model/quota.h"
#include "net/people.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *user;
    bool everyone;
    bool recounts;
};

struct row {
    const FileSystem *filesystem;
    const Space *space;
    const QuotaRule *rule; /* never NULL */
};

static const struct {
    const char *words;
    enum sheet_tone tone;
} standings[] = {
    [STANDING__WITHIN_QUOTA] = {"ok", SHEET_GOOD},
    [STANDING__IN_GRACE] = {"in grace", SHEET_WARNING},
    [STANDING__GRACE_ENDED] = {"grace ended", SHEET_BAD},
    [STANDING__OVER_HARD_LIMIT] = {"over limit", SHEET_BAD},
};

static bool holds_jobs(const Space *space)
{
    return !space->is_native && space->standing > STANDING__IN_GRACE;
}

static void put_bytes(struct sheet *sheet, const Space *space)
{
    if (space->at_ms)
        sheet_bytes(sheet, space->bytes);
    else
        sheet_nothing(sheet);
}

static void put_files(struct sheet *sheet, const Space *space)
{
    if (space->at_ms)
        sheet_count(sheet, (int64_t)space->files);
    else
        sheet_nothing(sheet);
}

static void put_state(struct sheet *sheet, const Space *space)
{
    size_t standing = LESSER((size_t)space->standing, COUNT_OF(standings) - 1);
    sheet_text(sheet, space->at_ms ? standings[standing].words : "none counted");
    sheet_tone(sheet, space->at_ms ? standings[standing].tone : SHEET_FAINT);
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_filesystem, sheet_text(sheet, row->filesystem->name))
CELL(add_path, sheet_text(sheet, *row->space->path ? row->space->path : row->filesystem->path))
CELL(add_kind, sheet_text(sheet, quota_subject_name(row->space->subject)))
CELL(add_name, sheet_text(sheet, row->space->name))
CELL(add_bytes, put_bytes(sheet, row->space))
CELL(add_soft_bytes, show_bytes_if_any(sheet, row->rule->soft_bytes))
CELL(add_hard_bytes, show_bytes_if_any(sheet, row->rule->bytes))
CELL(add_files, put_files(sheet, row->space))
CELL(add_soft_files, show_count_if_any(sheet, row->rule->soft_files))
CELL(add_hard_files, show_count_if_any(sheet, row->rule->files))
CELL(add_state, put_state(sheet, row->space))
CELL(add_grace_end, sheet_instant(sheet, row->space->standing ? row->space->grace_end_ms : 0))
CELL(add_holds_jobs, sheet_flag(sheet, holds_jobs(row->space)))
CELL(add_counted, sheet_instant(sheet, row->space->at_ms))

static const struct sheet_column columns[] = {
    {"filesystem", "FILE SYSTEM", add_filesystem},
    {"path", NULL, add_path},
    {"kind", "FOR", add_kind},
    {"name", "NAME", add_name},
    {"bytes", "USED", add_bytes},
    {"soft_bytes", "SOFT", add_soft_bytes},
    {"hard_bytes", "LIMIT", add_hard_bytes},
    {"files", "FILES", add_files},
    {"soft_files", "SOFT", add_soft_files},
    {"hard_files", "LIMIT", add_hard_files},
    {"state", "STATE", add_state},
    {"grace_end", "GRACE ENDS", add_grace_end},
    {"holds_jobs", NULL, add_holds_jobs},
    {"counted", "COUNTED", add_counted},
};

static void add_row(struct sheet *sheet, const FileSystem *filesystem, const Space *space)
{
    static const QuotaRule no_limits = QUOTA_RULE__INIT;
    const QuotaRule *rule = quota_find_rule(filesystem, space);
    sheet_add_row(sheet, &(struct row){filesystem, space, rule ? rule : &no_limits});
}

static int by_kind_and_name(const void *a, const void *b)
{
    const Space *left = *(Space *const *)a;
    const Space *right = *(Space *const *)b;
    int order = COMPARE(left->subject, right->subject);
    return order ? order : strcmp(left->name, right->name);
}

static bool was_counted(const Owner *person, const FileSystem *filesystem, const SpaceList *list)
{
    for (size_t i = 0; i < list->n_spaces; i++) {
        const Space *space = list->spaces[i];
        if (space->subject == QUOTA_RULE__SUBJECT__USER && space->id == person->uid &&
            strcmp(space->filesystem, filesystem->name) == 0)
            return true;
    }
    return false;
}

/* A person has a row for each file system, counted or not. True if any of the rows holds jobs. */
static bool add_rows(struct sheet *sheet, const FileSystem *filesystem, const SpaceList *list,
                     const Owner *person)
{
    if (person && !was_counted(person, filesystem, list)) {
        Space uncounted = SPACE__INIT;
        uncounted.id = person->uid;
        uncounted.name = person->user_name;
        add_row(sheet, filesystem, &uncounted);
    }
    bool holds = false;
    for (size_t i = 0; i < list->n_spaces; i++) {
        if (strcmp(list->spaces[i]->filesystem, filesystem->name) != 0)
            continue;
        add_row(sheet, filesystem, list->spaces[i]);
        holds |= holds_jobs(list->spaces[i]);
    }
    return holds;
}

static void keep_those_of(SpaceList *list, Owner *person, struct arena *arena)
{
    AUTO_STRLIST struct strlist groups = {0};
    people_groups_of(person->user_name, &groups);
    person->gid = UINT32_MAX;
    struct err unknown;
    for (size_t i = 0; i < groups.count; i++)
        if (!people_parse_group(groups.items[i], &person->gid, &unknown))
            ARENA_PUSH(arena, person->groups, person->n_groups, person->gid);
    size_t kept = 0;
    for (size_t i = 0; i < list->n_spaces; i++)
        if (quota_concerns(list->spaces[i], person))
            list->spaces[kept++] = list->spaces[i];
    list->n_spaces = kept;
}

/* One file system's trouble does not keep the others from being counted. */
static size_t recount(const FileSystemList *all, const SpaceList *list)
{
    size_t failures = 0;
    for (size_t i = 0; i < all->n_filesystems; i++) {
        FsRequest request = FS_REQUEST__INIT;
        request.kind = FS_REQUEST__KIND__RECOUNT;
        request.filesystem = all->filesystems[i]->name;
        bool is_due = false;
        for (size_t k = 0; k < list->n_spaces; k++)
            is_due |= (list->spaces[k]->standing || list->spaces[k]->is_native) &&
                      strcmp(list->spaces[k]->filesystem, request.filesystem) == 0;
        struct err err;
        if (is_due && service_ask(&request, NULL, NULL, &err)) {
            say_warning("%s: %s", request.filesystem, err.message);
            failures++;
        }
    }
    return failures;
}

static enum err_code show(const void *context, struct err *err)
{
    const struct settings *settings = context;
    if (settings->everyone + settings->recounts + (settings->user != NULL) > 1)
        return err_set(err, ERR_INVALID, "give only one of --all, --user and --recount");
    AUTO_ARENA struct arena arena = {0};
    Owner person = OWNER__INIT;
    person.uid = getuid();
    if (settings->user)
        TRY(people_parse_user(settings->user, &person.uid, err));
    person.user_name = arena_strdup(&arena, people_user_name(person.uid));
    FileSystemList *all = NULL;
    FileSystem *only = NULL;
    TRY(cluster_list_filesystems(&arena, &all, err));
    if (settings->line.operand_count)
        TRY(cluster_pick_filesystem(all, settings->line.operands[0], &only, err));
    const char *name = only ? only->name : "";
    bool of_others = settings->everyone || person.uid != getuid();
    SpaceList *list = NULL;
    TRY(cluster_list_space(name, of_others, &arena, &list, err));
    size_t failures = settings->recounts ? recount(all, list) : 0;
    if (settings->recounts)
        TRY(cluster_list_space(name, false, &arena, &list, err));
    if (of_others && !settings->everyone)
        keep_those_of(list, &person, &arena);
    if (list->n_spaces)
        qsort(list->spaces, list->n_spaces, sizeof(Space *), by_kind_and_name);

    AUTO_SHEET struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = all->n_filesystems ? "Nothing has been counted."
                                        : "The site file declares no file systems.";
    bool holds = false;
    for (size_t i = 0; i < all->n_filesystems; i++)
        if (!only || only == all->filesystems[i])
            holds |=
                add_rows(&sheet, all->filesystems[i], list, settings->everyone ? NULL : &person);
    sheet_print(&sheet, settings->format, stdout);
    if (holds && !of_others && settings->format == SHEET_TABLE)
        puts("\nYour jobs that need a file system wait while you are over its quota.\n"
             "Delete or move files, then run: drover quota --recount");
    return failures ? err_set(err, ERR_TRY_LATER, "not all was counted again") : ERR_NONE;
}

static const struct option_spec options[] = {
    {"recount", 0, NULL, option_set_flag, offsetof(struct settings, recounts),
     "first count again what is over a limit, so that waiting jobs can start"},
    {"user", 'u', "USER", option_set_text, offsetof(struct settings, user),
     "another user's; for administrators"},
    {"all", 'a', NULL, option_set_flag, offsetof(struct settings, everyone),
     "everyone's; for administrators"},
    SHEET_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command quota_command = {
    .name = "quota",
    .operands = "[NAME]",
    .purpose =
        "Shows what you, your groups and your projects hold on each file system, or on one,\n"
        "and the limits.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = show,
};
