#include "cli/command.h"

#include <stddef.h>

int main(int count, char **words)
{
    return command_perform(count, words, NULL);
}
