/* Decides whether a cost with variables per group is a global fit, whose normal equations are
 * summed by group. */
#ifndef STARLING_COMPILE_GROUP_LAYOUT_H
#define STARLING_COMPILE_GROUP_LAYOUT_H

#include "compile/source.h"

/* Sets the layout's `groups` once the cost's code has its fields, and adds any warnings.
 * `mixes_groups` says that a row may read another group's values. */
int groups_lay_out(const Cost *cost, bool mixes_groups, GeneratedSource *generated,
                   starling_error *error);

#endif
