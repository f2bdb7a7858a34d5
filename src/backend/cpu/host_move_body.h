/* The body of host_move for one precision. The includer defines `real` and HOST_MOVE. */
#include "backend/cpu/host_move.h"
#include "backend/cpu/host_random.h"
#include "base/number.h"

#include "kernels/common/pso_update.h"

#include <string.h>

/* The loader picks the widest vectors that the processor has. All versions give the same bits. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum { RUN = 2 * MOST_DRAWS }; /* coordinates at a time */

/* A run of coordinates, which may span many short points or be part of a long one. Laying the
 * leader and the bounds out along it makes every loop a plain one over arrays. */
typedef struct Run {
    Draws draws;
    real lower[RUN], upper[RUN], leader[RUN];
} Run;

STARLING_INLINE void lay_out(const Move *move, int coordinate, int length, Run *run)
{
    for (int i = 0, particle = 0; i < length; i++) {
        run->draws.particle[i / 2] = particle;
        run->draws.pair[i / 2] = coordinate / 2;
        run->lower[i] = ((const real *)move->lower)[coordinate];
        run->upper[i] = ((const real *)move->upper)[coordinate];
        run->leader[i] = move->leader ? ((const real *)move->leader)[coordinate] : 0;
        if (++coordinate == move->pitch)
            coordinate = 0, particle++;
    }
}

STARLING_INLINE void move_run(const Move *move, Run *restrict run, int particle, int64_t start,
                              int length)
{
    host_random(move->rule->seed, move->iteration, particle, length / 2, &run->draws);
    real *restrict position = (real *)move->particles->position + start;
    real *restrict previous = (real *)move->particles->previous + start;
    real *restrict memory = (real *)move->particles->memory + start;
    const StarlingWeights weights = starling_weights(move->rule);
    for (int i = 0; !move->leader && i < length; i++) {
        StarlingCoordinate next = starling_initial_position(
            run->lower[i], run->upper[i], run->draws.first[i], run->draws.second[i]);
        position[i] = next.position, previous[i] = next.previous, memory[i] = 0;
    }
#pragma GCC ivdep
    for (int i = 0, end = move->leader ? length : 0; i < end; i++) {
        StarlingCoordinate now = {previous[i], position[i]};
        position[i] =
            starling_next_position(weights, now, memory[i], run->leader[i], run->lower[i],
                                   run->upper[i], run->draws.first[i], run->draws.second[i]);
    }
}

FOR_EACH_PROCESSOR static void move_particles(const Move *move, int first, int count)
{
    const int pitch = move->pitch, end = first + count;
    const StarlingParticles *particles = move->particles;
    for (int64_t i = first; move->leader && i < end; i++)
        if (particles->at_best[i])
            memcpy((real *)particles->memory + i * pitch, (real *)particles->previous + i * pitch,
                   pitch * sizeof(real));

    Run run;
    const int together = (int)larger(RUN / pitch, 1);
    for (int coordinate = 0; coordinate < pitch; coordinate += RUN) {
        const int span = (int)smaller(pitch - coordinate, RUN);
        lay_out(move, coordinate, span * (int)smaller(together, count), &run);
        for (int particle = first; particle < end; particle += together)
            move_run(move, &run, particle, (int64_t)particle * pitch + coordinate,
                     span * (int)smaller(together, end - particle));
    }
}

void HOST_MOVE(const Move *move, int first, int count)
{
    move_particles(move, first, count);
}
