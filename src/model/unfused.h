/* For arithmetic that must give the same bits in the library and on a GPU. */
#ifndef STARLING_MODEL_UNFUSED_H
#define STARLING_MODEL_UNFUSED_H

/* A product that is rounded before it is added to anything. The library is built so that all are.
 */
static inline double rounded_product(double a, double b)
{
#ifdef STARLING_GPU
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

#endif
