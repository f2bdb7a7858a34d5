/* The names of devices, as a job writes them. */
#ifndef STARLING_BACKEND_DEVICE_NAME_H
#define STARLING_BACKEND_DEVICE_NAME_H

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
    bool is_optional; /* the job is small enough for the CPU, if its cost is not one for a GPU */
} DeviceList;

static inline bool is_gpu(const DeviceName *name)
{
    return name->processor == PROCESSOR_GPU;
}

/* Whether both devices are the same card, or slices of it. */
static inline bool share_a_card(const DeviceName *a, const DeviceName *b)
{
    return is_gpu(a) && is_gpu(b) && a->ordinal == b->ordinal;
}

/* The name of the whole card that is numbered `ordinal`. */
DeviceName gpu_name(int ordinal);

/* Appends the devices in `text`: "cuda:0", "cuda:0/32", "cpu" or "cpu/4", or several with commas
 * between them. It does not check that they exist. */
int device_list_add(DeviceList *list, const char *text, starling_error *error);

/* The cards of this machine that gpu_check_usable accepts, of which there may be none. */
DeviceList usable_gpus(void);

#endif
