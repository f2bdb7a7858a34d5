#include "tasks/polish/lbfgs.h"

#include "base/number.h"
#include "tasks/linear_algebra.h"

#include <string.h>

/* With few coordinates it keeps enough pairs to be as good as full BFGS. */
Lbfgs lbfgs_lay_out(ArrayPacker *packer, int dimension)
{
    Lbfgs lbfgs = {.n = dimension,
                   .kept = (int)clamp(fmin(6.0 * dimension, 16384.0 / dimension), 10, 200)};
    const size_t n = (size_t)dimension, kept = (size_t)lbfgs.kept;
    lbfgs.pairs = PACK_ARRAY(packer, 1, int64_t);
    lbfgs.diagonal = PACK_ARRAY(packer, n, double);
    lbfgs.moves = PACK_ARRAY(packer, kept * n, double);
    lbfgs.changes = PACK_ARRAY(packer, kept * n, double);
    lbfgs.products = PACK_ARRAY(packer, kept, double);
    lbfgs.weights = PACK_ARRAY(packer, kept, double);
    return lbfgs;
}

void lbfgs_reset(const Lbfgs *lbfgs, const double *diagonal)
{
    *lbfgs->pairs = 0;
    memcpy(lbfgs->diagonal, diagonal, (size_t)lbfgs->n * sizeof *diagonal);
}

void lbfgs_learn(const Lbfgs *lbfgs, const double *move, const double *change)
{
    const int n = lbfgs->n;
    const double product = algebra_dot(n, change, move);
    if (!(product > 0))
        return;
    const ptrdiff_t slot = (*lbfgs->pairs)++ % lbfgs->kept;
    memcpy(lbfgs->moves + slot * n, move, (size_t)n * sizeof *move);
    memcpy(lbfgs->changes + slot * n, change, (size_t)n * sizeof *change);
    lbfgs->products[slot] = product;
}

/* By how much the diagonal overstates the curvature along the latest move. */
static double overstatement(const Lbfgs *lbfgs)
{
    if (!*lbfgs->pairs)
        return 1;
    const ptrdiff_t slot = (*lbfgs->pairs - 1) % lbfgs->kept;
    const double *move = lbfgs->moves + slot * lbfgs->n;
    double stated = 0;
    for (int i = 0; i < lbfgs->n; i++)
        stated += move[i] * lbfgs->diagonal[i] * move[i];
    return stated / lbfgs->products[slot];
}

void lbfgs_direction(const Lbfgs *lbfgs, const double *gradient, double *direction)
{
    const int n = lbfgs->n;
    const int64_t pairs = *lbfgs->pairs, oldest = larger(pairs - lbfgs->kept, 0);
    for (int i = 0; i < n; i++)
        direction[i] = -gradient[i];
    for (int64_t pair = pairs - 1; pair >= oldest; pair--) {
        const ptrdiff_t slot = pair % lbfgs->kept;
        lbfgs->weights[slot] =
            algebra_dot(n, lbfgs->moves + slot * n, direction) / lbfgs->products[slot];
        algebra_add(n, direction, -lbfgs->weights[slot], lbfgs->changes + slot * n);
    }
    const double factor = overstatement(lbfgs);
    for (int i = 0; i < n; i++)
        direction[i] *= factor / lbfgs->diagonal[i];
    for (int64_t pair = oldest; pair < pairs; pair++) {
        const ptrdiff_t slot = pair % lbfgs->kept;
        const double back =
            algebra_dot(n, lbfgs->changes + slot * n, direction) / lbfgs->products[slot];
        algebra_add(n, direction, lbfgs->weights[slot] - back, lbfgs->moves + slot * n);
    }
    for (int i = 0; i < n; i++)
        if (gradient[i] == 0 || !isfinite(direction[i]))
            direction[i] = 0;
}

void lbfgs_serialize(const Lbfgs *lbfgs, Codec *codec)
{
    codec_count(codec, lbfgs->pairs, MOST_COUNTED);
    const size_t n = (size_t)lbfgs->n, pairs = (size_t)smaller(*lbfgs->pairs, lbfgs->kept);
    codec_doubles(codec, lbfgs->diagonal, n);
    codec_doubles(codec, lbfgs->moves, pairs * n);
    codec_doubles(codec, lbfgs->changes, pairs * n);
    codec_doubles(codec, lbfgs->products, pairs);
}
