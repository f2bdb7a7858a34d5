#include "runtime/faults.h"

#include "runtime/deployment.h"

#include <dlfcn.h>
#include <math.h>

/* The default, which is far from any batch that is merely slow. */
enum { FIRST_SECONDS = 3600, FEWEST_SECONDS = 60, TIMES_THE_LONGEST = 100 };

double faults_deadline(const Cost *cost, IterationTimes iterations)
{
    if (cost->custom.is_callers)
        return INFINITY;
    if (cost->deadline_seconds)
        return cost->deadline_seconds;
    return fmax(TIMES_THE_LONGEST * iterations.longest_seconds,
                iterations.next_is_alike ? FEWEST_SECONDS : FIRST_SECONDS);
}

/* Says what happened in `what`, and returns the advice that ends the message. */
static const char *describe_fault(const ActiveDevice *active, const Guard *guard, Text *what)
{
    const Deployment *deployment = active->deployment;
    if (guard->fault == GUARD_WAKE) {
        text_format(what, "hung for over %.3g s",
                    faults_deadline(deployment->cost, deployment->iterations));
        return is_gpu(&active->home->name)
                   ? ". Look for a loop that does not end, or raise cost.deadline_seconds. With "
                     "--devices cpu a cost file's line is named"
                   : ". Look for a loop that does not end, or raise cost.deadline_seconds";
    }
    if (guard->fault == SIGSEGV || guard->fault == SIGBUS) {
        text_format(what, "crashed with a bad access to address %#lx",
                    (unsigned long)guard->address);
        return ". Look for an index out of its bounds, a huge local array or endless recursion";
    }
    text_add(what, guard->fault == SIGFPE    ? "crashed in a division of integers, as by zero"
                   : guard->fault == SIGABRT ? "aborted"
                                             : "crashed on a trap or a bad instruction");
    return "";
}

/* The innermost place in the user's own code. A plugin's is an offset, for addr2line. */
static void locate(const ActiveDevice *active, const Guard *guard, Text *place)
{
    const Cost *cost = active->deployment->cost;
    Dl_info own, frame;
    const void *inside = cost->plugin ? (const void *)cost->custom.entry : active->code->image;
    if (!inside || !dladdr(inside, &own))
        return;
    for (int i = 0; i < guard->frame_count && !place->length; i++) {
        if (!dladdr(guard->frames[i], &frame) || frame.dli_fbase != own.dli_fbase)
            continue;
        const unsigned long offset =
            (unsigned long)((char *)guard->frames[i] - (char *)own.dli_fbase);
        if (cost->plugin)
            text_format(place, "%s+%#lx", cost->plugin, offset);
        else
            system_compiler_locate(active->binary, offset, place);
    }
}

static int explain(const ActiveDevice *active, starling_error *error)
{
    const Device *device = active->home->device;
    Text what = {0}, place = {0};
    const char *advice = describe_fault(active, &device->guard, &what);
    locate(active, &device->guard, &place);
    error_set(error, STARLING_DEVICE_FAILED, "%s: the cost %s%s%s%s", device->name.text,
              text_string(&what), place.length ? ", at " : "", text_string(&place), advice);
    text_free(&what);
    text_free(&place);
    return STARLING_DEVICE_FAILED;
}

static bool is_within_c_library(const Guard *guard)
{
    Dl_info place;
    return guard->frame_count && dladdr(guard->frames[0], &place) &&
           strstr(place.dli_fname, "/libc.so");
}

int faults_report(const Deployment *deployment, starling_error *error)
{
    Pool *pool = deployment->pool;
    const ActiveDevice *culprit = NULL;
    bool is_poisoned = false;
    /* The first device that crashed is named, before any whose hang it may have caused. */
    for (int i = deployment->count - 1; i >= 0; i--) {
        const Guard *guard = &deployment->active[i].home->device->guard;
        if (guard->fault && (!culprit || guard->fault != GUARD_WAKE ||
                             culprit->home->device->guard.fault == GUARD_WAKE))
            culprit = &deployment->active[i];
        is_poisoned |= is_within_c_library(guard);
    }
    if (!culprit)
        return 0;
    /* The caller must hear of it before anything allocates, which could wait for a lock forever. */
    if (is_poisoned && !pool->is_poisoned) {
        pool->is_poisoned = true;
        pool_announce(pool, "the cost has failed within the C library");
    }
    const int status = explain(culprit, error);
    for (int i = 0; i < deployment->count; i++) {
        Device *device = deployment->active[i].home->device;
        if (device->guard.fault && is_gpu(&device->name))
            gpu_abandon();
        guard_clear(&device->guard);
    }
    return status;
}
