/* Lists the datasets of an HDF5 file, with their types, shapes and storage. */
#include "data/array/hdf5_internal.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct Listing {
    Archive *archive;
    starling_error *error;
    int status;
    bool is_netcdf;
} Listing;

/* HDF5 converts any layout of bits, including one that damage has made up. */
static bool is_known_float(hid_t type)
{
    const hid_t standard[] = {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE};
    for (int i = 0; i < COUNT_OF(standard); i++)
        if (H5Tequal(type, standard[i]) > 0)
            return true;
    size_t sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0, mantissa_bits = 0;
    H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    return H5Tget_size(type) == 2 && sign == 15 && exponent == mantissa_bits && !mantissa &&
           exponent + exponent_bits == 15 &&
           H5Tget_ebias(type) == (exponent_bits == 5 ? 15U : 127U);
}

static bool is_complex(hid_t type, char *names[2])
{
    static const char *const PAIRS[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}};
    if (H5Tget_nmembers(type) != 2)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        names[i] = H5Tget_member_name(type, i);
        if (!names[i] || H5Tget_member_class(type, i) != H5T_FLOAT)
            return false;
    }
    for (int i = 0; i < COUNT_OF(PAIRS); i++)
        if (strcasecmp(names[0], PAIRS[i][0]) == 0 && strcasecmp(names[1], PAIRS[i][1]) == 0)
            return true;
    return false;
}

static hid_t complex_type(Array *array, hid_t type)
{
    char *names[2] = {NULL, NULL};
    hid_t result = H5I_INVALID_HID;
    if (is_complex(type, names)) {
        hid_t real = H5Tget_member_type(type, 0), imaginary = H5Tget_member_type(type, 1);
        size_t bytes = H5Tget_size(real);
        if (is_known_float(real) && H5Tequal(real, imaginary) > 0 && bytes >= 4 &&
            H5Tget_size(type) == 2 * bytes && H5Tget_member_offset(type, 0) == 0 &&
            H5Tget_member_offset(type, 1) == bytes) {
            array_set_type(array, bytes == 4 ? "c8" : "c16", false);
            result = H5Tcreate(H5T_COMPOUND, 2 * bytes);
            for (size_t i = 0; i < 2; i++)
                H5Tinsert(result, names[i], i * bytes,
                          bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
        }
        H5Tclose(real);
        H5Tclose(imaginary);
    }
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    return result;
}

#if H5_VERSION_GE(2, 0, 0)
static hid_t native_complex_type(Array *array, hid_t type)
{
    hid_t part = H5Tget_super(type);
    const size_t bytes = is_known_float(part) ? H5Tget_size(part) : 0;
    H5Tclose(part);
    if (bytes < 4)
        return H5I_INVALID_HID;
    array_set_type(array, bytes == 4 ? "c8" : "c16", false);
    return H5Tcomplex_create(bytes == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
}
#endif

hid_t hdf_memory_type(Array *array, hid_t type)
{
    const size_t bytes = H5Tget_size(type);
    char code[32];
    switch (H5Tget_class(type)) {
    case H5T_FLOAT:
        if (!is_known_float(type))
            return H5I_INVALID_HID;
        array_set_type(array, bytes <= 4 ? "f4" : "f8", false);
        return H5Tcopy(bytes <= 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    case H5T_STRING:
        return hdf_string_type(array, type);
    case H5T_COMPOUND:
        return complex_type(array, type);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX:
        return native_complex_type(array, type);
#endif
    case H5T_ENUM: /* h5py's bool */
        if (bytes != 1 || H5Tget_nmembers(type) != 2 || H5Tget_member_index(type, "TRUE") < 0)
            return H5I_INVALID_HID;
        array_set_type(array, "b1", false);
        return H5Tcopy(type);
    case H5T_INTEGER: {
        hid_t native = H5Tget_native_type(type, H5T_DIR_ASCEND);
        snprintf(code, sizeof code, "%c%zu", H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i',
                 H5Tget_size(native));
        if (bytes <= 8 && array_set_type(array, code, false))
            return native;
        H5Tclose(native);
        return H5I_INVALID_HID;
    }
    default:
        return H5I_INVALID_HID;
    }
}

static int describe_shape(Array *array, hid_t dataset, starling_error *error)
{
    hsize_t lengths[H5S_MAX_RANK];
    int64_t shape[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    const bool is_empty = H5Sget_simple_extent_type(space) == H5S_NULL;
    H5Sclose(space);
    if (is_empty)
        return BAD_INPUT(error, "%s: has no rows", array->label);
    if (rank < 0)
        return hdf_refuse_damage(array->label, error);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = (int64_t)lengths[array->fortran ? rank - 1 - axis : axis];
    return array_set_shape(array, rank, shape, error);
}

static int describe_storage(Array *array, hid_t creation, starling_error *error)
{
    /* HDF5 gives zeros for whatever those other files lack. */
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
        return BAD_INPUT(error, "%s: keeps its numbers in other files. Save it as a plain dataset.",
                         array->label);
    if (H5Pall_filters_avail(creation) <= 0)
        return BAD_INPUT(error,
                         "%s: is compressed with a filter that HDF5 lacks here. Save it with gzip "
                         "or without compression.",
                         array->label);
    hsize_t chunk[MOST_AXES];
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return 0;
    if (!array->rank || H5Pget_chunk(creation, MOST_AXES, chunk) != array->rank)
        return hdf_refuse_damage(array->label, error);
    /* HDF5 limits a chunk to 4 GiB. */
    hsize_t elements = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        if (!chunk[axis] || chunk[axis] > UINT32_MAX / elements)
            return hdf_refuse_damage(array->label, error);
        elements *= chunk[axis];
        array->chunk[hdf_axis(array, axis)] = (int64_t)chunk[axis];
    }
    return 0;
}

/* Numbers that lie in the file as they will in memory need no library, and so no lock. */
static int bypass_library(Array *array, hid_t dataset, starling_error *error)
{
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF || !H5Dget_storage_size(dataset))
        return 0;
    if (H5Dget_storage_size(dataset) != (hsize_t)array->bytes ||
        array->bytes > array->input->size || offset > (haddr_t)(array->input->size - array->bytes))
        return hdf_refuse_damage(array->label, error);
    array->offset = (int64_t)offset;
    array->reader = NULL;
    return 0;
}

int hdf_describe_layout(Array *array, hid_t dataset, starling_error *error)
{
    TRY(describe_shape(array, dataset, error));
    hid_t creation = H5Dget_create_plist(dataset);
    const int status = describe_storage(array, creation, error);
    H5Pclose(creation);
    return status;
}

int hdf_describe(Array *array, hid_t object, starling_error *error)
{
    hid_t type = H5Dget_type(object), in_memory = hdf_memory_type(array, type);
    const bool is_native = H5Tequal(type, in_memory) > 0 && array->reader == &hdf_reader;
    H5Tclose(type);
    H5Tclose(in_memory);
    if (in_memory < 0)
        return BAD_INPUT(
            error,
            "%s: is damaged, or has a type that is not read. Save it as floating, integer, logical "
            "or floating complex numbers.",
            array->label);
    TRY(hdf_describe_layout(array, object, error));
    return is_native ? bypass_library(array, object, error) : 0;
}

hid_t hdf_open_link(hid_t group, const char *name, const H5L_info_t *link)
{
    const bool is_local = link->type == H5L_TYPE_HARD || link->type == H5L_TYPE_SOFT;
    return is_local ? H5Oopen(group, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

int hdf_refuse_link(const Array *array, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: is a link that leads out of the file or nowhere. Name the file that "
                     "holds the numbers.",
                     array->label);
}

/* Adds the array at `location`. NetCDF puts a prefix before the name of a variable that has the
 * name of a dimension and is not its coordinate. */
static int add_array(Archive *archive, const char *location, Array **array, starling_error *error)
{
    static const char PREFIX[] = "_nc4_non_coord_";
    const char *slash = strrchr(location, '/'), *last = slash ? slash + 1 : location;
    Text name = {0};
    text_add_bytes(&name, location, (size_t)(last - location));
    text_add(&name, last + (strncmp(last, PREFIX, strlen(PREFIX)) == 0 ? strlen(PREFIX) : 0));
    const int status =
        name.failed ? NO_MEMORY(error) : archive_add(archive, name.data, array, error);
    text_free(&name);
    if (status)
        return status;
    (*array)->reader = &hdf_reader;
    (*array)->location = strdup(location);
    return (*array)->location ? 0 : NO_MEMORY(error);
}

/* A dataset that cannot be opened, as in a newer format, does not spoil the others. */
static int add_object(Listing *listing, const char *name, const H5L_info_t *link, hid_t object,
                      starling_error *error)
{
    Archive *archive = listing->archive;
    Array *array;
    if (object < 0) {
        TRY(add_array(archive, name, &array, error));
        const int status = link->type == H5L_TYPE_HARD
                               ? hdf_refuse_failure(*(hid_t *)archive->library, array->label, error)
                               : hdf_refuse_link(array, error);
        return archive_defer(array, status, error);
    }
    if (H5Iget_type(object) != H5I_DATASET)
        return 0;
    listing->is_netcdf = listing->is_netcdf || netcdf_has_mark(object);
    if (netcdf_is_placeholder(object))
        return 0;
    TRY(add_array(archive, name, &array, error));
    return archive_defer(array, hdf_describe(array, object, error), error);
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    Listing *listing = context;
    hid_t object = hdf_open_link(group, name, link);
    listing->status = add_object(listing, name, link, object, listing->error);
    H5Oclose(object);
    return listing->status ? -1 : 0;
}

static void close_file(void *library)
{
    hdf_silence();
    H5Fclose(*(hid_t *)library);
    free(library);
}

int hdf_list(Archive *archive, starling_error *error)
{
    hid_t *file = archive->library = malloc(sizeof *file);
    if (!file)
        return NO_MEMORY(error);
    archive->close = close_file;
    TRY(hdf_open(archive->input, file, error));
    if (archive->input->format == FORMAT_MAT73)
        return mat73_list(archive, *file, error);
    Listing listing = {archive, error, .is_netcdf = netcdf_has_mark(*file)};
    if (H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_INC, visit, &listing) < 0)
        return listing.status ? listing.status
                              : hdf_refuse_failure(*file, archive->input->path, error);
    return netcdf_describe(archive, *file, listing.is_netcdf, error);
}
