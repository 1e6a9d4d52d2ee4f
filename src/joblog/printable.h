/* printable.h - a log's text, made fit for a terminal, JSON or a page. */
#ifndef JOBLOG_PRINTABLE_H
#define JOBLOG_PRINTABLE_H

/* Valid UTF-8, with no control characters. The caller frees it. */
char *printable_copy(const char *text);

#endif
