#include "core/jobs/particulars.h"

#include <lz4.h>
#include <string.h>

#include "model/wire.h"
#include "model/wire_fields.h"

enum {
    NAME_FIELD = 1, /* of a JobRequest */
    BATCH_FIELD = 3,
    COMMENT_FIELD = 12,

    /* A batch that compresses worse than this is the next sample, but seldom enough that samples
     * cost little even if no two jobs are alike. */
    POORLY_COMPRESSED_BYTES = 96,
    FEWEST_USES = 32,
};

struct sample {
    uint32_t references;
    int length;
    char bytes[];
};

struct particulars {
    struct held_payload payload;
    struct sample *sample; /* NULL if there is no batch */
    uint32_t references;
    int batch_length;
    int compressed_length; /* 0 if the batch is the sample */
    char text[];           /* the name and the comment, each with a NUL, and the compressed batch */
};

static void release_sample(struct sample *sample)
{
    if (sample && --sample->references == 0)
        free(sample);
}

void batch_history_free(struct batch_history *history)
{
    release_sample(history->sample);
}

static void take_sample(struct batch_history *history, struct bytes batch)
{
    release_sample(history->sample);
    *history = (struct batch_history){xmalloc(sizeof *history->sample + batch.length)};
    *history->sample = (struct sample){1, (int)batch.length};
    memcpy(history->sample->bytes, batch.data, batch.length);
}

/* Appends nothing if the batch is the history's sample, or becomes it. */
static void compress(struct buf *out, struct bytes batch, struct batch_history *history)
{
    if (!history->sample)
        take_sample(history, batch);
    const struct sample *sample = history->sample;
    history->uses++;
    if (batch.length == (size_t)sample->length &&
        memcmp(batch.data, sample->bytes, batch.length) == 0)
        return;
    LZ4_stream_t stream;
    LZ4_loadDict(&stream, sample->bytes, sample->length);
    int most = LZ4_compressBound((int)batch.length);
    int length = LZ4_compress_fast_continue(&stream, batch.data, buf_extend(out, (size_t)most),
                                            (int)batch.length, most, 1);
    bool is_next_sample = length > POORLY_COMPRESSED_BYTES && history->uses > FEWEST_USES;
    buf_truncate(out, is_next_sample ? 0 : (size_t)length);
    if (is_next_sample)
        take_sample(history, batch);
}

/* As C sees it, since that is how it would be unpacked. */
static struct bytes text_of(struct bytes field)
{
    return field.data ? (struct bytes){field.data, strnlen(field.data, field.length)}
                      : (struct bytes){"", 0};
}

static char *put_text(char *to, struct bytes text)
{
    to = mempcpy(to, text.data, text.length);
    *to = '\0';
    return to + 1;
}

struct particulars *particulars_new(struct bytes request, struct held_payload payload,
                                    struct batch_history *history, struct buf *shared)
{
    struct wire_field fields[] = {{NAME_FIELD}, {COMMENT_FIELD}, {BATCH_FIELD}};
    if (!wire_take_fields(request, fields, COUNT_OF(fields), shared))
        return NULL;
    struct bytes name = text_of(fields[0].value);
    struct bytes comment = text_of(fields[1].value);
    struct bytes batch = fields[2].value;
    AUTO_BUF struct buf compressed = {0};
    if (batch.data) {
        compress(&compressed, batch, history);
        history->sample->references++;
    }
    size_t size =
        offsetof(struct particulars, text) + name.length + comment.length + 2 + compressed.len;
    struct particulars *made = xmalloc(GREATER(size, sizeof *made));
    *made = (struct particulars){payload, batch.data ? history->sample : NULL, 1, (int)batch.length,
                                 (int)compressed.len};
    memcpy(put_text(put_text(made->text, name), comment), buf_text(&compressed), compressed.len);
    return made;
}

struct particulars *particulars_share(struct particulars *particulars)
{
    particulars->references++;
    return particulars;
}

void particulars_release(struct particulars *particulars, struct blobs *blobs,
                         struct changes *changes)
{
    if (--particulars->references > 0)
        return;
    blobs_release(blobs, particulars->payload, changes);
    release_sample(particulars->sample);
    free(particulars);
}

const char *particulars_name(const struct particulars *particulars)
{
    return particulars->text;
}

const char *particulars_comment(const struct particulars *particulars)
{
    return strchr(particulars->text, '\0') + 1;
}

struct held_payload particulars_payload(const struct particulars *particulars)
{
    return particulars->payload;
}

/* Its data is NULL if there is none. */
static struct bytes packed_batch(const struct particulars *particulars, struct arena *arena)
{
    const struct sample *sample = particulars->sample;
    if (!sample)
        return (struct bytes){0};
    if (particulars->compressed_length == 0)
        return (struct bytes){sample->bytes, (size_t)sample->length};
    char *packed = arena_alloc(arena, (size_t)particulars->batch_length);
    LZ4_decompress_safe_usingDict(strchr(particulars_comment(particulars), '\0') + 1, packed,
                                  particulars->compressed_length, particulars->batch_length,
                                  sample->bytes, sample->length);
    return (struct bytes){packed, (size_t)particulars->batch_length};
}

Batch *particulars_batch(const struct particulars *particulars, struct arena *arena)
{
    struct bytes packed = packed_batch(particulars, arena);
    return packed.data ? wire_unpack(arena, &batch__descriptor, packed.data, packed.length) : NULL;
}

static struct wire_field text_field(uint32_t number, const char *text)
{
    return (struct wire_field){number, {*text ? text : NULL, strlen(text)}};
}

void particulars_pack(const struct particulars *particulars, struct buf *request,
                      struct arena *arena)
{
    wire_put_field(request, text_field(NAME_FIELD, particulars_name(particulars)));
    wire_put_field(request, text_field(COMMENT_FIELD, particulars_comment(particulars)));
    wire_put_field(request, (struct wire_field){BATCH_FIELD, packed_batch(particulars, arena)});
}
