/* Shapes and interpolation, a part of cost.h. They take any array whose shape is known: a table, a
 * part of one such as table[i], a field of Row, or a local array. Its elements may be of any type
 * of number. The result is `real`, or `cplx` for a complex array. */
#ifndef STARLING_COST_TABLES_H
#define STARLING_COST_TABLES_H

/* The length of an axis, which is a literal from 0. */
#define SHAPE(array, axis) STARLING_SHAPE##axis(array)
#define STARLING_SHAPE0(array) STARLING_LENGTH(array)
#define STARLING_SHAPE1(array) STARLING_SHAPE0((array)[0])
#define STARLING_SHAPE2(array) STARLING_SHAPE1((array)[0])
#define STARLING_SHAPE3(array) STARLING_SHAPE2((array)[0])
#define STARLING_SHAPE4(array) STARLING_SHAPE3((array)[0])
#define STARLING_SHAPE5(array) STARLING_SHAPE4((array)[0])
#define STARLING_SHAPE6(array) STARLING_SHAPE5((array)[0])
#define STARLING_SHAPE7(array) STARLING_SHAPE6((array)[0])
#define STARLING_SHAPE8(array) STARLING_SHAPE7((array)[0])

/* At fractional indices from 0. Beyond an edge they give the edge's value. */
#define linear(array, u)                                                                           \
    STARLING_BLEND((array)[0], STARLING_FLAT, STARLING_FLAT, STARLING_ALONG(array, u))
#define bilinear(array, u, v)                                                                      \
    STARLING_BLEND((array)[0][0], STARLING_FLAT, STARLING_ALONG(array, u),                         \
                   STARLING_ALONG((array)[0], v))
#define trilinear(array, u, v, w)                                                                  \
    STARLING_BLEND((array)[0][0][0], STARLING_ALONG(array, u), STARLING_ALONG((array)[0], v),      \
                   STARLING_ALONG((array)[0][0], w))

/* The value of `ys` at `t` among the `xs`, which rise or fall throughout, have the same length and
 * are not complex. */
#define interp1(xs, ys, t)                                                                         \
    STARLING_BLEND((ys)[0], STARLING_FLAT, STARLING_FLAT,                                          \
                   starling_among(&(xs)[0], STARLING_KIND((xs)[0]) + 0 * (int)sizeof(-(xs)[0]),    \
                                  STARLING_LENGTH_OF(xs, ys), t))
#define STARLING_LENGTH_OF(xs, ys)                                                                 \
    ((long)sizeof(char[STARLING_LENGTH(xs) == STARLING_LENGTH(ys) ? 1 : -1]) * STARLING_LENGTH(xs))

#define STARLING_KINDS(X)                                                                          \
    X(0, float)                                                                                    \
    X(1, double)                                                                                   \
    X(2, int8_t)                                                                                   \
    X(3, uint8_t)                                                                                  \
    X(4, int16_t)                                                                                  \
    X(5, uint16_t)                                                                                 \
    X(6, int32_t)                                                                                  \
    X(7, uint32_t) X(8, int64_t) X(9, uint64_t) X(8, long long) X(9, unsigned long long)

/* STARLING_LENGTH refuses a pointer, whose sizeof would pass for a length. */
#ifdef __cplusplus
#define STARLING_OVERLOAD_KIND(kind, type) char(&starling_kind(const type *))[(kind) + 1];
STARLING_KINDS(STARLING_OVERLOAD_KIND)
STARLING_OVERLOAD_KIND(0, cplx)
#define STARLING_KIND(first) ((int)sizeof(starling_kind(&(first))) - 1)
template <class Type, long LENGTH> char (&starling_needs_an_array(const Type (&)[LENGTH]))[LENGTH];
#define STARLING_LENGTH(array) ((long)sizeof(starling_needs_an_array(array)))
#define STARLING_BLEND(first, u, v, w) starling_blend(&(first), STARLING_KIND(first), u, v, w)
#define starling_blend_complex starling_blend
#else
/* clang-format off */
#define STARLING_ASSOCIATE_KIND(kind, type) type: kind,
#define STARLING_KIND(first) _Generic(first, STARLING_KINDS(STARLING_ASSOCIATE_KIND) cplx: 0)
#define STARLING_LENGTH(array)                                                                     \
    ((long)(sizeof(array) / sizeof((array)[0])) + 0 * (long)sizeof(struct {                                            \
        int needs_an_array_not_a_pointer :                                                         \
            !__builtin_types_compatible_p(__typeof__(array), __typeof__(&(array)[0]));             \
    }))
#define STARLING_BLEND(first, u, v, w)                                                             \
    _Generic(first, cplx: starling_blend_complex, default: starling_blend)(                        \
        &(first), STARLING_KIND(first), u, v, w)
/* clang-format on */
#endif

/* A place between two neighbours on an axis. */
typedef struct StarlingPlace {
    long length, index;
    real fraction;
} StarlingPlace;

#define STARLING_ALONG(array, u) starling_along(STARLING_LENGTH(array), u)
#define STARLING_FLAT starling_along(1, 0)

/* A NaN gives a valid index, and stays in the fraction. */
STARLING_LIBRARY StarlingPlace starling_along(long length, real u)
{
    const real last = (real)(length - 1), within = u < 0 ? 0 : u > last ? last : u;
    const long whole = !(within > 0) ? 0 : length <= INT_MAX / 2 ? (int)within : (long)within;
    const long index = length == 1 ? 0 : whole < length - 2 ? whole : length - 2;
    const StarlingPlace place = {length, index, within - (real)index};
    return place;
}

STARLING_LIBRARY real starling_element(const void *array, int kind, long index)
{
#define STARLING_READ_IF(wanted, type) kind == (wanted) ? (real)((const type *)array)[index]:
    return STARLING_KINDS(STARLING_READ_IF) 0;
}

/* Starling sets this to 0 if all the knots are tables that rise. */
#ifndef STARLING_KNOTS_MAY_FALL
#define STARLING_KNOTS_MAY_FALL 1
#endif
/* `starling check` looks at the knots here. */
#ifndef STARLING_CHECK_KNOTS
#define STARLING_CHECK_KNOTS(xs, kind, length) (void)0
#endif

/* Knots that fall are searched from their far end. */
STARLING_LIBRARY StarlingPlace starling_among(const void *xs, int kind, long length, real t)
{
    STARLING_CHECK_KNOTS(xs, kind, length);
    const int falls = STARLING_KNOTS_MAY_FALL &&
                      starling_element(xs, kind, 0) > starling_element(xs, kind, length - 1);
    long index = falls ? length - 1 : 0;
    for (long span = length - 1; span > 1; span -= span / 2) {
        const long step = falls ? -(span / 2) : span / 2;
        index += starling_element(xs, kind, index + step) <= t ? step : 0;
    }
    const real low = starling_element(xs, kind, index);
    const real high = starling_element(xs, kind, falls ? index - 1 : index + (length > 1));
    const real fraction = t >= high  ? 1
                          : t <= low ? 0
                                     : (falls ? high - t : t - low) / (high - low);
    const StarlingPlace place = {length, index - falls,
                                 falls && (t >= high || t <= low) ? 1 - fraction : fraction};
    return place;
}

/* Exactly at a sample, the neighbouring sample has no part in the value, even if it is NaN or far
 * larger. */
STARLING_LIBRARY real starling_mix(StarlingPlace place, real low, real high)
{
    const real between = low + place.fraction * (high - low);
    return place.fraction == 0 ? low : place.fraction == 1 ? high : between;
}

/* Elements are `step` numbers apart. An axis of length 1 folds away. */
STARLING_LIBRARY real starling_blend_line(const void *array, int kind, long step, long line,
                                          StarlingPlace w)
{
    const long at = (line * w.length + w.index) * step;
    return starling_mix(w, starling_element(array, kind, at),
                        starling_element(array, kind, at + (w.length > 1) * step));
}

STARLING_LIBRARY real starling_blend_plane(const void *array, int kind, long step, long plane,
                                           StarlingPlace v, StarlingPlace w)
{
    const long line = plane * v.length + v.index;
    const real low = starling_blend_line(array, kind, step, line, w);
    return v.length == 1
               ? low + v.fraction
               : starling_mix(v, low, starling_blend_line(array, kind, step, line + 1, w));
}

STARLING_LIBRARY real starling_blend_volume(const void *array, int kind, long step, StarlingPlace u,
                                            StarlingPlace v, StarlingPlace w)
{
    const real low = starling_blend_plane(array, kind, step, u.index, v, w);
    return u.length == 1
               ? low + u.fraction
               : starling_mix(u, low, starling_blend_plane(array, kind, step, u.index + 1, v, w));
}

STARLING_LIBRARY real starling_blend(const void *array, int kind, StarlingPlace u, StarlingPlace v,
                                     StarlingPlace w)
{
    return starling_blend_volume(array, kind, 1, u, v, w);
}

STARLING_LIBRARY cplx starling_blend_complex(const cplx *array, int kind, StarlingPlace u,
                                             StarlingPlace v, StarlingPlace w)
{
    kind = STARLING_KIND(array->re);
    return cmake(starling_blend_volume(&array->re, kind, 2, u, v, w),
                 starling_blend_volume(&array->im, kind, 2, u, v, w));
}

#endif
