#include "store/place.h"

#include "store/database.h"

struct store_place store_place_at(const char *folder, const char *database)
{
    return (struct store_place){folder, database, database ? &postgres_driver : &sqlite_driver};
}
