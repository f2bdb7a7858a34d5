#include "data/input.h"

#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROBE_BYTES = 1024 };

static const struct {
    const char *signature, *description;
} other_formats[] = {
    {"PK\x03\x04", "a zip archive (such as .npz or .xlsx)"},
    {"PK\x05\x06", "a zip archive (such as .npz or .xlsx)"},
    {"MATLAB 5.0 MAT-file", "a MATLAB .mat file"},
    {"MATLAB 7.3 MAT-file", "a MATLAB .mat file"},
    {"\x89HDF\r\n", "an HDF5 file"},
    {"\x1F\x8B", "a gzip file"},
    {"BZh91AY", "a bzip2 file"},
    {"\xFD\x37zXZ", "an xz file"},
    {"\x28\xB5\x2F\xFD", "a zstd file"},
    {"\xD0\xCF\x11\xE0", "an Office file (such as .xls)"},
    {"PAR1\x15", "a Parquet file"},
    {"%PDF-", "a PDF file"},
};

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

static Format text_format_of(const unsigned char *start, int length)
{
    if (length < 2)
        return FORMAT_TEXT;
    if ((start[0] == 0xFF && start[1] == 0xFE) || (start[0] && !start[1]))
        return FORMAT_UTF16_LITTLE;
    if ((start[0] == 0xFE && start[1] == 0xFF) || (!start[0] && start[1]))
        return FORMAT_UTF16_BIG;
    return FORMAT_TEXT;
}

static bool has_control_characters(const unsigned char *start, int length, Format format)
{
    int step = format == FORMAT_TEXT ? 1 : 2;
    for (int i = 0; i + step <= length; i += step) {
        int code = start[i];
        if (step == 2)
            code = format == FORMAT_UTF16_BIG ? code << 8 | start[i + 1] : code | start[i + 1] << 8;
        if (code < '\t' || (code > '\r' && code < 0x1A))
            return true;
    }
    return false;
}

static int recognise(Input *input, starling_error *error)
{
    unsigned char start[PROBE_BYTES] = {0};
    int length = (int)smaller(input->size, PROBE_BYTES);
    TRY(input_read(input, 0, length, start, error));
    if (memcmp(start, "\x93NUMPY", 6) == 0) {
        input->format = FORMAT_NPY;
        return 0;
    }
    input->format = text_format_of(start, length);
    const char *other =
        has_control_characters(start, length, input->format) ? "a binary file" : NULL;
    for (int i = 0; i < COUNT_OF(other_formats); i++)
        if (memcmp(start, other_formats[i].signature, strlen(other_formats[i].signature)) == 0)
            other = other_formats[i].description;
    if (other)
        return BAD_INPUT(error,
                         "%s: is %s, and this version reads .npy and text tables. Save each array "
                         "with numpy.save, or the table as CSV.",
                         input->path, other);
    return 0;
}

int input_open(const char *path, Input *input, starling_error *error)
{
    *input = (Input){.path = strdup(path), .descriptor = -1};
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
    if (!input->size)
        return BAD_INPUT(error, "%s: the file is empty", path);
    return recognise(input, error);
}

void input_close(Input *input)
{
    if (input->path && input->descriptor >= 0)
        close(input->descriptor);
    free(input->path);
    *input = (Input){0};
}
