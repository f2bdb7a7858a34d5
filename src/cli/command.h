/* A whole command, from its words to its exit status. It uses the public header only. */
#ifndef STARLING_CLI_COMMAND_H
#define STARLING_CLI_COMMAND_H

#include <starling/starling.h>

/* Runs the command in main's `count` and `words`, and returns the exit status. `cluster` is NULL
 * for a process on its own. In a cluster only rank 0 prints, and it does every command but `run` by
 * itself. */
int command_perform(int count, char **words, const starling_cluster *cluster);

#endif
