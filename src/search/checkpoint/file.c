#include "search/checkpoint/file.h"

#include "base/file.h"
#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION = 5 };

typedef struct Frame {
    char magic[8];
    uint64_t version, length, checksum; /* the last two are of what follows the frame */
} Frame;

static const Frame BLANK = {.magic = {'S', 'T', 'A', 'R', 'C', 'K', 'P', 'T'}, VERSION};

/* The holder removes the file before it lets go, so a lock counts only on a file that is still
 * there. Returns 0 or an errno. File systems without locks fail in many ways, such as ENOLCK,
 * ENOSYS and 524. The file is then kept open all the same, and `*is_locked` is false. */
static int take_lock(const char *path, int *lock, bool *is_locked)
{
    for (;;) {
        if ((*lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, DEFFILEMODE)) < 0)
            return errno;
        struct stat held = {0}, named;
        *is_locked = flock(*lock, LOCK_EX | LOCK_NB) == 0;
        if (!*is_locked && errno != EWOULDBLOCK)
            return 0;
        const int reason = !*is_locked || fstat(*lock, &held) ? errno : 0;
        if (!reason && stat(path, &named) == 0 && named.st_ino == held.st_ino)
            return 0;
        close(*lock);
        if (reason)
            return reason;
    }
}

int checkpoint_file_open(CheckpointFile *file, const char *path, Text *warnings,
                         starling_error *error)
{
    *file = (CheckpointFile){.path = path};
    char *target = path_resolve(path), *lock_path = NULL;
    const int length = target ? asprintf(&lock_path, "%s.lock", target) : -1;
    free(target);
    if (length < 0)
        return NO_MEMORY(error);
    bool is_locked = false;
    const int reason = take_lock(lock_path, &file->lock, &is_locked);
    if (!reason) {
        if (!is_locked)
            text_format(warnings, "%s cannot be locked here, so see that no other run uses it\n",
                        path);
        file->lock_path = lock_path;
        return 0;
    }
    int status = 0;
    if (reason == EWOULDBLOCK)
        status = BAD_INPUT(error, "another run is using it. Wait for that, or choose another path");
    else
        status = BAD_INPUT(error, "cannot write %s: %s", lock_path, strerror(reason));
    free(lock_path);
    return status;
}

void checkpoint_file_close(CheckpointFile *file)
{
    if (!file->lock_path)
        return;
    unlink(file->lock_path);
    close(file->lock);
    free(file->lock_path);
    file->lock_path = NULL;
}

/* `size` is that of the whole file. */
static int check_frame(const Frame *frame, uint64_t size, starling_error *error)
{
    if (memcmp(frame->magic, BLANK.magic, sizeof BLANK.magic) != 0)
        return BAD_INPUT(error, "it is not a checkpoint of Starling's");
    if (size >= sizeof *frame && (frame->version < 1 || frame->version > VERSION))
        return BAD_INPUT(error,
                         "its format is version %" PRIu64 ", and this Starling reads up to %d. "
                         "Resume it with the Starling that wrote it, or a later one",
                         frame->version, VERSION);
    if (size < sizeof *frame || frame->length != size - sizeof *frame)
        return BAD_INPUT(error, "it is damaged: it was not written with %" PRIu64 " bytes", size);
    return 0;
}

static uint64_t checksum(const Text *bytes)
{
    return hash_bytes(0, bytes->data + sizeof(Frame), bytes->length - sizeof(Frame));
}

int checkpoint_file_check(const Text *bytes, starling_error *error)
{
    Frame frame = {0};
    memcpy(&frame, text_string(bytes), bytes->length < sizeof frame ? bytes->length : sizeof frame);
    TRY(check_frame(&frame, bytes->length, error));
    return frame.checksum == checksum(bytes)
               ? 0
               : BAD_INPUT(error, "it is damaged: its checksum is wrong");
}

/* The frame is read first, so that a large file of another kind is not. */
int checkpoint_file_read(const CheckpointFile *file, Text *bytes, starling_error *error)
{
    struct stat about;
    if (stat(file->path, &about) != 0)
        return errno == ENOENT ? 0 : BAD_INPUT(error, "%s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return BAD_INPUT(error, "it is not a regular file");
    if (!about.st_size)
        return 0;
    Frame frame = {0};
    const int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    const int reason = descriptor < 0 || read(descriptor, &frame, sizeof frame) < 0 ? errno : 0;
    if (descriptor >= 0)
        close(descriptor);
    if (reason)
        return BAD_INPUT(error, "cannot read it: %s", strerror(reason));
    TRY(check_frame(&frame, (uint64_t)about.st_size, error));
    TRY(file_read(file->path, (size_t)about.st_size, bytes, error));
    return checkpoint_file_check(bytes, error);
}

Codec checkpoint_file_reader(Text *bytes)
{
    Frame frame;
    memcpy(&frame, bytes->data, sizeof frame);
    return (Codec){bytes, true, sizeof frame,
                   .old_format = frame.version < VERSION ? (int)frame.version : 0};
}

Codec checkpoint_file_writer(Text *bytes)
{
    bytes->length = 0;
    bytes->failed = false;
    text_add_bytes(bytes, &BLANK, sizeof BLANK);
    return (Codec){.bytes = bytes};
}

void checkpoint_file_seal(Text *bytes)
{
    Frame frame = BLANK;
    frame.length = bytes->length - sizeof frame;
    frame.checksum = checksum(bytes);
    memcpy(bytes->data, &frame, sizeof frame);
}
