/* story.h - all that `drover why` has to tell of a job. It is one JSON document, whose keys are in
 * docs/why.md, and the plain text is made from that.
 */
#ifndef WHY_STORY_H
#define WHY_STORY_H

#include <jansson.h>

#include "base/buf.h"
#include "model/call.pb-c.h"

/* `history` has every attempt of what was named, with its steps, and at least one job unless the
 * explanation has. The caller owns the result. */
json_t *story_new(const JobRef *named, const Explanation *explanation, const JobList *history);

void story_format(struct buf *out, const json_t *story);

#endif
