/* MATLAB's v5 to v7 .mat files. matio lists the variables, and mat_read.c reads their numbers. */
#include "data/mat.h"

#include "base/number.h"

#include <matio.h>
#include <string.h>

static const struct {
    enum matio_classes kind;
    const char *real, *paired;
} classes[] = {
    {MAT_C_DOUBLE, "f8", "c16"}, {MAT_C_SINGLE, "f4", "c8"}, {MAT_C_INT8, "i1", ""},
    {MAT_C_UINT8, "u1", ""},     {MAT_C_INT16, "i2", ""},    {MAT_C_UINT16, "u2", ""},
    {MAT_C_INT32, "i4", ""},     {MAT_C_UINT32, "u4", ""},   {MAT_C_INT64, "i8", ""},
    {MAT_C_UINT64, "u8", ""},
};

/* NOLINTNEXTLINE(readability-non-const-parameter): matio fixes the signature */
static void ignore_complaint(int level, char *message)
{
    (void)level, (void)message;
}

static const char *class_name(enum matio_classes kind)
{
    return kind == MAT_C_CELL     ? "of class cell"
           : kind == MAT_C_STRUCT ? "of class struct"
           : kind == MAT_C_CHAR   ? "of class char"
           : kind == MAT_C_SPARSE ? "sparse"
                                  : "an object";
}

static int describe(Grid *grid, const matvar_t *variable, starling_error *error)
{
    int i = 0;
    while (i < COUNT_OF(classes) && classes[i].kind != variable->class_type)
        i++;
    if (i == COUNT_OF(classes))
        return archive_refuse_class(grid, class_name(variable->class_type), error);
    if (!grid_set_type(grid, variable->isComplex ? classes[i].paired : classes[i].real, false))
        return archive_refuse_class(grid, "of complex integers", error);
    int64_t shape[MOST_AXES] = {0};
    for (int axis = 0; variable->dims && axis < smaller(variable->rank, MOST_AXES); axis++)
        shape[axis] = (int64_t)variable->dims[axis];
    return grid_set_shape(grid, variable->rank, shape, error);
}

static int add_variable(Archive *archive, const matvar_t *variable, int64_t position, MatTag tag,
                        starling_error *error)
{
    /* matio gives no name for an object, or for the workspace that MATLAB saves with one. */
    Grid *grid;
    if (!variable->name || !*variable->name) {
        if (variable->class_type == MAT_C_UINT8)
            return 0;
        TRY(archive_add(archive, "(unnamed)", &grid, error));
        return archive_defer(grid, archive_refuse_class(grid, "an object", error), error);
    }
    TRY(archive_add(archive, variable->name, &grid, error));
    for (int i = 0; i < archive->count - 1; i++)
        if (strcmp(archive->grids[i].name, grid->name) == 0)
            return BAD_INPUT(error, "%s: is in the file twice. Save the file again.", grid->label);
    grid->reader = &mat_reader;
    grid->position = position;
    grid->matlab = grid->fortran = true;
    grid->parts_apart = variable->isComplex;
    grid->sequential = tag.type == MAT_T_COMPRESSED;
    return archive_defer(grid, describe(grid, variable, error), error);
}

static void close_file(void *library)
{
    Mat_Close(library);
}

int mat_list(Archive *archive, starling_error *error)
{
    const Input *input = archive->input;
    Mat_LogInitFunc("starling", ignore_complaint);
    archive->close = close_file;
    archive->library =
        input->size < MAT_HEADER_BYTES ? NULL : Mat_Open(input->path, MAT_ACC_RDONLY);
    if (!archive->library || Mat_GetVersion(archive->library) != MAT_FT_MAT5)
        return mat_refuse_damage(input->path, error);
    MatTag tag;
    for (int64_t at = MAT_HEADER_BYTES; at < input->size;
         at += MAT_TAG_BYTES + (int64_t)tag.bytes) {
        TRY(mat_read_tag(input, at, &tag, error));
        matvar_t *variable = Mat_VarReadNextInfo(archive->library);
        int status = variable ? add_variable(archive, variable, at, tag, error)
                              : mat_refuse_damage(input->path, error);
        Mat_VarFree(variable);
        if (status)
            return status;
    }
    return 0;
}
