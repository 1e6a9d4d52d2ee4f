#include "fleet/inventory_sheets.h"

#include "model/asset.h"

void inventory_add_cover(struct sheet *sheet, Cover cover)
{
    static const struct {
        const char *words;
        enum sheet_tone tone;
    } covers[] = {
        [COVER__COVER_UNKNOWN] = {"unknown", SHEET_FAINT},
        [COVER__COVER_WARRANTY] = {"warranty", SHEET_GOOD},
        [COVER__COVER_BEST_EFFORT] = {"best effort", SHEET_WARNING},
        [COVER__COVER_RETIRED] = {"retired", SHEET_FAINT},
    };
    size_t row = (size_t)cover < COUNT_OF(covers) ? cover : COVER__COVER_UNKNOWN;
    sheet_text(sheet, covers[row].words);
    sheet_tone(sheet, covers[row].tone);
}

/* Two cells: the dates, and their references. */
static void add_extensions(struct sheet *sheet, const Asset *asset)
{
    AUTO_BUF struct buf dates = {0};
    AUTO_BUF struct buf references = {0};
    bool has_references = false;
    for (size_t i = 0; i < asset->n_extensions; i++) {
        buf_printf(&dates, "%s%s", i ? "|" : "", asset->extensions[i]->until);
        buf_printf(&references, "%s%s", i ? "|" : "", asset->extensions[i]->reference);
        has_references |= *asset->extensions[i]->reference != '\0';
    }
    sheet_text_if_any(sheet, buf_text(&dates));
    sheet_text_if_any(sheet, has_references ? buf_text(&references) : "");
}

struct sheet inventory_listing(void)
{
    static const struct sheet_column columns[] = {
        {"node", "NODE"},
        {"component", "COMPONENT"},
        {"model", "MODEL"},
        {"owner", "OWNER"},
        {"purchased", "PURCHASED"},
        {"covered_until", "COVERED UNTIL"},
        {"retires", "RETIRES"},
        {"status", "STATUS"},
        {"flags", "FLAGS"},
        {"short_warranty"},
        {"open_faults"},
        {"in_site"},
        {"condo"},
        {"serial"},
        {"vendor"},
        {"warranty_ends"},
        {"extended_until"},
        {"extension_reference"},
        {"note"},
    };
    struct sheet sheet = SHEET_OF(columns);
    sheet.if_empty = "Nothing in the inventory matches.";
    return sheet;
}

static void add_flags(struct sheet *sheet, const AssetInfo *info)
{
    AUTO_BUF struct buf flags = {0};
    if (info->short_warranty)
        buf_add_text(&flags, "short warranty");
    if (info->open_faults > 0)
        buf_printf(&flags, "%sin repair", flags.len ? ", " : "");
    if (!info->in_site)
        buf_printf(&flags, "%snot in the site file", flags.len ? ", " : "");
    sheet_text_if_any(sheet, buf_text(&flags));
    sheet_tone(sheet, info->in_site ? SHEET_BAD : SHEET_FAINT);
}

void inventory_add_listed(struct sheet *sheet, const AssetInfo *info)
{
    const Asset *asset = info->asset;
    sheet_text(sheet, asset->node);
    sheet_text_if_any(sheet, asset->component);
    sheet_text_if_any(sheet, asset->model);
    sheet_text_if_any(sheet, *asset->owner ? asset->owner : info->condo);
    sheet_text_if_any(sheet, asset->purchased);
    sheet_text_if_any(sheet, info->covered_until);
    sheet_text_if_any(sheet, asset->retires);
    inventory_add_cover(sheet, info->cover);
    add_flags(sheet, info);
    sheet_flag(sheet, info->short_warranty);
    sheet_count(sheet, info->open_faults);
    sheet_flag(sheet, info->in_site);
    sheet_text_if_any(sheet, info->condo);
    sheet_text_if_any(sheet, asset->serial);
    sheet_text_if_any(sheet, asset->vendor);
    sheet_text_if_any(sheet, asset->warranty_ends);
    add_extensions(sheet, asset);
    sheet_text_if_any(sheet, asset->note);
}

struct sheet inventory_export(void)
{
    static const struct sheet_column columns[] = {
        {"node"},    {"component"}, {"model"},          {"serial"},
        {"vendor"},  {"owner"},     {"purchased"},      {"warranty_ends"},
        {"retires"}, {"note"},      {"extended_until"}, {"extension_reference"},
    };
    return (struct sheet)SHEET_OF(columns);
}

void inventory_add_exported(struct sheet *sheet, const Asset *asset)
{
    sheet_text(sheet, asset->node);
    sheet_text_if_any(sheet, asset->component);
    ASSET_FOR_EACH_FIELD (field)
        sheet_text_if_any(sheet, asset_get(asset, field));
    add_extensions(sheet, asset);
}
