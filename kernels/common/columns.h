/* The types of a job's columns, and the kernel that makes the generated ones. The job supplies
 *   STARLING_COLUMNS(X)  X(index, element type, field, extents such as [3][16]) */
#include "kernels/common/launch.h"

#define STARLING_COLUMN_TYPE(index, type, field, extents)                                          \
    typedef type StarlingColumn##index extents;
STARLING_COLUMNS(STARLING_COLUMN_TYPE)

/* A column's row as plain numbers, of which a complex number is two. */
#define STARLING_PART(index) StarlingPart##index
#define STARLING_PARTS(index) ((int)(sizeof(StarlingColumn##index) / sizeof(StarlingPart##index)))
#ifdef STARLING_GPU
template <class Type> Type part_of(Type);
real part_of(cplx);
#define STARLING_PART_OF(type) decltype(part_of(type{}))
#else
#define STARLING_PART_OF(type) __typeof__(_Generic((type){0}, cplx : (real)0, default : (type){0}))
#endif
#define STARLING_PART_TYPE(index, type, field, extents)                                            \
    typedef STARLING_PART_OF(type) StarlingPart##index;
STARLING_COLUMNS(STARLING_PART_TYPE)

#ifdef STARLING_GPU
/* An array in a row refers to the tile in shared memory. A copy would have to fit in registers. */
template <class Type> struct Field {
    typedef Type type;
};
template <class Type, size_t LENGTH> struct Field<Type[LENGTH]> {
    typedef const Type (&type)[LENGTH];
};
#define STARLING_ROW_FIELD(index, element, field, extents) Field<StarlingColumn##index>::type field;
#elif defined(STARLING_CHECKED)
/* An index past a field leads into a gap, and not into the next field. */
#define STARLING_ROW_FIELD(index, element, field, extents)                                         \
    char starling_gap##index[STARLING_FIELD_GAP];                                                  \
    StarlingColumn##index field;
#else
#define STARLING_ROW_FIELD(index, element, field, extents) StarlingColumn##index field;
#endif

typedef struct Row {
    STARLING_COLUMNS(STARLING_ROW_FIELD)
} Row;

#ifdef STARLING_GPU
namespace user
{
#endif
STARLING_USER_INLINE void starling_make_row(long long index, const unsigned char *const *columns);
#ifdef STARLING_GPU
}
#endif

/* Makes every `step`th row of a chunk, from the one numbered `first`. */
STARLING_INLINE void starling_generate_rows(const StarlingRowLaunch *launch, int chunk, int first,
                                            int step)
{
    const long long rows = (long long)launch->view.chunk_strips * launch->view.strip_rows;
    for (long long row = chunk * rows + first; row < (chunk + 1) * rows && row < launch->view.rows;
         row += step)
        STARLING_USER(starling_make_row)(row, launch->columns);
}

#ifdef STARLING_GPU
/* Fills the generated columns, with a block for each chunk. */
extern "C" __global__ void starling_generate(const __grid_constant__ StarlingRowLaunch launch)
{
    starling_generate_rows(&launch, launch.first + (int)blockIdx.x, (int)threadIdx.x,
                           (int)blockDim.x);
}
#else
void starling_generate(const StarlingRowLaunch *launch, int place, int first, int last,
                       void *scratch)
{
    (void)first, (void)last, (void)scratch;
    starling_generate_rows(launch, place, 0, 1);
}
#endif
