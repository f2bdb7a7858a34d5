/* The whole repair of one point, for a thread that can evaluate the constraints itself. The steps
 * are Broyden's. */
#ifndef STARLING_TASKS_REPAIR_SERIAL_H
#define STARLING_TASKS_REPAIR_SERIAL_H

#include "tasks/repair/iterate.h"

/* Writes the values of a point's relations, as StarlingConstraintLaunch has them. */
typedef struct Relator {
    void (*relate)(const void *context, const void *point, double *values);
    const void *context;
} Relator;

/* `scratch` begins with the values at `point`. Returns whether it has written over them. */
static inline bool repair_if_broken(const RepairRules *rules, Relator relator, const double *origin,
                                    void *point, double *scratch)
{
    const BoxMap *map = &rules->map;
    double *values = scratch, *probe = values + 2 * (int64_t)rules->box.constraint_count;
    double *numbers = probe + map->pitch;
    double *work = numbers + ITERATE_LENGTH(rules->count, rules->moved_count);
    Iterate iterate = iterate_open(rules, origin, point, numbers);
    if (!iterate_is_broken(rules, &iterate, values))
        return false;
    box_map_copy(map, probe, point);
    for (int axis = 0; axis < rules->moved_count; axis++) {
        const int coordinate = map->axes[rules->moved[axis]].coordinate;
        const double value = box_map_get(map, probe, coordinate);
        iterate_probe(rules, &iterate, axis, probe);
        relator.relate(relator.context, probe, values);
        iterate_take_slopes(rules, &iterate, axis, values);
        box_map_set(map, probe, coordinate, value);
    }
    iterate_start(rules, &iterate);
    for (int step = 0; step < REPAIR_MOST_STEPS && iterate_propose(rules, &iterate, probe, work);
         step++) {
        relator.relate(relator.context, probe, values);
        iterate_take_step(rules, &iterate, probe, values, work);
    }
    return true;
}

/* Repairs `point`, whose position in the box is `origin`, and returns the violation that it is left
 * with. `scratch` has REPAIR_SCRATCH_LENGTH doubles. */
static inline double repair_point(const RepairRules *rules, Relator relator, const double *origin,
                                  void *point, double *scratch)
{
    const int count = rules->box.constraint_count;
    relator.relate(relator.context, point, scratch);
    if (rules->count && repair_if_broken(rules, relator, origin, point, scratch))
        relator.relate(relator.context, point, scratch);
    double violation = 0;
    for (int i = 0; i < count; i++)
        violation += relation_miss(rules->equality, rules->box.is_equality[i], scratch[i],
                                   scratch[count + i]);
    return violation;
}

#endif
