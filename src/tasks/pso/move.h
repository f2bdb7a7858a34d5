/* How a particle of configurable PSO is scattered and moved. The unit of work is a pair of its
 * axes, since four random words come at once. */
#ifndef STARLING_TASKS_PSO_MOVE_H
#define STARLING_TASKS_PSO_MOVE_H

#include "model/unfused.h"
#include "tasks/pso/topology.h"

/* What holds for all of a swarm's moves in one iteration. */
typedef struct PsoMove {
    StarlingPhiloxKeys keys;
    uint64_t iteration;
    double inertia;
    bool scatters;   /* no score is finite yet, so there is no best to move towards */
    int start_count; /* the first so many particles have their positions already */
} PsoMove;

static inline PsoMove pso_plan_move(const PsoSwarm *swarm)
{
    const PsoParameters *parameters = &swarm->rules->parameters;
    const PsoState *state = swarm->state;
    PsoMove move = {starling_philox_keys(state->seed), (uint64_t)state->iteration, state->inertia,
                    !(state->best.cost < INFINITY), state->iteration ? 0 : state->start_count};
    if (swarm->rules->is_matlab || !parameters->inertia_iterations)
        return move;
    const double done =
        fmin((double)state->iteration / (double)parameters->inertia_iterations, 1.0);
    move.inertia += rounded_product(done, parameters->other_inertia - move.inertia);
    return move;
}

static inline StarlingBits pso_bits(const PsoMove *move, DrawPurpose purpose, int particle,
                                    int axis)
{
    return starling_philox(draw_counter(purpose, move->iteration, particle, axis), &move->keys);
}

/* On a Latin hypercube, each axis has its own random order of the particles among the strata. */
static inline void pso_scatter_axis(const PsoSwarm *swarm, const PsoMove *move, int particle,
                                    int axis)
{
    const PsoRules *rules = swarm->rules;
    const int64_t cell = (int64_t)particle * rules->dimension + axis;
    const StarlingBits bits = pso_bits(move, DRAW_MOVE, particle, axis);
    double position = draw_uniform(bits.a);
    if (rules->parameters.is_latin) {
        position += draw_permuted(pso_bits(move, DRAW_STRATA, 0, axis), rules->size, particle);
        position /= rules->size;
    }
    if (particle >= move->start_count)
        swarm->positions[cell] = position;
    swarm->velocities[cell] = rules->is_matlab
                                  ? 2 * draw_uniform(bits.b) - 1
                                  : (draw_uniform(bits.b) - swarm->positions[cell]) / 2;
}

/* A particle along one axis. */
typedef struct PsoCell {
    double position, velocity, own_best, guide_best;
} PsoCell;

static inline PsoCell pso_cell(const PsoSwarm *swarm, int particle, int guide, int axis)
{
    const int64_t n = swarm->rules->dimension, cell = particle * n + axis;
    return LITERAL(PsoCell){swarm->positions[cell], swarm->velocities[cell], swarm->bests[cell],
                            swarm->bests[guide * n + axis]};
}

static inline double pso_velocity(const PsoParameters *parameters, double inertia,
                                  const Coordinate *coordinate, PsoCell cell, unsigned own_word,
                                  unsigned guide_word)
{
    const double velocity =
        rounded_product(inertia, cell.velocity) +
        rounded_product(parameters->cognitive * draw_uniform(own_word),
                        unit_offset(coordinate, cell.position, cell.own_best)) +
        rounded_product(parameters->social * draw_uniform(guide_word),
                        unit_offset(coordinate, cell.position, cell.guide_best));
    return clamp(velocity, -parameters->velocity_limit, parameters->velocity_limit);
}

/* Stores and returns the position after a step of `velocity`. A step is at most the whole range, so
 * one reflection is enough. */
static inline double pso_step(const PsoSwarm *swarm, const PsoMove *move,
                              const Coordinate *coordinate, int particle, int axis, double from,
                              double velocity)
{
    const Boundary boundary = swarm->rules->parameters.boundary;
    const int64_t cell = (int64_t)particle * swarm->rules->dimension + axis;
    const double next = from + velocity;
    double position = unit_confine(coordinate, next);
    if (!coordinate->periodic && position != next) {
        velocity = boundary == BOUNDARY_REFLECT ? -velocity : 0;
        if (boundary == BOUNDARY_REFLECT)
            position = 2 * position - next;
        if (boundary == BOUNDARY_RANDOM)
            position = draw_uniform(pso_bits(move, DRAW_BOUNDARY, particle, axis).a);
    }
    swarm->velocities[cell] = velocity;
    return swarm->positions[cell] = position;
}

/* An even axis and the next. If it is the last, both are that one. */
typedef struct AxisPair {
    int first, second;
} AxisPair;

static inline AxisPair pso_axis_pair(const PsoRules *rules, int first)
{
    return LITERAL(AxisPair){first,
                             first + (rules->dimension % 2 == 0 || first + 1 < rules->dimension)};
}

typedef struct PositionPair {
    double first, second;
} PositionPair;

/* Moves a particle along two axes, whose coordinates are `first` and `second`. All is read before
 * anything is written, so that a GPU waits for its memory once. */
static inline PositionPair pso_move_pair(const PsoSwarm *swarm, const PsoMove *move, AxisPair axes,
                                         const Coordinate *first, const Coordinate *second,
                                         int particle, int guide)
{
    const PsoParameters *parameters = &swarm->rules->parameters;
    const PsoCell a = pso_cell(swarm, particle, guide, axes.first);
    const PsoCell b = pso_cell(swarm, particle, guide, axes.second);
    const StarlingBits bits = pso_bits(move, DRAW_MOVE, particle, axes.first);
    const double a_velocity = pso_velocity(parameters, move->inertia, first, a, bits.a, bits.b);
    const double b_velocity = pso_velocity(parameters, move->inertia, second, b, bits.c, bits.d);
    PositionPair moved;
    moved.first = pso_step(swarm, move, first, particle, axes.first, a.position, a_velocity);
    moved.second = axes.second == axes.first ? moved.first
                                             : pso_step(swarm, move, second, particle, axes.second,
                                                        b.position, b_velocity);
    return moved;
}

/* Scatters or moves a whole particle, for a CPU. */
static inline void pso_move_particle(const PsoSwarm *swarm, const PsoMove *move,
                                     const Coordinate *coordinates, int particle)
{
    const int n = swarm->rules->dimension;
    if (move->scatters) {
        for (int axis = 0; axis < n; axis++)
            pso_scatter_axis(swarm, move, particle, axis);
        return;
    }
    const int guide = pso_guide(swarm, &move->keys, particle);
    for (int axis = 0; axis < n; axis += 2) {
        const AxisPair axes = pso_axis_pair(swarm->rules, axis);
        pso_move_pair(swarm, move, axes, coordinates + axes.first, coordinates + axes.second,
                      particle, guide);
    }
}

#endif
