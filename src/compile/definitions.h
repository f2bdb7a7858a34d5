/* The sizes of a recipe: its layout, and the same as macros for kernels/. */
#ifndef STARLING_COMPILE_DEFINITIONS_H
#define STARLING_COMPILE_DEFINITIONS_H

#include "compile/cost_file/cost_file.h"
#include "compile/source.h"

/* Follows the recipe's code, which chooses the fields. Every plan and launch rests on a layout, so
 * the limits on data that are checked here keep their products of sizes far within 64 bits. */
int definitions_write(const Cost *cost, const Fields *fields, GeneratedSource *generated,
                      starling_error *error);

int constraints_to_c(Scope scope, const CostFile *file, GeneratedSource *generated,
                     starling_error *error);

#endif
