/* ferry.h - carries bytes both ways between two sockets, and holds one piece for each way. */
#ifndef TREE_FERRY_H
#define TREE_FERRY_H

#include "tree/loop.h"

struct ferry;

/* The sockets stay the caller's, and may be blocking. The caller frees the result. */
struct ferry *ferry_new(int client, int server);

void ferry_watch(struct ferry *ferry, struct loop *loop);

/* Once either has hung up, and what it sent before has been passed on. */
bool ferry_is_done(const struct ferry *ferry);

#endif
