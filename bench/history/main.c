/* main.c - drover-bench-history: fills a store with made-up jobs that have ended. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/number.h"
#include "base/options.h"
#include "base/say.h"
#include "invention.h"
#include "store/store.h"

enum {
    CHANGES_A_COMMIT = 100000,
    DAY_MS = 86400000,
    FIRST_UID = 100000,
    USUAL_USERS = 2000,
    USUAL_ACCOUNTS = 300,
};

struct settings {
    bool help;
    uint64_t jobs;
    uint64_t seed;
    uint64_t days;
    uint64_t days_ago;
    const char *members;
    const char *nodes;
    const char *partitions;
    const char *database;
};

static bool read_number(const char *text, uint64_t most, uint64_t *number)
{
    return number_scan(&text, number) && !*text && *number <= most;
}

static enum err_code set_number(void *settings, const struct option_spec *option, const char *value,
                                struct err *err)
{
    if (read_number(value, UINT32_MAX, (uint64_t *)((char *)settings + option->field)))
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "--%s takes a whole number, not '%.40s'", option->name, value);
}

#define FIELD(name) offsetof(struct settings, name)
static const struct option_spec options[] = {
    {"jobs", 0, "N", set_number, FIELD(jobs), "how many to add; 1000000 by default"},
    {"seed", 0, "N", set_number, FIELD(seed), "the same one gives the same jobs; 1 by default"},
    {"days", 0, "N", set_number, FIELD(days), "they span so many; 730 by default"},
    {"days-ago", 0, "N", set_number, FIELD(days_ago), "when that span ends; 0 by default"},
    {"members", 0, "FILE", option_set_text, FIELD(members),
     "lines of USER UID GID ACCOUNT [WEIGHT]; line N weighs 1/N by default; with no file, "
     "user0 to user1999 (uids from 100000) in account0 to account299"},
    {"nodes", 0, "HOSTLIST", option_set_text, FIELD(nodes), "n[1-10000] by default"},
    {"partitions", 0, "LIST", option_set_text, FIELD(partitions),
     "with commas, the busiest first; main by default"},
    {"database", 0, "STRING", option_set_text, FIELD(database),
     "libpq's connection string, for a store in PostgreSQL"},
    {"help", 'h', NULL, option_set_flag, FIELD(help), "show this help"},
};

static void add_member(GArray *members, struct member member, double weight)
{
    member.weight_so_far = weight;
    if (members->len > 0)
        member.weight_so_far +=
            g_array_index(members, struct member, members->len - 1).weight_so_far;
    g_array_append_val(members, member);
}

static void invent_members(GArray *members, struct arena *arena)
{
    for (uint32_t i = 0; i < USUAL_USERS; i++)
        add_member(members,
                   (struct member){arena_printf(arena, "user%u", i),
                                   arena_printf(arena, "account%u", i % USUAL_ACCOUNTS),
                                   FIRST_UID + i, FIRST_UID + i},
                   1.0 / (i + 1));
}

static enum err_code read_members(const char *path, GArray *members, struct arena *arena,
                                  struct err *err)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) fault = NULL;
    if (!g_file_get_contents(path, &text, NULL, &fault))
        return err_set(err, ERR_SYSTEM, "%s", fault->message);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRLIST struct strlist words = {0};
        strlist_split(&words, lines.items[i], " \t");
        uint64_t uid = 0;
        uint64_t gid = 0;
        double weight =
            words.count == 5 ? g_ascii_strtod(words.items[4], NULL) : 1 / ((double)i + 1);
        if (words.count < 4 || words.count > 5 || !read_number(words.items[1], UINT32_MAX, &uid) ||
            !read_number(words.items[2], UINT32_MAX, &gid) || !(weight > 0))
            return err_set(err, ERR_INVALID, "%s: '%.80s' is not USER UID GID ACCOUNT [WEIGHT]",
                           path, lines.items[i]);
        add_member(members,
                   (struct member){arena_strdup(arena, words.items[0]),
                                   arena_strdup(arena, words.items[3]), (uint32_t)uid,
                                   (uint32_t)gid},
                   weight);
    }
    return ERR_NONE;
}

static enum err_code fill(struct store *store, struct invention *invention, struct err *err)
{
    struct totals totals = store_totals(store);
    invention->first_id = GREATER(totals.next_job_id, 1);
    while (invention->made < invention->job_count) {
        struct changes changes = {0};
        while (changes.count < CHANGES_A_COMMIT && invention->made < invention->job_count)
            invention_add_next(invention, &changes);
        totals.next_job_id = invention->first_id + invention->made;
        changes.totals = totals;
        enum err_code code = store_commit(store, &changes, err);
        changes_free(&changes);
        TRY(code);
    }
    printf("added %" PRIu64 " jobs, from id %" PRIu64 "\n", invention->made, invention->first_id);
    return ERR_NONE;
}

static enum err_code generate(const struct settings *settings, const char *folder, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_STRLIST struct strlist nodes = {0};
    AUTO_STRLIST struct strlist partitions = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)settings->seed);
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
    if (settings->members)
        TRY(read_members(settings->members, members, &arena, err));
    else
        invent_members(members, &arena);
    TRY(hostlist_expand(settings->nodes, &nodes, err));
    strlist_split(&partitions, settings->partitions, ",");
    int64_t until_ms = clock_wall_ms() - (int64_t)settings->days_ago * DAY_MS;
    int64_t since_ms = until_ms - (int64_t)settings->days * DAY_MS;
    if (!members->len || !nodes.count || !partitions.count || since_ms <= 0)
        return err_set(err, ERR_INVALID,
                       "it needs a member, a node, a partition, and days since 1970");

    struct invention invention = {
        random, members, nodes, partitions, since_ms, until_ms, .job_count = settings->jobs};
    struct store_place place = store_place_at(folder, settings->database);
    struct store *store = NULL;
    TRY(store_open(&place, &store, err));
    enum err_code code = fill(store, &invention, err);
    store_close(store);
    return code;
}

static enum err_code run(int argc, char **argv, struct err *err)
{
    static const struct option_table table = {options, COUNT_OF(options)};
    struct settings settings = {
        .jobs = 1000000, .seed = 1, .days = 730, .nodes = "n[1-10000]", .partitions = "main"};
    int operand = 0;
    TRY(options_parse(&table, argc, argv, &settings, &operand, err));
    if (settings.help) {
        puts("Usage: drover-bench-history [OPTION...] FOLDER\n\n"
             "Adds made-up jobs that have ended to the store in FOLDER, or to a new one there.\n"
             "That is a cluster's DIR/store, whose controller must be stopped.\n"
             "Their use is not charged to fair share or to budgets.\n");
        options_print_help(&table, stdout);
        return ERR_NONE;
    }
    if (operand != argc - 1)
        return err_set(err, ERR_INVALID, "name one folder; see --help");
    return generate(&settings, argv[operand], err);
}

int main(int argc, char **argv)
{
    struct err err;
    if (!run(argc, argv, &err))
        return EXIT_SUCCESS;
    say_error("%s", err.message);
    return EXIT_FAILURE;
}
