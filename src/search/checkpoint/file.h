/* A checkpoint's file: its frame, its checksum and the lock on it. docs/reliability.md has the
 * format. */
#ifndef STARLING_SEARCH_CHECKPOINT_FILE_H
#define STARLING_SEARCH_CHECKPOINT_FILE_H

#include "model/codec.h"

typedef struct CheckpointFile {
    const char *path;
    char *lock_path; /* NULL unless the lock is held */
    int lock;
} CheckpointFile;

/* Takes the lock. Fails if another search has it. A file system without locks gives a warning.
 * Close the file even if this fails. */
int checkpoint_file_open(CheckpointFile *file, const char *path, Text *warnings,
                         starling_error *error);
void checkpoint_file_close(CheckpointFile *file);

/* Reads and checks the file. `bytes` stays empty if there is none. */
int checkpoint_file_read(const CheckpointFile *file, Text *bytes, starling_error *error);

/* A codec at the start of the content, after the frame. A writer empties `bytes` first. */
Codec checkpoint_file_reader(Text *bytes);
Codec checkpoint_file_writer(Text *bytes);

/* Fills in the frame's length and checksum, once a writer has finished. */
void checkpoint_file_seal(Text *bytes);

/* Checks the frame, the version and the checksum. */
int checkpoint_file_check(const Text *bytes, starling_error *error);

#endif
