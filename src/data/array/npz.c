/* NumPy's .npz files: a zip archive of .npy files, through libzip. */
#include "base/number.h"
#include "data/array/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

enum { SKIP_BYTES = 16 * 1024 };

/* An open member of the archive. */
typedef struct Member {
    zip_file_t *file;
    int64_t at;
    bool checked; /* it has been read to its end, where libzip compares the checksum */
} Member;

static int refuse_damage(const Array *array, const char *reason, starling_error *error)
{
    return BAD_INPUT(error, "%s: is damaged (%s). Copy or save the file again.", array->label,
                     reason);
}

static int take(const Array *array, int64_t length, char *destination, starling_error *error)
{
    Member *member = array->handle;
    for (int64_t done = 0; done < length;) {
        int64_t moved = zip_fread(member->file, destination + done,
                                  (zip_uint64_t)smaller(length - done, 1 << 30));
        if (moved <= 0)
            return refuse_damage(array, moved ? zip_file_strerror(member->file) : "it ends early",
                                 error);
        done += moved;
        member->at += moved;
    }
    return 0;
}

static int check_rest(const Array *array, starling_error *error)
{
    Member *member = array->handle;
    char skipped[SKIP_BYTES];
    for (int64_t moved; (moved = zip_fread(member->file, skipped, sizeof skipped));) {
        if (moved < 0)
            return refuse_damage(array, zip_file_strerror(member->file), error);
        member->at += moved;
    }
    member->checked = true;
    return 0;
}

static int start_member(const Array *array, starling_error *error)
{
    Member *member = array->handle;
    if (member->file)
        zip_fclose(member->file);
    *member = (Member){.file = zip_fopen_index(array->library, (zip_uint64_t)array->position, 0)};
    if (!member->file)
        return BAD_INPUT(error, "%s: cannot be unpacked (%s). Save it with numpy.savez.",
                         array->label, zip_strerror(array->library));
    return 0;
}

static int move_to(const Array *array, int64_t offset, starling_error *error)
{
    Member *member = array->handle;
    char skipped[SKIP_BYTES];
    if (array->sequential && (member->at > offset || !member->file))
        TRY(start_member(array, error));
    while (array->sequential && member->at < offset)
        TRY(take(array, smaller(offset - member->at, sizeof skipped), skipped, error));
    if (member->at != offset && zip_fseek(member->file, offset, SEEK_SET) != 0)
        return refuse_damage(array, zip_file_strerror(member->file), error);
    member->at = offset;
    return 0;
}

static int read_member(const Array *array, int64_t offset, int64_t length, void *destination,
                       starling_error *error)
{
    const Member *member = array->handle;
    library_lock();
    int status = move_to(array, offset, error);
    if (!status)
        status = take(array, length, destination, error);
    if (!status && array->bytes && member->at == array->offset + array->bytes && !member->checked)
        status = check_rest(array, error);
    library_unlock();
    return status;
}

static void close_member(Array *array)
{
    Member *member = array->handle;
    if (member && member->file)
        zip_fclose(member->file);
    free(member);
    array->handle = NULL;
}

static int open_member(Array *array, starling_error *error)
{
    array->handle = calloc(1, sizeof(Member));
    return array->handle ? start_member(array, error) : NO_MEMORY(error);
}

/* Blocks are read in any order, so a stored member's checksum takes a pass of its own. */
static int prepare_member(Array *array, starling_error *error)
{
    TRY(open_member(array, error));
    return array->sequential ? 0 : check_rest(array, error);
}

static const ArrayReader reader = {prepare_member, read_member, .release = close_member};

static int add_member(Archive *archive, const zip_stat_t *entry, starling_error *error)
{
    const char *dot = strrchr(entry->name, '.');
    if (!dot || strcmp(dot, ".npy") != 0)
        return 0;
    char *name = strndup(entry->name, (size_t)(dot - entry->name));
    Array *array = NULL;
    int status = name ? archive_add(archive, name, &array, error) : NO_MEMORY(error);
    free(name);
    if (status)
        return status;
    array->reader = &reader;
    array->position = (int64_t)entry->index;
    array->sequential = entry->comp_method != ZIP_CM_STORE;
    status = open_member(array, error);
    if (!status)
        status = npy_describe(array, (int64_t)entry->size, error);
    close_member(array);
    TRY(archive_check_unique(archive, array, error));
    return archive_defer(array, status, error);
}

static void close_zip(void *library)
{
    zip_discard(library);
}

int npz_list(Archive *archive, starling_error *error)
{
    const char *path = archive->input->path;
    zip_t *zip = archive->library = zip_open(path, ZIP_RDONLY, NULL);
    archive->close = close_zip;
    if (!zip)
        return BAD_INPUT(error,
                         "%s: is a truncated or damaged zip archive (.npz). Copy or save it again.",
                         path);
    for (int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(zip, (zip_uint64_t)i, 0, &entry) != 0)
            return BAD_INPUT(error, "%s: is damaged (%s)", path, zip_strerror(zip));
        TRY(add_member(archive, &entry, error));
    }
    if (!archive->count)
        return BAD_INPUT(error,
                         "%s: is a zip archive without .npy arrays, such as an .xlsx. Unpack it, "
                         "or save the table as CSV.",
                         path);
    return 0;
}
