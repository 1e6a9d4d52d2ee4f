/* yaml.h - a site file as a person would lay it out, from a tree of JSON values. */
#ifndef CONVERT_YAML_H
#define CONVERT_YAML_H

#include <jansson.h>

#include "base/buf.h"

/* What fits on a line is written on one. Keys keep their order, and empty lists and maps are left
 * out at the top. */
void yaml_format(struct buf *out, json_t *map);

/* These add to a map. A text that is NULL, and an amount that is not above 0, add nothing. */
void yaml_set_text(json_t *map, const char *key, const char *text);
void yaml_set_count(json_t *map, const char *key, int64_t count);
void yaml_set_size(json_t *map, const char *key, int64_t mib);
void yaml_set_time(json_t *map, const char *key, int64_t seconds);

/* The map or list under the key, which is made if there is none. `map` owns it. */
json_t *yaml_map(json_t *map, const char *key);
json_t *yaml_list(json_t *map, const char *key);

/* A list, which the caller owns. Bytes that are not UTF-8 are replaced. */
json_t *yaml_texts(char *const *items, size_t count);

#endif
