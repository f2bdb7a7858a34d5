/* Device names, and what this machine has. */
#ifndef STARLING_BACKEND_NAME_H
#define STARLING_BACKEND_NAME_H

#include "compile/source.h"

enum { MOST_DEVICES = 64, LARGEST_DEVICE_NUMBER = 1024 };

typedef struct DeviceName {
    Processor processor;
    int ordinal; /* of the card */
    int size;    /* threads of a CPU device, or multiprocessors of a slice; 0 for all */
    int offset;  /* multiprocessors that earlier slices of the card have taken */
    char text[32];
} DeviceName;

typedef struct DeviceList {
    DeviceName names[MOST_DEVICES];
    int count;
} DeviceList;

static inline bool share_a_card(const DeviceName *a, const DeviceName *b)
{
    return a->processor == PROCESSOR_GPU && b->processor == PROCESSOR_GPU &&
           a->ordinal == b->ordinal;
}

/* Appends "cuda:0", "cuda:0/32", "cpu" or "cpu/4", or several with commas between them. */
int device_list_add(DeviceList *list, const char *text, starling_error *error);

#endif
