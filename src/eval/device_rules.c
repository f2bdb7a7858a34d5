#include "eval/program.h"

#include <stdlib.h>

DeviceRules device_rules_take_memory(Program *program, int axes)
{
    const Cost *cost = program->cost;
    const Layout *layout = program->layout;
    int64_t listed = 0;
    for (int i = 0; i < cost->variable_count; i++)
        listed += cost->variables[i].values ? cost->variables[i].value_count : 0;
    DeviceRules own = {.listed = program_take(program, listed, sizeof(double))};
    own.rules.map.axes = program_take(program, axes, sizeof(Axis));
    own.rules.box.coordinates = program_take(program, axes, sizeof(Coordinate));
    own.rules.box.is_equality = program_take(program, layout->relation_count, sizeof(bool));
    own.rules.relations = program_take(program, layout->equality_count, sizeof(int));
    own.rules.is_equality = program_take(program, layout->equality_count, sizeof(bool));
    own.rules.moved = program_take(program, layout->equality_count ? axes : 0, sizeof(int));
    return own;
}

/* `axes` is a copy of the map's, and is made to point to the device's listed values. */
static int send_axes(Program *program, const DeviceRules *to, const BoxMap *map, Axis *axes,
                     starling_error *error)
{
    double *next = to->listed;
    for (int i = 0; i < map->dimension; i++) {
        const Axis *own = &map->axes[i];
        axes[i] = *own;
        if (!own->values)
            continue;
        const bool is_sent = i && own->variable == own[-1].variable;
        const int count = is_sent ? 0 : own->variable->value_count;
        axes[i].values = is_sent ? axes[i - 1].values : next;
        TRY(program_copy(program, next, own->values, count, sizeof(double), error));
        next += count;
    }
    return program_copy(program, to->rules.map.axes, axes, map->dimension, sizeof *axes, error);
}

int device_rules_send(Program *program, DeviceRules *own, const RepairRules *rules,
                      starling_error *error)
{
    const RepairRules places = own->rules;
    RepairRules *to = &own->rules;
    *to = *rules;
    to->map.axes = places.map.axes;
    to->box.coordinates = places.box.coordinates;
    to->box.is_equality = places.box.is_equality;
    to->relations = places.relations;
    to->is_equality = places.is_equality;
    to->moved = places.moved;
    Axis *axes = calloc((size_t)rules->map.dimension, sizeof *axes);
    const int status = axes ? send_axes(program, own, &rules->map, axes, error) : NO_MEMORY(error);
    free(axes);
    TRY(status);
    TRY(program_copy(program, to->box.coordinates, rules->box.coordinates, rules->map.dimension,
                     sizeof(Coordinate), error));
    TRY(program_copy(program, to->box.is_equality, rules->box.is_equality,
                     rules->box.constraint_count, sizeof(bool), error));
    TRY(program_copy(program, to->relations, rules->relations, rules->count, sizeof(int), error));
    TRY(program_copy(program, to->is_equality, rules->is_equality, rules->count, sizeof(bool),
                     error));
    TRY(program_copy(program, to->moved, rules->moved, rules->moved_count, sizeof(int), error));
    return device_wait(program->device, error);
}
