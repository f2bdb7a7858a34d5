/* All that the targets for data files do with one. */
#include "fuzz.h"

#include "base/number.h"
#include "data/array/archive.h"
#include "job/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A compressed file may rightly stand for much more than its own size. */
enum { LARGEST_READ = 1 << 20, MOST_READ_COLUMNS = 4, MOST_READ_FIELDS = 8 };

/* Reading in two blocks must give what moving the whole column gives. */
static bool can_read_column(Dataset *data, int index, Precision precision)
{
    const int64_t row_bytes = column_row_bytes(dataset_column(data, index), precision);
    if (dataset_rows(data) > LARGEST_READ / row_bytes ||
        !succeeds(dataset_prepare(data, &index, 1, &failure)))
        return false;
    const int64_t rows = dataset_rows(data), half = rows / 2;
    const size_t bytes = (size_t)(rows * row_bytes);
    char *blocks = malloc(bytes), *whole = malloc(bytes);
    REQUIRE(blocks && whole);
    const bool is_read = succeeds(dataset_verify(data, &failure)) &&
                         succeeds(dataset_read(data, index, precision, half, rows - half,
                                               blocks + half * row_bytes, &failure)) &&
                         succeeds(dataset_read(data, index, precision, 0, half, blocks, &failure));
    if (succeeds(dataset_move(data, index, precision, 0, rows, whole, &failure)) && is_read)
        REQUIRE(memcmp(blocks, whole, bytes) == 0);
    dataset_release(data, index);
    free(blocks);
    free(whole);
    return is_read;
}

static bool read_source(Source source, Precision precision)
{
    Dataset *data = NULL;
    bool is_read = false;
    if (succeeds(dataset_open(&source, 1, &data, &failure)))
        for (int i = 0; i < smaller(dataset_column_count(data), MOST_READ_COLUMNS); i++)
            is_read |= can_read_column(data, i, precision);
    dataset_close(data);
    return is_read;
}

/* Every array of text must give one label for each row. */
static void read_labels(const Input *input)
{
    Archive archive;
    const bool is_open = succeeds(archive_open(input, NULL, &archive, &failure));
    for (Array *array = archive.arrays; is_open && array < archive.arrays + archive.count;
         array++) {
        ArrayRows rows;
        Labels labels = {0};
        if (array->content == CONTENT_TEXT && array->bytes <= LARGEST_READ &&
            succeeds(array_rows(array, array->rank, &rows, &failure)) &&
            succeeds(array_prepare(array, &failure)) &&
            succeeds(array_read_labels(&rows, &labels, &failure)))
            REQUIRE(labels.rows == rows.count);
        labels_free(&labels);
    }
    archive_close(&archive);
}

/* Fields of structs are no columns of a whole file, so the last few arrays are read by name. */
static void read_fields(const Input *input)
{
    Archive archive;
    if (succeeds(archive_open(input, NULL, &archive, &failure)))
        for (int i = archive.count - 1; i >= larger(archive.count - MOST_READ_FIELDS, 0); i--)
            if (archive.arrays[i].depth)
                read_source((Source){"y", input->path, .variable = archive.arrays[i].name},
                            FLOAT32);
    archive_close(&archive);
}

/* Whatever the file's names are, the job that is written must be one, and find its rows. */
static void start_job(const char *path)
{
    char *json = NULL;
    if (!gives_json(starling_init(path, NULL, &json, &failure), &json))
        return;
    starling_job *job = NULL;
    REQUIRE(!starling_job_read("job.json", &job, &failure) && !job_check(job, &failure));
    Dataset *rows = NULL;
    REQUIRE(!job_rows(job, &rows, &failure));
    dataset_close(rows);
    starling_job_free(job);
    REQUIRE(unlink("job.json") == 0 && unlink("cost.c") == 0);
}

void fuzz_data_file(const char *path)
{
    char *json = NULL;
    if (!gives_json(starling_inspect(path, &json, &failure), &json))
        return;
    start_job(path);
    if (read_source((Source){.path = path}, FLOAT64))
        fuzz_accept();
    read_source((Source){"y", path, .is_table = true}, FLOAT32);
    Input input;
    REQUIRE(!input_open(path, false, &input, &failure));
    read_source(input.format < FORMAT_TEXT ? (Source){"y", path, .row_axes = 2}
                                           : (Source){"y", path, NULL, 1, .decimal = ','},
                FLOAT64);
    if (input.format < FORMAT_TEXT)
        read_labels(&input);
    if (input.format == FORMAT_MAT5 || input.format == FORMAT_MAT73)
        read_fields(&input);
    input_close(&input);
}
