/* The version of a result's JSON. */
#ifndef STARLING_MODEL_RESULT_FORMAT_H
#define STARLING_MODEL_RESULT_FORMAT_H

/* Rises only if a field changes its meaning. Every release reads all earlier formats. */
enum { RESULT_FORMAT = 1 };

#endif
