/* Takes the place of the CUDA backend in a build without the toolkit's headers. */
#include "backend/device.h"

static int absent(starling_error *error)
{
    return FAIL(error, STARLING_NO_RESOURCE,
                "CUDA is unavailable: this Starling was built without the CUDA headers");
}

int cuda_count(int *count, starling_error *error)
{
    *count = 0;
    return absent(error);
}

int cuda_describe(int ordinal, Card *card, starling_error *error)
{
    (void)ordinal, (void)card;
    return absent(error);
}

int cuda_free_bytes(int ordinal, int64_t *bytes, starling_error *error)
{
    (void)ordinal;
    *bytes = 0;
    return absent(error);
}

bool cuda_can_reach(int ordinal, int peer)
{
    (void)ordinal, (void)peer;
    return false;
}

int cuda_open(const DeviceName *name, Device **device, starling_error *error)
{
    (void)name, (void)device;
    return absent(error);
}

int64_t cuda_spare_bytes(int ordinal)
{
    (void)ordinal;
    return -1;
}

int64_t cuda_process_bytes(int ordinal)
{
    (void)ordinal;
    return -1;
}

void cuda_abandon(void)
{
}
