/* Under OMP_PROC_BIND or OMP_PLACES, the OpenMP library confines the main thread to the first core
 * as it is loaded. Every Starling on the machine, and every compiler that they start, would then
 * share that core. So the program notes its cores before any library starts, and takes them back.
 */
#include <sched.h>
#include <stdbool.h>

static cpu_set_t cores;
static bool are_known;

static void note_cores(void)
{
    are_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
}

__attribute__((section(".preinit_array"), used)) static void (*const NOTE_CORES)(void) = note_cores;

/* A program's constructors run after those of its libraries. */
__attribute__((constructor)) static void restore_cores(void)
{
    if (are_known)
        sched_setaffinity(0, sizeof cores, &cores);
}
