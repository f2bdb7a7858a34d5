/* Headers of several lines, such as names above units. */
#ifndef STARLING_DATA_TEXT_HEADER_LINES_H
#define STARLING_DATA_TEXT_HEADER_LINES_H

#include "data/text/dialect.h"

/* Call this once `dialect` has the sample's line `chosen` as its header. It moves the rows past
 * further header lines below, up to the line `first_row`, and lists those above. The line that most
 * likely holds the names becomes the header. */
void header_lines_find(TextSample *sample, int chosen, int first_row, Dialect *dialect);

#endif
