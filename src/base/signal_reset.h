/* signal_reset.h - keeping this process's choices about signals from a program that it starts. */
#ifndef BASE_SIGNAL_RESET_H
#define BASE_SIGNAL_RESET_H

/* Gives every signal its default action, and then blocks none. Safe between fork and exec. */
void signal_reset_all(void);

#endif
