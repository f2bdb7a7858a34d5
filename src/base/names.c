/* The index of names, over the C library's binary tree. */
#include "base/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct Named {
    const char *name;
    int number;
} Named;

static int compare(const void *first, const void *second)
{
    return strcmp(((const Named *)first)->name, ((const Named *)second)->name);
}

int names_add(Names *names, const char *name, int number)
{
    Named *added = malloc(sizeof *added), **found = NULL;
    if (added) {
        *added = (Named){name, number};
        found = tsearch(added, &names->tree, compare);
    }
    if (found && *found == added)
        return -1;
    free(added);
    names->failed |= !found;
    return found ? (*found)->number : -1;
}

int names_find(const Names *names, const char *name)
{
    Named **found = tfind(&(Named){name, 0}, &names->tree, compare);
    return found ? (*found)->number : -1;
}

int names_close(Names *names, int status, starling_error *error)
{
    tdestroy(names->tree, free);
    status = !status && names->failed ? NO_MEMORY(error) : status;
    *names = (Names){0};
    return status;
}
