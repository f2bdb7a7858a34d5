/* A data file opened on its own, outside any job, for `inspect` and `init`. */
#ifndef STARLING_COMMANDS_DATA_FILE_H
#define STARLING_COMMANDS_DATA_FILE_H

#include "data/array/archive.h"
#include "data/text/table.h"

typedef struct DataFile {
    Input input;
    Archive archive;      /* has no arrays if the file is a text table */
    Table table;          /* has no columns otherwise */
    starling_error fault; /* why the table's rows could not be counted; else its status is 0 */
    starling_error reason_for_lines; /* if the table is some lines only: why the whole is refused */
} DataFile;

/* Opens `path` and reads its headers. A table's dates are converted, and its rows are counted if
 * the file has at most `largest_counted` bytes. If a table is refused, and it is clear which lines
 * would do, those are opened instead. `file` points into itself, so it must not be copied. Call
 * data_file_close even after a failure. */
int data_file_open(const char *path, bool allows_missing, int64_t largest_counted, DataFile *file,
                   starling_error *error);

/* Closes and frees all of `file`. */
void data_file_close(DataFile *file);

#endif
