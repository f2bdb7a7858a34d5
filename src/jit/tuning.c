/* The shapes of the kernels. docs/performance.md says how they were chosen. */
#include "base/number.h"
#include "jit/recipe.h"

enum {
    TILE_BYTES = 16 << 10, /* two fit a block's shared memory, one a core's first-level cache */
    LONGEST_STRAND = 256,  /* keeps the rounding of a float32 sum near 1e-7 */
    WIDEST_STAGED_ROW = 4096,
    WIDEST_STAGED_POINT = 1024,
    WIDEST_TRANSPOSED_ROW = 1024,
    LONGEST_TRANSPOSED_POINT = 64,
    REGISTERS_FOR_INPUTS = 144,
    LARGEST_SHARED_INPUT = 4096
};

/* Enough rows to spread the loop's own instructions, and to start the wide columns on 16 bytes. */
static int group_rows(const Layout *layout)
{
    if (layout->row_bytes <= 256)
        return layout->row_bytes <= 16 ? 8 : 4;
    int64_t widest = 0;
    for (int i = 0; i < layout->column_count; i++)
        widest = larger(widest, layout->column_bytes[i]);
    return layout->row_bytes > 1024 || widest % 16 == 0 ? 1 : widest % 8 == 0 ? 2 : 4;
}

static void tune_gpu_rows(const Layout *layout, Tuning *tuning)
{
    int size = real_bytes(layout->precision);
    int input_bytes = layout->inputs * size;
    tuning->staged = layout->row_bytes <= WIDEST_STAGED_ROW;
    tuning->group_rows = group_rows(layout);
    tuning->shortest_strand = tuning->group_rows;
    tuning->tile_rows = tuning->staged
                            ? (int)power_of_two_below(TILE_BYTES / larger(layout->row_bytes, 4))
                            : tuning->longest_strand * STARLING_MOST_THREADS;
    tuning->input_place = input_bytes / 4 <= REGISTERS_FOR_INPUTS ? STARLING_IN_REGISTERS
                          : input_bytes <= LARGEST_SHARED_INPUT   ? STARLING_IN_SHARED
                                                                  : STARLING_IN_GLOBAL;
    if (tuning->input_place == STARLING_IN_SHARED)
        tuning->shared_pitch = (int)(round_up(input_bytes, 16) | 16) / size;
    /* A second particle halves the reads of shared memory, which limit wide rows. */
    bool two_fit = 2 * (input_bytes + 16 * layout->total_count) / 4 <= REGISTERS_FOR_INPUTS;
    tuning->per_thread = layout->row_bytes > 16 && two_fit ? 2 : 1;
}

Tuning tuning_for(const Layout *layout, Processor processor)
{
    Tuning tuning = {.group_rows = 1, .per_thread = 1, .ahead = 2, .step_blocks = 6};
    tuning.longest_strand =
        (int)smaller(power_of_two_below(TILE_BYTES / larger(layout->row_bytes, 1)), LONGEST_STRAND);
    if (!layout->has_rows) {
        tuning.staged = processor == PROCESSOR_GPU ? point_bytes(layout) <= WIDEST_STAGED_POINT
                                                   : layout->dimension <= LONGEST_TRANSPOSED_POINT;
    } else if (processor == PROCESSOR_GPU) {
        tune_gpu_rows(layout, &tuning);
    } else {
        tuning.staged = layout->row_bytes <= WIDEST_TRANSPOSED_ROW;
        tuning.tile_rows = tuning.longest_strand;
        tuning.shortest_strand = (int)smaller(tuning.longest_strand, 64);
    }
    /* TUNE-BEGIN */
    {
        extern char *getenv(const char *);
        extern int atoi(const char *);
#define KNOB(name, field) if (processor == PROCESSOR_GPU && getenv(name)) tuning.field = atoi(getenv(name));
        KNOB("K_GROUP", group_rows) KNOB("K_GROUP", shortest_strand) KNOB("K_PER", per_thread) KNOB("K_TILE", tile_rows)
        KNOB("K_STRAND", longest_strand) KNOB("K_AHEAD", ahead) KNOB("K_BLOCKS", step_blocks)
    }
    /* TUNE-END */
    return tuning;
}
