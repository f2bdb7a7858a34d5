/* For code that the threads of a GPU block run together, each of which is a lane. Only the kernel
 * of the islands does so. Anywhere else there is one lane, and these are plain loops and arrays. */
#ifndef STARLING_MODEL_LANES_H
#define STARLING_MODEL_LANES_H

#ifdef STARLING_ISLAND_SIZE

#define LANE_COUNT                                                                                 \
    (STARLING_ISLAND_SIZE < STARLING_MOST_THREADS ? STARLING_ISLAND_SIZE : STARLING_MOST_THREADS)
#define LANE_WARPS (LANE_COUNT / STARLING_WARP)

/* Loops that the lanes share: over a list, and over the rows and the columns of a matrix. */
#define SHARED_LOOP(i, count) for (ptrdiff_t i = threadIdx.x; i < (count); i += LANE_COUNT)
#define SHARED_ROWS(i, count)                                                                      \
    for (ptrdiff_t i = threadIdx.x / STARLING_WARP; i < (count); i += LANE_WARPS)
#define SHARED_COLUMNS(i, count)                                                                   \
    for (ptrdiff_t i = threadIdx.x % STARLING_WARP; i < (count); i += STARLING_WARP)

/* Every lane must come here, and then sees what the others have written. */
#define MEET_LANES() __syncthreads()
#define IS_FIRST_LANE (threadIdx.x == 0)
#define HAS_LANES 1

/* Where a population's array has coordinate `i` of a member. Lanes read neighbouring members. */
#define MEMBER_INDEX(member, i, members, dimension) ((ptrdiff_t)(i) * (members) + (member))

/* The members of a population, which lanes know when they are compiled. */
#define MEMBER_COUNT(count) STARLING_ISLAND_SIZE

/* For a move and not a position, so a float has digits enough. */
typedef float LaneReal;

/* Declares a vector that is a lane's own. With one lane it is the given `scratch`. */
#define LANE_VECTOR(type, name, scratch) type name[STARLING_ISLAND_AXES]

/* A loop over such a vector. It is unrolled, which keeps the vector in registers if they suffice.
 */
#define LANE_LOOP(i, count) UNROLL_IN_LANE for (ptrdiff_t i = 0; i < STARLING_ISLAND_AXES; i++)
#if STARLING_ISLAND_AXES <= 64
#define UNROLL_IN_LANE _Pragma("unroll")
#else
#define UNROLL_IN_LANE _Pragma("unroll 8")
#endif

#else

#define SHARED_LOOP(i, count) for (ptrdiff_t(i) = 0; (i) < (count); (i)++)
#define SHARED_ROWS SHARED_LOOP
#define SHARED_COLUMNS SHARED_LOOP
#define MEET_LANES() ((void)0)
#define IS_FIRST_LANE 1
#define HAS_LANES 0
#define MEMBER_INDEX(member, i, members, dimension) ((ptrdiff_t)(member) * (dimension) + (i))
#define MEMBER_COUNT(count) (count)
typedef double LaneReal;
#define LANE_VECTOR(type, name, scratch) type *const name = (scratch)
#define LANE_LOOP SHARED_LOOP
#define UNROLL_IN_LANE

#endif

#endif
