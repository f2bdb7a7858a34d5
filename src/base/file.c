#include "base/file.h"

#include "base/hash.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(const char *path, size_t limit, Text *content, starling_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return BAD_INPUT(error, "%s: cannot open: %s", path, strerror(errno));
    char block[16384];
    size_t total = 0, length;
    do {
        length = fread(block, 1, sizeof block, file);
        text_add_bytes(content, block, length);
        total += length;
    } while (length == sizeof block && total <= limit);
    int status = text_status(content, error);
    if (ferror(file))
        status = BAD_INPUT(error, "%s: cannot read: %s", path, strerror(errno));
    else if (total > limit)
        status = BAD_INPUT(error, "%s: larger than the limit of %s", path,
                           number_bytes((int64_t)limit).text);
    fclose(file);
    return status;
}

int file_write(const char *path, const void *bytes, size_t length, starling_error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    size_t done = 0;
    while (file >= 0 && done < length) {
        ssize_t written = write(file, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            break;
        done += (size_t)larger(written, 0);
    }
    if (file < 0 || close(file) != 0 || done < length)
        return BAD_INPUT(error, "%s: cannot write: %s", path, strerror(errno));
    return 0;
}

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/' || !*folder)
        return strdup(path);
    Text joined = {0};
    text_format(&joined, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", path);
    return joined.data;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strndup(path, slash ? (size_t)(slash - path) + 1 : 0);
}

bool path_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool path_is_among(const Text *paths, const char *path)
{
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1)
        if (path_same_file(paths->data + at, path))
            return true;
    return false;
}

uint64_t file_stamp(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return 0;
    const uint64_t facts[] = {about.st_dev, about.st_ino, (uint64_t)about.st_size,
                              (uint64_t)about.st_ctim.tv_sec, (uint64_t)about.st_ctim.tv_nsec};
    return hash_bytes(0, facts, sizeof facts);
}
