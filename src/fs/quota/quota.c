/* quota.c - `drover quota`, and `drover fs count NAME`, which gives it its figures. */
#include <string.h>
#include <unistd.h>

#include "fs/cluster.h"
#include "fs/commands.h"
#include "fs/quota/counting.h"
#include "fs/service.h"
#include "model/quota.h"
#include "net/people.h"

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *user;
    bool everyone;
    bool recounts;
    unsigned threads;
    bool progress;
};

static const struct sheet_column columns[] = {
    {"filesystem", "FILE SYSTEM"},
    {"path"},
    {"kind", "FOR"},
    {"name", "NAME"},
    {"bytes", "USED"},
    {"soft_bytes", "SOFT"},
    {"hard_bytes", "LIMIT"},
    {"files", "FILES"},
    {"soft_files", "SOFT"},
    {"hard_files", "LIMIT"},
    {"state", "STATE"},
    {"grace_end", "GRACE ENDS"},
    {"holds_jobs"},
    {"counted", "COUNTED"},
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

static void add_figure(struct sheet *sheet, bool is_known, bool is_bytes, uint64_t value)
{
    if (!is_known)
        sheet_nothing(sheet);
    else if (is_bytes)
        sheet_bytes(sheet, value);
    else
        sheet_count(sheet, (int64_t)value);
}

static void add_row(struct sheet *sheet, const FileSystem *filesystem, const Space *space)
{
    static const QuotaRule no_limits = QUOTA_RULE__INIT;
    const QuotaRule *rule = quota_find_rule(filesystem, space);
    rule = rule ? rule : &no_limits;
    sheet_text(sheet, filesystem->name);
    sheet_text(sheet, *space->path ? space->path : filesystem->path);
    sheet_text(sheet, quota_subject_name(space->subject));
    sheet_text(sheet, space->name);
    add_figure(sheet, space->at_ms, true, space->bytes);
    add_figure(sheet, rule->soft_bytes, true, rule->soft_bytes);
    add_figure(sheet, rule->bytes, true, rule->bytes);
    add_figure(sheet, space->at_ms, false, space->files);
    add_figure(sheet, rule->soft_files, false, rule->soft_files);
    add_figure(sheet, rule->files, false, rule->files);
    size_t standing = LESSER((size_t)space->standing, COUNT_OF(standings) - 1);
    sheet_text(sheet, space->at_ms ? standings[standing].words : "none counted");
    sheet_tone(sheet, space->at_ms ? standings[standing].tone : SHEET_FAINT);
    sheet_instant(sheet, space->standing ? space->grace_end_ms : 0);
    sheet_flag(sheet, holds_jobs(space));
    sheet_instant(sheet, space->at_ms);
}

static int by_kind_and_name(const void *a, const void *b)
{
    const Space *left = *(Space *const *)a;
    const Space *right = *(Space *const *)b;
    int order = COMPARE(left->subject, right->subject);
    return order ? order : strcmp(left->name, right->name);
}

/* A person has a row for each file system, counted or not. True if any of the rows holds jobs. */
static bool add_rows(struct sheet *sheet, const FileSystem *filesystem, const SpaceList *list,
                     const Owner *person)
{
    Space uncounted = SPACE__INIT;
    const Space *own = &uncounted;
    bool holds = false;
    for (size_t i = 0; person && i < list->n_spaces; i++) {
        const Space *space = list->spaces[i];
        if (space->subject == QUOTA_RULE__SUBJECT__USER && space->id == person->uid &&
            strcmp(space->filesystem, filesystem->name) == 0)
            own = NULL;
    }
    if (person && own) {
        uncounted.id = person->uid;
        uncounted.name = person->user_name;
        add_row(sheet, filesystem, own);
    }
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

static const struct option_spec show_options[] = {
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
    .options = {show_options, COUNT_OF(show_options)},
    .settings_size = sizeof(struct settings),
    .most_operands = 1,
    .run = show,
};

static enum err_code count(const void *context, struct err *err)
{
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = {0};
    FileSystem *filesystem = NULL;
    TRY(cluster_get_filesystem(settings->line.operands[0], &arena, &filesystem, err));
    struct progress progress = progress_start(settings->progress);
    return count_filesystem(filesystem, settings->threads, &progress, err);
}

static const struct option_spec count_options[] = {
    COMMAND_WALK_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

const struct command count_command = {
    .name = "fs count",
    .operands = "NAME",
    .summary = "record everyone's usage of a file system, and apply its quotas",
    .purpose = "Sets and reads the file system's own quotas, or scans it where it has none, and\n"
               "records the figures that 'drover quota' shows and that hold jobs.",
    .options = {count_options, COUNT_OF(count_options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = count,
};
