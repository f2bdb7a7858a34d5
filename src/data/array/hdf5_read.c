/* The numbers of an HDF5 dataset. The library inflates on one thread, under our lock, so chunks
 * with the usual filters are taken from it as they are stored and are inflated here. */
#include "data/array/hdf5_internal.h"

#include "base/list.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

typedef struct OpenDataset {
    hid_t dataset, type; /* the type is the one in memory */
    bool is_deflated;    /* the chunks are deflated, and their numbers need no conversion */
    bool is_shuffled;
    bool has_gaps; /* parts of a NetCDF variable were never written, and are read as missing */
    int64_t extent[MOST_AXES]; /* the shape in HDF5, which a NetCDF variable may exceed */
} OpenDataset;

/* One thread's memory for chunks. */
typedef struct Scratch {
    int64_t bytes, capacity; /* of a whole chunk, and of `packed` */
    hsize_t packed_bytes;
    unsigned char *packed, *unpacked;
} Scratch;

static void to_hdf(const Array *array, const int64_t *values, hsize_t *converted)
{
    for (int axis = 0; axis < array->rank; axis++)
        converted[axis] = (hsize_t)values[hdf_axis(array, axis)];
}

static void close_dataset(Array *array)
{
    OpenDataset *opened = array->handle;
    if (!opened)
        return;
    hdf_silence();
    H5Tclose(opened->type);
    H5Oclose(opened->dataset);
    free(opened);
    array->handle = NULL;
}

/* The bytes that a chunk takes in the file, or 0 if it is not there. */
static hsize_t stored_bytes(const Array *array, const Hyperslab *chunk)
{
    const OpenDataset *opened = array->handle;
    hsize_t start[MOST_AXES], bytes = 0;
    to_hdf(array, chunk->start, start);
    return H5Dget_chunk_storage_size(opened->dataset, start, &bytes) < 0 ? 0 : bytes;
}

static int64_t count_chunks(const Array *array, bool *is_written)
{
    Hyperslab whole = {{0}, {0}};
    for (int axis = 0; axis < array->rank; axis++)
        whole.count[axis] = array->shape[axis];
    const int64_t chunks = hyperslab_tile_count(array->rank, &whole, array->chunk);
    for (int64_t i = 0; *is_written && i < chunks; i++) {
        const Hyperslab chunk =
            hyperslab_tile(array->rank, &whole, array->chunk, array->fortran, i);
        *is_written = stored_bytes(array, &chunk) > 0;
    }
    return chunks;
}

/* Whether the array has a stored number that means missing. */
static bool can_be_missing(const Array *array)
{
    return array->stored.kind == STORED_FLOAT || array->has_fill;
}

/* Writes that number over `count` elements of `destination`. */
static void write_missing(const Array *array, int64_t count, void *destination)
{
    const int bytes = array->stored.bytes;
    for (int64_t i = 0; i < count * array->parts; i++) {
        if (array->stored.kind != STORED_FLOAT)
            convert_store_integer(array->fill, bytes, (char *)destination + i * bytes);
        else if (bytes == sizeof(float))
            ((float *)destination)[i] = NAN;
        else
            ((double *)destination)[i] = NAN;
    }
}

/* Notes the dataset's own shape, and returns whether that is all of the array's. */
static bool note_extent(const Array *array)
{
    OpenDataset *opened = array->handle;
    hsize_t lengths[H5S_MAX_RANK] = {0};
    hid_t space = H5Dget_space(opened->dataset);
    H5Sget_simple_extent_dims(space, lengths, NULL);
    H5Sclose(space);
    for (int axis = 0; axis < array->rank; axis++)
        opened->extent[axis] = (int64_t)lengths[hdf_axis(array, axis)];
    return memcmp(opened->extent, array->shape, sizeof array->shape) == 0;
}

/* Whether HDF5 gives a value that the writer chose for what was never written. */
static bool has_fill_value(hid_t creation)
{
    H5D_fill_value_t fill = H5D_FILL_VALUE_ERROR;
    H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
    H5Pfill_value_defined(creation, &fill);
    H5Pget_fill_time(creation, &time);
    return fill == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER;
}

/* HDF5 gives zeros for what a writer did not reach, or a damaged index has lost. If the list of
 * filters is lost, it gives compressed bytes as numbers. */
static int check_storage(const Array *array, hid_t type, hid_t creation, starling_error *error)
{
    OpenDataset *opened = array->handle;
    const hsize_t bytes = H5Dget_storage_size(opened->dataset);
    bool is_written = note_extent(array) && bytes > 0;
    if (array->chunk[0]) {
        const hsize_t chunks = (hsize_t)count_chunks(array, &is_written);
        const hsize_t each = (hsize_t)shape_elements(array->rank, array->chunk) * H5Tget_size(type);
        const bool has_known_size = !H5Pget_nfilters(creation) && array->reader == &hdf_reader;
        if (has_known_size && (is_written ? bytes != chunks * each : bytes % each))
            return hdf_refuse_damage(array->label, error);
    }
    const bool marks_gaps = array->netcdf && array->content != CONTENT_TEXT;
    opened->has_gaps = !is_written && marks_gaps;
    if (is_written || (marks_gaps ? can_be_missing(array) : has_fill_value(creation)))
        return 0;
    if (marks_gaps)
        return BAD_INPUT(
            error,
            "%s: part of it was never written, and it has no value that means missing. "
            "Give it a \"_FillValue\" attribute.",
            array->label);
    return BAD_INPUT(error,
                     "%s: part of it was never written, or the file is damaged. If zeros are meant "
                     "there, load the array and save it whole, or give it a fill value.",
                     array->label);
}

static H5Z_filter_t filter_at(hid_t creation, int position)
{
    return H5Pget_filter2(creation, (unsigned)position, NULL, NULL, NULL, 0, NULL, NULL);
}

static void note_filters(OpenDataset *opened, hid_t creation)
{
    const int filters = H5Pget_nfilters(creation);
    unsigned options = 0; /* its one option leaves the chunks at the edges unfiltered */
    opened->is_shuffled = filters == 2 && filter_at(creation, 0) == H5Z_FILTER_SHUFFLE;
    opened->is_deflated = filters == 1 + opened->is_shuffled &&
                          filter_at(creation, filters - 1) == H5Z_FILTER_DEFLATE &&
                          H5Pget_chunk_opts(creation, &options) >= 0 && !options;
}

static int open_dataset(Array *array, starling_error *error)
{
    OpenDataset *opened = array->handle = calloc(1, sizeof *opened);
    if (!opened)
        return NO_MEMORY(error);
    hdf_silence();
    opened->dataset = H5Dopen2(*(hid_t *)array->library, array->location, H5P_DEFAULT);
    hid_t type = H5Dget_type(opened->dataset), creation = H5Dget_create_plist(opened->dataset);
    Array stored = {0}; /* attributes may have changed the type of `array` */
    opened->type = array->reader == &hdf_cell_reader ? H5Tcopy(H5T_STD_REF_OBJ)
                                                     : hdf_memory_type(&stored, type);
    if (H5Tequal(type, opened->type) > 0)
        note_filters(opened, creation);
    int status = opened->type < 0 ? hdf_refuse_damage(array->label, error)
                                  : check_storage(array, type, creation, error);
    H5Tclose(type);
    H5Pclose(creation);
    return status;
}

/* With the same shape on both sides HDF5 copies runs, and not single elements. */
int hdf_read_slab(const Array *array, const Hyperslab *slab, const int64_t *shape,
                  void *destination, starling_error *error)
{
    const OpenDataset *opened = array->handle;
    hsize_t origin[MOST_AXES] = {0}, start[MOST_AXES], count[MOST_AXES], lengths[MOST_AXES];
    to_hdf(array, slab->start, start);
    to_hdf(array, slab->count, count);
    to_hdf(array, shape, lengths);
    library_lock();
    hdf_silence();
    hid_t file = H5Dget_space(opened->dataset),
          memory = H5Screate_simple(array->rank, lengths, NULL);
    const bool is_selected =
        !array->rank ||
        (H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
         H5Sselect_hyperslab(memory, H5S_SELECT_SET, origin, NULL, count, NULL) >= 0);
    const bool is_read = is_selected && H5Dread(opened->dataset, opened->type, memory, file,
                                                H5P_DEFAULT, destination) >= 0;
    H5Sclose(memory);
    H5Sclose(file);
    library_unlock();
    return is_read ? 0 : hdf_refuse_damage(array->label, error);
}

static int read_bytes(const Array *array, int64_t offset, int64_t length, void *destination,
                      starling_error *error)
{
    const int64_t bytes = array_element_bytes(array);
    /* An array without chunks is written whole or not at all. */
    if (((const OpenDataset *)array->handle)->has_gaps) {
        write_missing(array, length / bytes, destination);
        return 0;
    }
    for (int64_t done = 0; done < length;) {
        const Hyperslab run = hyperslab_run(array->rank, array->shape, array->fortran,
                                            (offset + done) / bytes, (length - done) / bytes);
        TRY(hdf_read_slab(array, &run, run.count, (char *)destination + done, error));
        done += shape_elements(array->rank, run.count) * bytes;
    }
    return 0;
}

/* Reads the chunk at `start` as it is stored, and which filters it has `skipped`. */
static bool read_packed(hid_t dataset, const hsize_t *start, uint32_t *skipped, Scratch *scratch)
{
#if H5_VERSION_GE(2, 0, 0)
    size_t bytes = scratch->packed_bytes;
    return H5Dread_chunk2(dataset, H5P_DEFAULT, start, skipped, scratch->packed, &bytes) >= 0 &&
           bytes == scratch->packed_bytes;
#else
    return H5Dread_chunk(dataset, H5P_DEFAULT, start, skipped, scratch->packed) >= 0;
#endif
}

/* Leaves `packed_bytes` 0 for a chunk that is absent or has skipped a filter. Under library_lock.
 */
static int fetch_chunk(const Array *array, const Hyperslab *chunk, Scratch *scratch,
                       starling_error *error)
{
    const OpenDataset *opened = array->handle;
    hdf_silence();
    scratch->packed_bytes = stored_bytes(array, chunk);
    if (!scratch->packed_bytes)
        return 0;
    if (scratch->packed_bytes > (hsize_t)array->input->size)
        return hdf_refuse_damage(array->label, error);
    if (!list_reserve(&scratch->packed, &scratch->capacity, (int64_t)scratch->packed_bytes, 1))
        return NO_MEMORY(error);
    hsize_t start[MOST_AXES];
    uint32_t skipped = 0;
    to_hdf(array, chunk->start, start);
    if (!read_packed(opened->dataset, start, &skipped, scratch) ||
        (skipped >> opened->is_shuffled & 1 && scratch->packed_bytes != (hsize_t)scratch->bytes))
        return hdf_refuse_damage(array->label, error);
    if (skipped)
        scratch->packed_bytes = 0;
    return 0;
}

/* The filter puts the first bytes of all the elements together, then the second, and so on. */
static void unshuffle(const unsigned char *shuffled, int64_t count, int bytes, unsigned char *out)
{
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < bytes; k++)
            *out++ = shuffled[k * count + i];
}

/* Points `*numbers` at the whole chunk, within the scratch memory. */
static int read_chunk(const Array *array, const Hyperslab *chunk, Scratch *scratch,
                      const unsigned char **numbers, starling_error *error)
{
    const OpenDataset *opened = array->handle;
    library_lock();
    int status = fetch_chunk(array, chunk, scratch, error);
    library_unlock();
    *numbers = scratch->unpacked;
    if (status || !scratch->packed_bytes)
        return status ? status
                      : hdf_read_slab(array, chunk, array->chunk, scratch->unpacked, error);
    uLongf length = (uLongf)scratch->bytes;
    const int state =
        uncompress(scratch->unpacked, &length, scratch->packed, scratch->packed_bytes);
    if (state != Z_OK || length != (uLongf)scratch->bytes)
        return state == Z_MEM_ERROR ? NO_MEMORY(error) : hdf_refuse_damage(array->label, error);
    if (opened->is_shuffled) {
        const int bytes = array_element_bytes(array);
        unshuffle(scratch->unpacked, scratch->bytes / bytes, bytes, scratch->packed);
        *numbers = scratch->packed;
    }
    return 0;
}

/* As read_chunk, for an array with gaps. */
static int read_chunk_or_gap(const Array *array, const Hyperslab *chunk, Scratch *scratch,
                             const unsigned char **numbers, starling_error *error)
{
    const OpenDataset *opened = array->handle;
    Hyperslab written = *chunk;
    for (int axis = 0; axis < array->rank; axis++)
        written.count[axis] =
            larger(smaller(chunk->count[axis], opened->extent[axis] - chunk->start[axis]), 0);
    const int64_t elements = shape_elements(array->rank, written.count);
    library_lock();
    hdf_silence();
    const bool is_stored = elements && stored_bytes(array, chunk);
    library_unlock();
    if (is_stored && opened->is_deflated && elements == shape_elements(array->rank, chunk->count))
        return read_chunk(array, chunk, scratch, numbers, error);
    *numbers = scratch->unpacked;
    write_missing(array, shape_elements(array->rank, array->chunk), scratch->unpacked);
    return is_stored ? hdf_read_slab(array, &written, array->chunk, scratch->unpacked, error) : 0;
}

static int gather_chunks(const Array *array, const Hyperslab *slab, Scratch *scratch,
                         char *destination, starling_error *error)
{
    const OpenDataset *opened = array->handle;
    const int rank = array->rank, bytes = array_element_bytes(array);
    StridedCopy copy = {.rank = rank,
                        .from = strides_of(rank, array->chunk, array->fortran, bytes),
                        .to = strides_of(rank, slab->count, array->fortran, bytes),
                        .bytes = bytes,
                        .limit = shape_elements(rank, slab->count) * bytes};
    for (int64_t i = 0, chunks = hyperslab_tile_count(rank, slab, array->chunk); i < chunks; i++) {
        const Hyperslab chunk = hyperslab_tile(rank, slab, array->chunk, array->fortran, i);
        const unsigned char *numbers;
        TRY(opened->has_gaps ? read_chunk_or_gap(array, &chunk, scratch, &numbers, error)
                             : read_chunk(array, &chunk, scratch, &numbers, error));
        StridedCopy own = copy;
        own.count = chunk.count;
        own.at = strides_offset(rank, &copy.to, chunk.start) -
                 strides_offset(rank, &copy.to, slab->start);
        strided_copy(&own, (const char *)numbers, destination);
    }
    return 0;
}

static int read_slab(const Array *array, const Hyperslab *slab, char *destination,
                     starling_error *error)
{
    const OpenDataset *opened = array->handle;
    if (!opened->is_deflated && !opened->has_gaps)
        return hdf_read_slab(array, slab, slab->count, destination, error);
    Scratch scratch = {.bytes =
                           shape_elements(array->rank, array->chunk) * array_element_bytes(array)};
    scratch.unpacked = malloc((size_t)scratch.bytes);
    scratch.packed = malloc((size_t)(scratch.capacity = scratch.bytes));
    int status = scratch.packed && scratch.unpacked
                     ? gather_chunks(array, slab, &scratch, destination, error)
                     : NO_MEMORY(error);
    free(scratch.packed);
    free(scratch.unpacked);
    return status;
}

const ArrayReader hdf_reader = {open_dataset, read_bytes, close_dataset, .read_slab = read_slab};
const ArrayReader hdf_cell_reader = {open_dataset, .release = close_dataset,
                                     .read_texts = mat73_read_cells};
const ArrayReader hdf_string_reader = {open_dataset, .release = close_dataset,
                                       .read_texts = hdf_read_strings};
