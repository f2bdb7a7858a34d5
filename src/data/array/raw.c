/* Raw binary files, whose layout the job states. */
#include "data/array/archive.h"

#include <inttypes.h>

int raw_describe(Array *array, const RawLayout *raw, starling_error *error)
{
    const char *code = array_type_code(raw->type);
    if (!array_set_type(array, code, raw->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)))
        return BAD_INPUT(error,
                         "%s: \"type\" is \"%s\", which does not say how wide the file's numbers "
                         "are. Use float32, float64, complex64 or complex128.",
                         array->label, raw->type);
    TRY(array_set_shape(array, raw->rank, raw->shape, error));
    array->fortran = raw->fortran;
    array->offset = raw->offset;
    if (array->input->size != array->offset + array->bytes)
        return BAD_INPUT(error,
                         "%s: has %" PRId64 " bytes, but \"type\", \"shape\" and \"offset\" "
                         "describe %" PRId64 ". Correct them, or check that the file is whole.",
                         array->label, array->input->size, array->offset + array->bytes);
    return 0;
}
