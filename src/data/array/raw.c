/* Raw binary files, whose layout the job states. */
#include "data/array/archive.h"

#include <inttypes.h>

int raw_describe(Grid *grid, const RawLayout *raw, starling_error *error)
{
    const char *code = grid_type_code(raw->type);
    if (!grid_set_type(grid, code, raw->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)))
        return BAD_INPUT(error,
                         "%s: \"type\" is \"%s\", which does not say how wide the file's numbers "
                         "are. Use float32, float64, complex64 or complex128.",
                         grid->label, raw->type);
    TRY(grid_set_shape(grid, raw->rank, raw->shape, error));
    grid->fortran = raw->fortran;
    grid->offset = raw->offset;
    if (grid->input->size != grid->offset + grid->bytes)
        return BAD_INPUT(error,
                         "%s: has %" PRId64 " bytes, but \"type\", \"shape\" and \"offset\" "
                         "describe %" PRId64 ". Correct them, or check that the file is whole.",
                         grid->label, grid->input->size, grid->offset + grid->bytes);
    return 0;
}
