/* From positions in the unit box to a point in the job's precision. It writes only the coordinates
 * that have an axis, so a point must hold the fixed values already. This file is also compiled for
 * GPUs. */
#ifndef STARLING_MODEL_BOX_MAP_H
#define STARLING_MODEL_BOX_MAP_H

#include "model/axis.h"

typedef struct BoxMap {
    const Axis *axes;
    int dimension;  /* of the box */
    int pitch;      /* of a point */
    bool is_single; /* a point is of floats, and not of doubles */
    bool is_linear; /* every axis is */
} BoxMap;

static inline int64_t box_map_point_bytes(const BoxMap *map)
{
    return (int64_t)map->pitch * (int64_t)(map->is_single ? sizeof(float) : sizeof(double));
}

static inline double box_map_get(const BoxMap *map, const void *point, int coordinate)
{
    return map->is_single ? ((const float *)point)[coordinate]
                          : ((const double *)point)[coordinate];
}

/* Returns the value as the point holds it. */
static inline double box_map_set(const BoxMap *map, void *point, int coordinate, double value)
{
    return map->is_single ? (((float *)point)[coordinate] = (float)value)
                          : (((double *)point)[coordinate] = value);
}

static inline void box_map_copy(const BoxMap *map, void *to, const void *from)
{
    for (int i = 0; map->is_single && i < map->pitch; i++)
        ((float *)to)[i] = ((const float *)from)[i];
    for (int i = 0; !map->is_single && i < map->pitch; i++)
        ((double *)to)[i] = ((const double *)from)[i];
}

/* Moves `point` to `position` along `axis`, and returns the value that the coordinate then has. An
 * axis of a permutation cannot move alone, and gives 0. */
static inline double box_map_set_axis(const BoxMap *map, const Axis *axis, double position,
                                      void *point)
{
    if (map->is_linear)
        return box_map_set(map, point, axis->coordinate, axis_linear_value(axis, position));
    return axis->scale == SCALE_ORDER
               ? 0
               : box_map_set(map, point, axis->coordinate, axis_value(axis, position));
}

/* A permutation's items in their place in a point, which is all the memory that sorting needs. */
typedef struct ItemHeap {
    const BoxMap *map;
    const double *positions; /* by item */
    void *point;
    int offset;
} ItemHeap;

static inline int heap_item(const ItemHeap *heap, int place)
{
    return (int)box_map_get(heap->map, heap->point, heap->offset + place);
}

static inline bool heap_is_before(const ItemHeap *heap, int a, int b)
{
    return heap->positions[a] != heap->positions[b] ? heap->positions[a] < heap->positions[b]
                                                    : a < b;
}

/* Puts `item` at `place` or below it, in a heap of `count`. */
static inline void heap_sift(const ItemHeap *heap, int item, int place, int count)
{
    for (int child = 2 * place + 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count &&
                 heap_is_before(heap, heap_item(heap, child), heap_item(heap, child + 1));
        if (!heap_is_before(heap, item, heap_item(heap, child)))
            break;
        box_map_set(heap->map, heap->point, heap->offset + place, heap_item(heap, child));
    }
    box_map_set(heap->map, heap->point, heap->offset + place, item);
}

/* Writes each permutation's items in the order of their positions, by heapsort. */
static inline void box_map_set_orders(const BoxMap *map, const double *unit, void *point)
{
    for (int axis = 0; axis < map->dimension; axis++) {
        if (map->axes[axis].scale != SCALE_ORDER)
            continue;
        const ItemHeap heap = {map, unit + axis, point, map->axes[axis].coordinate};
        const int count = (int)map->axes[axis].span;
        for (int item = count - 1; item >= 0; item--)
            heap_sift(&heap, item, item, count);
        for (int last = count - 1; last > 0; last--) {
            const int item = heap_item(&heap, last);
            box_map_set(map, point, heap.offset + last, heap_item(&heap, 0));
            heap_sift(&heap, item, 0, last);
        }
        axis += count - 1;
    }
}

/* Moves `point` to the positions in `unit`. */
static inline void box_map_place(const BoxMap *map, const double *unit, void *point)
{
    if (map->is_linear) {
        for (int axis = 0; axis < map->dimension; axis++)
            box_map_set_axis(map, &map->axes[axis], unit[axis], point);
        return;
    }
    bool has_order = false;
    for (int axis = 0; axis < map->dimension; axis++) {
        box_map_set_axis(map, &map->axes[axis], unit[axis], point);
        has_order |= map->axes[axis].scale == SCALE_ORDER;
    }
    if (has_order)
        box_map_set_orders(map, unit, point);
}

#endif
