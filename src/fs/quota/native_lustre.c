/* native_lustre.c - Lustre's quotas, through lfs, which counts in KiB. */
#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "fs/quota/native.h"
#include "fs/tool.h"

enum {
    COLUMNS = 8 /* used, soft, hard and grace: of KiB, and then of files */
};

static const char *const options[] = {
    [QUOTA_RULE__SUBJECT__USER] = "-u",
    [QUOTA_RULE__SUBJECT__GROUP] = "-g",
    [QUOTA_RULE__SUBJECT__PROJECT] = "-p",
};

static const char *numeral(struct arena *arena, uint64_t number)
{
    return arena_printf(arena, "%" PRIu64, number);
}

/* "*" follows a figure that is over its limit. One in brackets is known to be wrong. */
static bool read_cell(const char *cell, uint64_t unit, uint64_t *value)
{
    if (strcmp(cell, "-") == 0)
        return true;
    if (!number_scan(&cell, value) || *value > INT64_MAX / unit)
        return false;
    *value *= unit;
    return !*cell || strcmp(cell, "*") == 0;
}

/* A long path has a line to itself, and remarks can follow the figures. */
static enum err_code read_quota(const struct native *native, const struct native_target *target,
                                struct native_quota *quota, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf out = {0};
    const char *top = native->root->path;
    TRY(tool_run(TOOL_WORDS("lfs", "quota", "-q", options[target->subject],
                            numeral(&arena, target->id), top),
                 &out, err));
    const char *row = strstr(buf_text(&out), top);
    AUTO_STRLIST struct strlist cells = {0};
    strlist_split(&cells, row ? row + strlen(top) : "", " \t\n");
    QuotaRule *limits = &quota->limits;
    if (cells.count < COLUMNS || !read_cell(cells.items[0], 1024, &quota->bytes) ||
        !read_cell(cells.items[1], 1024, &limits->soft_bytes) ||
        !read_cell(cells.items[2], 1024, &limits->bytes) ||
        !read_cell(cells.items[4], 1, &quota->files) ||
        !read_cell(cells.items[5], 1, &limits->soft_files) ||
        !read_cell(cells.items[6], 1, &limits->files))
        return err_set(err, ERR_INVALID, "lfs gave no exact figures: %.300s", buf_text(&out));
    return ERR_NONE;
}

static enum err_code set(const struct native *native, const struct native_target *target,
                         const QuotaRule *limits, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    return tool_run(
        TOOL_WORDS("lfs", "setquota", options[target->subject], numeral(&arena, target->id), "-b",
                   numeral(&arena, limits->soft_bytes / 1024), "-B",
                   numeral(&arena, limits->bytes / 1024), "-i", numeral(&arena, limits->soft_files),
                   "-I", numeral(&arena, limits->files), native->root->path),
        NULL, err);
}

static enum err_code set_grace(const struct native *native, QuotaRule__Subject subject,
                               int64_t grace_s, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    const char *seconds = numeral(&arena, (uint64_t)grace_s);
    return tool_run(TOOL_WORDS("lfs", "setquota", "-t", options[subject], "-b", seconds, "-i",
                               seconds, native->root->path),
                    NULL, err);
}

/* `lfs project -d` gives "  ID FLAG PATH". */
static enum err_code enrol(UNUSED const struct native *native, struct native_target *project,
                           struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUF struct buf out = {0};
    TRY(tool_run(TOOL_WORDS("lfs", "project", "-d", project->folder), &out, err));
    const char *at = buf_text(&out) + strspn(buf_text(&out), " ");
    uint64_t id = 0;
    if (!number_scan(&at, &id) || id > UINT32_MAX)
        return err_set(err, ERR_INVALID, "lfs's answer is not understood: %.300s", buf_text(&out));
    if (!project->id)
        project->id = (uint32_t)id;
    if (!project->id || (project->id == id && text_starts_with(at, " P")))
        return ERR_NONE;
    return tool_run(TOOL_WORDS("lfs", "project", "-p", numeral(&arena, project->id), "-s", "-r",
                               project->folder),
                    NULL, err);
}

const struct native_driver lustre_driver = {
    .tool = "lfs",
    .enrol = enrol,
    .set_grace = set_grace,
    .read = read_quota,
    .set = set,
};
