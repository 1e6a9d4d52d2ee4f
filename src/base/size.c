#include "base/size.h"

#include <ctype.h>
#include <string.h>

#include "base/number.h"

static const char units[] = "KMGTP";

/* In pebibytes. Larger ones are refused, so that sums over a cluster cannot overflow. */
enum {
    LARGEST_OF_A_NODE = 1,
    LARGEST_OF_STORAGE = 1000,
};

static enum err_code parse(const char *text, char bare_unit, unsigned largest_pib, uint64_t *mib,
                           struct err *err)
{
    const char *at = text;
    long double amount = 0;
    bool sound = number_scan_decimal(&at, &amount);
    at += strspn(at, " ");
    if (sound && !*at && !bare_unit)
        return err_set(err, ERR_INVALID, "'%.40s' needs a unit, as in %.40sM or %.40sG", text, text,
                       text);

    int letter = *at ? toupper((unsigned char)*at++) : bare_unit;
    const char *unit = letter ? strchr(units, letter) : NULL;
    if (!sound || !unit || (*at && strcasecmp(at, "B") != 0 && strcasecmp(at, "iB") != 0))
        return err_set(err, ERR_INVALID, "'%.60s' is not a size such as 500M, 48G or 1.5T", text);

    amount = amount / 1024 * (long double)(UINT64_C(1) << 10 * (unit - units));
    if (amount > (uint64_t)largest_pib << 30)
        return err_set(err, ERR_TOO_BIG, "'%.60s' is larger than the limit of %uP", text,
                       largest_pib);
    *mib = (uint64_t)amount + ((long double)(uint64_t)amount < amount);
    return ERR_NONE;
}

enum err_code size_parse(const char *text, char bare_unit, uint64_t *mib, struct err *err)
{
    return parse(text, bare_unit, LARGEST_OF_A_NODE, mib, err);
}

enum err_code size_parse_storage(const char *text, uint64_t *mib, struct err *err)
{
    return parse(text, 0, LARGEST_OF_STORAGE, mib, err);
}

void size_format(struct buf *out, uint64_t mib)
{
    const char *unit = units + 1;
    for (; mib > 0 && mib % 1024 == 0 && unit[1]; unit++)
        mib /= 1024;
    number_format(out, mib, 0);
    buf_add_char(out, *unit);
}
