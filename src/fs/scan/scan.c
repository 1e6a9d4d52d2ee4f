/* scan.c - `drover fs scan PATH`. */
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "fs/commands.h"
#include "fs/scan/scan.h"
#include "net/people.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

enum {
    MOST_DEPTH = 16,
    ROWS_SHOWN = 20,
};

struct settings {
    struct command_line line;
    enum sheet_format format;
    const char *by;
    const char *depth;
    unsigned threads;
    bool progress;
};

static const struct option_spec options[] = {
    {"by", 0, "WHAT", option_set_text, offsetof(struct settings, by),
     "one table, in full: user, age or folder"},
    {"depth", 0, "N", option_set_text, offsetof(struct settings, depth),
     "how many levels of folders to list; by default 1"},
    SHEET_OPTIONS(struct settings),
    COMMAND_WALK_OPTIONS(struct settings),
    COMMAND_HELP_OPTION,
};

/* Each view sets the amount, and what its own columns show. */
struct row {
    const struct amount *amount;
    uint32_t uid;
    size_t band;
    const char *path;
};

static void put_band(struct sheet *sheet, size_t band)
{
    const int *days = &usage_age_days[band];
    AUTO_FREE char *words = band + 1 < USAGE_AGES ? xasprintf("%d-%d days", days[0], days[1])
                                                  : xasprintf("%d days or more", days[0]);
    sheet_text(sheet, words);
}

#define CELL(name, statement) SHEET_CELL(name, struct row, statement)

CELL(add_user, sheet_text(sheet, people_user_name(row->uid)))
CELL(add_uid, sheet_count(sheet, row->uid))
CELL(add_age, put_band(sheet, row->band))
CELL(add_from_days, sheet_count(sheet, usage_age_days[row->band]))
CELL(add_path, show_path_cell(sheet, row->path))
CELL(add_files, sheet_count(sheet, (int64_t)row->amount->files))
CELL(add_bytes, sheet_bytes(sheet, row->amount->bytes))
CELL(add_disk_bytes, sheet_bytes(sheet, row->amount->disk_bytes))

/* clang-format off */
#define AMOUNT_COLUMNS \
    {"files", "FILES", add_files}, \
    {"bytes", "SIZE", add_bytes}, \
    {"disk_bytes", "ON DISK", add_disk_bytes}
/* clang-format on */

static const struct sheet_column user_columns[] = {
    {"user", "USER", add_user},
    {"uid", NULL, add_uid},
    AMOUNT_COLUMNS,
};

static const struct sheet_column age_columns[] = {
    {"age", "UNUSED FOR", add_age},
    {"from_days", NULL, add_from_days},
    AMOUNT_COLUMNS,
};

static const struct sheet_column folder_columns[] = {
    {"path", "FOLDER", add_path},
    AMOUNT_COLUMNS,
};

static int largest_user_first(const void *a, const void *b)
{
    const struct owner_usage *left = a;
    const struct owner_usage *right = b;
    int order = COMPARE(right->amount.bytes, left->amount.bytes);
    return order ? order : COMPARE(left->id, right->id);
}

static void fill_users(struct sheet *sheet, const struct usage *usage, UNUSED const char *top)
{
    *sheet = (struct sheet)SHEET_OF(user_columns);
    GList *users = g_list_sort(g_hash_table_get_values(usage->by_user), largest_user_first);
    for (GList *at = users; at; at = at->next) {
        const struct owner_usage *user = at->data;
        sheet_add_row(sheet, &(struct row){&user->amount, .uid = user->id});
    }
    g_list_free(users);
}

static void fill_ages(struct sheet *sheet, const struct usage *usage, UNUSED const char *top)
{
    *sheet = (struct sheet)SHEET_OF(age_columns);
    for (size_t band = 0; band < USAGE_AGES; band++)
        sheet_add_row(sheet, &(struct row){&usage->by_age[band], .band = band});
}

static int largest_folder_first(const void *a, const void *b)
{
    const struct row *left = a;
    const struct row *right = b;
    int order = COMPARE(right->amount->bytes, left->amount->bytes);
    return order ? order : strcmp(left->path, right->path);
}

static const char *path_of(struct arena *arena, const struct folder_usage *folder, const char *top)
{
    const char *names[MOST_DEPTH];
    size_t count = 0;
    for (; folder->parent; folder = folder->parent)
        names[count++] = folder->name;
    AUTO_BUF struct buf path = {0};
    buf_add_text(&path, strcmp(top, "/") == 0 ? "" : top);
    while (count > 0)
        buf_printf(&path, "/%s", names[--count]);
    return arena_strdup(arena, buf_text(&path));
}

static void fill_folders(struct sheet *sheet, const struct usage *usage, const char *top)
{
    *sheet = (struct sheet)SHEET_OF(folder_columns);
    AUTO_ARENA struct arena arena = {0};
    size_t count = usage->by_folder->len - 1;
    AUTO_FREE struct row *rows = xcalloc(count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        const struct folder_usage *folder = usage->by_folder->pdata[i + 1];
        rows[i] = (struct row){&folder->amount, .path = path_of(&arena, folder, top)};
    }
    qsort(rows, count, sizeof *rows, largest_folder_first);
    for (size_t i = 0; i < count; i++)
        sheet_add_row(sheet, &rows[i]);
}

static const struct view {
    const char *name;
    const char *key;
    void (*fill)(struct sheet *sheet, const struct usage *usage, const char *top);
} views[] = {
    {"user", "by_user", fill_users},
    {"age", "by_age", fill_ages},
    {"folder", "by_folder", fill_folders},
};

static const struct figure {
    const char *key;
    const char *words; /* NULL if the first line has it */
    size_t field;
} figures[] = {
    {"files", NULL, offsetof(struct usage, total.files)},
    {"bytes", NULL, offsetof(struct usage, total.bytes)},
    {"disk_bytes", NULL, offsetof(struct usage, total.disk_bytes)},
    {"folders", "folders", offsetof(struct usage, folders)},
    {"symlinks", "symbolic links", offsetof(struct usage, symlinks)},
    {"others", "pipes, sockets and devices", offsetof(struct usage, others)},
    {"further_names", "further names of hard links", offsetof(struct usage, further_names)},
    {"mounts", "mounts, not entered", offsetof(struct usage, mounts)},
    {"unreadable", "unreadable", offsetof(struct usage, unreadable)},
};

static uint64_t value_of(const struct usage *usage, const struct figure *figure)
{
    return *(const uint64_t *)((const char *)usage + figure->field);
}

static void print_json(const struct usage *usage, const char *top)
{
    AUTO_BUF struct buf path = {0};
    show_path(&path, top);
    json_auto_t *all = json_pack("{ss}", "path", buf_text(&path));
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(all, figures[i].key,
                            json_integer((json_int_t)value_of(usage, &figures[i])));
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        AUTO_SHEET struct sheet sheet = {0};
        views[i].fill(&sheet, usage, top);
        json_object_set_new(all, views[i].key, sheet_to_json(&sheet));
    }
    AUTO_BUF struct buf text = {0};
    unicode_lay_out_json(&text, all, JSON_INDENT(2));
    puts(buf_text(&text));
}

void scan_print_text(const struct usage *usage, const char *top)
{
    AUTO_BUF struct buf text = {0};
    show_path(&text, top);
    buf_add_text(&text, ": ");
    show_files(&text, usage->total.files, usage->total.bytes);
    buf_add_text(&text, ", taking ");
    sheet_add_bytes(&text, usage->total.disk_bytes);
    buf_add_text(&text, " on disk\n");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (figures[i].words && value_of(usage, &figures[i]))
            buf_printf(&text, "  %s: %" PRIu64 "\n", figures[i].words,
                       value_of(usage, &figures[i]));
    fputs(buf_text(&text), stdout);
    for (size_t i = 0; i < COUNT_OF(views) && usage->total.files; i++) {
        AUTO_SHEET struct sheet sheet = {0};
        views[i].fill(&sheet, usage, top);
        size_t rows = sheet.cell_count / sheet.column_count;
        if (rows == 0)
            continue;
        sheet.cell_count = LESSER(rows, ROWS_SHOWN) * sheet.column_count;
        putchar('\n');
        sheet_print(&sheet, SHEET_TABLE, stdout);
        if (rows > ROWS_SHOWN)
            printf("and %zu smaller; --by %s lists them\n", rows - ROWS_SHOWN, views[i].name);
    }
}

static enum err_code choose_view(const struct settings *settings, const struct view **view,
                                 struct err *err)
{
    for (size_t i = 0; settings->by && i < COUNT_OF(views); i++)
        if (strcmp(settings->by, views[i].name) == 0)
            *view = &views[i];
    if (settings->by && !*view)
        return err_set(err, ERR_INVALID, "--by takes user, age or folder, not '%.80s'",
                       settings->by);
    if (settings->format == SHEET_CSV && !*view)
        return err_set(err, ERR_INVALID, "CSV holds one table; choose it with --by");
    return ERR_NONE;
}

static enum err_code run(const void *context, struct err *err)
{
    const struct settings *settings = context;
    const struct view *view = NULL;
    TRY(choose_view(settings, &view, err));
    int64_t depth = 1;
    if (settings->depth && number_parse(settings->depth, 0, MOST_DEPTH, &depth, err))
        return err_prefix(err, "--depth");
    AUTO_FREE char *top = xstrdup(settings->line.operands[0]);
    for (size_t length = strlen(top); length > 1 && top[length - 1] == '/';)
        top[--length] = '\0';

    struct progress progress = progress_start(settings->progress);
    struct usage_request request = {top, (size_t)depth, settings->threads, .progress = &progress};
    AUTO_USAGE struct usage usage = {0};
    enum err_code code = usage_measure(&request, &usage, err);
    progress_end(&progress);
    TRY(code);

    if (view) {
        AUTO_SHEET struct sheet sheet = {0};
        view->fill(&sheet, &usage, top);
        sheet_print(&sheet, settings->format, stdout);
    } else if (settings->format == SHEET_JSON) {
        print_json(&usage, top);
    } else {
        scan_print_text(&usage, top);
    }
    if (usage.by_folder->len > USAGE_MOST_FOLDERS)
        say_warning("only %d folders are listed; the others count in their parents",
                    USAGE_MOST_FOLDERS);
    if (usage.unreadable)
        return err_set(err, ERR_DENIED, "the figures leave out %" PRIu64 " that could not be read",
                       usage.unreadable);
    return ERR_NONE;
}

const struct command scan_command = {
    .name = "fs scan",
    .operands = "PATH",
    .summary = "show the usage under a folder, by user, age and folder",
    .purpose = "Shows the usage under a folder. It needs no cluster, follows no link, enters no\n"
               "mount, and counts a file with several names once.",
    .options = {options, COUNT_OF(options)},
    .settings_size = sizeof(struct settings),
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
