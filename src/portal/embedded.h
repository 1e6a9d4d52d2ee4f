/* embedded.h - files that are built into the portal, by embed.cmake. */
#ifndef PORTAL_EMBEDDED_H
#define PORTAL_EMBEDDED_H

struct embedded {
    const char *name; /* NULL in the last row */
    const char *digest;
    const char *start;
    const char *end;
    const char *gzip_start;
    const char *gzip_end;
};

extern const struct embedded embedded_openapi[];
extern const struct embedded embedded_pages[]; /* empty if the build had no Node.js */

#endif
