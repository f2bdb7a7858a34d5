#include "harness.h"

#include "base/number.h"
#include "base/text.h"
#include "data/dataset.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *file_with_header(const char *name, int version, const char *header,
                                    const void *data, size_t bytes)
{
    Text file = {0};
    uint32_t length = (uint32_t)strlen(header);
    text_format(&file, "\x93NUMPY%c%c", version, 0);
    for (int i = 0; i < (version == 1 ? 2 : 4); i++)
        text_format(&file, "%c", (int)(length >> 8 * i & 0xFF));
    text_add(&file, header);
    text_add_bytes(&file, data, bytes);
    const char *path = scratch_bytes(name, file.data, file.length);
    text_free(&file);
    return path;
}

static const char *array_file(const char *name, const char *type, bool fortran, const char *shape,
                              const void *data, size_t bytes)
{
    Text header = {0};
    text_format(&header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", type,
                fortran ? "True" : "False", shape);
    const char *path = file_with_header(name, 1, text_string(&header), data, bytes);
    text_free(&header);
    return path;
}

static Dataset *prepared(const char *path)
{
    Dataset *dataset;
    assert_ok(dataset_open(&(Source){.name = "a", .path = path}, 1, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){0}, 1, &failure));
    return dataset;
}

static Column read_all(const char *path, Precision precision, void *destination)
{
    Dataset *dataset = prepared(path);
    assert_ok(dataset_read(dataset, 0, precision, 0, dataset_rows(dataset), destination, &failure));
    Column column = *dataset_column(dataset, 0);
    dataset_close(dataset);
    return column;
}

static void assert_source_refused(Source source, const char *words)
{
    Dataset *dataset;
    assert_fails(dataset_open(&source, 1, &dataset, &failure), STARLING_BAD_INPUT, words);
    ck_assert_ptr_nonnull(strstr(failure.message, source.path));
}

static void assert_refused(const char *path, const char *words)
{
    assert_source_refused((Source){.name = "a", .path = path}, words);
}

START_TEST(every_header_version_and_offset_is_read)
{
    static const char *const headers[] = {
        "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }         \n",
        "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"<f8\"}",
        "{'fortran_order': True, 'descr': '=f8', 'shape': ( 2 , )}\n"};
    for (int version = 1; version <= 3; version++) {
        double out[2];
        read_all(file_with_header("a.npy", version, headers[version - 1], (double[]){1.5, -2}, 16),
                 FLOAT64, out);
        ck_assert(out[0] == 1.5 && out[1] == -2);
    }
}
END_TEST

START_TEST(floating_types_take_the_precision_of_the_job)
{
    static const struct {
        const char *type, *bytes;
        size_t size;
    } cases[] = {{"<f2", "\x00\xBE", 2},
                 {">f2", "\xBE\x00", 2},
                 {"<f4", "\x00\x00\xC0\xBF", 4},
                 {">f4", "\xBF\xC0\x00\x00", 4},
                 {"<f8", "\0\0\0\0\0\0\xF8\xBF", 8},
                 {">f8", "\xBF\xF8\0\0\0\0\0\0", 8}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const char *path =
            array_file("a.npy", cases[i].type, false, "1,", cases[i].bytes, cases[i].size);
        float narrow;
        double wide;
        read_all(path, FLOAT32, &narrow);
        Column column = read_all(path, FLOAT64, &wide);
        ck_assert(narrow == -1.5F && wide == -1.5);
        ck_assert(column.element == ELEMENT_REAL && column.single == (cases[i].size <= 4));
    }
}
END_TEST

START_TEST(every_float16_converts_exactly)
{
    static uint16_t halves[65536];
    static double out[65536];
    for (int i = 0; i < 65536; i++)
        halves[i] = (uint16_t)i;
    read_all(array_file("a.npy", "=f2", false, "65536,", halves, sizeof halves), FLOAT64, out);
    int wrong = 0;
    for (int i = 0; i < 65536; i++) {
        int exponent = i >> 10 & 31, fraction = i & 1023;
        double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            wrong += fraction ? !isnan(out[i]) : !isinf(out[i]);
        else
            wrong += fabs(out[i]) != size;
        wrong += !signbit(out[i]) != !(i >> 15);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(complex_parts_are_swapped_one_by_one)
{
    double out[2];
    const char *path = array_file("a.npy", ">c8", false, "1,", "\x3F\xC0\0\0\xC0\0\0\0", 8);
    Column column = read_all(path, FLOAT64, out);
    ck_assert(column.element == ELEMENT_COMPLEX && column.single);
    ck_assert(out[0] == 1.5 && out[1] == -2);
}
END_TEST

START_TEST(integers_keep_their_width)
{
    static const char *const types[] = {"|i1", "|u1", ">i2", ">u2", ">i4", ">u4", ">i8", ">u8"};
    for (int i = 0; i < COUNT_OF(types); i++) {
        size_t bytes = (size_t)1 << i / 2;
        uint64_t out = 0;
        const char *path = array_file("a.npy", types[i], false, "1,", "\xF1\2\3\4\5\6\7\10", bytes);
        ck_assert_int_eq(read_all(path, FLOAT32, &out).element, ELEMENT_INT8 + i);
        ck_assert_uint_eq(out, UINT64_C(0xF102030405060708) >> (64 - 8 * bytes));
    }
}
END_TEST

START_TEST(booleans_become_zero_or_one)
{
    uint8_t out[3];
    Column column = read_all(array_file("a.npy", "|b1", false, "3,", "\0\1\xFF", 3), FLOAT64, out);
    ck_assert_int_eq(column.element, ELEMENT_UINT8);
    ck_assert_mem_eq(out, "\0\1\1", 3);
}
END_TEST

/* Each element holds its own index in C order. */
static void check_fortran_order(int rows, int height, int width)
{
    int total = rows * height * width, row = height * width, wrong = 0;
    float *stored = calloc((size_t)total, 2 * sizeof *stored);
    double *out = calloc((size_t)total, 2 * sizeof *out);
    ck_assert(stored && out);
    for (int64_t at = 0; at < total; at++) {
        int64_t index = at % rows * row + at / rows % height * width + at / rows / height;
        stored[2 * at] = (float)index;
        stored[2 * at + 1] = (float)-index;
    }
    Text shape = {0};
    text_format(&shape, "%d, %d, %d", rows, height, width);
    Dataset *dataset =
        prepared(array_file("a.npy", "=c8", true, shape.data, stored, (size_t)total * 8));
    const Column *column = dataset_column(dataset, 0);
    ck_assert(column->rank == 2 && column->shape[0] == height && column->shape[1] == width);
    int first = rows / 3;
    assert_ok(dataset_read(dataset, 0, FLOAT64, 0, first, out, &failure));
    assert_ok(
        dataset_read(dataset, 0, FLOAT64, first, rows - first, out + 2 * first * row, &failure));
    for (int i = 0; i < total; i++)
        wrong += out[2 * i] != i || out[2 * i + 1] != -i;
    ck_assert_int_eq(wrong, 0);
    dataset_close(dataset);
    text_free(&shape);
    free(stored);
    free(out);
}

START_TEST(fortran_order_is_indexed_as_numpy_shows_it)
{
    check_fortran_order(3, 4, 5);
    check_fortran_order(1, 4, 5);
    check_fortran_order(7, 1, 1);
    check_fortran_order(30000, 1, 3);
    check_fortran_order(1000, 9, 11);
    check_fortran_order(5, 70, 50);
}
END_TEST

/* An array of 4 axes in Fortran order, each of whose elements is its own place in C order. */
static Dataset *numbered_volume(const int shape[4], int row_axes)
{
    const int total = shape[0] * shape[1] * shape[2] * shape[3];
    float *stored = malloc((size_t)total * sizeof *stored), *next = stored;
    for (int l = 0; l < shape[3]; l++)
        for (int k = 0; k < shape[2]; k++)
            for (int j = 0; j < shape[1]; j++)
                for (int i = 0; i < shape[0]; i++)
                    *next++ = (float)(((i * shape[1] + j) * shape[2] + k) * shape[3] + l);
    Text lengths = {0};
    text_format(&lengths, "%d, %d, %d, %d", shape[0], shape[1], shape[2], shape[3]);
    Source source = {.name = "a",
                     .path =
                         array_file("a.npy", "=f4", true, lengths.data, stored, 4 * (size_t)total),
                     .row_axes = row_axes};
    Dataset *dataset;
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){0}, 1, &failure));
    text_free(&lengths);
    free(stored);
    return dataset;
}

static void check_range(const Dataset *dataset, bool moves, int64_t first, int64_t count)
{
    const int64_t row = column_row_elements(dataset_column(dataset, 0)), total = count * row;
    double *out = calloc((size_t)total + 2, sizeof *out);
    assert_ok((moves ? dataset_move : dataset_read)(dataset, 0, FLOAT64, first, count, out + 1,
                                                    &failure));
    int64_t wrong = out[0] != 0 || out[total + 1] != 0;
    for (int64_t i = 0; i < total; i++)
        wrong += out[1 + i] != (double)(first * row + i);
    ck_assert_int_eq(wrong, 0);
    free(out);
}

START_TEST(moves_and_reads_of_any_rows_agree_in_any_order)
{
    const int shapes[][4] = {{3, 4, 5, 2}, {1, 301, 7, 33}, {5003, 3, 1, 70}, {67, 129, 101, 3}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        for (int axes = 1; axes <= 4; axes++) {
            Dataset *dataset = numbered_volume(shapes[i], axes);
            const int64_t rows = dataset_rows(dataset);
            check_range(dataset, true, rows / 3, rows / 2);
            check_range(dataset, false, rows / 2, rows - rows / 2);
            check_range(dataset, true, rows - 1, 1);
            check_range(dataset, true, 0, rows);
            check_range(dataset, true, 0, rows);
            check_range(dataset, false, 0, 1);
            dataset_close(dataset);
        }
    }
}
END_TEST

START_TEST(a_stopped_load_can_be_taken_up_again)
{
    Dataset *dataset = numbered_volume((int[]){3, 4, 5, 1}, 4);
    atomic_bool stop = true;
    double value;
    dataset_stop_on(dataset, &stop);
    assert_fails(dataset_read(dataset, 0, FLOAT64, 0, 1, &value, &failure), STARLING_NO_RESOURCE,
                 "stopped");
    dataset_stop_on(dataset, NULL);
    assert_ok(dataset_prepare(dataset, (int[]){0}, 1, &failure));
    check_range(dataset, false, 0, 60);
    dataset_close(dataset);
}
END_TEST

START_TEST(float32_overflow_names_the_row)
{
    enum { ROWS = 40000 };
    static double values[ROWS][2] = {{INFINITY, NAN}};
    static float out[ROWS][2];
    values[39000][1] = 1e300;
    Dataset *dataset =
        prepared(array_file("a.npy", "=f8", false, "40000, 2", values, sizeof values));
    assert_ok(dataset_read(dataset, 0, FLOAT32, 0, 39000, out, &failure));
    ck_assert(isinf(out[0][0]) && isnan(out[0][1]));
    assert_fails(dataset_read(dataset, 0, FLOAT32, 10, ROWS - 10, out, &failure),
                 STARLING_BAD_INPUT,
                 "row 39000 (counting from 0) holds 1e+300, which is too large for float32. Set "
                 "\"precision\": \"float64\"");
    dataset_close(dataset);

    dataset = prepared(array_file("f.npy", "=f8", true, "800, 100", values, sizeof values));
    assert_fails(dataset_read(dataset, 0, FLOAT32, 1, 799, out, &failure), STARLING_BAD_INPUT,
                 "row 401 ");
    assert_fails(dataset_move(dataset, 0, FLOAT32, 1, 799, out, &failure), STARLING_BAD_INPUT,
                 "row 401 ");
    dataset_close(dataset);
}
END_TEST

START_TEST(an_array_of_two_to_the_32_bytes_has_its_last_row)
{
    const char *path = array_file("a.npy", "|u1", false, "4294967296,", "", 0);
    int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, "\x2A", 1, lseek(file, 0, SEEK_END) + UINT32_MAX), 1);
    close(file);
    Dataset *dataset = prepared(path);
    ck_assert_int_eq(dataset_rows(dataset), INT64_C(1) << 32);
    uint8_t out[2];
    assert_ok(dataset_read(dataset, 0, FLOAT32, UINT32_MAX - 1, 2, out, &failure));
    ck_assert(out[0] == 0 && out[1] == 42);
    assert_fails(dataset_read(dataset, 0, FLOAT32, UINT32_MAX, 2, out, &failure),
                 STARLING_BAD_INPUT, "cannot read 2 rows");
    dataset_close(dataset);
}
END_TEST

START_TEST(unusable_types_and_shapes_are_refused)
{
    static const char *const cases[][3] = {{"|O", "1,", "Python objects"},
                                           {"<U0", "1,", "empty or too long"},
                                           {"|S99999999999999999999", "1,", "empty or too long"},
                                           {"<f16", "1,", "long doubles"},
                                           {"<c32", "1,", "long doubles"},
                                           {"<m8[M]", "1,", "fixed length"},
                                           {"<M8", "1,", "without a unit"},
                                           {"<f8", "", "0-d"},
                                           {"<f8", "0, 3", "has no rows"},
                                           {"<f8", "3, 0", "axis 1 has length 0"},
                                           {"<f8", "1,1,1,1,1,1,1,1,1,1", "has 10 axes"},
                                           {"<f8", "4294967296, 4294967296", "overflows"},
                                           {"<f8", "18446744073709551617,", "overflows"},
                                           {"<f8", "-1,", "damaged"},
                                           {"<f8", "1 1", "damaged"},
                                           {"<f8", "2,", "needs 16 bytes of data, and it has 8"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(array_file("a.npy", cases[i][0], false, cases[i][1], "12345678", 8),
                       cases[i][2]);
    assert_refused(array_file("a.npy", "|u1", false, "1,", "1\x93NUMPY", 7), "several arrays");
}
END_TEST

START_TEST(a_single_number_is_a_table_of_one_row)
{
    const double stored = 2.5;
    Source source = {
        .name = "a", .path = array_file("a.npy", "<f8", false, "", &stored, 8), .is_table = true};
    Dataset *dataset;
    float value;
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){0}, 1, &failure));
    assert_ok(dataset_read(dataset, 0, FLOAT32, 0, 1, &value, &failure));
    ck_assert(dataset_rows(dataset) == 1 && dataset_column(dataset, 0)->rank == 0 && value == 2.5F);
    dataset_close(dataset);
}
END_TEST

START_TEST(damaged_headers_are_refused)
{
    assert_refused(file_with_header("a.npy", 1, "{'descr': [('x', '<f8')], ", "", 0), "structured");
    assert_refused(file_with_header("a.npy", 1, "{'descr': '<f8'}", "", 0), "damaged");
    assert_refused(file_with_header("a.npy", 4, "{}", "", 0), "version 4");
    assert_refused(scratch_bytes("a.npy", "\x93NUMPY\2\0\xFF\xFF\xFF\xFF", 12), "claims 4 GiB");
    for (size_t length = 6; length <= 12; length++)
        assert_refused(scratch_bytes("a.npy", "\x93NUMPY\1\0\x76\0{'", length), "truncated");
}
END_TEST

START_TEST(a_file_cut_after_opening_fails_to_read)
{
    double values[64] = {0};
    const char *path = array_file("a.npy", "=f8", false, "64,", values, sizeof values);
    Dataset *dataset = prepared(path);
    ck_assert_int_eq(truncate(path, 200), 0);
    for (Precision precision = FLOAT64; precision <= FLOAT32; precision++)
        assert_fails(dataset_read(dataset, 0, precision, 0, 64, values, &failure),
                     STARLING_BAD_INPUT, "became shorter");
    dataset_close(dataset);
}
END_TEST

START_TEST(formats_are_told_by_content)
{
    static const char *const cases[][2] = {{"PK\3\4", "zip"},
                                           {"MATLAB 5.0 MAT-file, Platform", ".mat"},
                                           {"\x89HDF\r\n\x1A\n", "HDF5"},
                                           {"\x1F\x8B\x08", "gzip"},
                                           {"\177ELF\2\1\1", "binary"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(scratch_text("a.csv", cases[i][0]), cases[i][1]);
    assert_refused(scratch_text("a.npy", ""), "empty");
    assert_refused(scratch_folder(), "a folder");
    assert_refused("absent/a.npy", "cannot open");
    uint8_t out;
    read_all(array_file("a.csv", "|u1", false, "1,", "\7", 1), FLOAT64, &out);
    ck_assert_int_eq(out, 7);
}
END_TEST

START_TEST(an_unnamed_array_takes_the_stem_of_its_file)
{
    Dataset *dataset;
    Source source = {.path = array_file("field_2.npy", "|u1", false, "1,", "1", 1)};
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    ck_assert_int_eq(dataset_find(dataset, "field_2"), 0);
    ck_assert_int_eq(dataset_find(dataset, "FIELD_2"), -1);
    dataset_close(dataset);
    source.path = array_file("run-2.npy", "|u1", false, "1,", "1", 1);
    assert_source_refused(source, "\"rows\": {\"name\": ");
}
END_TEST

START_TEST(table_options_are_refused_for_an_array)
{
    const char *path = array_file("a.npy", "|u1", false, "1,", "1", 1);
    assert_source_refused((Source){.path = path, .column = "y"}, "\"column\" is only for text");
    assert_source_refused((Source){.path = path, .column_number = 1}, "\"column\" is only");
    assert_source_refused((Source){.path = path, .decimal = ','}, "\"decimal\" is only for text");
}
END_TEST

START_TEST(different_row_counts_name_both_files)
{
    Source sources[] = {{.name = "a", .path = array_file("a.npy", "|u1", false, "3,", "123", 3)},
                        {.name = "b", .path = array_file("b.npy", "|u1", false, "2,", "12", 2)}};
    Dataset *dataset;
    assert_fails(dataset_open(sources, 2, &dataset, &failure), STARLING_BAD_INPUT, "a.npy has 3");
    ck_assert_ptr_nonnull(strstr(failure.message, "b.npy has 2"));

    sources[1].path = scratch_text("b.csv", "b\n1\n2\n");
    assert_ok(dataset_open(sources, 2, &dataset, &failure));
    ck_assert_int_eq(dataset_rows(dataset), 3);
    assert_fails(dataset_prepare(dataset, NULL, 0, &failure), STARLING_BAD_INPUT, "b.csv has 2");
    dataset_close(dataset);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        every_header_version_and_offset_is_read,
        floating_types_take_the_precision_of_the_job,
        every_float16_converts_exactly,
        complex_parts_are_swapped_one_by_one,
        integers_keep_their_width,
        booleans_become_zero_or_one,
        fortran_order_is_indexed_as_numpy_shows_it,
        moves_and_reads_of_any_rows_agree_in_any_order,
        a_stopped_load_can_be_taken_up_again,
        float32_overflow_names_the_row,
        an_array_of_two_to_the_32_bytes_has_its_last_row,
        unusable_types_and_shapes_are_refused,
        a_single_number_is_a_table_of_one_row,
        damaged_headers_are_refused,
        a_file_cut_after_opening_fails_to_read,
        formats_are_told_by_content,
        an_unnamed_array_takes_the_stem_of_its_file,
        table_options_are_refused_for_an_array,
        different_row_counts_name_both_files,
        NULL,
    };
    return suite_of("npy", tests);
}
