#include "store/database.h"

#include <inttypes.h>

const struct driver *database_driver(const struct store_place *place)
{
    return place->driver ? place->driver : &sqlite_driver;
}

enum err_code database_open(const struct store_place *place, enum database_use use,
                            struct database **db, struct err *err)
{
    *db = NULL;
    enum err_code code = database_driver(place)->open(place, use, db, err);
    if (code)
        database_close(db);
    return code;
}

void database_close(struct database **db)
{
    if (!*db)
        return;
    (*db)->driver->close(*db);
    free((*db)->name);
    free(*db);
    *db = NULL;
}

static enum err_code ignore(UNUSED void *context, UNUSED const struct datum *row,
                            UNUSED struct err *err)
{
    return ERR_NONE;
}

enum err_code database_select(struct database *db, struct statement query, row_fn *visit,
                              void *context, struct err *err)
{
    return db->driver->select(db, query, visit ? visit : ignore, context, err);
}

static enum err_code take_number(void *number, const struct datum *row, UNUSED struct err *err)
{
    *(int64_t *)number = row[0].number;
    return ERR_NONE;
}

enum err_code database_number(struct database *db, struct statement query, int64_t *number,
                              struct err *err)
{
    return database_select(db, query, take_number, number, err);
}

static enum err_code append_number(void *numbers, const struct datum *row, UNUSED struct err *err)
{
    g_array_append_vals(numbers, &row[0].number, 1);
    return ERR_NONE;
}

enum err_code database_numbers(struct database *db, struct statement query, GArray *numbers,
                               struct err *err)
{
    return database_select(db, query, append_number, numbers, err);
}

void row_list_free(struct row_list *list)
{
    arena_free(&list->arena);
    *list = (struct row_list){list->columns};
}

static enum err_code append_row(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct row_list *list = context;
    struct datum *copy = arena_copy(&list->arena, row, list->columns * sizeof *row);
    for (size_t i = 0; i < list->columns; i++)
        if (copy[i].is_bytes)
            copy[i].bytes.data = arena_copy(&list->arena, row[i].bytes.data, row[i].bytes.length);
    ARENA_PUSH(&list->arena, list->rows, list->count, copy);
    return ERR_NONE;
}

enum err_code database_fetch(struct database *db, struct statement query, struct row_list *list,
                             struct err *err)
{
    row_list_free(list);
    return database_select(db, query, append_row, list, err);
}

enum err_code database_check_version(const struct database *db, int64_t version, size_t known,
                                     struct err *err)
{
    if (version <= (int64_t)known)
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "%s has format version %" PRId64 ", and this Drover reads up to version %zu; "
                   "run the newer Drover that wrote it",
                   db->name, version, known);
}
