/* nobody.h - the user and group that stand for no one. */
#ifndef BASE_NOBODY_H
#define BASE_NOBODY_H

enum {
    NOBODY_ID = 65534
};

#endif
