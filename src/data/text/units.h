/* Recognising units of measure, which tell a table's second header line from its first. */
#ifndef STARLING_DATA_TEXT_UNITS_H
#define STARLING_DATA_TEXT_UNITS_H

#include "data/text/record.h"

/* Whether `cell` looks like a unit, such as ms, ng/mL, 1/s, counts or anything in brackets. */
bool cell_is_unit(Cell cell);

#endif
