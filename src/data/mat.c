/* MATLAB's v5 to v7 .mat files, through matio. It reads a truncated or damaged variable as
 * success, so the lengths and checksums are checked here first. */
#include "base/number.h"
#include "data/archive.h"

#include <matio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { HEADER_BYTES = 128, TAG_BYTES = 8, LEADING_FIELDS = 3, BUFFER_BYTES = 16 * 1024 };

/* What precedes each variable in the file. */
typedef struct Tag {
    uint32_t type, bytes;
} Tag;

static const struct {
    enum matio_classes kind;
    const char *real, *paired;
} classes[] = {
    {MAT_C_DOUBLE, "f8", "c16"}, {MAT_C_SINGLE, "f4", "c8"}, {MAT_C_INT8, "i1", ""},
    {MAT_C_UINT8, "u1", ""},     {MAT_C_INT16, "i2", ""},    {MAT_C_UINT16, "u2", ""},
    {MAT_C_INT32, "i4", ""},     {MAT_C_UINT32, "u4", ""},   {MAT_C_INT64, "i8", ""},
    {MAT_C_UINT64, "u8", ""},
};

static bool complained; /* under grid_lock */

/* NOLINTNEXTLINE(readability-non-const-parameter): matio fixes the signature */
static void note_complaint(int level, char *message)
{
    (void)message;
    complained |= level == MATIO_LOG_LEVEL_ERROR || level == MATIO_LOG_LEVEL_CRITICAL;
}

static void listen_to_matio(void)
{
    Mat_LogInitFunc("starling", note_complaint);
    complained = false;
}

static int refuse_damage(const char *label, starling_error *error)
{
    return BAD_INPUT(error, "%s: the .mat file is truncated or damaged. Copy or save it again.",
                     label);
}

static int read_words(const Input *input, int64_t position, Tag *tag, starling_error *error)
{
    uint16_t mark;
    if (position + TAG_BYTES > input->size)
        return refuse_damage(input->path, error);
    TRY(input_read(input, HEADER_BYTES - sizeof mark, sizeof mark, &mark, error));
    TRY(input_read(input, position, TAG_BYTES, tag, error));
    if (mark != ('M' << 8 | 'I'))
        *tag = (Tag){__builtin_bswap32(tag->type), __builtin_bswap32(tag->bytes)};
    return 0;
}

static int read_tag(const Input *input, int64_t position, Tag *tag, starling_error *error)
{
    TRY(read_words(input, position, tag, error));
    if (position + TAG_BYTES + tag->bytes > input->size ||
        (tag->type != MAT_T_MATRIX && tag->type != MAT_T_COMPRESSED))
        return refuse_damage(input->path, error);
    return 0;
}

/* An uncompressed variable is its flags, shape and name, and then each part's numbers, which may
 * be of a narrower type than its class. A field of up to 4 bytes lies within its tag. */
static int check_fields(const Grid *grid, int64_t bytes, starling_error *error)
{
    const int64_t elements = grid->bytes / (grid->stored.bytes * grid->parts);
    const int64_t end = grid->position + TAG_BYTES + bytes;
    int64_t at = grid->position + TAG_BYTES;
    for (int field = 0; field < LEADING_FIELDS + grid->parts; field++) {
        Tag tag;
        TRY(read_words(grid->input, at, &tag, error));
        const int64_t within = tag.type >> 16, length = within ? within : tag.bytes;
        const int64_t width = (int64_t)Mat_SizeOf((enum matio_types)(tag.type & 0xFFFF));
        at += TAG_BYTES + (within ? 0 : length);
        if (at > end || (field >= LEADING_FIELDS && length != elements * width) || !length)
            return refuse_damage(grid->label, error);
        at = round_up(at - grid->position, TAG_BYTES) + grid->position;
    }
    return 0;
}

static int check_stream(const Grid *grid, int64_t bytes, starling_error *error)
{
    unsigned char packed[BUFFER_BYTES], unpacked[BUFFER_BYTES];
    z_stream stream = {0};
    if (inflateInit(&stream) != Z_OK)
        return NO_MEMORY(error);
    int status = 0, state = Z_OK;
    for (int64_t done = 0; !status && state == Z_OK;) {
        if (!stream.avail_in) {
            stream.next_in = packed;
            stream.avail_in = (uInt)smaller(bytes - done, BUFFER_BYTES);
            status = input_read(grid->input, grid->position + TAG_BYTES + done, stream.avail_in,
                                packed, error);
            done += stream.avail_in;
        }
        stream.next_out = unpacked;
        stream.avail_out = BUFFER_BYTES;
        state = status ? state : inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return status || state == Z_STREAM_END ? status : refuse_damage(grid->label, error);
}

static void free_variable(Grid *grid)
{
    Mat_VarFree(grid->handle);
    grid->handle = NULL;
}

static int load_variable(Grid *grid, starling_error *error)
{
    if (grid->handle)
        return 0;
    Tag tag;
    TRY(read_tag(grid->input, grid->position, &tag, error));
    if (tag.type == MAT_T_COMPRESSED)
        TRY(check_stream(grid, tag.bytes, error));
    else
        TRY(check_fields(grid, tag.bytes, error));
    listen_to_matio();
    const matvar_t *variable = grid->handle = Mat_VarRead(grid->library, grid->name);
    if (!complained && variable && variable->data && !variable->isComplex == (grid->parts == 1) &&
        (int64_t)variable->nbytes * grid->parts == grid->bytes)
        return 0;
    free_variable(grid);
    return BAD_INPUT(error,
                     "%s: is damaged, or too large for the memory. Save it again with -v7.3, "
                     "which is read in blocks.",
                     grid->label);
}

static inline void interleave(const mat_complex_split_t *parts, int64_t start, int64_t end,
                              int64_t bytes, char *out)
{
    for (int64_t at = start; at < end; at += bytes, out += 2 * bytes) {
        memcpy(out, (const char *)parts->Re + at, (size_t)bytes);
        memcpy(out + bytes, (const char *)parts->Im + at, (size_t)bytes);
    }
}

static int read_variable(const Grid *grid, int64_t offset, int64_t length, void *destination,
                         starling_error *error)
{
    (void)error;
    const matvar_t *variable = grid->handle;
    if (grid->parts == 1)
        memcpy(destination, (const char *)variable->data + offset, (size_t)length);
    else if (grid->stored.bytes == 4)
        interleave(variable->data, offset / 2, (offset + length) / 2, 4, destination);
    else
        interleave(variable->data, offset / 2, (offset + length) / 2, 8, destination);
    return 0;
}

static const GridReader reader = {load_variable, read_variable, free_variable};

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

static int add_variable(Archive *archive, const matvar_t *variable, int64_t position,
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
    grid->reader = &reader;
    grid->position = position;
    grid->matlab = grid->fortran = true;
    return archive_defer(grid, describe(grid, variable, error), error);
}

static void close_file(void *library)
{
    Mat_Close(library);
}

int mat_list(Archive *archive, starling_error *error)
{
    const Input *input = archive->input;
    listen_to_matio();
    archive->close = close_file;
    archive->library = input->size < HEADER_BYTES ? NULL : Mat_Open(input->path, MAT_ACC_RDONLY);
    if (!archive->library || Mat_GetVersion(archive->library) != MAT_FT_MAT5)
        return refuse_damage(input->path, error);
    Tag tag;
    for (int64_t at = HEADER_BYTES; at < input->size; at += TAG_BYTES + (int64_t)tag.bytes) {
        TRY(read_tag(input, at, &tag, error));
        matvar_t *variable = Mat_VarReadNextInfo(archive->library);
        int status = variable ? add_variable(archive, variable, at, error)
                              : refuse_damage(input->path, error);
        Mat_VarFree(variable);
        if (status)
            return status;
    }
    return 0;
}
