/* Opens a data file, recognises its format by its signature, and reads its bytes. */
#include "data/input.h"

#include "base/number.h"
#include "data/gzip.h"
#include "data/other_formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAT_VERSION_AT = 124 };

static const struct {
    const char *signature;
    Format format;
} array_formats[] = {
    {"\x93NUMPY", FORMAT_NPY},
    {"PK\x03\x04", FORMAT_ZIP},
    {"PK\x05\x06", FORMAT_ZIP},
    {"\x89HDF\r\n", FORMAT_HDF5},
    {"MATLAB 5.0 MAT-file", FORMAT_MAT5},
    {"MATLAB 7.0 MAT-file", FORMAT_MAT73},
    {"MATLAB 7.3 MAT-file", FORMAT_MAT73},
};

int input_check_stop(const Input *input, starling_error *error)
{
    return input->stop && *input->stop
               ? FAIL(error, STARLING_NO_RESOURCE, "%s: stopped while loading it", input->path)
               : 0;
}

int input_read(const Input *input, int64_t offset, int64_t length, void *destination,
               starling_error *error)
{
    for (int64_t done = 0; done < length;) {
        ssize_t moved = pread(input->descriptor, (char *)destination + done,
                              (size_t)(length - done), offset + done);
        if (moved == 0)
            return BAD_INPUT(error, "%s: the file became shorter while it was being read",
                             input->path);
        if (moved < 0 && errno != EINTR)
            return BAD_INPUT(error, "%s: cannot read: %s", input->path, strerror(errno));
        done += larger(moved, 0);
    }
    return 0;
}

/* An HDF5 file may start with a block of its writer's own, of 512 bytes times a power of two. */
static int find_late_hdf5(Input *input, starling_error *error)
{
    char signature[8];
    for (int64_t at = 512; at + (int64_t)sizeof signature <= input->size; at *= 2) {
        TRY(input_read(input, at, sizeof signature, signature, error));
        if (memcmp(signature, "\x89HDF\r\n\x1A\n", sizeof signature) == 0)
            input->format = FORMAT_HDF5;
    }
    return 0;
}

static int read_head(Input *input, FileHead *head, starling_error *error)
{
    *head = (FileHead){.length = (int)smaller(input->size, FILE_HEAD_BYTES)};
    TRY(input_read(input, 0, head->length, head->bytes, error));
    input->is_gzipped = memcmp(head->bytes, "\x1F\x8B", 2) == 0;
    if (!input->is_gzipped)
        return 0;
    Gzip *gzip = NULL;
    int64_t length = 0;
    *head = (FileHead){0};
    int status = gzip_open(input, &gzip, error);
    if (!status)
        status = gzip_read(gzip, FILE_HEAD_BYTES, head->bytes, &length, error);
    gzip_close(gzip);
    head->length = (int)length;
    return status || length ? status
                            : BAD_INPUT(error, "%s: the gzipped file is empty", input->path);
}

static Format format_of(const unsigned char *start)
{
    for (int i = 0; i < COUNT_OF(array_formats); i++)
        if (memcmp(start, array_formats[i].signature, strlen(array_formats[i].signature)) == 0)
            return array_formats[i].format;
    /* Other programs write their own text before a .mat file's version and byte order. */
    for (int version = 1; version <= 2; version++)
        if (memcmp(start + MAT_VERSION_AT, (char[]){0, (char)version, 'I', 'M'}, 4) == 0 ||
            memcmp(start + MAT_VERSION_AT, (char[]){(char)version, 0, 'M', 'I'}, 4) == 0)
            return version == 1 ? FORMAT_MAT5 : FORMAT_MAT73;
    return FORMAT_TEXT;
}

static int recognise(Input *input, starling_error *error)
{
    FileHead head;
    TRY(read_head(input, &head, error));
    input->format = format_of(head.bytes);
    if (input->format == FORMAT_TEXT)
        input->encoding = unicode_detect(head.bytes, (size_t)head.length);
    if (input->format == FORMAT_TEXT && !input->is_gzipped)
        TRY(find_late_hdf5(input, error));
    return other_formats_refuse(input, &head, error);
}

int input_open(const char *path, bool raw, Input *input, starling_error *error)
{
    *input = (Input){.path = strdup(path), .descriptor = -1, .format = FORMAT_RAW};
    if (!input->path)
        return NO_MEMORY(error);
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return BAD_INPUT(error, "%s: cannot open: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return BAD_INPUT(error, "%s: is %s, but data must be in a regular file", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    input->size = status.st_size;
    input->written = status.st_mtim;
    if (!input->size)
        return BAD_INPUT(error, "%s: the file is empty", path);
    return raw ? 0 : recognise(input, error);
}

int input_check_unchanged(const Input *input, starling_error *error)
{
    struct stat now;
    if (!input->path || fstat(input->descriptor, &now) != 0 ||
        (now.st_size == input->size && now.st_mtim.tv_sec == input->written.tv_sec &&
         now.st_mtim.tv_nsec == input->written.tv_nsec))
        return 0;
    return BAD_INPUT(error, "%s has changed since it was opened; start again", input->path);
}

void input_close(Input *input)
{
    if (input->path && input->descriptor >= 0)
        close(input->descriptor);
    free(input->path);
    *input = (Input){0};
}
