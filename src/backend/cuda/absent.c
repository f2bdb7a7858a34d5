/* Takes the place of the CUDA backend in a build without the toolkit's headers. */
#include "backend/gpu.h"

static int absent(starling_error *error)
{
    return FAIL(error, STARLING_NO_RESOURCE,
                "CUDA is unavailable: this Starling was built without the CUDA headers");
}

int gpu_count(int *count, starling_error *error)
{
    *count = 0;
    return absent(error);
}

int gpu_describe(int ordinal, Card *card, starling_error *error)
{
    (void)ordinal, (void)card;
    return absent(error);
}

int gpu_free_bytes(const DeviceName *name, int64_t *bytes, starling_error *error)
{
    (void)name;
    *bytes = 0;
    return absent(error);
}

bool gpu_can_reach(int ordinal, int peer)
{
    (void)ordinal, (void)peer;
    return false;
}

int gpu_open(const DeviceName *name, Device **device, starling_error *error)
{
    (void)name, (void)device;
    return absent(error);
}

int64_t gpu_spare_bytes(const DeviceName *name)
{
    (void)name;
    return -1;
}

int64_t gpu_process_bytes(const DeviceName *name)
{
    (void)name;
    return -1;
}

void gpu_abandon(void)
{
}
