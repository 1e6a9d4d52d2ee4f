#include "fleet/inventory_columns.h"

#include <glib.h>
#include <string.h>

#include "base/buf.h"
#include "model/asset.h"

enum {
    MOST_TITLE_ROWS = 50,
    LONGEST_HEADING = 100,
};

/* Headings are in the form that `simplify` gives, between blanks. A vague one counts only if there
 * is no plain one. */
static const struct {
    const char *name;
    unsigned field;
    const char *plain;
    const char *vague;
} columns[COLUMN_COUNT] = {
    [COLUMN_NODE] = {"node", 0,
                     " node nodes nodename nodenames nodelist host hosts hostname hostnames ",
                     " name server servername machine system computer device "},
    [COLUMN_COMPONENT] = {"component", 0, " component componentname ", " part partname "},
    [COLUMN_MODEL] = {"model", ASSET_MODEL, " model modelname modelnumber modelno ",
                      " product partnumber makemodel makeandmodel "},
    [COLUMN_SERIAL] = {"serial", ASSET_SERIAL, " serial serialnumber serialno serialnum sn ",
                       " servicetag "},
    [COLUMN_VENDOR] = {"vendor", ASSET_VENDOR, " vendor ", " supplier manufacturer make "},
    [COLUMN_OWNER] = {"owner", ASSET_OWNER, " owner owners ownedby ",
                      " pi group researchgroup lab department dept condo "},
    [COLUMN_PURCHASED] = {"purchased", ASSET_PURCHASED,
                          " purchased purchase bought acquired acquisition ",
                          " warrantystart warrantystarts delivered delivery installed install ship "
                          "shipped "},
    [COLUMN_WARRANTY_ENDS] =
        {"warranty_ends", ASSET_WARRANTY_ENDS,
         " warrantyends warrantyend endwarranty warrantyexpiry warrantyexpires "
         "warrantyexpiration warrantyexp warrantyuntil warrantythrough "
         "warrantyto ",
         " warranty warrantyterm warrantyperiod warrantylength expiry expires "
         "expiration supportends supportend supportuntil endsupport "},
    [COLUMN_WARRANTY_YEARS] = {"warranty_years", 0, " warrantyyears warrantyyrs yearswarranty ",
                               ""},
    [COLUMN_WARRANTY_MONTHS] = {"warranty_months", 0, " warrantymonths monthswarranty ", ""},
    [COLUMN_EXTENDED_UNTIL] = {"extended_until", 0,
                               " extendeduntil extendedto extendedwarranty extendedwarrantyend "
                               "extendedwarrantyends warrantyextension warrantyextendedto "
                               "warrantyextendeduntil extensionend extensionends ",
                               " extension extensions extended "},
    [COLUMN_EXTENSION_REFERENCE] = {"extension_reference", 0,
                                    " extensionreference extensionref extensionpo ", ""},
    [COLUMN_RETIRES] = {"retires", ASSET_RETIRES,
                        " retires retire retirement plannedretirement decommission "
                        "decommissioning ",
                        " retired decommissioned eol endlife "},
    [COLUMN_NOTE] = {"note", ASSET_NOTE, " note notes ", " comment comments remark remarks "},
};

enum fit {
    FITS_NOT,
    FITS_VAGUELY,
    FITS_PLAINLY,
};

unsigned column_field(enum column column)
{
    return columns[column].field;
}

enum err_code column_choose(struct column_choices *choices, const char *text, struct err *err)
{
    size_t length = strcspn(text, "=");
    g_autofree char *name = g_strdelimit(g_ascii_strdown(text, (gssize)length), "-", '_');
    AUTO_BUF struct buf known = {0};
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (text[length] && g_str_equal(name, columns[column].name)) {
            choices->headings[column] = text + length + 1;
            return ERR_NONE;
        }
        buf_printf(&known, "%s%s", column ? ", " : "", columns[column].name);
    }
    return err_set(err, ERR_INVALID, "'%.60s' is not FIELD=HEADING, with one of the fields %s",
                   text, known.data);
}

/* Lower case, with only letters and digits, and none of the words that add nothing, between two
 * blanks: "Date of Purchase (dd/mm/yyyy)" gives " purchase ". The caller frees it. */
static char *simplify(const char *heading)
{
    static const char *const idle[] = {"date", "of", "on", "the", "dd", "mm", "yy", "yyyy", NULL};
    g_autofree char *lower = g_ascii_strdown(heading, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " _-./()[]#:*?&", -1);
    AUTO_BUF struct buf simple = {0};
    buf_add_char(&simple, ' ');
    for (size_t i = 0; words[i]; i++)
        if (!g_strv_contains(idle, words[i]))
            buf_add_text(&simple, words[i]);
    if (g_str_has_suffix(simple.data, "date"))
        buf_truncate(&simple, simple.len - strlen("date"));
    buf_add_char(&simple, ' ');
    return buf_take(&simple);
}

static enum fit fit_of(const char *heading, enum column column,
                       const struct column_choices *choices)
{
    for (enum column chosen = 0; chosen < COLUMN_COUNT && *heading; chosen++)
        if (choices->headings[chosen] &&
            g_ascii_strcasecmp(choices->headings[chosen], heading) == 0)
            return chosen == column ? FITS_PLAINLY : FITS_NOT;
    if (choices->headings[column] || !*heading ||
        strnlen(heading, LONGEST_HEADING) == LONGEST_HEADING)
        return FITS_NOT;
    AUTO_FREE char *simple = simplify(heading);
    if (strstr(columns[column].plain, simple))
        return FITS_PLAINLY;
    return strstr(columns[column].vague, simple) ? FITS_VAGUELY : FITS_NOT;
}

struct candidate {
    struct column_layout layout;
    size_t known;
    struct err doubt;
};

static struct candidate try_row(const char *name, const struct spreadsheet_row *row,
                                const struct column_choices *choices)
{
    struct candidate candidate = {0};
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t *position = &candidate.layout.positions[column];
        *position = COLUMN_ABSENT;
        enum fit best = FITS_NOT;
        const char *rival = NULL;
        for (size_t i = 0; i < row->count; i++) {
            enum fit fit = fit_of(row->cells[i], column, choices);
            if (fit > best)
                *position = i;
            if (fit && fit >= best)
                rival = fit == best ? row->cells[i] : NULL;
            best = GREATER(best, fit);
        }
        const char *chosen = choices->headings[column];
        candidate.known += best != FITS_NOT;
        if (rival)
            err_fill(&candidate.doubt, ERR_INVALID,
                     "%s:%u: both '%.60s' and '%.60s' could be the column %s; choose with --column "
                     "'%s=HEADING'",
                     name, row->line, row->cells[*position], rival, columns[column].name,
                     columns[column].name);
        else if (!best && chosen && *chosen)
            err_fill(&candidate.doubt, ERR_INVALID, "%s:%u: there is no column '%.60s'", name,
                     row->line, chosen);
    }
    return candidate;
}

enum err_code columns_find(const char *name, const char *text, const struct column_choices *choices,
                           struct column_layout *layout, struct err *err)
{
    struct candidate best = {.known = 1};
    for (const char *separator = ",;\t|"; *separator; separator++) {
        AUTO_ARENA struct arena arena = {0};
        struct spreadsheet top;
        /* With the wrong separator it may well fail, and with the right one it will again. */
        UNUSED enum err_code code =
            spreadsheet_split(name, text, *separator, MOST_TITLE_ROWS, &arena, &top, err);
        for (size_t i = 0; i < top.count; i++) {
            struct candidate candidate = try_row(name, &top.rows[i], choices);
            candidate.layout.separator = *separator;
            candidate.layout.header_row = i;
            if (candidate.layout.positions[COLUMN_NODE] != COLUMN_ABSENT &&
                candidate.known > best.known)
                best = candidate;
        }
    }
    if (!best.layout.separator)
        return err_set(
            err, ERR_INVALID,
            "%s has no header among its first %d rows: one needs a column of nodes and "
            "another that is known, as in 'node,warranty_ends'; name yours with --column "
            "node=HEADING",
            name, MOST_TITLE_ROWS);
    *layout = best.layout;
    *err = best.doubt;
    return err->code;
}
