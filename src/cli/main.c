/* starling: the program for one process. */
#include "cli/command.h"
#include "cli/signals.h"

#include <stddef.h>

int main(int count, char **words)
{
    return signals_bound_exit(command_perform(count, words, NULL));
}
