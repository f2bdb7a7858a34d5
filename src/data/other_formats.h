/* Well-known formats that are not read. Each is refused by name, with a command that converts it.
 */
#ifndef STARLING_DATA_OTHER_FORMATS_H
#define STARLING_DATA_OTHER_FORMATS_H

#include "data/input.h"

enum { FILE_HEAD_BYTES = 1024 };

/* The first bytes of a file, inflated if it is gzipped, and then zeros. */
typedef struct FileHead {
    unsigned char bytes[FILE_HEAD_BYTES + 1];
    int length;
} FileHead;

/* Fails if `input`, which starts with `head`, is in such a format, or is neither text nor a file of
 * arrays. Call it once its `format` and `encoding` are set. */
int other_formats_refuse(const Input *input, const FileHead *head, starling_error *error);

#endif
