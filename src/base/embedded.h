/* The files that kernels/sources.am lists, as text within the library, so that a cost can
 * be compiled without them on disk. kernels/embed.sh generates the table. */
#ifndef STARLING_BASE_EMBEDDED_H
#define STARLING_BASE_EMBEDDED_H

#include <string.h>

enum { MOST_EMBEDDED = 256 };

typedef struct Embedded {
    const char *name; /* such as "kernels/main.h" or "builtin/sphere.c"; NULL ends the table */
    const char *text;
} Embedded;

extern const Embedded embedded_files[];

/* The one of `embedded_files` with this name, or NULL. */
static inline const Embedded *embedded_find(const char *name)
{
    const Embedded *file = embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    return file->name ? file : NULL;
}

#endif
