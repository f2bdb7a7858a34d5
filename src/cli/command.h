/* A whole command, from its words to its exit status. It uses the public header only. */
#ifndef STARLING_CLI_COMMAND_H
#define STARLING_CLI_COMMAND_H

#include <starling/starling.h>

/* `cluster` is NULL for a process on its own. Of a cluster, only rank 0 prints, and it does
 * every command but `run` by itself. */
int command_perform(int count, char **words, const starling_cluster *cluster);

#endif
