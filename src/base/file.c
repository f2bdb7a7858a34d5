/* Whole files, atomic replacement, and paths, over POSIX calls. */
#include "base/file.h"

#include "base/hash.h"
#include "base/number.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(const char *path, size_t limit, Text *content, starling_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOMEM ? NO_MEMORY(error)
                               : BAD_INPUT(error, "%s: cannot open: %s", path, strerror(errno));
    char block[16384];
    struct stat about;
    const bool is_huge = fstat(fileno(file), &about) == 0 && (uint64_t)about.st_size > limit;
    size_t total = is_huge ? limit : 0, length;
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

static int cannot_write(const char *path, int reason, starling_error *error)
{
    return reason == ENOMEM ? NO_MEMORY(error)
                            : BAD_INPUT(error, "cannot write %s: %s", path, strerror(reason));
}

/* Closes the file. Returns 0 or an errno. A full disk may show only on syncing or closing. */
static int write_and_close(int file, const void *bytes, size_t length, bool syncs)
{
    if (file < 0)
        return errno;
    int reason = 0;
    for (size_t done = 0; !reason && done < length;) {
        const ssize_t written = write(file, (const char *)bytes + done, length - done);
        reason = written < 0 && errno != EINTR ? errno : 0;
        done += (size_t)larger(written, 0);
    }
    if (!reason && syncs && fsync(file) != 0 && errno != EINVAL)
        reason = errno;
    return close(file) != 0 && !reason ? errno : reason;
}

int file_write(const char *path, const void *bytes, size_t length, starling_error *error)
{
    const int reason = write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                                       bytes, length, false);
    return reason ? cannot_write(path, reason, error) : 0;
}

/* Permissions do not show a full disk, a spent quota or a folder such as /proc. */
static int check_by_writing(const char *path, starling_error *error)
{
    char *probe = NULL;
    if (asprintf(&probe, "%s.XXXXXX", path) < 0)
        return NO_MEMORY(error);
    const int file = mkostemp(probe, O_CLOEXEC);
    const int reason = write_and_close(file, "\n", 1, false);
    if (file >= 0)
        unlink(probe);
    free(probe);
    return reason ? cannot_write(path, reason, error) : 0;
}

int file_check_writable(const char *path, starling_error *error)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return errno == ENOENT ? check_by_writing(path, error) : cannot_write(path, errno, error);
    const int reason = S_ISDIR(about.st_mode) ? EISDIR : access(path, W_OK) ? errno : 0;
    return reason ? cannot_write(path, reason, error) : 0;
}

int file_check_replaceable(const char *path, starling_error *error)
{
    struct stat about;
    TRY(file_check_writable(path, error));
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return 0;
    char *target = path_resolve(path);
    const int status = target ? check_by_writing(target, error) : NO_MEMORY(error);
    free(target);
    return status;
}

/* Returns 0 or an errno. The new name is on the disk once its folder is. */
static int replace(const char *path, const char *temporary, const char *folder, const void *bytes,
                   size_t length)
{
    struct stat before;
    const mode_t mode = stat(path, &before) == 0 ? before.st_mode & ACCESSPERMS : DEFFILEMODE;
    unlink(temporary);
    int reason = write_and_close(open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
                                 bytes, length, true);
    if (!reason && rename(temporary, path) != 0)
        reason = errno;
    if (reason) {
        unlink(temporary);
        return reason;
    }
    const int holder = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return holder < 0 ? 0 : write_and_close(holder, NULL, 0, true);
}

/* A link is followed, and a device or a pipe is written to. */
int file_replace(const char *path, const void *bytes, size_t length, starling_error *error)
{
    struct stat about;
    int reason = ENOMEM;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        reason = write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, length, false);
    } else {
        char *target = path_resolve(path), *folder = target ? path_folder(target) : NULL;
        Text temporary = {0};
        text_format(&temporary, "%s.new", folder ? target : "");
        if (folder && !temporary.failed)
            reason = replace(target, temporary.data, folder, bytes, length);
        text_free(&temporary);
        free(folder);
        free(target);
    }
    return reason ? cannot_write(path, reason, error) : 0;
}

/* A link may lead to a file that is yet to be made. A loop of links gives ELOOP. */
char *path_resolve(const char *path)
{
    char *resolved = realpath(path, NULL), target[PATH_MAX] = "";
    if (resolved || errno == ENOMEM)
        return resolved;
    if (errno != ENOENT || readlink(path, target, sizeof target - 1) <= 0)
        return strdup(path);
    char *folder = path_folder(path), *next = folder ? path_join(folder, target) : NULL;
    resolved = next ? path_resolve(next) : NULL;
    free(next);
    free(folder);
    return resolved;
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

bool path_same_place(const char *a, const char *b)
{
    const char *paths[] = {a, b};
    char folders[2][PATH_MAX];
    for (int i = 0; i < 2; i++)
        snprintf(folders[i], PATH_MAX, "%.*s.", (int)(basename(paths[i]) - paths[i]), paths[i]);
    return path_same_file(a, b) ||
           (strcmp(basename(a), basename(b)) == 0 && path_same_file(folders[0], folders[1]));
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

int folder_make_temporary(char *path, size_t size, starling_error *error)
{
    const char *base = getenv("TMPDIR");
    base = base && *base == '/' ? base : "/tmp";
    snprintf(path, size, "%s/starling-XXXXXX", base);
    return mkdtemp(path)
               ? 0
               : FAIL(error, STARLING_NO_RESOURCE,
                      "cannot make a folder in %s: %s; set TMPDIR to one that is writable", base,
                      strerror(errno));
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { MOST_OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool path_find_program(const char *name, char *path)
{
    const char *folders = getenv("PATH");
    folders = strchr(name, '/') ? "" : folders ? folders : "/usr/bin:/bin";
    do {
        int length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", name);
        if ((length || strchr(name, '/')) && access(path, X_OK) == 0)
            return true;
        folders += length;
    } while (*folders++);
    return false;
}
