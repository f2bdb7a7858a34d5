/* The CUDA backend: launches. Each is a loop over pieces, of which there is only one unless the
 * card has a watchdog; see watchdog.h. */
#include "backend/cuda/device.h"

#include "base/clock.h"

#include <math.h>

enum { PLAIN_THREADS = 128 };

static const Card *card_of(const Code *code)
{
    return &((const CudaDevice *)code->device)->card;
}

static int start(const Code *code, const Kernel *kernel, Grid grid, void *argument,
                 starling_error *error)
{
    return CUDA(error, LaunchKernel, kernel->function, (unsigned)grid.blocks, 1, 1,
                (unsigned)grid.threads, 1, 1, (unsigned)grid.shared_bytes, code->device->stream,
                &argument, NULL);
}

/* What a launch can be cut into. */
typedef struct Unit {
    double work;
    int64_t threads; /* that it can occupy */
} Unit;

static const Unit ONE_POINT = {1, 1};

/* Call this just before starting a piece of `kernel`. It lowers `*units`, which are those that are
 * left, to what the piece may have. That is at least enough for a block on each multiprocessor,
 * since fewer would take as long. */
static int begin_piece(const Code *code, Kernel *kernel, Unit unit, int *units,
                       starling_error *error)
{
    CudaDevice *cuda = (CudaDevice *)code->device;
    if (!cuda->card.has_watchdog)
        return 0;
    TRY(device_wait(code->device, error));
    const int64_t least =
        larger((int64_t)PLAIN_THREADS * cuda->card.multiprocessors / unit.threads, 1);
    *units = (int)fmin(fmax(kernel->limit.work / unit.work, (double)least), *units);
    cuda->piece = (TimedPiece){&kernel->limit, unit.work * *units, clock_seconds()};
    return 0;
}

/* The point numbered `index` in an array of them. */
static const void *point_at(const Code *code, const void *points, int index)
{
    return (const char *)points + index * point_bytes(&code->layout);
}

/* A thread for each of `count` points. */
static Grid plain_shape(int count)
{
    return (Grid){divide_up(count, PLAIN_THREADS), PLAIN_THREADS, 0};
}

/* ---- Costs with rows ---- */

static int prepare(CudaCode *cuda, const StarlingRowLaunch *launch, starling_error *error)
{
    const Code *code = &cuda->code;
    Kernel *kernel = &cuda->row_kernels[ROWS_PREPARE];
    const int64_t bytes = (int64_t)code->layout.input_pitch * real_bytes(code->layout.precision);
    StarlingRowLaunch piece = *launch;
    for (int done = 0; done < launch->count; done += piece.count) {
        piece.count = launch->count - done;
        TRY(begin_piece(code, kernel, ONE_POINT, &piece.count, error));
        piece.points = point_at(code, launch->points, done);
        piece.inputs = (char *)launch->inputs + done * bytes;
        TRY(start(code, kernel, plain_shape(piece.count), &piece, error));
    }
    return 0;
}

/* The work of one chunk, in rows for each of `count` points. */
static double chunk_work(const StarlingView *view, int count)
{
    return (double)view->strip_rows * view->chunk_strips * count;
}

/* For the kernels that take their chunks in any order. */
static int run_on_chunks(CudaCode *cuda, RowKernel which, const StarlingRowLaunch *launch,
                         starling_error *error)
{
    const Code *code = &cuda->code;
    Kernel *kernel = &cuda->row_kernels[which];
    const StarlingView *view = &launch->view;
    const Unit chunk = which == ROWS_SCAN ? (Unit){chunk_work(view, launch->count),
                                                   (int64_t)launch->count * view->chunk_strips}
                                          : (Unit){chunk_work(view, 1), PLAIN_THREADS};
    for (StarlingRowLaunch piece = *launch; piece.first < launch->last; piece.first = piece.last) {
        int chunks = launch->last - piece.first;
        TRY(begin_piece(code, kernel, chunk, &chunks, error));
        piece.last = piece.first + chunks;
        const Grid grid = which == ROWS_SCAN
                              ? scan_shape(card_of(code), code, cuda->scan_registers, &piece)
                              : (Grid){chunks, PLAIN_THREADS, MOST_TOTALS * sizeof(int64_t)};
        if (!grid.blocks)
            return FAIL(error, STARLING_NO_RESOURCE,
                        "the card's %s of shared memory are too few for a row of %d columns. Put "
                        "columns of one type into one array",
                        number_bytes(kernel->most_shared_bytes).text, code->layout.column_count);
        TRY(start(code, kernel, grid, &piece, error));
    }
    return 0;
}

/* A block takes a band's chunks in order, so consecutive chunks would occupy few blocks. The units
 * are therefore the first chunk of every band, then the second of every band, and so on. A piece is
 * some whole places within all the bands, or else some of the bands at one place. */
static int run_on_bands(CudaCode *cuda, RowKernel which, const StarlingRowLaunch *launch,
                        starling_error *error)
{
    const Code *code = &cuda->code;
    Kernel *kernel = &cuda->row_kernels[which];
    const StarlingView *view = &launch->view;
    const Bands all = launch_bands(launch);
    const int bands = all.end - all.first, total = bands * view->band_chunks;
    const Unit chunk = {chunk_work(view, launch->count),
                        (int64_t)launch->count * STARLING_MOST_THREADS};
    StarlingRowLaunch piece = *launch;
    for (int done = 0, units; done < total; done += units) {
        const int place = done / bands, band = all.first + done % bands;
        units = total - done;
        TRY(begin_piece(code, kernel, chunk, &units, error));
        const int width = (int)smaller(units, all.end - band);
        const int places = width == bands ? units / bands : 1;
        units = width * places;
        piece.first = (int)larger(launch->first, band_chunk(view, band));
        piece.last = (int)smaller(launch->last, band_chunk(view, band + width));
        piece.sums.first_place = place;
        piece.sums.last_place = place + places;
        /* Only the chunks that the piece has count as its work. */
        ((CudaDevice *)code->device)->piece.work = chunk.work * (double)band_sums_chunks(&piece);
        TRY(start(code, kernel, band_sums_shape(&piece), &piece, error));
    }
    return 0;
}

/* The merge, the recount and the weighing read only scratch memory, and have few points on a card
 * with a watchdog, so they are never cut. */
int cuda_run_rows(Code *code, RowKernel kernel, StarlingRowLaunch *launch, starling_error *error)
{
    CudaCode *cuda = (CudaCode *)code;
    switch (kernel) {
    case ROWS_PREPARE:
        return prepare(cuda, launch, error);
    case ROWS_MERGE:
        return start(code, &cuda->row_kernels[kernel], merge_shape(launch), launch, error);
    case ROWS_WEIGH:
        return start(code, &cuda->row_kernels[kernel], weigh_shape(code, launch), launch, error);
    case ROWS_RECOUNT:
        return start(code, &cuda->row_kernels[kernel], recount_shape(launch), launch, error);
    default:
        return (sums_bands(kernel) ? run_on_bands : run_on_chunks)(cuda, kernel, launch, error);
    }
}

/* ---- Constraints, derivatives at points, and the user's own kernel ---- */

/* The points are few, and a traced function is short, so this launch is never cut. Each point has a
 * block to itself, which spreads them over the multiprocessors. */
int cuda_differentiate(Code *code, StarlingAdjointLaunch *launch, starling_error *error)
{
    return start(code, &((CudaCode *)code)->adjoint_kernel, (Grid){launch->count, 1, 0}, launch,
                 error);
}

int cuda_constrain(Code *code, StarlingConstraintLaunch *launch, starling_error *error)
{
    Kernel *kernel = &((CudaCode *)code)->constraint_kernel;
    for (StarlingConstraintLaunch piece = {0}, rest = *launch; rest.count;
         rest.count -= piece.count) {
        piece = rest;
        TRY(begin_piece(code, kernel, ONE_POINT, &piece.count, error));
        TRY(start(code, kernel, plain_shape(piece.count), &piece, error));
        launch_skip_points(&code->layout, &rest, piece.count);
    }
    return 0;
}

int cuda_run_kernel(Code *code, const Custom *shape, StarlingKernelLaunch *launch,
                    starling_error *error)
{
    Kernel *kernel = &((CudaCode *)code)->own_kernel;
    if (shape->shared_bytes > kernel->most_shared_bytes)
        return BAD_INPUT(error, "cost.cuda.shared_bytes is %d, and %s has room for %d",
                         shape->shared_bytes, code->device->name.text, kernel->most_shared_bytes);
    const Unit group = {shape->points, (int64_t)shape->blocks * shape->threads};
    StarlingKernelLaunch piece = *launch;
    for (int done = 0; done < launch->count; done += piece.count) {
        int blocks = (int)divide_up(launch->count - done, shape->points);
        TRY(begin_piece(code, kernel, group, &blocks, error));
        piece.count = (int)smaller((int64_t)blocks * shape->points, launch->count - done);
        piece.points = point_at(code, launch->points, done);
        piece.costs = launch->costs + (int64_t)done * shape->blocks;
        if (launch->scratch)
            piece.scratch = (char *)launch->scratch + done * shape->scratch_bytes;
        TRY(CUDA(error, LaunchKernel, kernel->function, (unsigned)blocks, (unsigned)shape->blocks,
                 1, (unsigned)shape->threads, 1, 1, (unsigned)shape->shared_bytes,
                 code->device->stream, (void *[]){&piece}, NULL));
    }
    return 0;
}

/* ---- Many problems ---- */

/* There are as many threads as run at once and have scratch, and each takes items in turn. */
int cuda_run_each(Code *code, EachStep step, EachLaunch *launch, starling_error *error)
{
    Kernel *kernel = &((CudaCode *)code)->each_kernels[step];
    const int64_t most_blocks =
        smaller(launch->scratch_bytes / STARLING_EACH_THREADS /
                    each_thread_bytes(launch->plan.shape, step, launch->round),
                (int64_t)STARLING_EACH_BLOCKS * card_of(code)->multiprocessors);
    for (EachLaunch piece = *launch; piece.first < launch->end; piece.first = piece.end) {
        int items = launch->end - piece.first;
        TRY(begin_piece(code, kernel, ONE_POINT, &items, error));
        piece.end = piece.first + items;
        const Grid grid = {smaller(divide_up(items, STARLING_EACH_THREADS), most_blocks),
                           STARLING_EACH_THREADS, 0};
        TRY(start(code, kernel, grid, &piece, error));
    }
    return 0;
}

/* ---- Configurable PSO ---- */

/* A piece's `first` is its first block. */
static int run_on_particles(const Code *code, Kernel *kernel, const PsoLaunch *launch,
                            int per_block, starling_error *error)
{
    PsoLaunch piece = *launch;
    piece.per_block = per_block;
    const int total =
        launch->active_count * (int)divide_up(launch->plan.rules.size, piece.per_block);
    const Unit block = {piece.per_block, PSO_THREADS};
    piece.first = 0;
    for (int blocks; piece.first < total; piece.first += blocks) {
        blocks = total - piece.first;
        TRY(begin_piece(code, kernel, block, &blocks, error));
        TRY(start(code, kernel, (Grid){blocks, PSO_THREADS, PSO_THREADS * sizeof(int)}, &piece,
                  error));
    }
    return 0;
}

/* If the threads' scratch is in the launch, there are no more of them than have some. */
static int constrain_particles(const Code *code, Kernel *kernel, const PsoLaunch *launch,
                               starling_error *error)
{
    for (PsoLaunch piece = *launch; piece.first < launch->end; piece.first = piece.end) {
        int items = launch->end - piece.first;
        TRY(begin_piece(code, kernel, ONE_POINT, &items, error));
        piece.end = piece.first + items;
        const int64_t threads = launch->scratch ? smaller(items, launch->scratch_threads) : items;
        TRY(start(code, kernel, (Grid){divide_up(threads, PSO_THREADS), PSO_THREADS, 0}, &piece,
                  error));
    }
    return 0;
}

/* It runs none of the user's code, so it is never cut. A block for each run comes first, whose
 * shared memory has a particle for each thread, one more, and a count. */
static int conclude(const Code *code, const Kernel *kernel, PsoLaunch *launch,
                    starling_error *error)
{
    const PsoRules *rules = &launch->plan.rules;
    launch->per_block = (int)larger(PSO_RANKING_THREADS * PSO_COPIES_AT_ONCE / rules->dimension, 1);
    launch->first = -launch->active_count;
    const Grid grid = {launch->active_count * (1 + divide_up(rules->size, launch->per_block)),
                       PSO_RANKING_THREADS, (PSO_RANKING_THREADS + 2) * sizeof(RankedParticle)};
    return start(code, kernel, grid, launch, error);
}

int cuda_run_pso(Code *code, PsoStage stage, PsoLaunch *launch, starling_error *error)
{
    Kernel *kernel = &((CudaCode *)code)->pso_kernels[stage];
    switch (stage) {
    case PSO_MOVE:
        return run_on_particles(code, kernel, launch, pso_block_particles(card_of(code), launch),
                                error);
    case PSO_CONSTRAIN:
        return constrain_particles(code, kernel, launch, error);
    case PSO_SCORE:
        return run_on_particles(code, kernel, launch, PSO_THREADS, error);
    default:
        return conclude(code, kernel, launch, error);
    }
}

/* ---- Islands ---- */

/* The caller keeps this short, under a watchdog too. */
int cuda_run_islands(Code *code, IslandKind kind, IslandLaunch *launch, starling_error *error)
{
    const Grid grid =
        kind == SWARM_ISLANDS
            ? (Grid){launch->count, (int)smaller(code->layout.islands.size, MOST_SWARM_LANES), 0}
            : (Grid){launch->count, HOP_LANES, 0};
    return start(code, &((CudaCode *)code)->island_kernels[kind], grid, launch, error);
}

/* ---- Costs without rows ---- */

int cuda_evaluate(Code *code, StarlingPointLaunch *launch, starling_error *error)
{
    Kernel *kernel = &((CudaCode *)code)->swarm_kernels[SWARM_EVALUATE];
    StarlingPointLaunch piece = {0};
    for (int done = 0; done < launch->count; done += piece.count) {
        piece = (StarlingPointLaunch){point_at(code, launch->points, done), launch->costs + done,
                                      .count = launch->count - done};
        TRY(begin_piece(code, kernel, ONE_POINT, &piece.count, error));
        const Grid grid = points_shape(card_of(code), code, piece.count, &piece.per_block);
        TRY(start(code, kernel, grid, &piece, error));
    }
    return 0;
}

static int persist(const CudaCode *cuda, Grid grid, void *launch, starling_error *error)
{
    Device *device = cuda->code.device;
    TRY(device_clear(device, ((StarlingSwarmLaunch *)launch)->slots,
                     swarm_slot_bytes(&cuda->code.layout), error));
    return CUDA(error, LaunchCooperativeKernel, cuda->swarm_kernels[SWARM_PERSIST].function,
                (unsigned)grid.blocks, 1, 1, (unsigned)grid.threads, 1, 1,
                (unsigned)grid.shared_bytes, device->stream, &launch);
}

/* Ends an iteration whose particles have moved in launches of the shape `grid`. */
static int update_leader(const CudaCode *cuda, Grid grid, StarlingSwarmLaunch *launch,
                         starling_error *error)
{
    grid.blocks = 1;
    return start(&cuda->code, &cuda->swarm_kernels[SWARM_UPDATE_LEADER], grid, launch, error);
}

/* Makes only the burst's first iteration, with some of the particles at a time. */
static int step_in_pieces(CudaCode *cuda, StarlingSwarmLaunch *launch, starling_error *error)
{
    const Code *code = &cuda->code;
    Kernel *kernel = &cuda->swarm_kernels[SWARM_STEP];
    const int end = launch->first + launch->count;
    Grid grid = {0};
    launch->step = 0;
    for (StarlingSwarmLaunch piece = *launch; piece.first < end; piece.first += piece.count) {
        piece.count = end - piece.first;
        TRY(begin_piece(code, kernel, ONE_POINT, &piece.count, error));
        grid = points_shape(card_of(code), code, piece.count, &piece.per_block);
        TRY(start(code, kernel, grid, &piece, error));
    }
    return update_leader(cuda, grid, launch, error);
}

/* A burst is one piece, whichever kernels run it. Its work is its moves of particles. */
int cuda_advance(Code *code, StarlingSwarmLaunch *launch, starling_error *error)
{
    CudaCode *cuda = (CudaCode *)code;
    Kernel *kernel = &cuda->swarm_kernels[SWARM_STEP];
    if (card_of(code)->has_watchdog && kernel->limit.work < launch->count)
        return step_in_pieces(cuda, launch, error);
    /* Iterations follow one another, so one of them is the least. */
    TRY(begin_piece(code, kernel, (Unit){launch->count, INT64_MAX}, &launch->steps, error));
    Grid grid = persistent_shape(card_of(code), code, launch->count, &launch->per_block);
    if (grid.blocks && launch->steps > 1)
        return persist(cuda, grid, launch, error);
    grid = points_shape(card_of(code), code, launch->count, &launch->per_block);
    for (launch->step = 0; launch->step < launch->steps; launch->step++) {
        TRY(start(code, kernel, grid, launch, error));
        TRY(update_leader(cuda, grid, launch, error));
    }
    return 0;
}
