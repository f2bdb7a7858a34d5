/* This machine's GPUs, as far as they can be known without opening one. backend/cuda implements it.
 * A card is a physical GPU or a MIG instance of one, and a device is a card or a slice of one.
 * Thread safe. */
#ifndef STARLING_BACKEND_GPU_H
#define STARLING_BACKEND_GPU_H

#include "backend/device.h"

/* The shared memory that a block can have on any card, without asking for more. */
enum { USUAL_SHARED_BYTES = 48 << 10 };

typedef struct Card {
    char model[96];
    Target target;
    int multiprocessors, threads_each;
    int can_cooperate; /* all the blocks of a kernel can run at once */
    int64_t total_bytes;
    uint64_t identity;                    /* the same in every process that sees this card */
    int shared_bytes, block_shared_bytes; /* of a multiprocessor, and the most for a block */
    int has_watchdog;                     /* it drives a display, so long kernels are ended */
    bool is_prohibited;                   /* its compute mode allows no context */
} Card;

/* Counts the cards. If there is none, it fails with the reason. */
int gpu_count(int *count, starling_error *error);

/* Describes the card that is numbered `ordinal`. The functions below need this to have succeeded
 * for the GPUs that they are given. */
int gpu_describe(int ordinal, Card *card, starling_error *error);

/* Opens the GPU device `name`, which creates a context on its card. */
int gpu_open(const DeviceName *name, Device **device, starling_error *error);

/* Fails, with the reason, if no job could run on the card: it is barred from computing, or there is
 * no compiler for it. */
static inline int gpu_check_usable(const Card *card, starling_error *error)
{
    if (card->is_prohibited)
        return FAIL(error, STARLING_NO_RESOURCE, "its compute mode is Prohibited; see nvidia-smi");
    return nvrtc_version(card->target, &(int){0}, error);
}

/* The free memory on the card of `name`, found without a context. It is -1 for a CPU, and where
 * the driver does not say, as in some containers. */
int64_t gpu_spare_bytes(const DeviceName *name);

/* The same for a GPU, through a short-lived context if there is no other way. */
int gpu_free_bytes(const DeviceName *name, int64_t *bytes, starling_error *error);

/* What the driver counts for this process on the card of `name`, or -1 as for gpu_spare_bytes. */
int64_t gpu_process_bytes(const DeviceName *name);

/* Whether card `ordinal` can copy directly from the memory of card `peer`. */
bool gpu_can_reach(int ordinal, int peer);

/* Call this when a kernel has hung or crashed. It cannot be cancelled, and most of the driver's
 * calls would wait for it. The process then makes no more of them, and what it holds on the cards
 * goes back when it ends. */
void gpu_abandon(void);

#endif
