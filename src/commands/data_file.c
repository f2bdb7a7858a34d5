/* Opens a data file outside any job, and finds the lines of its table. */
#include "commands/data_file.h"

enum { MOST_ATTEMPTS = 3 }; /* titles and notes may go first, and then summaries */

static int open_table(DataFile *file, TableOptions options, bool allows_missing,
                      int64_t largest_counted, starling_error *error)
{
    table_close(&file->table);
    TRY(table_open(&file->input, options, NULL, &file->table, error));
    file->table.allows_missing = allows_missing;
    if (file->input.size <= largest_counted)
        file->fault.status = table_load(&file->table, NULL, 0, &file->fault);
    return 0;
}

int data_file_open(const char *path, bool allows_missing, int64_t largest_counted, DataFile *file,
                   starling_error *error)
{
    *file = (DataFile){0};
    TRY(input_open(path, false, &file->input, error));
    if (file->input.format < FORMAT_TEXT)
        return archive_open(&file->input, &(RawLayout){0}, &file->archive, error);
    TableOptions options = {.unit_seconds = 1, .lines_are_guessed = true};
    for (int attempt = 1;; attempt++) {
        const int status = open_table(file, options, allows_missing, largest_counted, error);
        if (file->fault.status == STARLING_NO_RESOURCE) {
            *error = file->fault;
            return STARLING_NO_RESOURCE;
        }
        const LineRange likely = file->table.likely_lines;
        if (!likely.last || line_ranges_equal(likely, options.lines) || attempt == MOST_ATTEMPTS)
            return status;
        if (attempt == 1)
            file->reason_for_lines = status ? *error : file->fault;
        file->fault.status = 0;
        options.lines = likely;
    }
}

void data_file_close(DataFile *file)
{
    archive_close(&file->archive);
    table_close(&file->table);
    input_close(&file->input);
}
