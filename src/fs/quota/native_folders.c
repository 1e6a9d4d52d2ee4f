/* native_folders.c - MooseFS's and WEKA's quotas, which are on folders, through their tools. */
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "fs/quota/native.h"
#include "fs/tool.h"

/* A row is " length   |   USED |   SOFT |   HARD |", with "-" for no limit. */
static bool read_moosefs_row(const char *output, const char *title, uint64_t *const cells[3])
{
    const char *at = strstr(output, title);
    for (size_t i = 0; i < 3; i++) {
        if (!at || !(at = strchr(at, '|')))
            return false;
        at += 1 + strspn(at + 1, " ");
        if ((i == 0 || *at != '-') && !number_scan(&at, cells[i]))
            return false;
    }
    return true;
}

/* "length" is the sum of the files' sizes, whatever their number of copies. */
static enum err_code read_moosefs(UNUSED const struct native *native,
                                  const struct native_target *target, struct native_quota *quota,
                                  struct err *err)
{
    static const char grace_title[] = "grace period: ";
    AUTO_BUF struct buf out = {0};
    TRY(tool_run(TOOL_WORDS("mfsgetquota", "-n", target->folder), &out, err));
    QuotaRule *limits = &quota->limits;
    if (!read_moosefs_row(buf_text(&out), "\n inodes ",
                          (uint64_t *[]){&quota->files, &limits->soft_files, &limits->files}) ||
        !read_moosefs_row(buf_text(&out), "\n length ",
                          (uint64_t *[]){&quota->bytes, &limits->soft_bytes, &limits->bytes}))
        return err_set(err, ERR_INVALID, "mfsgetquota's answer is not understood: %.300s",
                       buf_text(&out));
    const char *grace = strstr(buf_text(&out), grace_title);
    limits->grace_s = grace ? strtoll(grace + strlen(grace_title), NULL, 10) : 0;
    return ERR_NONE;
}

static enum err_code set_moosefs(UNUSED const struct native *native,
                                 const struct native_target *target, const QuotaRule *limits,
                                 struct err *err)
{
    const struct {
        const char *option;
        uint64_t value;
    } all[] = {{"-L", limits->bytes},
               {"-l", limits->soft_bytes},
               {"-I", limits->files},
               {"-i", limits->soft_files}};
    AUTO_STRLIST struct strlist setting = {0};
    AUTO_STRLIST struct strlist clearing = {0};
    strlist_add(&setting, "mfssetquota");
    strlist_add(&clearing, "mfsdelquota");
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        strlist_add(all[i].value ? &setting : &clearing, all[i].option);
        if (all[i].value)
            strlist_adopt(&setting, xasprintf("%" PRIu64, all[i].value));
    }
    if (setting.count > 1)
        strlist_adopt(&setting, xasprintf("-p%" PRId64, limits->grace_s));
    struct strlist *commands[] = {&setting, &clearing};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i]->count == 1)
            continue;
        strlist_add(commands[i], target->folder);
        TRY(tool_run((const char *const *)commands[i]->items, NULL, err));
    }
    return ERR_NONE;
}

const struct native_driver moosefs_driver = {
    .tool = "mfsgetquota",
    .is_by_folder = true,
    .read = read_moosefs,
    .set = set_moosefs,
};

/* Numbers are read as reals, since "no limit" can be more than a JSON integer of ours holds. */
static uint64_t weka_number(const json_t *row, const char *key)
{
    double value = json_number_value(json_object_get(row, key));
    return value > 0 && value < (double)INT64_MAX ? (uint64_t)value : 0;
}

/* A folder that has no quota has no row. */
static enum err_code read_weka(UNUSED const struct native *native,
                               const struct native_target *target, struct native_quota *quota,
                               struct err *err)
{
    AUTO_BUF struct buf out = {0};
    TRY(tool_run(TOOL_WORDS("weka", "fs", "quota", "list", "--path", target->folder, "--all",
                            "--raw-units", "--json"),
                 &out, err));
    json_auto_t *rows = json_loads(buf_text(&out), JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *row = json_array_get(rows, 0);
    if (!json_is_array(rows) || (row && !json_is_number(json_object_get(row, "total_bytes"))))
        return err_set(err, ERR_INVALID, "weka's answer is not understood: %.300s", buf_text(&out));
    quota->bytes = weka_number(row, "total_bytes");
    quota->limits.bytes = weka_number(row, "hard_limit_bytes");
    quota->limits.soft_bytes = weka_number(row, "soft_limit_bytes");
    quota->limits.grace_s = (int64_t)weka_number(row, "grace_seconds");
    return ERR_NONE;
}

static enum err_code set_weka(UNUSED const struct native *native,
                              const struct native_target *target, const QuotaRule *limits,
                              struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    return tool_run(TOOL_WORDS("weka", "fs", "quota", "set", target->folder, "--soft",
                               arena_printf(&arena, "%" PRIu64 "B", limits->soft_bytes), "--hard",
                               arena_printf(&arena, "%" PRIu64 "B", limits->bytes), "--grace",
                               arena_printf(&arena, "%" PRId64 "s", limits->grace_s)),
                    NULL, err);
}

const struct native_driver weka_driver = {
    .tool = "weka",
    .is_by_folder = true,
    .ignores_files = true,
    .read = read_weka,
    .set = set_weka,
};
