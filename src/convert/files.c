#include "convert/files.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "convert/syntax.h"

struct reading {
    struct conf *conf;
    struct conf_lines *lines;
    const char *folder; /* of slurm.conf */
    const char *cluster;
    size_t searched; /* of the conf's lines, for the cluster's name */
    size_t bytes;
    size_t file_count;
    struct stat open[CONF_MOST_DEPTH];
    size_t depth;
};

static include_fn include;

static enum err_code read_bytes(struct reading *reading, const char *path, struct buf *text,
                                struct err *err)
{
    TRY(strcmp(path, "-") == 0 ? io_read_all(STDIN_FILENO, path, CONF_MOST_BYTES, text, err)
                               : io_read_file(path, CONF_MOST_BYTES, text, err));
    reading->bytes += text->len;
    if (reading->bytes > CONF_MOST_BYTES || ++reading->file_count > CONF_MOST_FILES)
        return err_set(err, ERR_TOO_BIG, "%s: this passes the limit of %d files or %d bytes in all",
                       path, CONF_MOST_FILES, CONF_MOST_BYTES);
    return ERR_NONE;
}

static enum err_code read_conf(struct reading *reading, const char *path, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    TRY(read_bytes(reading, path, &text, err));
    if (stat(path, &reading->open[reading->depth]))
        reading->open[reading->depth] = (struct stat){0};
    reading->depth++;
    struct source source = {reading->conf, reading->lines, path, include, reading};
    TRY(syntax_parse_conf(&source, text.data, text.len, err));
    reading->depth--;
    return ERR_NONE;
}

static bool is_open(const struct reading *reading, const struct stat *file)
{
    for (size_t i = 0; i < reading->depth; i++)
        if (reading->open[i].st_dev == file->st_dev && reading->open[i].st_ino == file->st_ino)
            return true;
    return false;
}

/* A file that was only guessed at makes no circle. */
static enum err_code read_match(struct reading *reading, const struct conf_line *line,
                                const char *path, bool is_guess, bool *found, struct err *err)
{
    struct stat file;
    if (stat(path, &file) || !S_ISREG(file.st_mode) || (is_guess && is_open(reading, &file)))
        return ERR_NONE;
    if (is_open(reading, &file))
        return conf_fail(line, err, ERR_INVALID, "%s includes itself", path);
    if (reading->depth == CONF_MOST_DEPTH)
        return conf_fail(line, err, ERR_TOO_BIG, "the includes pass the limit of %d levels",
                         CONF_MOST_DEPTH);
    *found = true;
    return read_conf(reading, arena_strdup(&reading->conf->arena, path), err);
}

static enum err_code read_matches(struct reading *reading, const struct conf_line *line,
                                  const char *folder, const char *pattern, bool is_guess,
                                  bool *found, struct err *err)
{
    AUTO_BUF struct buf whole = {0};
    for (const char *at = folder; *at; at++)
        buf_printf(&whole, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buf_add_text(&whole, pattern);
    glob_t matches = {0};
    enum err_code code = ERR_NONE;
    if (glob(buf_text(&whole), 0, NULL, &matches) == 0)
        for (size_t i = 0; !code && i < matches.gl_pathc; i++)
            code = read_match(reading, line, matches.gl_pathv[i], is_guess, found, err);
    globfree(&matches);
    return code;
}

/* With its closing slash, or empty. */
static const char *folder_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return arena_strndup(arena, path, slash ? (size_t)(slash + 1 - path) : 0);
}

static const char *cluster_so_far(struct reading *reading)
{
    const struct conf_lines *all = &reading->conf->all;
    for (; reading->searched < all->count; reading->searched++) {
        const struct conf_pair *pair = conf_find(all->items[reading->searched], "ClusterName");
        if (pair)
            reading->cluster = pair->value;
    }
    return reading->cluster;
}

/* A copy of the configuration seldom lies where its full paths say, so less and less of such a path
 * is looked for beside slurm.conf. */
static enum err_code read_included(struct reading *reading, const struct conf_line *line,
                                   const char *pattern, bool *found, struct err *err)
{
    bool is_full = *pattern == '/';
    const char *own = is_full ? "" : folder_of(&reading->conf->arena, line->file);
    TRY(read_matches(reading, line, own, pattern, false, found, err));
    if (!*found && !is_full)
        return read_matches(reading, line, reading->folder, pattern, false, found, err);
    for (const char *slash = pattern; !*found && slash; slash = strchr(slash + 1, '/')) {
        /* A bare "*.conf" would bring in whatever lies there. */
        if (strchr(slash + 1, '/') || !strpbrk(slash, "*?"))
            TRY(read_matches(reading, line, reading->folder, slash + 1, true, found, err));
    }
    return ERR_NONE;
}

static enum err_code include(void *context, const struct conf_line *line, const char *pattern,
                             struct err *err)
{
    struct reading *reading = context;
    const char *cluster = cluster_so_far(reading);
    if (strlen(pattern) >= PATH_MAX || (cluster && strlen(cluster) >= NAME_MAX))
        return conf_fail(line, err, ERR_TOO_BIG, "the name is too long");
    if (strstr(pattern, "%c") && !cluster)
        return conf_fail(line, err, ERR_INVALID, "%%c needs a ClusterName above it");
    g_auto(GStrv) pieces = g_strsplit(pattern, "%c", 0);
    g_autofree char *lower = g_ascii_strdown(cluster ? cluster : "", -1);
    g_autofree char *folded = g_strjoinv(lower, pieces);
    g_autofree char *as_written = g_strjoinv(cluster, pieces);
    bool found = false;
    TRY(read_included(reading, line, folded, &found, err));
    if (!found)
        TRY(read_included(reading, line, as_written, &found, err));
    if (!found)
        conf_note(reading->conf, line, "left out: Include %s (not found; copy it beside this file)",
                  as_written);
    return ERR_NONE;
}

static enum err_code read_beside(struct reading *reading, const char *given, const char *name,
                                 struct conf_lines *lines, struct err *err)
{
    const char *path = arena_printf(&reading->conf->arena, "%s%s", reading->folder, name);
    reading->lines = lines;
    if (!given && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return ERR_NONE;
    return read_conf(reading, given ? given : path, err);
}

static enum err_code read_accounts(struct reading *reading, const char *path,
                                   struct conf_lines *lines, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    if (!path)
        return ERR_NONE;
    TRY(read_bytes(reading, path, &text, err));
    return syntax_parse_accounts(&(struct source){reading->conf, lines, path}, text.data, text.len,
                                 err);
}

enum err_code files_read(const struct slurm_paths *paths, struct conf *conf,
                         struct slurm_files *files, struct err *err)
{
    *files = (struct slurm_files){.name = paths->main};
    struct reading reading = {conf, &files->main, folder_of(&conf->arena, paths->main)};
    TRY(read_conf(&reading, paths->main, err));
    TRY(read_beside(&reading, paths->topology, "topology.conf", &files->topology, err));
    TRY(read_beside(&reading, paths->gres, "gres.conf", &files->gres, err));
    TRY(read_accounts(&reading, paths->qos, &files->accounts, err));
    return read_accounts(&reading, paths->accounts, &files->accounts, err);
}
