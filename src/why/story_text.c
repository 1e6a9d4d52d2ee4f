/* story_text.c - a story as plain text. Lines are not folded, so that grep finds a sentence. */
#include "why/phrases.h"
#include "why/story.h"

/* `item` is text, or has some. */
static void add_line(struct buf *out, const char *indent, const json_t *item)
{
    const char *text =
        json_string_value(json_is_object(item) ? json_object_get(item, "text") : item);
    if (text)
        buf_printf(out, "%s%s\n", indent, text);
}

static void add_lines(struct buf *out, const char *indent, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        add_line(out, indent, json_array_get(list, i));
}

static void begin_paragraph(struct buf *out, const char *heading)
{
    buf_printf(out, "%s%s%s", out->len ? "\n" : "", heading, *heading ? ":\n" : "");
}

static void add_wait(struct buf *out, const json_t *story)
{
    if (json_array_size(json_object_get(story, "reasons")) > 0)
        begin_paragraph(out, "Why");
    add_lines(out, "  - ", json_object_get(story, "reasons"));
    begin_paragraph(out, "");
    add_line(out, "", json_object_get(story, "start"));

    const json_t *advice = json_object_get(story, "advice");
    if (json_array_size(advice) > 0)
        begin_paragraph(out, "To start it sooner");
    for (size_t i = 0; i < json_array_size(advice); i++) {
        add_line(out, "  - ", json_array_get(advice, i));
        add_lines(out, "      ", json_object_get(json_array_get(advice, i), "commands"));
    }
    if (json_array_size(json_object_get(story, "notes")) > 0)
        begin_paragraph(out, "");
    add_lines(out, "", json_object_get(story, "notes"));
}

static void add_timeline(struct buf *out, const json_t *timeline)
{
    AUTO_ARENA struct arena arena = {0};
    const struct voice *voice = &(struct voice){&arena};
    begin_paragraph(out, "Timeline");
    for (size_t i = 0; i < json_array_size(timeline); i++) {
        const json_t *event = json_array_get(timeline, i);
        int64_t at_ms = json_integer_value(json_object_get(event, "at_ms"));
        add_line(out, SAY(voice, "  %s  ", phrase_clock(voice, at_ms)), event);
    }
}

void story_format(struct buf *out, const json_t *story)
{
    const json_t *array = json_object_get(story, "array");
    add_line(out, "", array);
    add_lines(out, "  ", json_object_get(array, "tasks"));
    if (!json_object_get(story, "job"))
        return;
    begin_paragraph(out, "");
    add_line(out, "", story);

    bool waits = json_object_get(story, "start") != NULL;
    if (waits)
        add_wait(out, story);
    const json_t *timeline = json_object_get(story, "timeline");
    /* Until it has run, the first line has told it all. */
    if (!waits || json_array_size(timeline) > 2)
        add_timeline(out, timeline);

    const json_t *efficiency = json_object_get(story, "efficiency");
    if (efficiency)
        begin_paragraph(out, "");
    add_line(out, "", efficiency);
    add_lines(out, "  - ", json_object_get(efficiency, "suggestions"));
}
