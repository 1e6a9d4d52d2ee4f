#include "store/archive.h"

#include "base/buf.h"
#include "store/rows.h"

enum {
    PAGE_ROWS = 256
};

struct reading {
    const struct database *db;
    archive_visit_fn *visit;
    void *context;
    bool wants_more;
    size_t count;     /* in this page */
    struct buf least; /* of the names so far */
};

static enum err_code visit_row(void *context, const struct datum *row, struct err *err)
{
    struct reading *reading = context;
    if (!reading->wants_more)
        return ERR_NONE;
    TRY(rows_check_record(reading->db, row, err));
    struct bytes name = row[COLUMN_NAME].bytes;
    reading->wants_more = reading->visit(reading->context, name, row[COLUMN_BODY].bytes);
    if (++reading->count == PAGE_ROWS)
        buf_add(&reading->least, name.data, name.length);
    return ERR_NONE;
}

enum err_code archive_read(const struct store_place *place, struct archive_range range,
                           archive_visit_fn *visit, void *context, struct err *err)
{
    static const char sql[] = "SELECT " RECORD_COLUMNS " FROM records WHERE kind = $1"
                              " AND name >= $2 AND name < $3 ORDER BY name DESC LIMIT $4";
    AUTO_DATABASE struct database *db = NULL;
    TRY(database_open(place, DATABASE_READ, &db, err));
    AUTO_BUF struct buf before = {0};
    for (;;) {
        struct reading reading = {db, visit, context, true};
        enum err_code code = database_select(db,
                                             STATEMENT(sql, NUMBER(range.kind), BYTES(range.from),
                                                       BYTES(range.before), NUMBER(PAGE_ROWS)),
                                             visit_row, &reading, err);
        buf_free(&before);
        before = reading.least;
        if (code || !reading.wants_more || reading.count < PAGE_ROWS)
            return code;
        range.before = (struct bytes){before.data, before.len};
    }
}
