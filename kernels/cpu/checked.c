/* What goes ahead of a cost that `starling check` runs: functions that call the user's one at a
 * time, and those that gcc's sanitizers call. The sanitizers' own libraries are not used, since
 * they cannot be loaded into a running program. See src/commands/bounds/. */
#define STARLING_UNCHECKED __attribute__((no_sanitize("kernel-address", "bounds-strict")))

#define STARLING_ACCESS_OF(bytes)                                                                  \
    STARLING_UNCHECKED void __asan_load##bytes##_noabort(void *address)                            \
    {                                                                                              \
        starling_checks.access((unsigned long)address, bytes);                                     \
    }                                                                                              \
    STARLING_UNCHECKED void __asan_store##bytes##_noabort(void *address)                           \
    {                                                                                              \
        starling_checks.access((unsigned long)address, bytes);                                     \
    }
STARLING_ACCESS_OF(1)
STARLING_ACCESS_OF(2)
STARLING_ACCESS_OF(4)
STARLING_ACCESS_OF(8)
STARLING_ACCESS_OF(16)

STARLING_UNCHECKED void __asan_loadN_noabort(void *address, long bytes)
{
    starling_checks.access((unsigned long)address, bytes);
}

STARLING_UNCHECKED void __asan_storeN_noabort(void *address, long bytes)
{
    starling_checks.access((unsigned long)address, bytes);
}

void __asan_handle_no_return(void)
{
}

const StarlingGlobal *starling_globals;
long starling_global_count;

STARLING_UNCHECKED void __asan_register_globals(void *globals, long count)
{
    starling_globals = globals;
    starling_global_count = count;
}

void __asan_unregister_globals(void *globals, long count)
{
}

/* A type and a subscript, as the bounds sanitizer describes them. An integer's `info` is twice the
 * logarithm of its bits, plus 1 if it is signed. */
typedef struct StarlingType {
    unsigned short kind, info;
    char name[];
} StarlingType;

typedef struct StarlingSubscript {
    const char *file;
    unsigned line, column;
    const StarlingType *array, *index;
} StarlingSubscript;

STARLING_UNCHECKED void __ubsan_handle_out_of_bounds(void *described, void *value)
{
    const StarlingSubscript *subscript = described;
    const int bits = 1 << subscript->index->info / 2, spare = bits < 64 ? 64 - bits : 0;
    const long index =
        subscript->index->info & 1 ? (long)((unsigned long)value << spare) >> spare : (long)value;
    starling_checks.bad_index(index, subscript->array->name);
}

#if STARLING_HAS_ROWS
#include "kernels/common/rows.h"

/* The place of each field in a Row, and then the Row's size. */
#define STARLING_FIELD_OFFSET(index, type, field, extents) __builtin_offsetof(Row, field),
const long starling_row_offsets[] = {STARLING_COLUMNS(STARLING_FIELD_OFFSET) sizeof(Row)};

/* Fills the generated fields of `row` as those of row number `index`. */
STARLING_UNCHECKED void starling_check_generate(long long index, Row *row)
{
#define STARLING_COLUMN_OF(column, type, field, extents)                                           \
    (const unsigned char *)((unsigned long)&row->field - index * sizeof row->field),
    const unsigned char *const columns[] = {STARLING_COLUMNS(STARLING_COLUMN_OF) 0};
    starling_make_row(index, columns);
}

void starling_check_prepare(const real *x, real *p)
{
#if STARLING_PREPARED
    prepare(x, p);
#endif
}

/* Returns a bit for each total whose `where` holds. */
STARLING_UNCHECKED unsigned starling_check_terms(const real *input, const Row *row, Terms *out)
{
    unsigned selected = 0;
#if STARLING_HAS_TOTALS
    terms(input, row, out);
    for (int total = 0; total < STARLING_TOTAL_COUNT; total++)
        selected |= (unsigned)(starling_where(total, row) != 0) << total;
#elif STARLING_LISTED_RESIDUALS
    residuals(input, row, (real *)out);
#else
    term(input, row);
#endif
    return selected;
}
#else
STARLING_USER_INLINE real cost(const real *x);
#endif

/* Calls `finish` or `cost`, if there is one. */
void starling_check_cost(const real *x, const void *totals)
{
#if STARLING_HAS_TOTALS
    finish(x, totals);
#elif !STARLING_HAS_ROWS
    cost(x);
#endif
}
