/* Raw binary files, whose layout the job states. */
#include "base/number.h"
#include "data/array/archive.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name, *code;
} types[] = {
    {"float16", "f2"},     {"float32", "f4"},  {"float64", "f8"}, {"complex64", "c8"},
    {"complex128", "c16"}, {"bool", "b1"},     {"int8_t", "i1"},  {"uint8_t", "u1"},
    {"int16_t", "i2"},     {"uint16_t", "u2"}, {"int32_t", "i4"}, {"uint32_t", "u4"},
    {"int64_t", "i8"},     {"uint64_t", "u8"},
};

const char *raw_type_code(const char *type)
{
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0)
            return types[i].code;
    return "";
}

int raw_describe(Grid *grid, const RawLayout *raw, starling_error *error)
{
    const char *code = raw_type_code(raw->type);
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
