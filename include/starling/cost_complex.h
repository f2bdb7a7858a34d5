/* Arithmetic on `cplx`, a part of cost.h. The names are macros, so that a cost file may have
 * variables and functions of its own by the same names. */
#ifndef STARLING_COST_COMPLEX_H
#define STARLING_COST_COMPLEX_H

#define cmake(re, im) starling_cmake(re, im)
#define cpolar(size, angle) starling_cpolar(size, angle)
#define cadd(a, b) starling_cadd(a, b)
#define csub(a, b) starling_csub(a, b)
#define cmul(a, b) starling_cmul(a, b)
#define cdiv(a, b) starling_cdiv(a, b)
#define cscale(z, factor) starling_cscale(z, factor)
#define conj(z) starling_conj(z)
#define cabs(z) starling_cabs(z)
#define cabs2(z) starling_cabs2(z)
#define carg(z) starling_carg(z)
#define cexp(z) starling_cexp(z)
#define clog(z) starling_clog(z)
#define csqrt(z) starling_csqrt(z)

STARLING_LIBRARY cplx starling_cmake(real re, real im)
{
    const cplx z = {re, im};
    return z;
}

STARLING_LIBRARY cplx starling_cpolar(real size, real angle)
{
    return cmake(size * cos(angle), size * sin(angle));
}

STARLING_LIBRARY cplx starling_cadd(cplx a, cplx b)
{
    return cmake(a.re + b.re, a.im + b.im);
}

STARLING_LIBRARY cplx starling_csub(cplx a, cplx b)
{
    return cmake(a.re - b.re, a.im - b.im);
}

STARLING_LIBRARY cplx starling_cmul(cplx a, cplx b)
{
    return cmake(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

STARLING_LIBRARY cplx starling_cscale(cplx z, real factor)
{
    return cmake(z.re * factor, z.im * factor);
}

STARLING_LIBRARY cplx starling_conj(cplx z)
{
    return cmake(z.re, -z.im);
}

STARLING_LIBRARY real starling_cabs2(cplx z)
{
    return z.re * z.re + z.im * z.im;
}

STARLING_LIBRARY real starling_cabs(cplx z)
{
    return hypot(z.re, z.im);
}

STARLING_LIBRARY real starling_carg(cplx z)
{
    return atan2(z.im, z.re);
}

/* The divisor is scaled first, since its square could overflow or vanish. */
STARLING_LIBRARY cplx starling_cdiv(cplx a, cplx b)
{
    const real size = fmax(fabs(b.re), fabs(b.im));
    const cplx unit = cmake(b.re / size, b.im / size);
    return cscale(cmul(cmake(a.re / size, a.im / size), conj(unit)), 1 / cabs2(unit));
}

STARLING_LIBRARY cplx starling_cexp(cplx z)
{
    return cpolar(exp(z.re), z.im);
}

STARLING_LIBRARY cplx starling_clog(cplx z)
{
    return cmake(log(cabs(z)), carg(z));
}

/* The larger part comes from a sum and the other from it, so nothing cancels. */
STARLING_LIBRARY cplx starling_csqrt(cplx z)
{
    const real large = sqrt(cabs(z) / 2 + fabs(z.re) / 2);
    const real small = z.im / (large == 0 ? 1 : 2 * large);
    return cmake(z.re < 0 ? fabs(small) : large, z.re < 0 ? copysign(large, z.im) : small);
}

#endif
