#include "methods/method.h"

#include <string.h>

const Method *const METHODS[] = {&AUTO_METHOD,  &CLASSIC_METHOD, &MATLAB_METHOD,
                                 &NOISY_METHOD, &PARETO_METHOD,  NULL};

UnitBox *method_new_box(const MethodSetup *setup)
{
    const size_t bytes = (size_t)setup->dimension * sizeof(Coordinate);
    UnitBox *box = calloc_in(setup->memory, 1, sizeof *box + bytes);
    if (!box)
        return NULL;
    box->coordinates = (Coordinate *)(box + 1);
    box->dimension = setup->dimension;
    box->noise = fmax(setup->noise, DBL_EPSILON);
    box->constraint_count = setup->constraint_count;
    box->is_equality = setup->is_equality;
    box->extreme_count = setup->extreme_count;
    box->accuracy.fidelity = setup->fidelity;
    box->keys = starling_philox_keys(setup->seed);
    if (setup->coordinates)
        memcpy(box->coordinates, setup->coordinates, bytes);
    box->is_continuous = true;
    for (int i = 0; i < box->dimension; i++)
        box->is_continuous &= !box->coordinates[i].levels;
    return box;
}
