/* MATLAB's v5 to v7 .mat files. This lists the variables, and mat_read.c reads them. */
#include "data/array/mat.h"

#include "base/names.h"
#include "base/number.h"

#include <matio.h>

static const struct {
    enum matio_classes kind;
    const char *real, *paired;
} classes[] = {
    {MAT_C_DOUBLE, "f8", "c16"}, {MAT_C_SINGLE, "f4", "c8"}, {MAT_C_INT8, "i1", ""},
    {MAT_C_UINT8, "u1", ""},     {MAT_C_INT16, "i2", ""},    {MAT_C_UINT16, "u2", ""},
    {MAT_C_INT32, "i4", ""},     {MAT_C_UINT32, "u4", ""},   {MAT_C_INT64, "i8", ""},
    {MAT_C_UINT64, "u8", ""},
};

static const char *class_name(enum matio_classes kind)
{
    return kind == MAT_C_CELL     ? "of class cell"
           : kind == MAT_C_STRUCT ? "of class struct"
           : kind == MAT_C_CHAR   ? "of class char"
           : kind == MAT_C_SPARSE ? "sparse"
                                  : "an object";
}

static int describe(Grid *grid, const MatHeading *heading, starling_error *error)
{
    const enum matio_classes kind = (enum matio_classes)heading->kind;
    int i = 0;
    while (i < COUNT_OF(classes) && classes[i].kind != kind)
        i++;
    if (i == COUNT_OF(classes))
        return archive_refuse_class(grid, class_name(kind), error);
    if (!grid_set_type(grid, heading->is_complex ? classes[i].paired : classes[i].real, false))
        return archive_refuse_class(grid, "of complex integers", error);
    return grid_set_shape(grid, heading->rank, heading->shape, error);
}

static int add_variable(Archive *archive, const MatHeading *heading, int64_t position, Names *names,
                        starling_error *error)
{
    /* The workspace that MATLAB saves with an object has no name. */
    Grid *grid;
    if (!*heading->name) {
        if (heading->kind == MAT_C_UINT8)
            return 0;
        TRY(archive_add(archive, "(unnamed)", &grid, error));
        return archive_defer(grid, archive_refuse_class(grid, "an object", error), error);
    }
    TRY(archive_add(archive, heading->name, &grid, error));
    if (names_add(names, grid->name, 0) >= 0)
        return BAD_INPUT(error, "%s: is in the file twice. Save the file again.", grid->label);
    grid->reader = &mat_reader;
    grid->position = position;
    grid->matlab = grid->fortran = true;
    grid->parts_apart = heading->is_complex;
    grid->sequential = heading->is_compressed;
    return archive_defer(grid, describe(grid, heading, error), error);
}

static int add_variables(Archive *archive, Names *names, starling_error *error)
{
    const Input *input = archive->input;
    MatHeading heading;
    for (int64_t at = MAT_HEADER_BYTES; at != input->size; at += heading.stored_bytes) {
        TRY(mat_read_heading(input, at, &heading, error));
        TRY(add_variable(archive, &heading, at, names, error));
    }
    return 0;
}

int mat_list(Archive *archive, starling_error *error)
{
    Names names = {0};
    return names_close(&names, add_variables(archive, &names, error), error);
}
