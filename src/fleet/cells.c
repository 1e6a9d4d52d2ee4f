#include "fleet/cells.h"

void cell_toned(struct sheet *sheet, const char *text, enum sheet_tone tone)
{
    sheet_text(sheet, text);
    sheet_tone(sheet, tone);
}

void cell_cover(struct sheet *sheet, Cover cover)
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
    cell_toned(sheet, covers[row].words, covers[row].tone);
}
