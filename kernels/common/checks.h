/* How a cost that is compiled with bounds checks reports to the host. This file is compiled into
 * the library and into that cost. */
#ifndef STARLING_KERNELS_COMMON_CHECKS_H
#define STARLING_KERNELS_COMMON_CHECKS_H

enum { STARLING_FIELD_GAP = 1024 }; /* the bytes before each field of a Row */

/* The host's functions. They do not return if they find a fault. */
typedef struct StarlingChecks {
    /* Before each read or write of memory. */
    void (*access)(unsigned long address, unsigned long bytes);
    /* For an index outside an array whose `type` is known, as the compiler spells it. */
    void (*bad_index)(long index, const char *type);
    /* Before each search by interp1. `kind` is as in STARLING_KINDS. */
    void (*knots)(const void *xs, int kind, long length);
} StarlingChecks;

/* A variable at file scope or a static one, as the address sanitizer describes it. */
typedef struct StarlingGlobal {
    unsigned long start, bytes, bytes_with_gap;
    const char *name;
    unsigned long unused[4];
} StarlingGlobal;

#endif
