/* Refuses rows whose columns give a cost's expression an index that is out of range. */
#ifndef STARLING_RUNTIME_DATA_INDICES_H
#define STARLING_RUNTIME_DATA_INDICES_H

#include "runtime/data/row_pass.h"

/* Whether the expression of `cost`, if it has one, has an index other than a plain number. */
bool indices_may_be_computed(const Cost *cost);

/* Checks the `selected` rows, whose columns must be prepared. It leaves out an index that the
 * expression guards by ?:, or that depends on a variable or a table. */
int indices_check(const Cost *cost, const Dataset *rows, const RowMask *selected, ReadMeter *meter,
                  starling_error *error);

#endif
