#include "store/witness.h"

#include <endian.h>
#include <unistd.h>

#include "store/rows.h"

enum {
    COMMITS,
    NEXT_JOB_ID,
    CHECKSUM,
    WORDS,
};

static uint64_t checksum_of(const uint64_t *words)
{
    struct bytes covered = {words, CHECKSUM * sizeof *words};
    return htole64((uint64_t)rows_checksum(0, (struct bytes){0}, covered));
}

struct witness witness_read(int fd)
{
    uint64_t words[WORDS];
    if (pread(fd, words, sizeof words, 0) != sizeof words || words[CHECKSUM] != checksum_of(words))
        return (struct witness){0};
    return (struct witness){le64toh(words[COMMITS]), le64toh(words[NEXT_JOB_ID])};
}

void witness_write(int fd, struct witness witness)
{
    uint64_t words[WORDS] = {htole64(witness.commits), htole64(witness.next_job_id)};
    words[CHECKSUM] = checksum_of(words);

    /* The commit stands whether or not this is written. */
    UNUSED ssize_t written = pwrite(fd, words, sizeof words, 0);
}
