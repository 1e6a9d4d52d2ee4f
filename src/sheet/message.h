/* message.h - a protobuf message as JSON, with its fields under their own names.
 *
 * Text is made safe for a terminal, and bytes are in hexadecimal. The caller owns the results.
 */
#ifndef SHEET_MESSAGE_H
#define SHEET_MESSAGE_H

#include <jansson.h>

/* All but absent messages. */
json_t *message_to_json(const void *message);

/* Without lists and empty text too. */
json_t *message_to_brief_json(const void *message);

json_t *message_text_json(const char *text);

#endif
