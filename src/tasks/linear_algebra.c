#include "tasks/linear_algebra.h"

#include "model/lanes.h"
#include "model/portable.h"

#include <math.h>
#include <stddef.h>

void algebra_rotate(int n, double *restrict a, double *restrict b, ptrdiff_t stride, double cosine,
                    double sine)
{
    for (ptrdiff_t i = 0; i < n * stride; i += stride) {
        const double first = a[i];
        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

bool algebra_factor(int n, double *matrix)
{
    UNROLL_IF_SMALL
    for (ptrdiff_t i = 0; i < n; i++) {
        double *own = matrix + i * n;
        UNROLL_IF_SMALL
        for (int j = 0; j < i; j++) {
            const double *above = matrix + (ptrdiff_t)j * n;
            own[j] = (own[j] - algebra_dot(j, own, above)) / above[j];
        }
        const double pivot = own[i] - algebra_dot((int)i, own, own);
        if (!(pivot > 0 && pivot < INFINITY))
            return false;
        own[i] = sqrt(pivot);
    }
    return true;
}

void algebra_solve(int n, const double *factor, double *vector)
{
    const ptrdiff_t row = n;
    UNROLL_IF_SMALL
    for (int i = 0; i < n; i++)
        vector[i] = (vector[i] - algebra_dot(i, factor + i * row, vector)) / factor[i * row + i];
    UNROLL_IF_SMALL
    for (int i = n - 1; i >= 0; i--) {
        vector[i] /= factor[i * row + i];
        algebra_add(i, vector, -vector[i], factor + i * row);
    }
}
