#include "tasks/linear_algebra.h"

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

void algebra_align(int n, const double *matrix, double *axes, double *work)
{
    const ptrdiff_t row = n;
    double *turned = work, *image = work + row * row;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            image[j] = algebra_dot(n, matrix + j * row, axes + i * row);
        for (int j = 0; j <= i; j++)
            turned[i * row + j] = turned[j * row + i] = algebra_dot(n, image, axes + j * row);
    }
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            if (turned[i * row + j] == 0)
                continue;
            const double ratio =
                (turned[j * row + j] - turned[i * row + i]) / (2 * turned[i * row + j]);
            const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
            const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
            algebra_rotate(n, turned + i * row, turned + j * row, 1, cosine, sine);
            algebra_rotate(n, turned + i, turned + j, row, cosine, sine);
            algebra_rotate(n, axes + i * row, axes + j * row, 1, cosine, sine);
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
