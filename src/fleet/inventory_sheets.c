#include "fleet/inventory_sheets.h"

#include "fleet/cells.h"

static void list_extensions(struct sheet *sheet, const Asset *asset)
{
    AUTO_BUF struct buf dates = {0};
    for (size_t i = 0; i < asset->n_extensions; i++)
        buf_printf(&dates, "%s%s", i ? "|" : "", asset->extensions[i]->until);
    sheet_text_if_any(sheet, buf_text(&dates));
}

/* Each in the place of its extension, unless none has one. */
static void list_references(struct sheet *sheet, const Asset *asset)
{
    AUTO_BUF struct buf references = {0};
    bool has_any = false;
    for (size_t i = 0; i < asset->n_extensions; i++) {
        buf_printf(&references, "%s%s", i ? "|" : "", asset->extensions[i]->reference);
        has_any |= *asset->extensions[i]->reference != '\0';
    }
    sheet_text(sheet, has_any ? buf_text(&references) : NULL);
}

static void list_flags(struct sheet *sheet, const AssetInfo *info)
{
    AUTO_BUF struct buf flags = {0};
    if (info->short_warranty)
        buf_add_text(&flags, "short warranty");
    if (info->open_faults > 0)
        buf_printf(&flags, "%sin repair", flags.len ? ", " : "");
    if (!info->in_site)
        buf_printf(&flags, "%snot in the site file", flags.len ? ", " : "");
    cell_toned(sheet, flags.data, info->in_site ? SHEET_BAD : SHEET_FAINT);
}

#define CELL(name, statement) SHEET_CELL(name, AssetInfo, statement)

CELL(add_node, sheet_text(sheet, row->asset->node))
CELL(add_component, sheet_text_if_any(sheet, row->asset->component))
CELL(add_model, sheet_text_if_any(sheet, row->asset->model))
CELL(add_owner, sheet_text_if_any(sheet, row->asset->owner))
CELL(add_owner_or_condo,
     sheet_text_if_any(sheet, *row->asset->owner ? row->asset->owner : row->condo))
CELL(add_purchased, sheet_text_if_any(sheet, row->asset->purchased))
CELL(add_covered_until, sheet_text_if_any(sheet, row->covered_until))
CELL(add_retires, sheet_text_if_any(sheet, row->asset->retires))
CELL(add_status, cell_cover(sheet, row->cover))
CELL(add_flags, list_flags(sheet, row))
CELL(add_short_warranty, sheet_flag(sheet, row->short_warranty))
CELL(add_open_faults, sheet_count(sheet, row->open_faults))
CELL(add_in_site, sheet_flag(sheet, row->in_site))
CELL(add_condo, sheet_text_if_any(sheet, row->condo))
CELL(add_serial, sheet_text_if_any(sheet, row->asset->serial))
CELL(add_vendor, sheet_text_if_any(sheet, row->asset->vendor))
CELL(add_warranty_ends, sheet_text_if_any(sheet, row->asset->warranty_ends))
CELL(add_extended_until, list_extensions(sheet, row->asset))
CELL(add_extension_reference, list_references(sheet, row->asset))
CELL(add_note, sheet_text_if_any(sheet, row->asset->note))

static const struct sheet_column listed[] = {
    {"node", "NODE", add_node},
    {"component", "COMPONENT", add_component},
    {"model", "MODEL", add_model},
    {"owner", "OWNER", add_owner_or_condo},
    {"purchased", "PURCHASED", add_purchased},
    {"covered_until", "COVERED UNTIL", add_covered_until},
    {"retires", "RETIRES", add_retires},
    {"status", "STATUS", add_status},
    {"flags", "FLAGS", add_flags},
    {"short_warranty", NULL, add_short_warranty},
    {"open_faults", NULL, add_open_faults},
    {"in_site", NULL, add_in_site},
    {"condo", NULL, add_condo},
    {"serial", NULL, add_serial},
    {"vendor", NULL, add_vendor},
    {"warranty_ends", NULL, add_warranty_ends},
    {"extended_until", NULL, add_extended_until},
    {"extension_reference", NULL, add_extension_reference},
    {"note", NULL, add_note},
};

static const struct sheet_column exported[] = {
    {"node", NULL, add_node},
    {"component", NULL, add_component},
    {"model", NULL, add_model},
    {"serial", NULL, add_serial},
    {"vendor", NULL, add_vendor},
    {"owner", NULL, add_owner},
    {"purchased", NULL, add_purchased},
    {"warranty_ends", NULL, add_warranty_ends},
    {"retires", NULL, add_retires},
    {"note", NULL, add_note},
    {"extended_until", NULL, add_extended_until},
    {"extension_reference", NULL, add_extension_reference},
};

struct sheet inventory_listing(void)
{
    return (struct sheet){listed, COUNT_OF(listed), "Nothing in the inventory matches."};
}

struct sheet inventory_export(void)
{
    return (struct sheet)SHEET_OF(exported);
}
