/* Reads one array of a file as a job would, for tests that need no cost.
 *
 * Usage: read_array FILE VARIABLE float32|float64 ROW_AXES. It prints the column's description as a
 * line of JSON. Texts follow, one on each line. Numbers go to the file "numbers", once by blocks of
 * rows and then once by a single pass. */
#include "base/number.h"
#include "data/array/archive.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 3 };

static int print_texts(const ArrayRows *rows, starling_error *error)
{
    Labels labels = {0};
    const int status = array_read_labels(rows, &labels, error);
    for (int64_t row = 0; !status && row < labels.rows; row++)
        puts(labels.codes[row] == NO_LABEL ? "" : labels.texts[labels.codes[row]]);
    labels_free(&labels);
    return status;
}

static int read_twice(const ArrayRows *rows, Precision precision, char *numbers,
                      starling_error *error)
{
    const int64_t bytes = column_row_bytes(&rows->column, precision);
    const int64_t step = divide_up(rows->count, BLOCKS);
    TRY(array_read_bulk(&(BulkRead){rows, 0, rows->count, numbers + rows->count * bytes,
                                    .precision = precision, .threads = 2},
                        error));
    if (array_needs_cache(rows))
        TRY(array_cache(rows, error));
    for (int64_t row = 0; row < rows->count; row += step)
        TRY(array_read_block(rows, precision, row, smaller(step, rows->count - row),
                             numbers + row * bytes, error));
    return 0;
}

static int save_numbers(const ArrayRows *rows, Precision precision, starling_error *error)
{
    const size_t bytes = 2 * (size_t)(rows->count * column_row_bytes(&rows->column, precision));
    char *numbers = malloc(bytes);
    const int status = numbers ? read_twice(rows, precision, numbers, error) : NO_MEMORY(error);
    FILE *file = status ? NULL : fopen("numbers", "wb");
    if (file) {
        fwrite(numbers, 1, bytes, file);
        fclose(file);
    }
    free(numbers);
    return status;
}

static int read_array(char **words, Input *input, Archive *archive, starling_error *error)
{
    const Source source = {"a", words[1], .variable = words[2]};
    int index;
    ArrayRows rows;
    TRY(input_open(source.path, false, input, error));
    TRY(archive_open(input, NULL, archive, error));
    TRY(archive_choose(archive, &source, &index, error));
    TRY(array_rows(&archive->arrays[index], (int)strtol(words[4], NULL, 10), &rows, error));
    TRY(array_prepare(rows.array, error));
    const Column *column = &rows.column;
    printf("{\"rows\": %" PRId64 ", \"element\": %d, \"is_text\": %d, \"single\": %d, "
           "\"has_fill\": %d, \"fill\": %" PRId64 "}\n",
           rows.count, column->element, column->content == CONTENT_TEXT, column->single,
           column->has_fill, column->fill);
    return column->content == CONTENT_TEXT
               ? print_texts(&rows, error)
               : save_numbers(&rows, strcmp(words[3], "float32") == 0 ? FLOAT32 : FLOAT64, error);
}

int main(int count, char **words)
{
    if (count != 5)
        return 1;
    Input input = {0};
    Archive archive = {0};
    starling_error error;
    const int status = read_array(words, &input, &archive, &error);
    if (status)
        fprintf(stderr, "%s\n", error.message);
    archive_close(&archive);
    input_close(&input);
    return status;
}
