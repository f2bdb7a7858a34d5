/* Hands a file to the code for its format, and keeps the list of its arrays. */
#include "data/array/archive.h"

#include "base/list.h"
#include "base/text.h"
#include "config.h"

#include <stdlib.h>
#include <string.h>

int archive_add(Archive *archive, const char *name, Array **array, starling_error *error)
{
    if (!list_reserve(&archive->arrays, &archive->capacity, archive->count + 1,
                      sizeof *archive->arrays))
        return NO_MEMORY(error);
    Text label = {0};
    text_add(&label, archive->input->path);
    if (name)
        text_format(&label, ", variable \"%.200s\"", name);
    *array = &archive->arrays[archive->count++];
    **array = (Array){.input = archive->input,
                      .name = name ? strdup(name) : NULL,
                      .label = label.data,
                      .library = archive->library};
    return name && !(*array)->name ? NO_MEMORY(error) : text_status(&label, error);
}

int archive_check_unique(Archive *archive, const Array *array, starling_error *error)
{
    if (names_add(&archive->names, array->name, (int)(array - archive->arrays)) >= 0)
        return BAD_INPUT(error, "%s: is in the file twice. Save the file again.", array->label);
    return 0;
}

int archive_defer(Array *array, int status, starling_error *error)
{
    if (status != STARLING_BAD_INPUT)
        return status;
    free(array->refusal);
    array->refusal = strdup(error->message);
    return array->refusal ? 0 : NO_MEMORY(error);
}

int archive_refuse_class(const Array *array, const char *what, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: is %s. Save its numbers as a full numeric or logical array, with "
                     "double, full, cell2mat, table2array or save -struct.",
                     array->label, what);
}

/* A build with every library has no use for this. */
__attribute__((unused)) static int refuse_format(const Archive *archive, const char *format,
                                                 const char *package, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: is %s, which this build cannot read. Install %s and build again, or "
                     "save each array with numpy.save.",
                     archive->input->path, format, package);
}

static int list(Archive *archive, const RawLayout *raw, starling_error *error)
{
    Array *array;
    switch (archive->input->format) {
    case FORMAT_ZIP:
#ifdef HAVE_LIBZIP
        return npz_list(archive, error);
#else
        return refuse_format(archive, "a zip archive (such as .npz)", "libzip-dev", error);
#endif
    case FORMAT_HDF5:
    case FORMAT_MAT73:
#ifdef HAVE_HDF5
        return hdf_list(archive, error);
#else
        return refuse_format(archive, "an HDF5 or v7.3 .mat file", "libhdf5-dev", error);
#endif
    case FORMAT_MAT5:
#ifdef HAVE_MATIO
        return mat_list(archive, error);
#else
        return refuse_format(archive, "a MATLAB .mat file", "zlib1g-dev", error);
#endif
    case FORMAT_RAW:
        TRY(archive_add(archive, NULL, &array, error));
        return raw_describe(array, raw, error);
    default:
        TRY(archive_add(archive, NULL, &array, error));
        return npy_describe(array, archive->input->size, error);
    }
}

int archive_open(const Input *input, const RawLayout *raw, Archive *archive, starling_error *error)
{
    *archive = (Archive){.input = input};
    library_lock();
    int status = names_close(&archive->names, list(archive, raw, error), error);
    library_unlock();
    if (!status && !archive->count)
        return BAD_INPUT(error, "%s: holds no arrays", input->path);
    return status;
}

void archive_close(Archive *archive)
{
    for (int i = 0; i < archive->count; i++) {
        Array *array = &archive->arrays[i];
        array_release(array);
        free(array->name);
        free(array->label);
        free(array->refusal);
        free(array->location);
        free(array->stored.decoding);
    }
    free(archive->arrays);
    if (archive->library) {
        library_lock();
        archive->close(archive->library);
        library_unlock();
    }
    *archive = (Archive){0};
}

/* The innermost unreadable MATLAB variable, such as a struct, that `name` is a part of, or NULL. */
static const Array *find_owner(const Archive *archive, const char *name)
{
    const Array *owner = NULL;
    for (const Array *array = archive->arrays; array < archive->arrays + archive->count; array++) {
        const size_t length = strlen(array->name);
        if (array->matlab && array->refusal && strncmp(name, array->name, length) == 0 &&
            name[length] && strchr(".({", name[length]))
            owner = array;
    }
    return owner;
}

static int refuse_name(const Archive *archive, const char *wanted, starling_error *error)
{
    const Array *owner = find_owner(archive, wanted);
    if (owner)
        return BAD_INPUT(error, "%s: has no variable \"%.200s\" that can be read.\n%s",
                         archive->input->path, wanted, owner->refusal);
    const char **names = malloc((size_t)archive->count * sizeof *names);
    if (!names)
        return NO_MEMORY(error);
    for (int i = 0; i < archive->count; i++)
        names[i] = archive->arrays[i].name;
    Text advice = {0};
    text_suggest(&advice, wanted, "It has", names, archive->count);
    int status =
        BAD_INPUT(error, "%s: has no variable \"%.200s\". Choose one with \"variable\". %s",
                  archive->input->path, wanted, text_string(&advice));
    text_free(&advice);
    free(names);
    return status;
}

static bool is_annotation(const Array *array)
{
    return array->content != CONTENT_NUMBERS || array->is_coordinate;
}

/* The rows of `array`, or 0 if it cannot be used. */
static int64_t count_rows(Array *array, int row_axes)
{
    ArrayRows rows;
    starling_error ignored;
    return array_rows(array, row_axes, &rows, &ignored) ? 0 : rows.count;
}

int64_t archive_row_count(const Archive *archive, int row_axes)
{
    int64_t annotation_rows = 1;
    for (Array *array = archive->arrays; array < archive->arrays + archive->count; array++) {
        if (array->refusal || (array->name && archive->count > 1 && !text_is_name(array->name)))
            continue;
        if (!is_annotation(array) && array->bytes > array_element_bytes(array))
            return count_rows(array, row_axes);
        if (annotation_rows == 1 && count_rows(array, row_axes) > 1)
            annotation_rows = count_rows(array, row_axes);
    }
    return annotation_rows;
}

bool array_is_stray_annotation(Array *array, int row_axes, int64_t count)
{
    return is_annotation(array) && count_rows(array, row_axes) != count;
}

/* The index of the only array that is not a stray annotation, or -1. */
static int find_only_array(const Archive *archive, int row_axes)
{
    if (archive->count == 1)
        return 0;
    const int64_t rows = archive_row_count(archive, row_axes);
    int found = -1, count = 0;
    for (int i = 0; i < archive->count; i++) {
        if (!array_is_stray_annotation(&archive->arrays[i], row_axes, rows)) {
            found = i;
            count++;
        }
    }
    return count == 1 ? found : -1;
}

int archive_find(const Archive *archive, const char *name)
{
    for (int i = 0; i < archive->count; i++)
        if (strcmp(archive->arrays[i].name, name + (*name == '/')) == 0)
            return i;
    return -1;
}

int archive_choose(Archive *archive, const Source *source, int *index, starling_error *error)
{
    *index = 0;
    if (source->variable && !archive->arrays->name)
        return BAD_INPUT(error, "%s: holds one array without a name. Leave out \"variable\".",
                         source->path);
    if (!archive->arrays->name)
        return 0;
    const char *wanted = source->variable ? source->variable : source->name;
    const int named = archive_find(archive, wanted);
    const int only = source->variable ? -1 : find_only_array(archive, source->row_axes);
    *index = named >= 0 ? named : only;
    if (*index < 0)
        return refuse_name(archive, wanted, error);
    if (*index != only)
        return 0;
    if (archive->only_array_as)
        return BAD_INPUT(
            error,
            "%s: \"%s\" and \"%s\" would both be its only array, \"%.200s\". If that is "
            "meant, name the array with \"variable\".",
            source->path, archive->only_array_as, source->name, archive->arrays[only].name);
    archive->only_array_as = source->name;
    return 0;
}
