/* borrowed.h - reading and writing, without waiting, a descriptor that other processes share and
 * that therefore must stay blocking. */
#ifndef TREE_BORROWED_H
#define TREE_BORROWED_H

#include <stdbool.h>
#include <sys/types.h>

struct borrowed {
    int fd;  /* the one to poll */
    int own; /* the same pipe or terminal, opened anew; or -1 */
    bool is_socket;
    bool may_block;
};

/* `access` is O_RDONLY or O_WRONLY. Closing leaves `fd` open. */
struct borrowed borrowed_open(int fd, int access);
void borrowed_close(struct borrowed *borrowed);

/* Like read and write. Read only when poll has said so. */
ssize_t borrowed_read(const struct borrowed *borrowed, void *bytes, size_t length);
ssize_t borrowed_write(const struct borrowed *borrowed, const void *bytes, size_t length);

#endif
