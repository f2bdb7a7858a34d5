/* The files of kernels/, and cost.h, as text. The build generates the table. */
#ifndef STARLING_BASE_EMBEDDED_H
#define STARLING_BASE_EMBEDDED_H

typedef struct Embedded {
    const char *name; /* such as "kernels/main.h" or "builtin/sphere.c"; NULL ends the table */
    const char *text;
} Embedded;

extern const Embedded embedded_files[];

#endif
