/* gcc's bounds sanitizer checks the subscripts of arrays whose length it knows. Its address
 * sanitizer for kernels, which needs no library, reports every other access to regions.c. */
#include "commands/bounds/checked_cost.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const double WATCH_SECONDS = 0.1;

static void find_stack(void *context, int64_t index, int member)
{
    (void)index, (void)member;
    Extent *stack = context;
    pthread_attr_t attributes;
    void *start = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &start, &bytes) == 0)
        *stack = (Extent){(uintptr_t)start, bytes};
    pthread_attr_destroy(&attributes);
}

/* Each function gets an array of its own, which the usual kernel does not give it. */
static void add_constraint_calls(const Cost *cost, Text *source)
{
    text_add(source, "\n#line 1 \"generated from the job's constraints\"\n"
                     "void starling_check_constraint(int starling_number, const real *starling_x, "
                     "const void *starling_named, double *starling_c)\n{\n");
    for (int i = 0; i < cost->constraint_count; i++)
        if (cost->constraints[i].function)
            text_format(source, "if (starling_number == %d) %s(starling_x, %sstarling_c);\n", i,
                        cost->constraints[i].function,
                        cost->constraints[i].reads_totals ? "starling_named, " : "");
    text_add(source, "}\n");
}

/* The shadow's address is compiled in, so the binary is of no use to the cache. Without
 * optimisation no access is folded away, and each keeps its line. */
static int compile_checked(CheckedCost *checked, const Cost *cost, const GeneratedSource *generated,
                           starling_error *error)
{
    char shadow[64];
    snprintf(shadow, sizeof shadow, "-fasan-shadow-offset=0x%" PRIxPTR,
             (uintptr_t)checked->regions.shadow - checked->regions.stack.start / 8);
    const char *const options[] = {"-O0",
                                   "-fsanitize=kernel-address,bounds-strict",
                                   shadow,
                                   "--param=asan-stack=1",
                                   "--param=asan-globals=1",
                                   "--param=asan-instrumentation-with-call-threshold=0",
                                   NULL};
    GeneratedSource with_options = *generated;
    with_options.extra_options = options;
    Text source = {0}, log = {0};
    text_add(&source, "#define STARLING_CHECKED\n");
    int status = source_assemble(generated, (Target){.processor = PROCESSOR_CPU}, &source, error);
    add_constraint_calls(cost, &source);
    if (!status)
        status = text_status(&source, error);
    if (!status)
        status = SYSTEM_COMPILER.build(&with_options, (Target){.processor = PROCESSOR_CPU}, &source,
                                       &checked->binary, &log, error);
    const bool is_refused = status == STARLING_BAD_INPUT && log.length;
    text_free(&log);
    text_free(&source);
    if (status)
        return is_refused ? 0 : status;
    return system_compiler_load(&checked->binary, &checked->library, error);
}

/* For dl_iterate_phdr: completes the Extent whose start is the address of a loaded file. */
static int measure_image(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    Extent *image = context;
    for (int i = 0; file->dlpi_addr == image->start && i < file->dlpi_phnum; i++)
        if (file->dlpi_phdr[i].p_type == PT_LOAD)
            image->bytes = file->dlpi_phdr[i].p_vaddr + file->dlpi_phdr[i].p_memsz;
    return image->bytes > 0;
}

static int bind(CheckedCost *checked, starling_error *error)
{
    void *library = checked->library;
    StarlingChecks *checks = dlsym(library, "starling_checks");
    const StarlingGlobal *const *globals = dlsym(library, "starling_globals");
    const long *global_count = dlsym(library, "starling_global_count");
    Dl_info own;
    if (!checks || !globals || !global_count || !dladdr(checks, &own))
        return FAIL(error, STARLING_DEVICE_FAILED, "the compiled cost has no bounds checks");
    *checks = REGION_CHECKS;
    checked->regions.globals = *globals;
    checked->regions.global_count = *global_count;
    checked->regions.image.start = (uintptr_t)own.dli_fbase;
    dl_iterate_phdr(measure_image, &checked->regions.image);
    *(void **)&checked->generate = dlsym(library, "starling_check_generate");
    *(void **)&checked->prepare = dlsym(library, "starling_check_prepare");
    *(void **)&checked->terms = dlsym(library, "starling_check_terms");
    *(void **)&checked->cost = dlsym(library, "starling_check_cost");
    *(void **)&checked->constrain = dlsym(library, "starling_check_constraint");
    checked->row_offsets = dlsym(library, "starling_row_offsets");
    checked->tables = dlsym(library, "starling_tables");
    return 0;
}

int checked_cost_open(CheckedCost *checked, const Cost *cost, const GeneratedSource *generated,
                      starling_error *error)
{
    Regions *regions = &checked->regions;
    TRY(team_open(1, &checked->team, error));
    team_start_pinned(checked->team, 1, find_stack, &regions->stack);
    team_join(checked->team);
    if (!regions->stack.bytes || !(regions->shadow = calloc(regions->stack.bytes / 8 + 1, 1)))
        return NO_MEMORY(error);
    TRY(compile_checked(checked, cost, generated, error));
    return checked->library ? bind(checked, error) : 0;
}

void checked_cost_close(CheckedCost *checked)
{
    team_close(checked->team);
    if (checked->library)
        dlclose(checked->library);
    text_free(&checked->binary);
    free(checked->regions.shadow);
}

typedef struct Task {
    CheckedCost *checked;
    void (*work)(void *context);
    void *context;
} Task;

static void run_task(void *context, int64_t index, int member)
{
    (void)index, (void)member;
    const Task *task = context;
    regions_enter(&task->checked->regions);
    guard_run(&task->checked->guard, task->work, task->context);
}

void checked_cost_run(CheckedCost *checked, void (*work)(void *context), void *context)
{
    Task task = {checked, work, context};
    guard_hold_signals();
    team_start_pinned(checked->team, 1, run_task, &task);
    /* Counting looks, and not the clock, leaves out a time in which the process was suspended. */
    for (int64_t seen = -1, looks = 0; !team_join_within(checked->team, WATCH_SECONDS);) {
        looks = checked->calls == seen ? looks + 1 : 0;
        seen = checked->calls;
        if ((double)looks * WATCH_SECONDS < LONGEST_CALL_SECONDS)
            continue;
        checked->guard.lateness = LATE;
        team_signal(checked->team, GUARD_WAKE);
    }
    guard_release_signals();
}

void checked_cost_locate(const CheckedCost *checked, Text *place)
{
    const Extent image = checked->regions.image;
    for (int i = 0; i < checked->guard.frame_count && !place->length; i++) {
        const uintptr_t offset = (uintptr_t)checked->guard.frames[i] - image.start;
        if (offset < image.bytes)
            system_compiler_locate(&checked->binary, offset, place);
    }
    text_add(place, place->length ? ": " : "");
}
