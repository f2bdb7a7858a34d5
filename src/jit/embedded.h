/* The files of kernels/, and cost.h, as text. The build generates the table. */
#ifndef STARLING_JIT_EMBEDDED_H
#define STARLING_JIT_EMBEDDED_H

typedef struct Embedded {
    const char *name; /* such as "rows.h" or "builtin/sphere.c"; NULL ends the table */
    const char *text;
} Embedded;

extern const Embedded embedded_files[];

#endif
