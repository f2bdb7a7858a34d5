/* The program, with its Nth allocation, write or call of the driver's double failing.
 *
 *   failing allocation|write|driver WORDS...
 *
 * For each N on a line of stdin it performs the command once. Then it prints a line on stdout: the
 * status, the call that was failed or "none" (the double names its own on stderr), how many files
 * the process has open, and the file of a failed write. The linker's --wrap sends the project's
 * calls here. */
#include "cli/command.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int failing_kind; /* ENOMEM or ENOSPC */
static atomic_long countdown;
static const char *_Atomic failed;
static char failed_file[PATH_MAX];

static bool fails(int kind, const char *name)
{
    if (kind != failing_kind || --countdown != 0)
        return false;
    failed = name;
    errno = kind;
    return true;
}

/* These two record the file of a failed write, and give what such a call returns. */
static int fail_path(const char *path)
{
    snprintf(failed_file, sizeof failed_file, "%s", path);
    errno = ENOSPC;
    return -1;
}

static int fail_descriptor(int file)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return fail_path(readlink(link, path, sizeof path - 1) < 0 ? "" : path);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, bugprone-macro-parentheses) */
#define WRAP(kind, type, name, parameters, arguments, failure)                                     \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(kind, #name) ? (failure) : __real_##name arguments;                           \
    }

/* Writes to stdout and stderr never fail here. test_command_line.py covers those. */
#define FOR_FILES(file) ((file) == stdout || (file) == stderr ? 0 : ENOSPC)

/* clang-format off */
WRAP(ENOMEM, void *, malloc, (size_t size), (size), NULL)
WRAP(ENOMEM, void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(ENOMEM, void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(ENOMEM, void *, aligned_alloc, (size_t unit, size_t size), (unit, size), NULL)
WRAP(ENOMEM, int, posix_memalign, (void **at, size_t unit, size_t size), (at, unit, size), ENOMEM)
WRAP(ENOMEM, char *, strdup, (const char *text), (text), NULL)
WRAP(ENOMEM, char *, strndup, (const char *text, size_t most), (text, most), NULL)
WRAP(ENOMEM, char *, realpath, (const char *path, char *to), (path, to), NULL)
WRAP(ENOMEM, FILE *, fopen, (const char *path, const char *mode), (path, mode), NULL)
WRAP(ENOMEM, void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset), MAP_FAILED)
WRAP(ENOMEM, int, pthread_create,
     (pthread_t *thread, const pthread_attr_t *options, void *(*start)(void *), void *argument),
     (thread, options, start, argument), EAGAIN)
WRAP(ENOSPC, ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size),
     fail_descriptor(file))
WRAP(ENOSPC, int, fsync, (int file), (file), fail_descriptor(file))
WRAP(ENOSPC, int, fdatasync, (int file), (file), fail_descriptor(file))
WRAP(ENOSPC, int, rename, (const char *from, const char *to), (from, to), fail_path(to))
WRAP(ENOSPC, int, truncate, (const char *path, off_t size), (path, size), fail_path(path))
WRAP(FOR_FILES(file), int, fflush, (FILE *file), (file), fail_descriptor(fileno(file)))
WRAP(FOR_FILES(file), int, fputs, (const char *text, FILE *file), (text, file),
     fail_descriptor(fileno(file)))
/* clang-format on */

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = fails(ENOMEM, "asprintf") ? -1 : vasprintf(text, format, values);
    va_end(values);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*, bugprone-macro-parentheses) */

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

int main(int count, char **words)
{
    if (count < 2)
        return 2;
    failing_kind = strcmp(words[1], "write") == 0 ? ENOSPC : ENOMEM;
    const bool is_drivers = strcmp(words[1], "driver") == 0;
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, free});
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        failed = "none";
        *failed_file = 0;
        countdown = is_drivers ? 0 : strtol(line, NULL, 10);
        if (is_drivers)
            setenv("DOUBLE_FAIL_CALL", line, 1);
        const int status = command_perform(count - 1, words + 1, NULL);
        printf("ended %d %s %d %s\n", status, failed, count_entries("/proc/self/fd"), failed_file);
        fflush(stdout);
    }
    return 0;
}
