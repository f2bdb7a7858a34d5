/* The part of cost.h for the tracer, which knows the maths functions by name and has no _Generic.
 * See src/compile/tracer/builtins.c. */
#undef STARLING_CALL1
#undef STARLING_CALL2
#undef STARLING_CALL3
#undef STARLING_KEEP1
#undef STARLING_KEEP2
#undef INFINITY
#undef NAN

#define STARLING_CALL1(name, x) name(starling_floating(x))
#define STARLING_CALL2(name, x, y) name(starling_floating(x), y)
#define STARLING_CALL3(name, x, y, z) name(starling_floating(x), y, z)
#define STARLING_KEEP1(name, x) name(x)
#define STARLING_KEEP2(name, x, y) name(x, y)
#define INFINITY (1.0F / 0)
#define NAN (0.0F / 0)
