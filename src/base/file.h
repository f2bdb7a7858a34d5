/* Files and paths. Failures are STARLING_BAD_INPUT, with the path and the system's reason. */
#ifndef STARLING_BASE_FILE_H
#define STARLING_BASE_FILE_H

#include "base/text.h"

/* Appends the whole file to `content`. A file of more than `limit` bytes is refused. */
int file_read(const char *path, size_t limit, Text *content, starling_error *error);

/* Writes `length` bytes to `path`, creating it so that only this user can read it. For temporary
 * files; results go through file_replace. */
int file_write(const char *path, const void *bytes, size_t length, starling_error *error);

/* Fails if `path` could not be written in place. Call it before long work whose output goes there.
 * It leaves nothing behind. */
int file_check_writable(const char *path, starling_error *error);

/* As file_check_writable, for a `path` that file_replace will write, which also needs a new file in
 * the same folder. */
int file_check_replaceable(const char *path, starling_error *error);

/* Replaces `path` by `length` bytes atomically, and syncs them to the disk. After a failure or a
 * power cut the file is the old one or the new one. The bytes go first to `path` with ".new"
 * added. */
int file_replace(const char *path, const void *bytes, size_t length, starling_error *error);

/* Makes a new folder that only this user can read, in $TMPDIR or /tmp, and writes its `path`. A
 * failure is STARLING_NO_RESOURCE. */
int folder_make_temporary(char *path, size_t size, starling_error *error);

/* Removes a folder with all that it holds, as far as it can. It follows no link. */
void folder_remove(const char *path);

/* Whether `name`, or if that has no slash a file of that name along $PATH, can be executed. Writes
 * its `path`, for which there must be PATH_MAX bytes. */
bool path_find_program(const char *name, char *path);

/* `path` as seen from `folder` ("" is the working folder). Free it; NULL if out of memory. */
char *path_join(const char *folder, const char *path);

/* The file that `path` leads to through symbolic links, which need not exist. Free it; NULL if out
 * of memory. */
char *path_resolve(const char *path);

/* The folder that holds `path`, in the form that path_join takes. Free it. */
char *path_folder(const char *path);

/* Whether `a` and `b` name one existing file. */
bool path_same_file(const char *a, const char *b);

/* Whether `a` and `b` name one file, or would once it is made. Use it for outputs. */
bool path_same_place(const char *a, const char *b);

/* Whether `path` names the same existing file as any of `paths`, each of which ends in a NUL. */
bool path_is_among(const Text *paths, const char *path);

/* A hash of the inode, size and change time of `path`, so it differs for another file or once the
 * file has been written. 0 if there is no such file. */
uint64_t file_stamp(const char *path);

#endif
