/* The shapes of the kernels. docs/performance.md says how they were chosen. */
#include "base/number.h"
#include "compile/source.h"

enum {
    TILE_BYTES = 16 << 10, /* two fit a block's shared memory, one a core's first-level cache */
    LONGEST_STRIP = 256,   /* these two bound the rounding of a float32 sum */
    LONGEST_NARROW_STRIP = 512,
    WIDEST_STAGED_ROW = 4096,
    WIDEST_STAGED_POINT = 1024,
    WIDEST_TRANSPOSED_ROW = 1024,
    LONGEST_TRANSPOSED_POINT = 64,
    REGISTERS_FOR_INPUTS = 160,
    NARROW_ROW = 16,
    WIDE_TILE_BYTES = 13 << 10,
    LARGEST_SHARED_INPUT = 4096
};

/* Each copy of a term with many residuals keeps them all, and takes long to compile. */
static bool has_long_term(const Layout *layout)
{
    enum { FEW_RESIDUALS = 4 };
    return layout->row_residuals > FEW_RESIDUALS;
}

/* Enough rows to spread the loop's own instructions, and to start the wide columns on 16 bytes.
 * The hardware's maths functions leave so few instructions that they need a longer run. */
static int group_rows(const Layout *layout)
{
    if (has_long_term(layout))
        return 1;
    if (layout->row_bytes <= NARROW_ROW)
        return layout->fast_math ? 16 : 8;
    int64_t widest = 0;
    for (int i = 0; i < layout->column_count; i++)
        widest = larger(widest, layout->column_bytes[i]);
    return layout->row_bytes > 1024 ? 1 : layout->row_bytes > 256 && widest % 8 == 0 ? 2 : 4;
}

static void tune_gpu_rows(const Layout *layout, Tuning *tuning)
{
    int size = real_bytes(layout->precision);
    int input_bytes = layout->inputs * size;
    tuning->staged = layout->row_bytes <= WIDEST_STAGED_ROW;
    if (layout->row_bytes <= NARROW_ROW)
        tuning->longest_strip = LONGEST_NARROW_STRIP;
    tuning->group_rows = group_rows(layout);
    tuning->shortest_strip = tuning->group_rows;
    tuning->tile_rows = tuning->staged
                            ? (int)power_of_two_below(
                                  (layout->row_bytes > NARROW_ROW ? WIDE_TILE_BYTES : TILE_BYTES) /
                                  larger(layout->row_bytes, 4))
                            : tuning->longest_strip * STARLING_MOST_THREADS;
    tuning->input_place = input_bytes / 4 <= REGISTERS_FOR_INPUTS ? STARLING_IN_REGISTERS
                          : input_bytes <= LARGEST_SHARED_INPUT   ? STARLING_IN_SHARED
                                                                  : STARLING_IN_GLOBAL;
    if (tuning->input_place == STARLING_IN_SHARED)
        tuning->shared_pitch = (int)(round_up(input_bytes, 16) | 16) / size;
    /* A thread's particles share its reads of shared memory, which limit wide rows. */
    const int most =
        layout->row_bytes > NARROW_ROW && !layout->has_one_copy && !has_long_term(layout)
            ? MOST_PER_THREAD
            : 1;
    const int registers = input_bytes / 4 + layout->total_count * (2 + size / 4);
    tuning->per_thread = (int)smaller(power_of_two_below(REGISTERS_FOR_INPUTS / registers), most);
    if (tuning->per_thread * registers > REGISTERS_FOR_INPUTS / 2)
        tuning->scan_blocks = 1;
    else if (layout->fast_math)
        tuning->scan_blocks = 2;
}

Tuning tuning_for(const Layout *layout, Target target)
{
    const Processor processor = target.processor;
    Tuning tuning = {.group_rows = 1, .per_thread = 1, .step_blocks = 8};
    tuning.longest_strip =
        (int)smaller(power_of_two_below(TILE_BYTES / larger(layout->row_bytes, 1)), LONGEST_STRIP);
    if (!layout->has_rows) {
        tuning.staged = processor == PROCESSOR_GPU ? point_bytes(layout) <= WIDEST_STAGED_POINT
                                                   : layout->dimension <= LONGEST_TRANSPOSED_POINT;
    } else if (processor == PROCESSOR_GPU) {
        tune_gpu_rows(layout, &tuning);
    } else {
        tuning.staged = layout->row_bytes <= WIDEST_TRANSPOSED_ROW;
        tuning.tile_rows = tuning.longest_strip;
        tuning.shortest_strip = (int)smaller(tuning.longest_strip, 64);
    }
    if (layout->products.length)
        tune_products(layout, target, &tuning);
    return tuning;
}
