/* postgres_server.h - a private PostgreSQL on a Unix socket, which dies with the test program. */
#ifndef TESTS_POSTGRES_SERVER_H
#define TESTS_POSTGRES_SERVER_H

/* Gives the connection string; or NULL, having said why, if there is no PostgreSQL to start. */
const char *postgres_server_start(void);
void postgres_server_stop(void);

void postgres_server_run(const char *sql);

#endif
