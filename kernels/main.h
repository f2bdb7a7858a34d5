/* The start of every kernel source. The job's definitions come before it, and the user's code after
 * it, where the user's macros cannot reach the kernels. On a GPU all of this is in namespace
 * starling and the user's code in starling::user, so that their names hide CUDA's. */
#ifdef STARLING_GPU
#define STARLING_USER_INLINE static __forceinline__
#define STARLING_USER(name) user::name
#else
#define STARLING_USER_INLINE static inline
#define STARLING_USER(name) name
#endif

/* This pass of gcc turns the selections of a derivative into branches, which keep its loop scalar.
 */
#if defined(STARLING_EACH_SHAPE) && defined(STARLING_CPU)
#pragma GCC optimize("no-tree-pre")
#endif

#ifdef STARLING_CHECKED
#include "kernels/common/checks.h"
StarlingChecks starling_checks;
#define STARLING_CHECK_KNOTS starling_checks.knots
#endif

#include "cost.h"

/* The host writes the tables' addresses here. */
#if STARLING_TABLE_COUNT && defined(STARLING_GPU)
extern "C" {
__constant__ const void *starling_tables[STARLING_TABLE_COUNT];
}
#define STARLING_TABLE(index) in_global_memory(starling_tables[index])
#elif STARLING_TABLE_COUNT
const void *starling_tables[STARLING_TABLE_COUNT];
#define STARLING_TABLE(index) starling_tables[index]
#endif

#include "kernels/common/tape.h"

/* Whether there are kernels that read all the rows for a point. */
#if STARLING_HAS_ROWS && !STARLING_IS_CUSTOM && !defined(STARLING_EACH_SHAPE)
#define STARLING_SCANS 1
#else
#define STARLING_SCANS 0
#endif

#ifdef STARLING_CHECKED
#include "kernels/cpu/checked.c"
#elif STARLING_IS_CUSTOM
#include "kernels/common/custom.h"
#elif defined(STARLING_EACH_SHAPE)
#include "kernels/common/rows.h"
#elif defined(STARLING_GPU) && STARLING_HAS_ROWS
#include "kernels/gpu/rows.cu"
#elif defined(STARLING_GPU)
#include "kernels/gpu/swarm.cu"
#elif STARLING_HAS_ROWS
#include "kernels/cpu/rows.c"
#else
#include "kernels/cpu/points.c"
#endif

#if STARLING_SCANS && defined(STARLING_GPU)
#include "kernels/gpu/band_work.h"
#if STARLING_PRODUCT_SCAN
#include "kernels/gpu/product_stage.h"

#include "kernels/gpu/product_rest.h"
#if STARLING_TENSOR_CORES
#include "kernels/gpu/split_floats.h"
#endif
#endif
#if STARLING_WARPGROUPS
#include "kernels/gpu/warpgroup_scan.cu"
#elif STARLING_PRODUCT_SCAN
#include "kernels/gpu/product_scan.cu"
#else
#include "kernels/gpu/scan.cu"
#endif
#if STARLING_HAS_PRODUCTS
#include "kernels/gpu/weights.cu"
#endif
#endif

#if STARLING_SCANS && !defined(STARLING_CHECKED)
#include "kernels/common/row_lists.h"
#endif

#if STARLING_HAS_GRADIENT
#include "kernels/common/derivatives.h"
#if STARLING_SCANS && defined(STARLING_GPU)
#include "kernels/gpu/thread_sums.h"

#include "kernels/gpu/gradient.cu"
#elif STARLING_SCANS
#include "kernels/cpu/gradient.c"
#endif
#endif

#if STARLING_SCANS && STARLING_HAS_RESIDUALS && defined(STARLING_GPU)
#include "kernels/gpu/jacobian.cu"
#elif STARLING_SCANS && STARLING_HAS_RESIDUALS && !defined(STARLING_CHECKED)
#include "kernels/cpu/jacobian.c"
#endif

#if STARLING_HAS_ROWS && defined(STARLING_GPU) && !defined(STARLING_EACH_SHAPE)
#include "kernels/gpu/checksum.cu"
#endif

#if STARLING_RELATION_COUNT || defined(STARLING_OBJECTIVE_COUNT)
#include "kernels/common/constraints.h"
#endif

/* On a GPU, kernels/gpu/each.cu follows. */
#ifdef STARLING_EACH_SHAPE
#include "kernels/common/group_cost.h"
#include "kernels/common/group_slopes.h"
#endif
