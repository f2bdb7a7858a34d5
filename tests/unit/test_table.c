#include "harness.h"

#include "base/number.h"
#include "base/text.h"
#include "data/dataset.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_ROWS = 200000 };

static double values[LARGE_ROWS];
static int64_t rows;

/* Reads a column into `values` and `rows`. Without a name in the source, it is the column y. */
static int load(Source source)
{
    Dataset *dataset;
    TRY(dataset_open(&source, 1, &dataset, &failure));
    int column = source.name ? 0 : dataset_find(dataset, "y");
    int status = column < 0 ? BAD_INPUT(&failure, "%s", dataset_hint(dataset))
                            : dataset_prepare(dataset, &column, 1, &failure);
    rows = dataset_rows(dataset);
    if (!status)
        status = dataset_read(dataset, column, FLOAT64, 0, rows, values, &failure);
    dataset_close(dataset);
    return status;
}

static int load_text(const char *text, Source source)
{
    source.path = scratch_text("table.csv", text);
    return load(source);
}

static void assert_column(const char *text, Source source, double first, double second)
{
    ck_assert_msg(load_text(text, source) == 0, "%.200s: %.1000s", text, failure.message);
    ck_assert_msg(rows == 2 && values[0] == first && values[1] == second, "%.200s: %d rows, %g, %g",
                  text, (int)rows, values[0], values[1]);
}

/* In each of these tables y is 1.5 and -20. */
static void assert_clean(const char *const *tables)
{
    for (; *tables; tables++)
        assert_column(*tables, (Source){0}, 1.5, -20);
}

static void assert_refused(const char *text, Source source, const char *words)
{
    int status = load_text(text, source);
    ck_assert_msg(status == STARLING_BAD_INPUT, "%.200s: status %d", text, status);
    assert_fails(status, STARLING_BAD_INPUT, words);
}

#define ASSERT_CLEAN(...) assert_clean((const char *const[]){__VA_ARGS__, NULL})
#define WHOLE ((Source){0})
#define NUMBERED(number) ((Source){.name = "v", .column_number = (number)})

START_TEST(delimiters_are_detected)
{
    ASSERT_CLEAN("t,y\n1,1.5\n2,-20\n", "t;y\n1;1,5\n2;-20\n", "t;y\n1;1.5\n2;-20\n",
                 "t\ty\n0,5\t1,5\n2\t-20\n", "  t    y\n  1  1.5 \n 22  -20\n",
                 "t y\n0,5 1,5\n1,5 -20,0\n", "t, y\n1, 1.5\n2, -20\n", "t|y\n1|1.5\n2|-20\n",
                 "t\t\ty\n1\t\t1.5\n2000000.5\t-20\n", "t, s;y\n0,5;1,5\n1,5;-20,0\n",
                 "y,note\n1.5,a;b\n-20,c;d\n", "run id,y\nA 100,1.5\nA 200,-20\n",
                 "sep=;\nt;y\n1;1,5\n2;-20\n", "\"sep=,\"\r\nt,y\r\n1,1.5\r\n2,-20\r\n",
                 "y\n1.5\n-20\n", "y\n1,5\n-20\n", "y\n1,5\n-20,0\n");
}
END_TEST

START_TEST(line_ends_and_empty_rows_do_not_matter)
{
    ASSERT_CLEAN("t,y\r\n1,1.5\r\n2,-20\r\n", "t,y\r1,1.5\r2,-20\r", "t,y\n1,1.5\n2,-20",
                 "\n\nt,y\n\n1,1.5\n,\n  \n2,-20\n,\n\n", "t,y,\n1,1.5,\n2,-20,\n",
                 "t,y\n1,1.5,,\n2,-20\n", "t,y\r\n1,1.5\r\n2,-20\r\n\x1A");
}
END_TEST

START_TEST(quotes_may_hold_delimiters_and_line_ends)
{
    ASSERT_CLEAN("\"t\",\"y\"\n\"1\",\"1.5\"\n\"2\", \" -20\"\n", "t,y\n1,\"1,5\"\n2,-20\n",
                 "note,y\n\"a,\"\"b\"\"\n3,4\",1.5\n5\" pipe,-20\n",
                 "\"time\n(s)\",y\n1,1.5\n2,-20\n");
}
END_TEST

START_TEST(titles_comments_and_units_are_passed_over)
{
    ASSERT_CLEAN("Run 3, cold\nt,y\n1,1.5\n2,-20\n", "Results;;\n;;\nn;t;y\na;1;1,5\nb;2;-20\n",
                 "Rate,100\nt,y\n1,1.5\n2,-20\n", "# it's \"raw\nt,y\n1,1.5\n# 5,5\n#note\n2,-20\n",
                 "# t,y\n1,1.5\n2,-20\n", "#t,y\n1,1.5\n2,-20\n",
                 "# made today\n# t y\n1 1.5\n2 -20\n", "# t, y\n1 1.5\n2 -20\n", "# y\n1.5\n-20\n",
                 "Run 3 of 4\nt y\n1 1.5\n2 -20\n", "t,y\n[s],[V]\n1,1.5\n2,-20\n",
                 "t,y\ns,mV\n1,1.5\n2,-20\n", "t,y\n-,(mg)\n1,1.5\n2,-20\n",
                 "% Model: a\n% Nodes: 2\n% t y\n1 1.5\n2 -20\n", "% a note\nt,y\n1,1.5\n2,-20\n");
}
END_TEST

START_TEST(other_columns_may_hold_anything)
{
    ASSERT_CLEAN("day,y,note\n2024-01-05,1.5,\n2024-01-06,-20,n/a\n", ",t,y\n0,1,1.5\n1,2,-20\n",
                 "t,y\n#N/A,1.5\n2,-20\n", "id,y\n#1,1.5\n#2,-20\n", "t,y\n,1.5\nNaN,-20\n",
                 "\"t\" \"y\"\n\"1\" 7 1.5\n\"2\" 8 -20\n", "version;y\n1.10;1,5\n1.11;-20\n");
}
END_TEST

START_TEST(headers_match_despite_spaces_and_case)
{
    ASSERT_CLEAN(" t , Y \n1,1.5\n2,-20\n", "Y,y\n1,1.5\n2,-20\n", "t,y\xC2\xA0\n1,1.5\n2,-20\n");
    assert_column("t,Signal  (V)\n1,2\n3,4\n", (Source){.name = "v", .column = " signal (v)"}, 2,
                  4);
    assert_column("t,450\n1,2\n3,4\n", (Source){.name = "v", .column = "450"}, 2, 4);
    assert_column("450,500\n1,2\n3,4\n", (Source){.name = "v", .column = "500"}, 2, 4);
}
END_TEST

START_TEST(encodings_give_the_same_values)
{
    ASSERT_CLEAN("\xEF\xBB\xBFy,t\n1.5,1\n\xE2\x88\x92"
                 "20,2\n");
    assert_column("t;\xB5V \x80\n1;2\n3;4\n", (Source){.name = "v", .column = "µV €"}, 2, 4);
    static const char latin[] = "\xB5V\tt\r\n1,5\t1\r\n-20\t2\r\n";
    for (int form = 0; form < 4; form++) {
        int big = form & 1;
        size_t skip = form & 2;
        char wide[2 * sizeof latin] = {0};
        wide[big] = '\xFF';
        wide[!big] = '\xFE';
        for (size_t i = 0; latin[i]; i++)
            wide[2 + 2 * i + (size_t)big] = latin[i];
        const char *path = scratch_bytes("wide.txt", wide + skip, sizeof wide - skip);
        assert_ok(load((Source){.name = "v", .path = path, .column = "µV"}));
        ck_assert(rows == 2 && values[0] == 1.5 && values[1] == -20);
    }
}
END_TEST

START_TEST(a_table_without_a_header_keeps_its_first_row)
{
    assert_column("1,2\n3,4\n", NUMBERED(2), 2, 4);
    assert_column("1,5;2,5\n3,5;4,5\n", NUMBERED(2), 2.5, 4.5);
    assert_column("Run, a, b\n1,5;2,5\n3,5;4,5\n", NUMBERED(1), 1.5, 3.5);
    assert_column("a,2\nb,4\n", (Source){.name = "column2"}, 2, 4);
    assert_column("My own data\n1 2\n3 4\n", NUMBERED(1), 1, 3);
    assert_column("1,5\n2,5\n", (Source){.name = "v", .decimal = ','}, 1.5, 2.5);
    assert_refused("1,2\n3,4\n", WHOLE, "The columns are: column1, column2.");
}
END_TEST

START_TEST(a_named_source_takes_the_only_column_or_its_namesake)
{
    assert_column("signal\n1\n2\n", (Source){.name = "v"}, 1, 2);
    assert_column("t,V\n1,2\n3,4\n", (Source){.name = "v"}, 2, 4);
    assert_refused("t,y\n1,2\n", (Source){.name = "v"}, "on line 1 are \"t\", \"y\"");
    assert_refused("y\n1\n", (Source){.name = "v", .column = "z"}, "has no column \"z\"");
    assert_refused("v,v\n1,2\n", (Source){.name = "v"}, "several columns named \"v\"");
    assert_refused("t,y\n1,2\n", NUMBERED(3), "numbered from 1 to 2");
}
END_TEST

static void assert_matrix(const char *text, int height, int width)
{
    Source source = {.name = "m", .path = scratch_text("m.csv", text), .is_table = true};
    Dataset *dataset;
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    const Column *column = dataset_column(dataset, 0);
    ck_assert_msg(column->rank == (width > 1) && column_row_elements(column) == width, "%s", text);
    dataset_close(dataset);
    assert_ok(load(source));
    ck_assert_int_eq(rows, height);
    for (int i = 0; i < height * width; i++)
        ck_assert_msg(values[i] == i + 1, "%s: %g at %d", text, values[i], i);
}

START_TEST(one_of_the_tables_may_be_a_matrix)
{
    assert_matrix("1,2,3\n4,5,6\n", 2, 3);
    assert_matrix("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", 2, 2);
    assert_matrix("1,2,3\n", 1, 3);
    assert_matrix("1\n2\n", 2, 1);
    assert_matrix("7,m\n7,1\n7,2\n", 2, 1);
    assert_matrix("name,v\nab,1\ncd,2\n", 2, 1);
    assert_matrix(",a,day,b\n0,1,2024-01-01,2\n1,3,2024-01-02,4\n", 2, 2);
    const Source table = {.name = "m", .is_table = true};
    assert_refused("1,NaN,3\n4,NaN,6\n", table, "line 1, column 2");
    assert_refused(",0,1\n0,1,2\n1,3,4\n", table, "could be the header");
    assert_refused("1,,3\n4,,6\n", table, "line 1, column 2");
    assert_refused("1,2+1i\n4,5+1i\n", table, "line 1, column 2");
}
END_TEST

START_TEST(the_hint_explains_unusable_headers)
{
    assert_refused("t,y (V)\n1,2\n", WHOLE, "\"y (V)\" of column 2 is not an identifier");
    assert_refused("y,y,Y\n1,2,3\n", WHOLE, "\"y\" of column 1 is repeated");
}
END_TEST

START_TEST(evidence_or_the_option_settles_the_decimal_mark)
{
    assert_column("t;y\n1;1,234\n2;2,5\n", WHOLE, 1.234, 2.5);
    assert_column("t;y\n0.5;1.234\n2;2\n", WHOLE, 1.234, 2);
    assert_column("t;y\n1;1.234\n2;1.234,5\n", WHOLE, 1234, 1234.5);
    assert_column("t,y\n1,\"1,234\"\n2,\"1,234,567\"\n", WHOLE, 1234, 1234567);
    assert_column("t,y\n1,1.234\n2,2\n", WHOLE, 1.234, 2);
    assert_column("t\ty\n1\t1.234\n2\t2\n", WHOLE, 1.234, 2);
    assert_column("t;y\n1;1'234.5\n2;2\xC2\xA0"
                  "000\n",
                  WHOLE, 1234.5, 2000);
    assert_column("t;y\n1;1.234\n2;2\n", (Source){.decimal = ','}, 1234, 2);
    assert_column("t;y\n1;1.234\n2;2\n", (Source){.decimal = '.'}, 1.234, 2);
    assert_column("y\n1,234\n2,000\n", (Source){.decimal = '.'}, 1234, 2000);
}
END_TEST

START_TEST(ambiguous_and_mixed_marks_are_refused)
{
    assert_refused("t;y\n1;2\n2;1,234\n", WHOLE,
                   "table.csv: line 3, column 2 (\"y\"): \"1,234\" is ambiguous");
    assert_refused("t;y\n1;1.234\n", WHOLE, "Set \"decimal\" to \".\" for the first");
    assert_refused("t;y\n1;1.234\n2;2,5\n", WHOLE, "\"1.234\" is ambiguous");
    assert_refused("y\n1,234\n", WHOLE, "\"1,234\" is ambiguous");
    assert_refused("t;y\n1;1.5\n2;2,5\n", WHOLE,
                   "\"2,5\" is written for a decimal comma, but \"1.5\" on line 2");
    assert_refused("t;y\n1;1.5\n", (Source){.decimal = ','}, "has \"decimal\": \",\"");
    assert_refused("Title\n1,2\n3,4\n", NUMBERED(1), "or be a title above several");
}
END_TEST

START_TEST(a_cell_must_be_a_number_from_end_to_end)
{
    static const char *const cells[] = {"NaN",        "inf",   "#N/A",  "1.5x",  "0x10",
                                        "2024-01-05", "1e",    "-",     "1.2.3", "1 5",
                                        "5%",         "1_000", "1e999", "1,23,4"};
    for (int i = 0; i < COUNT_OF(cells); i++) {
        char text[64], words[64];
        snprintf(text, sizeof text, "t;y\n1;2\n\n3;%s\n", cells[i]);
        snprintf(words, sizeof words, "line 4, column 2 (\"y\"): \"%s\" is", cells[i]);
        assert_refused(text, WHOLE, words);
    }
    assert_refused("t,y\r\n\"a\r\nb\",2\r\n3,\r\n", WHOLE, "line 4, column 2 (\"y\"): the cell is");
    assert_refused("y\n1\n\"\"\n", WHOLE, "line 3, column 1 (\"y\"): the cell is empty");
}
END_TEST

START_TEST(no_row_is_dropped_or_added_silently)
{
    assert_refused("t,y\n1,2\n3\n5,6\n", WHOLE, "line 3 (\"3\") has 1 cell, but the table has 2");
    assert_refused("t,y\n1,2\n3,4,5\n5,6\n", WHOLE, "line 3 (\"3,4,5\") has 3 cells");
    assert_refused("t,y\n1,2,5\n3,4,5\n", NUMBERED(2), "line 1 (\"t,y\") has 2 cells");
    assert_refused("t,y,z\n1,2\n3,4\n", NUMBERED(1), "line 1 (\"t,y,z\") has 3 cells");
    assert_refused("1\n1,2\n3,4\n", NUMBERED(1), "line 1 (\"1\") has 1 cell");
    assert_refused("t,y\nn/a,n/a\n1,2\n", NUMBERED(2), "line 2, column 2");
    assert_refused("t,y\n1,oops\n3,4\n", NUMBERED(2), "line 2, column 2");
    assert_refused("y\noops\n1\n", (Source){.name = "y"}, "\"oops\" is not a number");
    assert_refused("y\noops\n1\n", NUMBERED(1), "line 2 could be the header or a damaged row");
    assert_refused("oops,2\n3,4\n", NUMBERED(2), "line 1 could be the header or a damaged row");
    assert_refused("t,y\n1,2\n#3,4\n", WHOLE, "put a space after");
    assert_refused("y,n\n1,a\n2,\"b\n3,c\n", WHOLE, "line 3, column 2 (\"n\"): a quote opens");
    assert_refused("y,n\n1,a\n2,\"b\n3,\"c\n", WHOLE, "line 3, column 2 (\"n\"): a quote opens");
    assert_refused("n,y\na,1\nb,2\nTotal,3\n", WHOLE, "\"Total\" marks the last row");
    assert_refused("t,y\n", WHOLE, "has no rows of numbers");
}
END_TEST

START_TEST(zeros_in_place_of_rows_are_refused)
{
    Text text = {0};
    text_add(&text, "y,note\n");
    for (int row = 0; row < 1000; row++)
        text_add(&text, "1.5,abc\n");
    memset(text.data + 4004, 0, 512);
    assert_fails(load((Source){.path = scratch_bytes("t.csv", text.data, text.length)}),
                 STARLING_BAD_INPUT, "zeros in place of text from byte 4004");
    text_free(&text);
}
END_TEST

START_TEST(sources_share_a_file_and_release_apart)
{
    const char *path = scratch_text("table.csv", "t;y\n1;1,234\n2;1e300\n");
    Source sources[] = {{.name = "a", .path = path, .column = "y"},
                        {.name = "b", .path = path, .column_number = 2, .decimal = ','}};
    Dataset *dataset;
    assert_ok(dataset_open(sources, 2, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){0, 1}, 2, &failure));
    dataset_release(dataset, 1);
    float out[2];
    assert_ok(dataset_read(dataset, 0, FLOAT32, 0, 1, out, &failure));
    ck_assert(out[0] == 1.234F);
    assert_fails(dataset_read(dataset, 0, FLOAT32, 0, 2, out, &failure), STARLING_BAD_INPUT,
                 "data row 2 of column \"a\" holds 1e+300");
    dataset_release(dataset, 0);
    assert_fails(dataset_read(dataset, 0, FLOAT32, 0, 1, out, &failure), STARLING_BAD_INPUT,
                 "before it was prepared");
    assert_ok(dataset_prepare(dataset, (int[]){1}, 1, &failure));
    assert_ok(dataset_read(dataset, 1, FLOAT64, 1, 1, values, &failure));
    ck_assert(values[0] == 1e300);
    dataset_close(dataset);

    sources[0].decimal = '.';
    assert_fails(dataset_open(sources, 2, &dataset, &failure), STARLING_BAD_INPUT, "both");
}
END_TEST

/* Most line ends are inside quotes and most quoted lines look like rows, so most cuts are wrong. */
static const char *large_table(const char *ending, bool wide)
{
    Text text = {0}, file = {0};
    text_add(&text, "note;y\r\n");
    for (int row = 0; row < LARGE_ROWS - 1; row++)
        text_format(&text, "\"a;1\r\nb;2\r\nc;\"\"3\"\"\r\n\";%d.%03d\r\n", 1 + row / 1000,
                    row % 1000);
    text_add(&text, ending);
    for (size_t i = 0; i < text.length; i++)
        text_add_bytes(&file, (char[]){text.data[i], 0}, wide ? 2 : 1);
    const char *path = scratch_bytes("large.csv", file.data, file.length);
    text_free(&text);
    text_free(&file);
    return path;
}

START_TEST(large_tables_are_the_same_on_any_number_of_threads)
{
    for (int wide = 0; wide < 2; wide++) {
        /* Only the last row shows that the points separate thousands. */
        Source source = {.path = large_table("z;200.999,0", wide)};
        for (int threads = 1; threads <= 3; threads += 2) {
            omp_set_num_threads(threads);
            assert_ok(load(source));
            ck_assert_int_eq(rows, LARGE_ROWS);
            int wrong = 0;
            for (int row = 0; row < LARGE_ROWS; row++)
                wrong += values[row] != 1000 + row;
            ck_assert_int_eq(wrong, 0);
        }
    }
}
END_TEST

START_TEST(opening_estimates_the_rows_and_preparing_finds_a_late_fault)
{
    Dataset *dataset;
    assert_ok(dataset_open(&(Source){.path = large_table("z;oops", false)}, 1, &dataset, &failure));
    ck_assert_double_eq_tol((double)dataset_rows(dataset), LARGE_ROWS, LARGE_ROWS / 5.0);
    assert_fails(dataset_prepare(dataset, (int[]){1}, 1, &failure), STARLING_BAD_INPUT,
                 "line 799998, column 2 (\"y\"): \"oops\"");
    assert_ok(dataset_prepare(dataset, NULL, 0, &failure));
    ck_assert_int_eq(dataset_rows(dataset), LARGE_ROWS);
    dataset_close(dataset);
}
END_TEST

START_TEST(large_plain_tables_fill_several_columns_in_any_order)
{
    Text text = {0};
    text_add(&text, "a,note,b\n");
    for (int row = 0; row < LARGE_ROWS; row++)
        text_format(&text, "%d,some words,%.17g\n", row, row / -7.0);
    Source source = {.path = scratch_text("large.csv", text.data)};
    text_free(&text);
    Dataset *dataset;
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){2, 0}, 2, &failure));
    ck_assert_int_eq(dataset_rows(dataset), LARGE_ROWS);
    int wrong = 0;
    for (int column = 0; column <= 2; column += 2) {
        assert_ok(dataset_read(dataset, column, FLOAT64, 0, LARGE_ROWS, values, &failure));
        for (int row = 0; row < LARGE_ROWS; row++)
            wrong += values[row] != (column ? row / -7.0 : row);
    }
    ck_assert_int_eq(wrong, 0);
    dataset_close(dataset);
}
END_TEST

START_TEST(a_column_that_was_moved_can_be_read_again)
{
    Text text = {0};
    for (int row = 0; row < LARGE_ROWS / 2; row++)
        text_format(&text, "%d,%d\n", 2 * row, 2 * row + 1);
    Source source = {.name = "m", .path = scratch_text("m.csv", text.data), .is_table = true};
    Dataset *dataset;
    assert_ok(dataset_open(&source, 1, &dataset, &failure));
    assert_ok(dataset_prepare(dataset, (int[]){0}, 1, &failure));
    for (int pass = 0; pass < 4; pass++) {
        memset(values, 0, sizeof values);
        assert_ok((pass == 1 ? dataset_read : dataset_move)(dataset, 0, FLOAT64, 0, LARGE_ROWS / 2,
                                                            values, &failure));
        int wrong = 0;
        for (int i = 0; i < LARGE_ROWS; i++)
            wrong += values[i] != i;
        ck_assert_int_eq(wrong, 0);
    }
    dataset_close(dataset);
    text_free(&text);
}
END_TEST

START_TEST(long_preambles_and_long_cells_are_read)
{
    Text text = {0};
    for (int i = 0; i < 100000; i++)
        text_add(&text, "# a long preamble\n");
    text_add(&text, "note,y\nshort,1.5\n\"");
    for (int i = 0; i < 200000; i++)
        text_add(&text, "a long note\n");
    text_add(&text, "\",-20\n");
    ASSERT_CLEAN(text.data);
    text_free(&text);
}
END_TEST

START_TEST(an_exponent_may_be_written_as_in_fortran)
{
    assert_column("y\n1.5D+02\n1.25d-40\n", WHOLE, 150, 1.25e-40);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        delimiters_are_detected,
        line_ends_and_empty_rows_do_not_matter,
        quotes_may_hold_delimiters_and_line_ends,
        titles_comments_and_units_are_passed_over,
        other_columns_may_hold_anything,
        headers_match_despite_spaces_and_case,
        encodings_give_the_same_values,
        a_table_without_a_header_keeps_its_first_row,
        a_named_source_takes_the_only_column_or_its_namesake,
        one_of_the_tables_may_be_a_matrix,
        the_hint_explains_unusable_headers,
        evidence_or_the_option_settles_the_decimal_mark,
        ambiguous_and_mixed_marks_are_refused,
        a_cell_must_be_a_number_from_end_to_end,
        no_row_is_dropped_or_added_silently,
        zeros_in_place_of_rows_are_refused,
        sources_share_a_file_and_release_apart,
        large_tables_are_the_same_on_any_number_of_threads,
        opening_estimates_the_rows_and_preparing_finds_a_late_fault,
        large_plain_tables_fill_several_columns_in_any_order,
        a_column_that_was_moved_can_be_read_again,
        long_preambles_and_long_cells_are_read,
        an_exponent_may_be_written_as_in_fortran,
        NULL,
    };
    return suite_of("table", tests);
}
