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

static int refuse_damage(const Grid *grid, const char *reason, starling_error *error)
{
    return BAD_INPUT(error, "%s: is damaged (%s). Copy or save the file again.", grid->label,
                     reason);
}

static int take(const Grid *grid, int64_t length, char *destination, starling_error *error)
{
    Member *member = grid->handle;
    for (int64_t done = 0; done < length;) {
        int64_t moved = zip_fread(member->file, destination + done,
                                  (zip_uint64_t)smaller(length - done, 1 << 30));
        if (moved <= 0)
            return refuse_damage(grid, moved ? zip_file_strerror(member->file) : "it ends early",
                                 error);
        done += moved;
        member->at += moved;
    }
    return 0;
}

static int check_rest(const Grid *grid, starling_error *error)
{
    Member *member = grid->handle;
    char skipped[SKIP_BYTES];
    for (int64_t moved; (moved = zip_fread(member->file, skipped, sizeof skipped));) {
        if (moved < 0)
            return refuse_damage(grid, zip_file_strerror(member->file), error);
        member->at += moved;
    }
    member->checked = true;
    return 0;
}

static int start_member(const Grid *grid, starling_error *error)
{
    Member *member = grid->handle;
    if (member->file)
        zip_fclose(member->file);
    *member = (Member){.file = zip_fopen_index(grid->library, (zip_uint64_t)grid->position, 0)};
    if (!member->file)
        return BAD_INPUT(error, "%s: cannot be unpacked (%s). Save it with numpy.savez.",
                         grid->label, zip_strerror(grid->library));
    return 0;
}

static int move_to(const Grid *grid, int64_t offset, starling_error *error)
{
    Member *member = grid->handle;
    char skipped[SKIP_BYTES];
    if (grid->sequential && (member->at > offset || !member->file))
        TRY(start_member(grid, error));
    while (grid->sequential && member->at < offset)
        TRY(take(grid, smaller(offset - member->at, sizeof skipped), skipped, error));
    if (member->at != offset && zip_fseek(member->file, offset, SEEK_SET) != 0)
        return refuse_damage(grid, zip_file_strerror(member->file), error);
    member->at = offset;
    return 0;
}

static int read_member(const Grid *grid, int64_t offset, int64_t length, void *destination,
                       starling_error *error)
{
    const Member *member = grid->handle;
    grid_lock();
    int status = move_to(grid, offset, error);
    if (!status)
        status = take(grid, length, destination, error);
    if (!status && grid->bytes && member->at == grid->offset + grid->bytes && !member->checked)
        status = check_rest(grid, error);
    grid_unlock();
    return status;
}

static void close_member(Grid *grid)
{
    Member *member = grid->handle;
    if (member && member->file)
        zip_fclose(member->file);
    free(member);
    grid->handle = NULL;
}

static int open_member(Grid *grid, starling_error *error)
{
    grid->handle = calloc(1, sizeof(Member));
    return grid->handle ? start_member(grid, error) : NO_MEMORY(error);
}

/* Blocks are read in any order, so a stored member's checksum takes a pass of its own. */
static int prepare_member(Grid *grid, starling_error *error)
{
    TRY(open_member(grid, error));
    return grid->sequential ? 0 : check_rest(grid, error);
}

static const GridReader reader = {prepare_member, read_member, .release = close_member};

static int add_member(Archive *archive, const zip_stat_t *entry, starling_error *error)
{
    const char *dot = strrchr(entry->name, '.');
    if (!dot || strcmp(dot, ".npy") != 0)
        return 0;
    char *name = strndup(entry->name, (size_t)(dot - entry->name));
    Grid *grid = NULL;
    int status = name ? archive_add(archive, name, &grid, error) : NO_MEMORY(error);
    free(name);
    if (status)
        return status;
    grid->reader = &reader;
    grid->position = (int64_t)entry->index;
    grid->sequential = entry->comp_method != ZIP_CM_STORE;
    status = open_member(grid, error);
    if (!status)
        status = npy_describe(grid, (int64_t)entry->size, error);
    close_member(grid);
    TRY(archive_check_unique(archive, grid, error));
    return archive_defer(grid, status, error);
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
