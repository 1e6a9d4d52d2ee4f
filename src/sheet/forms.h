/* forms.h - a sheet, or one value, written out in memory. */
#ifndef SHEET_FORMS_H
#define SHEET_FORMS_H

#include <jansson.h>

#include "sheet/sheet.h"

bool sheet_wants_colour(FILE *out);
void sheet_add_table(struct buf *out, const struct sheet *sheet, bool coloured);
void sheet_add_csv(struct buf *out, const struct sheet *sheet);
void sheet_add_json(struct buf *out, const struct sheet *sheet);

/* A new array of the rows, for a document that holds several sheets. */
json_t *sheet_to_json(const struct sheet *sheet);

/* As a table shows them: "1.5G", "2h05m", "2031-06-30 09:00". */
void sheet_add_bytes(struct buf *out, uint64_t bytes);
void sheet_add_seconds(struct buf *out, int64_t seconds);
void sheet_add_instant(struct buf *out, int64_t instant_ms);

/* The same as JSON, or null for 0. */
json_t *sheet_instant_json(int64_t instant_ms);

#endif
