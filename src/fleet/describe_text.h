/* describe_text.h - a cluster's description as Markdown. */
#ifndef FLEET_DESCRIBE_TEXT_H
#define FLEET_DESCRIBE_TEXT_H

#include "base/arena.h"
#include "base/buf.h"
#include "model/description.pb-c.h"

void describe_add_markdown(struct buf *out, const Description *description, struct arena *arena);

#endif
