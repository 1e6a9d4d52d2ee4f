/* screen.h - the whole terminal, for a page of text that is drawn again and again. */
#ifndef CLI_OWN_SCREEN_H
#define CLI_OWN_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

/* Keys that are not characters. */
enum {
    SCREEN_NO_KEY = 0,
    SCREEN_CLOSED = 256, /* by a signal, or the end of input */
    SCREEN_UP,
    SCREEN_DOWN,
    SCREEN_LEFT,
    SCREEN_RIGHT,
    SCREEN_PAGE_UP,
    SCREEN_PAGE_DOWN,
};

/* False if standard input and output are not a terminal that can do it. */
bool screen_open(void);
void screen_close(void);

int64_t screen_rows(void);

/* The page's lines, which may have colours, are shown from `first_column`, with < and > where
 * there is more. Returns the column that it used. */
int64_t screen_draw(const char *page, const char *foot, int64_t first_column);

/* Waits for a key, at most that long. A change of size ends the wait too. */
int screen_key(int64_t patience_ms);

#endif
