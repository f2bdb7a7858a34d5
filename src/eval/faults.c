#include "eval/faults.h"

#include "base/number.h"
#include "eval/upload.h"

#include <dlfcn.h>
#include <math.h>

/* The default, which is far from any batch that is merely slow. */
enum { FIRST_SECONDS = 3600, FEWEST_SECONDS = 60, TIMES_THE_LONGEST = 100 };

double faults_deadline(const Problem *problem)
{
    const Cost *cost = problem->cost;
    if (cost->custom.is_callers)
        return INFINITY;
    if (cost->deadline_seconds)
        return cost->deadline_seconds;
    return fmax(TIMES_THE_LONGEST * problem->longest_seconds,
                problem->has_usual_batches ? FEWEST_SECONDS : FIRST_SECONDS);
}

static void describe_fault(const Problem *problem, const Guard *guard, Text *text)
{
    switch ((int)guard->fault) {
    case GUARD_WAKE:
        text_format(text, "hung for over %.3g s", faults_deadline(problem));
        break;
    case SIGSEGV:
    case SIGBUS:
        text_format(text, "crashed with a bad access to address %#lx",
                    (unsigned long)guard->address);
        break;
    case SIGFPE:
        text_add(text, "crashed in a division of integers, as by zero");
        break;
    case SIGABRT:
        text_add(text, "aborted");
        break;
    default:
        text_add(text, "crashed on a trap or a bad instruction");
    }
}

/* The innermost place in the user's own code. A plugin's is an offset, for addr2line. */
static void locate(const Problem *problem, int seat, const Guard *guard, Text *place)
{
    Dl_info own, frame;
    const void *inside = problem->cost->plugin ? (const void *)problem->cost->custom.entry
                                               : problem_program(problem, seat)->code->image;
    if (!inside || !dladdr(inside, &own))
        return;
    for (int i = 0; i < guard->frame_count && !place->length; i++) {
        if (!dladdr(guard->frames[i], &frame) || frame.dli_fbase != own.dli_fbase)
            continue;
        const unsigned long offset =
            (unsigned long)((char *)guard->frames[i] - (char *)own.dli_fbase);
        if (problem->cost->plugin)
            text_format(place, "%s+%#lx", problem->cost->plugin, offset);
        else
            system_compiler_locate(settle_binary(problem, problem->members[seat]), offset, place);
    }
}

static const char *advice(const Device *device)
{
    switch ((int)device->guard.fault) {
    case GUARD_WAKE:
        return device->name.processor == PROCESSOR_CPU
                   ? ". Look for a loop that does not end, or raise cost.deadline_seconds"
                   : ". Look for a loop that does not end, or raise cost.deadline_seconds. With "
                     "--devices cpu a cost file's line is named";
    case SIGSEGV:
    case SIGBUS:
        return ". Look for an index out of its bounds, a huge local array or endless recursion";
    default:
        return "";
    }
}

static int explain(const Problem *problem, int seat, starling_error *error)
{
    const Device *device = problem_device(problem, seat);
    Text what = {0}, place = {0};
    describe_fault(problem, &device->guard, &what);
    locate(problem, seat, &device->guard, &place);
    error_set(error, STARLING_DEVICE_FAILED, "%s: the cost %s%s%s%s", device->name.text,
              text_string(&what), place.length ? ", at " : "", text_string(&place), advice(device));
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

/* A crash comes before the hangs that it may have caused. */
int faults_report(Problem *problem, starling_error *error)
{
    int culprit = -1;
    for (int seat = problem->seat_count - 1; seat >= 0; seat--) {
        const int fault = problem_device(problem, seat)->guard.fault;
        if (fault && (culprit < 0 || fault != GUARD_WAKE ||
                      problem_device(problem, culprit)->guard.fault == GUARD_WAKE))
            culprit = seat;
    }
    if (culprit < 0)
        return 0;
    for (int seat = 0; seat < problem->seat_count; seat++)
        if (is_within_c_library(&problem_device(problem, seat)->guard))
            pool_wreck(problem->pool);
    const int status = explain(problem, culprit, error);
    for (int seat = 0; seat < problem->seat_count; seat++) {
        Device *device = problem_device(problem, seat);
        if (device->guard.fault && device->name.processor == PROCESSOR_GPU)
            cuda_abandon();
        guard_clear(&device->guard);
    }
    return status;
}
