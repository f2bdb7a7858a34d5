/* NetCDF-4's way of using HDF5: the attributes of its variables, and its dimensions. Plain HDF5
 * files use the same attributes, so those count in any file. */
#include "base/list.h"
#include "base/number.h"
#include "data/array/cf_attributes.h"
#include "data/array/hdf5_internal.h"

#include <math.h>
#include <strings.h>

/* One axis of a variable that lies along an unlimited dimension. */
typedef struct GrowingAxis {
    hobj_ref_t dimension;
    Array *array;
    int axis;
} GrowingAxis;

typedef struct GrowingAxes {
    GrowingAxis *items;
    int64_t count, capacity;
} GrowingAxes;

bool netcdf_is_placeholder(hid_t dataset)
{
    static const char START[] = "This is a netCDF dimension but not a netCDF variable";
    char name[ATTRIBUTE_BYTES];
    return hdf_text_attribute(dataset, "NAME", name) && !strncmp(name, START, strlen(START));
}

bool netcdf_has_mark(hid_t object)
{
    static const char *const MARKS[] = {"_NCProperties", "_nc3_strict", "_Netcdf4Dimid",
                                        "_Netcdf4Coordinates"};
    for (int i = 0; i < COUNT_OF(MARKS); i++)
        if (H5Aexists(object, MARKS[i]) > 0)
            return true;
    return netcdf_is_placeholder(object);
}

/* A complex attribute is understood only if it is NaN, which needs no decoding. */
static bool is_complex_nan(hid_t attribute, hid_t in_memory, int bytes)
{
    double pair[2];
    return H5Aread(attribute, in_memory, pair) >= 0 &&
           isnan(element_value(pair, ELEMENT_REAL, bytes == 4 ? FLOAT32 : FLOAT64));
}

static bool take_numbers(hid_t attribute, CfNumbers *numbers)
{
    Array like = {0};
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    hid_t in_memory = hdf_memory_type(&like, type);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    bool is_read = in_memory >= 0 && like.stored.kind <= STORED_INTEGER && count >= 0 &&
                   count <= MOST_MISSING_VALUES;
    if (is_read && like.element == ELEMENT_COMPLEX) {
        is_read = count == 1 && is_complex_nan(attribute, in_memory, like.stored.bytes);
    } else if (is_read && count) {
        *numbers = (CfNumbers){(int)count, .is_floating = like.stored.kind == STORED_FLOAT,
                               .bytes = like.stored.bytes};
        is_read = H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers->values) >= 0;
    }
    H5Tclose(in_memory);
    H5Sclose(space);
    H5Tclose(type);
    return is_read;
}

static int read_numbers(const Array *array, hid_t dataset, const char *name, CfNumbers *numbers,
                        starling_error *error)
{
    const htri_t exists = H5Aexists(dataset, name);
    if (exists <= 0)
        return exists < 0 ? hdf_refuse_damage(array->label, error) : 0;
    hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    const bool is_read = take_numbers(attribute, numbers);
    H5Aclose(attribute);
    if (!is_read)
        return cf_refuse(array, name, "is not a real number, or a list of at most 32", error);
    if (numbers->count && (array->parts > 1 || array->stored.kind == STORED_BOOLEAN) &&
        !isnan(*numbers->values))
        return cf_refuse(array, name, "is only for real numbers and integers", error);
    return 0;
}

static int read_signedness(const Array *array, hid_t dataset, Signedness *signedness,
                           starling_error *error)
{
    char word[ATTRIBUTE_BYTES];
    if (array->stored.kind != STORED_INTEGER || H5Aexists(dataset, "_Unsigned") <= 0)
        return 0;
    if (!hdf_text_attribute(dataset, "_Unsigned", word) ||
        (strcasecmp(word, "true") != 0 && strcasecmp(word, "false") != 0))
        return cf_refuse(array, "_Unsigned", "is neither \"true\" nor \"false\"", error);
    *signedness = strcasecmp(word, "true") == 0 ? SIGN_UNSIGNED : SIGN_SIGNED;
    return 0;
}

/* Early versions of NetCDF-4 leave no mark, but give their default to HDF5 as its fill value. */
static bool has_default_fill(const Array *array, hid_t dataset)
{
    long double fill = 0;
    hid_t creation = H5Dget_create_plist(dataset);
    const bool is_default = array->parts == 1 &&
                            H5Pget_fill_value(creation, H5T_NATIVE_LDOUBLE, &fill) >= 0 &&
                            fill == cf_default_fill(array);
    H5Pclose(creation);
    return is_default && (array->is_coordinate || H5Aexists(dataset, "DIMENSION_LIST") > 0);
}

static int apply_attributes(Array *array, hid_t dataset, starling_error *error)
{
    CfAttributes found = {.is_netcdf = array->netcdf};
    TRY(read_numbers(array, dataset, "scale_factor", &found.scale_factor, error));
    TRY(read_numbers(array, dataset, "add_offset", &found.add_offset, error));
    TRY(read_numbers(array, dataset, "_FillValue", &found.fill_value, error));
    TRY(read_numbers(array, dataset, "missing_value", &found.missing_value, error));
    TRY(read_numbers(array, dataset, "valid_min", &found.valid_min, error));
    TRY(read_numbers(array, dataset, "valid_max", &found.valid_max, error));
    TRY(read_numbers(array, dataset, "valid_range", &found.valid_range, error));
    TRY(read_signedness(array, dataset, &found.signedness, error));
    return array->parts > 1 || array->stored.kind == STORED_BOOLEAN
               ? 0
               : cf_apply(array, &found, error);
}

/* Finds the dimension scale of each axis, and leaves 0 for an axis that has none. */
static void find_dimensions(const Array *array, hid_t dataset, hobj_ref_t dimensions[MOST_AXES])
{
    if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) {
        if (array->is_coordinate)
            H5Rcreate(dimensions, dataset, ".", H5R_OBJECT, H5I_INVALID_HID);
        return;
    }
    hvl_t lists[MOST_AXES] = {{0}};
    hid_t attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute), type = H5Tvlen_create(H5T_STD_REF_OBJ);
    if (H5Sget_simple_extent_npoints(space) == array->rank &&
        H5Aread(attribute, type, lists) >= 0) {
        for (int axis = 0; axis < array->rank; axis++) {
            dimensions[axis] = lists[axis].len ? *(const hobj_ref_t *)lists[axis].p : 0;
            H5free_memory(lists[axis].p);
        }
    }
    H5Tclose(type);
    H5Sclose(space);
    H5Aclose(attribute);
}

static int note_growing_axes(Array *array, hid_t dataset, GrowingAxes *axes, starling_error *error)
{
    hsize_t most[MOST_AXES] = {0};
    hobj_ref_t dimensions[MOST_AXES] = {0};
    hid_t space = H5Dget_space(dataset);
    H5Sget_simple_extent_dims(space, NULL, most);
    H5Sclose(space);
    find_dimensions(array, dataset, dimensions);
    for (int axis = 0; axis < array->rank; axis++) {
        if (most[axis] != H5S_UNLIMITED || !dimensions[axis])
            continue;
        if (!list_reserve(&axes->items, &axes->capacity, axes->count + 1, sizeof *axes->items))
            return NO_MEMORY(error);
        axes->items[axes->count++] = (GrowingAxis){dimensions[axis], array, axis};
    }
    return 0;
}

/* Orders by dimension, and within one from the longest axis down. */
static int compare_axes(const void *left, const void *right)
{
    const GrowingAxis *a = left, *b = right;
    if (a->dimension != b->dimension)
        return a->dimension < b->dimension ? -1 : 1;
    const int64_t first = a->array->shape[a->axis], second = b->array->shape[b->axis];
    return (first < second) - (first > second);
}

/* An unlimited dimension is as long as its longest variable. HDF5 has each of the others only as
 * far as it was written. */
static int extend_variables(GrowingAxes *axes, starling_error *error)
{
    if (axes->count)
        qsort(axes->items, (size_t)axes->count, sizeof *axes->items, compare_axes);
    int64_t length = 0;
    for (int64_t i = 0; i < axes->count; i++) {
        Array *array = axes->items[i].array;
        const int axis = axes->items[i].axis;
        if (!i || axes->items[i].dimension != axes->items[i - 1].dimension)
            length = array->shape[axis];
        if (array->refusal || array->content == CONTENT_TEXT || array->shape[axis] == length)
            continue;
        array->shape[axis] = length;
        TRY(archive_defer(array, array_set_shape(array, array->rank, array->shape, error), error));
    }
    return 0;
}

/* A coordinate's "bounds" attribute names the variable that has the edges of its cells. */
static void mark_bounds(const Archive *archive, hid_t dataset)
{
    char name[ATTRIBUTE_BYTES];
    const int index =
        hdf_text_attribute(dataset, "bounds", name) ? archive_find(archive, name) : -1;
    if (index >= 0)
        archive->arrays[index].is_coordinate = true;
}

static int describe_variable(const Archive *archive, Array *array, hid_t dataset, GrowingAxes *axes,
                             starling_error *error)
{
    char kind[ATTRIBUTE_BYTES];
    if (hdf_text_attribute(dataset, "CLASS", kind) && strcmp(kind, "DIMENSION_SCALE") == 0) {
        array->is_coordinate = true;
        mark_bounds(archive, dataset);
    }
    array->netcdf = array->netcdf || has_default_fill(array, dataset);
    if (array->netcdf && array->chunk[0])
        TRY(note_growing_axes(array, dataset, axes, error));
    if (array->content != CONTENT_TEXT)
        return apply_attributes(array, dataset, error);
    if (array->netcdf && array->parts == 1 && array->rank > 1)
        array->is_char_matrix = array->is_space_padded = true;
    return 0;
}

int netcdf_describe(Archive *archive, hid_t file, bool is_netcdf, starling_error *error)
{
    GrowingAxes axes = {0};
    int status = 0;
    for (int i = 0; !status && i < archive->count; i++) {
        Array *array = &archive->arrays[i];
        if (array->refusal)
            continue;
        array->netcdf = is_netcdf;
        hid_t dataset = H5Dopen2(file, array->location, H5P_DEFAULT);
        status =
            archive_defer(array, describe_variable(archive, array, dataset, &axes, error), error);
        H5Dclose(dataset);
    }
    if (!status)
        status = extend_variables(&axes, error);
    free(axes.items);
    return status;
}
