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

/* Fails if another search has the file. A file system without locks gives a warning. Close the
 * checkpoint_file even if this fails. */
int checkpoint_file_open(CheckpointFile *checkpoint_file, const char *path, Text *warnings,
                         starling_error *error);
void checkpoint_file_close(CheckpointFile *checkpoint_file);

/* Reads and checks the file. `bytes` stays empty if there is none. */
int checkpoint_file_read(const CheckpointFile *checkpoint_file, Text *bytes, starling_error *error);

/* A codec at the start of the content. A writer empties `bytes` first. */
Codec checkpoint_file_reader(Text *bytes);
Codec checkpoint_file_writer(Text *bytes);

/* Ends what a writer has made. */
void checkpoint_file_seal(Text *bytes);

/* Checks the frame, the version and the checksum. */
int checkpoint_file_check(const Text *bytes, starling_error *error);

#endif
