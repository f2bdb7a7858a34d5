/* MATLAB's v7.3 variables. Each is an HDF5 object with its class in an attribute. An array is a
 * dataset with its axes reversed, a struct is a group, and a cell array is a dataset of references
 * to its cells. */
#include "base/list.h"
#include "base/number.h"
#include "data/array/hdf5_internal.h"
#include "data/array/matlab_struct.h"
#include "data/array/text_array.h"

#include <stdio.h>

/* A group whose members are being added: the file's root, or the struct at index `parent`. */
typedef struct GroupListing {
    Archive *archive;
    int parent; /* -1 for the root */
    starling_error *error;
    int status;
} GroupListing;

static bool has_class(hid_t object, const char *wanted)
{
    char name[ATTRIBUTE_BYTES];
    return hdf_text_attribute(object, "MATLAB_class", name) && strcmp(name, wanted) == 0;
}

static bool is_empty(hid_t object)
{
    return H5Aexists(object, "MATLAB_empty") > 0;
}

static bool holds_references(hid_t object)
{
    hid_t type = H5Dget_type(object);
    const bool is_reference = H5Tget_class(type) == H5T_REFERENCE;
    H5Tclose(type);
    return is_reference;
}

/* The characters in a `cell` that is empty or a row of them, and otherwise -1. */
static int64_t text_length(hid_t cell)
{
    if (is_empty(cell))
        return 0;
    hsize_t lengths[H5S_MAX_RANK];
    hid_t space = H5Dget_space(cell);
    const bool is_row = H5Sget_simple_extent_dims(space, lengths, NULL) == 2 && lengths[1] == 1;
    H5Sclose(space);
    return is_row && lengths[0] <= LONGEST_TEXT && has_class(cell, "char") ? (int64_t)lengths[0]
                                                                           : -1;
}

/* Appends the text of the cell that `reference` leads to. `*codes` is a list for its characters. */
static int read_cell(const Array *array, hobj_ref_t reference, uint16_t **codes, int64_t *capacity,
                     TextSink *sink, starling_error *error)
{
    library_lock();
    hdf_silence();
    hid_t cell = H5Rdereference2(*(hid_t *)array->library, H5P_DEFAULT, H5R_OBJECT, &reference);
    const int64_t length = text_length(cell);
    int status = 0;
    if (cell >= 0 && length < 0)
        status = matlab_refuse_cell(array, error);
    else if (!list_reserve((void *)codes, capacity, length, sizeof **codes))
        status = NO_MEMORY(error);
    else if (cell < 0 || (length && H5Dread(cell, H5T_NATIVE_UINT16, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                                            *codes) < 0))
        status = hdf_refuse_damage(array->label, error);
    H5Oclose(cell);
    library_unlock();
    const Characters text = {(const char *)*codes, length, .stride = 2, .bytes = 2};
    return status ? status : text_sink_add(sink, text, error);
}

int mat73_read_cells(const Array *array, TextSink *sink, starling_error *error)
{
    const int64_t count = shape_elements(array->rank, array->shape);
    hobj_ref_t *references = calloc((size_t)count, sizeof *references);
    uint16_t *codes = NULL;
    int64_t capacity = 0;
    const Hyperslab whole = hyperslab_run(array->rank, array->shape, true, 0, count);
    int status = references ? hdf_read_slab(array, &whole, whole.count, references, error)
                            : NO_MEMORY(error);
    for (int64_t i = 0; !status && i < count; i++)
        status = read_cell(array, references[i], &codes, &capacity, sink, error);
    free(codes);
    free(references);
    return status;
}

/* Only the first cell is looked at here. The others are checked when they are read. */
static bool starts_with_text(hid_t dataset)
{
    const hsize_t origin[H5S_MAX_RANK] = {0};
    hobj_ref_t reference = 0;
    hid_t space = H5Dget_space(dataset), one = H5Screate(H5S_SCALAR), cell = H5I_INVALID_HID;
    if (H5Sselect_elements(space, H5S_SELECT_SET, 1, origin) >= 0 &&
        H5Dread(dataset, H5T_STD_REF_OBJ, one, space, H5P_DEFAULT, &reference) >= 0)
        cell = H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &reference);
    const bool is_text = text_length(cell) >= 0;
    H5Oclose(cell);
    H5Sclose(one);
    H5Sclose(space);
    return is_text;
}

static int describe_cells(Array *array, hid_t dataset, starling_error *error)
{
    if (!holds_references(dataset) || !starts_with_text(dataset))
        return matlab_refuse_cell(array, error);
    array_set_text(array, 1, sizeof(hobj_ref_t), false);
    array->reader = &hdf_cell_reader;
    return hdf_describe_layout(array, dataset, error);
}

static int describe_characters(Array *array, hid_t dataset, starling_error *error)
{
    TRY(hdf_describe(array, dataset, error));
    if (array->stored.kind != STORED_INTEGER || array->stored.bytes > 4 || array->rank != 2)
        return archive_refuse_class(array, "of class char, and not a matrix", error);
    array_set_text(array, array->stored.bytes, 1, false);
    array->is_char_matrix = true;
    array->is_space_padded = true;
    return 0;
}

static int describe_array(Array *array, hid_t object, starling_error *error)
{
    char name[ATTRIBUTE_BYTES], words[ATTRIBUTE_BYTES + 16];
    hdf_text_attribute(object, "MATLAB_class", name);
    if (H5Aexists(object, "MATLAB_sparse") > 0)
        return archive_refuse_class(array, "sparse", error);
    if (is_empty(object))
        return BAD_INPUT(error, "%s: has no rows", array->label);
    if (strcmp(name, "char") == 0)
        return describe_characters(array, object, error);
    if (strcmp(name, "cell") == 0)
        return describe_cells(array, object, error);
    snprintf(words, sizeof words, " %s ", name);
    if (strstr(" double single logical int8 uint8 int16 uint16 int32 uint32 int64 uint64 ", words))
        return hdf_describe(array, object, error);
    snprintf(words, sizeof words, *name ? "of class %s" : "damaged, or has no class", name);
    return archive_refuse_class(array, words, error);
}

static int add_members(Archive *archive, hid_t group, int parent, starling_error *error);

/* Adds an array for the member `name` of the listing's group. */
static int add_name(const GroupListing *listing, const char *name, starling_error *error)
{
    Archive *archive = listing->archive;
    Array *array;
    if (listing->parent < 0)
        TRY(archive_add(archive, name, &array, error));
    else
        TRY(matlab_struct_add_field(archive, listing->parent, name, error));
    array = &archive->arrays[archive->count - 1];
    array->reader = &hdf_reader;
    array->matlab = array->fortran = true;
    Text location = {0};
    text_format(&location, "%s/%s",
                listing->parent < 0 ? "" : archive->arrays[listing->parent].location, name);
    array->location = location.data;
    return text_status(&location, error);
}

/* In a struct array each field is a dataset of references, like a cell array without a class. */
static int add_member(const GroupListing *listing, const char *name, hid_t object,
                      starling_error *error)
{
    Archive *archive = listing->archive;
    if (listing->parent >= 0 && H5Aexists(object, "MATLAB_class") == 0 && holds_references(object))
        return matlab_struct_refuse_array(&archive->arrays[listing->parent], error);
    TRY(add_name(listing, name, error));
    const int index = archive->count - 1;
    Array *array = &archive->arrays[index];
    if (object < 0)
        return archive_defer(array, hdf_refuse_link(array, error), error);
    if (H5Iget_type(object) == H5I_GROUP && has_class(object, "struct"))
        return matlab_struct_finish(archive, index, add_members(archive, object, index, error),
                                    error);
    return archive_defer(array, describe_array(array, object, error), error);
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    GroupListing *listing = context;
    if (*name == '#')
        return 0;
    hid_t object = hdf_open_link(group, name, link);
    if (object < 0 && link->type == H5L_TYPE_HARD)
        return -1;
    listing->status = add_member(listing, name, object, listing->error);
    H5Oclose(object);
    return listing->status ? -1 : 0;
}

static int add_members(Archive *archive, hid_t group, int parent, starling_error *error)
{
    GroupListing listing = {archive, parent, error, 0};
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit, &listing) >= 0)
        return 0;
    const char *label = parent < 0 ? archive->input->path : archive->arrays[parent].label;
    return listing.status ? listing.status : hdf_refuse_damage(label, error);
}

int mat73_list(Archive *archive, hid_t file, starling_error *error)
{
    return add_members(archive, file, -1, error);
}
