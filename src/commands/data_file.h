/* A data file opened on its own, outside any job, for `inspect` and `init`. */
#ifndef STARLING_COMMANDS_DATA_FILE_H
#define STARLING_COMMANDS_DATA_FILE_H

#include "data/array/archive.h"
#include "data/text/table.h"

typedef struct DataFile {
    Input input;
    Archive archive; /* has no arrays if the file is a text table */
    Table table;     /* has no columns otherwise */
} DataFile;

/* Opens `path` and reads only its headers. `file` points into itself, so it must not be copied.
 * Call data_file_close even after a failure. */
static inline int data_file_open(const char *path, DataFile *file, starling_error *error)
{
    *file = (DataFile){0};
    TRY(input_open(path, false, &file->input, error));
    return file->input.format < FORMAT_TEXT
               ? archive_open(&file->input, &(RawLayout){0}, &file->archive, error)
               : table_open(&file->input, (TableOptions){0}, NULL, &file->table, error);
}

/* Closes and frees all of `file`. */
static inline void data_file_close(DataFile *file)
{
    archive_close(&file->archive);
    table_close(&file->table);
    input_close(&file->input);
}

#endif
