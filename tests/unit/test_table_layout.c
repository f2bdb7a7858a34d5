/* Where a table's header and rows are in its file: lines, blocks, summaries and units. */
#include "harness.h"

#include "base/number.h"
#include "base/text.h"
#include "data/dataset.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ROWS = 300000 };

static double values[MOST_ROWS];
static int64_t rows;

/* Reads the column `name` of the sources into `values` and `rows`. */
static int load_sources(Source *sources, int count, const char *name)
{
    Dataset *dataset;
    TRY(dataset_open(sources, count, &dataset, &failure));
    int column = dataset_find(dataset, name);
    int status = column < 0 ? BAD_INPUT(&failure, "%s", dataset_hint(dataset))
                            : dataset_prepare(dataset, &column, 1, &failure);
    rows = dataset_rows(dataset);
    if (!status)
        status = dataset_read(dataset, column, FLOAT64, 0, rows, values, &failure);
    dataset_close(dataset);
    return status;
}

static int load(const char *text, Source source, const char *name)
{
    source.path = scratch_text("table.csv", text);
    return load_sources(&source, 1, name);
}

/* `digits` has one for each row of the column. */
static void assert_values(int status, const char *text, const char *digits)
{
    ck_assert_msg(!status, "%.200s: %.1000s", text, failure.message);
    ck_assert_msg(rows == (int64_t)strlen(digits), "%.200s: %d rows", text, (int)rows);
    for (int row = 0; row < rows; row++)
        ck_assert_msg(values[row] == digits[row] - '0', "%.200s: %g", text, values[row]);
}

static void assert_column(const char *text, Source source, const char *name, const char *digits)
{
    assert_values(load(text, source, name), text, digits);
}

static void assert_refused(const char *text, Source source, const char *words)
{
    const int status = load(text, source, "y");
    ck_assert_msg(status == STARLING_BAD_INPUT, "%.200s: status %d", text, status);
    assert_fails(status, STARLING_BAD_INPUT, words);
}

#define WHOLE ((Source){0})
#define LINES(first, last) ((Source){.first_line = (first), .last_line = (last)})

static const char two_tables[] = "Report\nt,y\n1,2\n3,4\n\nSecond\nt,u,y\n5,0,6\n7,0,8\nEnd";

START_TEST(lines_choose_a_table)
{
    assert_column(two_tables, LINES(0, 4), "y", "24");
    assert_column(two_tables, LINES(7, 9), "y", "68");
    assert_column(two_tables, LINES(8, 8), "column3", "6");
    assert_column("a\r\n\"b\r\ny\r\n1\r\n2", LINES(3, 5), "y", "12");
    assert_column("a\ry\r1\r2\rend\r", LINES(2, 4), "y", "12");
    assert_refused(two_tables, WHOLE,
                   "\"last_line\": tables seem to be on lines 2 to 4, and 7 to 9");
    assert_refused(two_tables, LINES(7, 0), "line 10 (\"End\")");
    assert_refused(two_tables, LINES(7, 11), "\"last_line\" is 11, but the file ends on line 10");
    assert_refused("y\n1\n", LINES(3, 0), "\"first_line\" is 3, but the file ends on line 2");
    assert_refused(two_tables, LINES(7, 4), "\"last_line\" is 4, before \"first_line\" 7");
}
END_TEST

START_TEST(lines_are_found_far_into_a_file)
{
    Text text = {0};
    for (int line = 1; line <= MOST_ROWS; line++)
        text_format(&text, "%d\r\n", line);
    for (int first = 1; first < MOST_ROWS; first += 99991) {
        assert_ok(load(text.data, LINES(first, MOST_ROWS - 7), "column1"));
        ck_assert_int_eq(rows, MOST_ROWS - 7 - first + 1);
        ck_assert(values[0] == first && values[rows - 1] == MOST_ROWS - 7);
    }
    text_free(&text);
}
END_TEST

START_TEST(sources_take_their_own_lines_or_follow_the_others)
{
    const char *path = scratch_text("table.csv", two_tables);
    Source sources[] = {{"t", .path = path},
                        {"b", path, "y", .first_line = 7, .last_line = 9},
                        {"a", path, "y", .first_line = 2, .last_line = 4}};
    assert_values(load_sources(sources, 2, "t"), "following", "57");
    assert_values(load_sources(sources + 1, 2, "a"), "first", "24");
    assert_values(load_sources(sources + 1, 2, "b"), "second", "68");
    assert_fails(load_sources(sources, 3, "t"), STARLING_BAD_INPUT, "\"t\" needs a \"first_line\"");
}
END_TEST

START_TEST(summaries_are_refused_with_their_lines)
{
    static const char data[] = "id,t,y\nann,1,10.5\nbob,2,30\ncy,3,20\ndi,6,40\n";
    static const char *const endings[][2] = {{"Mean,3,25.1\nSD,2.2,12.7\n", "lines 6 to 7"},
                                             {"Std. Dev.:,2,13\n", "the last row"},
                                             {"SD,2.16,12.7\n", "the last row"},
                                             {"Max,6,40\n", "the last row"},
                                             {"Min,1,10.5\nMax,6,40\n", "lines 6 to 7"},
                                             {"N,4,4\n", "the last row"},
                                             {"\nSD,7,7\n", "the last row"},
                                             {",SD,7\n", "the last row"},
                                             {",,\nMedian (all),2.5,\n", "the last row"},
                                             {"Mean,3,25.1\nLOD,0,1\n", "lines 6 to 7"},
                                             {"Summary\nMean,3,25.1\n", "the last row"},
                                             {"\n,t,y\ncount,4,4\nmean,3,25\nstd,2,12\nmin,1,"
                                              "10\n25%,1,17\n50%,2,25\n75%,3,32\nmax,6,40\n",
                                              "lines 8 to 15"}};
    for (int i = 0; i < COUNT_OF(endings); i++) {
        char text[256];
        snprintf(text, sizeof text, "%s%s", data, endings[i][0]);
        assert_refused(text, WHOLE, endings[i][1]);
        ck_assert_msg(strstr(failure.message, "\"last_line\": 5 "), "%s", failure.message);
        assert_ok(load(text, LINES(0, 5), "y"));
        ck_assert_int_eq(rows, 4);
    }
    assert_refused("y,note\n1,\n2,\n6,\n3,average\n", WHOLE, "\"last_line\": 4");
    assert_refused("id,y\ns1,1\ns2,2\ns3,3\ns4,4\nSD,9\n", WHOLE, "\"last_line\": 5");
}
END_TEST

START_TEST(names_states_and_units_are_no_summaries)
{
    assert_column("name,y\nAnn,1\nBob,5\nMin,3\nMax,4\n", WHOLE, "y", "1534");
    assert_column("state,y\nNY,1\nCA,2\nTX,4\nND,3\nSD,7\n", WHOLE, "y", "12437");
    assert_column("y,smokes\n1,Y\n2,Y\n5,Y\n4,Y\n3,N\n", WHOLE, "y", "12543");
    assert_column("y,unit\n1,min\n2,s\n1,min\n", WHOLE, "y", "121");
    assert_column("stat,y\nmean,1\nsd,2\nmean,3\nsd,4\n", WHOLE, "y", "1234");
    assert_column("dose,y\n0%,1\n25%,2\n50%,3\n75%,4\n", WHOLE, "y", "1234");
    assert_column("y,rating\n1,good\n2,poor\n4,average\n", WHOLE, "y", "124");
}
END_TEST

START_TEST(summaries_are_found_at_the_end_of_a_long_table)
{
    Text text = {0};
    text_add(&text, "name,y\n");
    for (int row = 0; row < MOST_ROWS - 1; row++)
        text_format(&text, "%s,%d\n", row % 2 ? "ann" : "bob", row);
    const size_t length = text.length;
    text_format(&text, "Max,%d\n", MOST_ROWS - 2);
    assert_refused(text.data, WHOLE, "\"last_line\": 300000 ");
    text.length = length;
    text_add(&text, "Max,5\n");
    assert_ok(load(text.data, WHOLE, "y"));
    text_free(&text);
}
END_TEST

START_TEST(words_below_numbers_or_dates_end_the_table)
{
    static const char *const tables[] = {
        "t,y\n1,1\n2,2\n3,4\nOverall,5\n",
        "t,y\n1,1\n2,2\n3,4\nSum of y,5\n",
        "t,y\n1,1\n2,2\n3,4\nInsgesamt,5\n",
        "t,y\n1,1\n2,2\n3,4\n\"合计\",5\n",
        "t,y\n2024-01-01,1\n2024-01-02,2\n2024-01-03,4\nJanuary,5\n",
        "g,y\na,1\nb,2\nc,4\nAll,5\n",
        "g,h,y\na,u,1\nb,u,2\nc,v,4\nAll,,5\n"};
    for (int i = 0; i < COUNT_OF(tables); i++) {
        assert_refused(tables[i], WHOLE, "\"last_line\": 4 ");
        assert_column(tables[i], LINES(0, 4), "y", "124");
        assert_column(tables[i], LINES(0, 5), "y", "1245");
    }
    assert_column("chr,y\n1,1\n2,2\n3,4\nX,5\nMT,6\n", WHOLE, "y", "12456");
    assert_column("dose,y\n1,1\n2,2\n3,4\ncontrol,5\ncontrol,6\n", WHOLE, "y", "12456");
    assert_refused("g,y\na,1\nb,2\nc,4\nSum of y,7\n", WHOLE, "\"last_line\": 4 ");
    assert_refused("t,y\n1,3\n\nGain,1\nRate,9\n", WHOLE, "\"last_line\": 2 ");
    assert_refused("Title\ng,y\na,1\nb,2\nMean,1.5\nSD,1\nEnd\n", WHOLE, "on lines 2 to 4");
}
END_TEST

START_TEST(settings_and_units_above_the_rows_are_refused)
{
    Source second = {.name = "y", .column_number = 2};
    static const char settings[] = "Model,X200\nGain,7\nRate,8\n\n1,2\n2,3\n";
    assert_refused(settings, second, "\"first_line\": 5 ");
    assert_refused("Model,X200\nGain,7\n1,2\n2,3\n", second, "\"first_line\": 3 ");
    second.first_line = 5;
    assert_column(settings, second, "y", "23");
    second.first_line = 1;
    assert_column(settings, second, "y", "7823");
    static const char units[] = "t,y,z\ns,1,mV\n1,3,1\n2,4,1\n";
    assert_refused(units, WHOLE, "line 2 seems to hold units");
    assert_column(units, LINES(3, 0), "column2", "34");
    assert_column(units, LINES(1, 0), "y", "134");
    assert_refused("y,z\n1,mV\n3,1\n4,1\n", WHOLE, "line 2 seems to hold units");
    assert_refused("t,y\n-,-\n1,2\n", WHOLE, "line 2 seems to hold units");
}
END_TEST

START_TEST(subtotals_are_refused_wherever_they_are)
{
    static const char *const labels[][2] = {
        {"1", "Total"}, {"1", "Mean"}, {"1", "May total"}, {"a", "SUBTOTAL"}, {"a", "North Total"}};
    for (int i = 0; i < COUNT_OF(labels); i++) {
        char text[64];
        const char *id = labels[i][0];
        snprintf(text, sizeof text, "g,y\n%s,1\n%s,2\n%s,3\n%s,9\n", id, id, labels[i][1], id);
        assert_refused(text, WHOLE, "line 4, column 1");
        assert_column(text, LINES(1, 5), "y", "1239");
    }
}
END_TEST

START_TEST(words_that_are_ids_or_values_stay_rows)
{
    assert_column("dose,y\ncontrol,1\n1,2\n2,4\n", WHOLE, "y", "124");
    assert_column("id,y\n1,1\nblank,2\n2,3\n3,4\nblank,5\n", WHOLE, "y", "12345");
    assert_column("age,y\n1,1\n2,2\n3+,4\n", WHOLE, "y", "124");
    assert_column("t,y\n1,1\n2,2\nNA,4\nInf,5\n", WHOLE, "y", "1245");
    assert_column("t,y,z\n1,1,2\n2,2,3\n3,4,failed\n", WHOLE, "y", "124");
    assert_column("test,y\nUrea,1\nBilirubin total,5\nIron,2\nTotal protein,4\n", WHOLE, "y",
                  "1524");
    assert_column("type,y\nAML,1\nCLL,2\nALL,5\n", WHOLE, "y", "125");
    assert_column("sex,y\nTotal,1\nTotal,2\nTotal,4\n", LINES(0, 4), "y", "124");
    assert_refused("s,y\nA,<0.1\nb,2\nc,3\n", WHOLE, "is not a number");
    ck_assert_ptr_null(strstr(failure.message, "first_line"));
}
END_TEST

START_TEST(what_pandas_and_octave_write_is_read)
{
    assert_column("t,ok\n1,True\n2,FALSE\n3,true\n", WHOLE, "ok", "101");
    assert_refused("t,y\n1,True\n2,maybe\n", WHOLE, "is not a number");
    assert_column(",y,y\n,mean,std\ng,,\na,3,1\nb,7,2\n", WHOLE, "mean", "37");
    assert_column(",y,y\n,mean,std\ng,,\n1,3,1\n2,7,2\n", WHOLE, "g", "12");
    assert_column(",y,z\n,mean,std\ng,,\na,3,1\nb,7,2\n", (Source){.name = "y"}, "y", "37");
    assert_column("     t    y\n0  1.0  2.0\n1  2.0  4.0\n", WHOLE, "y", "24");
    assert_column("My title\n0  1.0  2.0\n1  2.0  4.0\n", WHOLE, "column3", "24");
    assert_column("# name: M\n# type: matrix\n# rows: 2\n# columns: 2\n 1 2\n 3 4\n", WHOLE,
                  "column2", "24");
}
END_TEST

START_TEST(a_time_unit_needs_dates_in_only_one_source)
{
    char dated[256];
    snprintf(dated, sizeof dated, "%s", scratch_text("t.csv", "t\n2024-01-01\n2024-01-04\n"));
    Source sources[] = {{"y", scratch_text("y.csv", "y\n1\n2\n"), .unit_seconds = 86400},
                        {"t", dated, .unit_seconds = 86400}};
    assert_values(load_sources(sources, 2, "y"), "without dates", "12");
    assert_ok(load_sources(sources, 2, "t"));
    ck_assert(values[1] - values[0] == 3);
}
END_TEST

START_TEST(blocks_are_not_joined_silently)
{
    static const char gnuplot[] = "# cold\n# t y\n1 2\n3 4\n\n\n# warm\n# t y\n5 6\n";
    assert_refused(gnuplot, WHOLE, "line 7 is a comment that heads the rows below it");
    assert_column(gnuplot, LINES(0, 4), "y", "24");
    assert_column(gnuplot, LINES(7, 0), "y", "6");
    assert_column(gnuplot, LINES(0, 9), "y", "246");
    assert_refused("# t y\n1 2\n# t z\n3 4\n", WHOLE, "the first ends on line 2");
    assert_refused("t,y\n1,2\n3,4\nt,y\n5,6\n7,8\n", WHOLE, "lines 1 to 3, and 4 to 6");
    assert_refused("t,450\n1,2\nt,450\n5,6\n", (Source){.name = "y", .column = "450"},
                   "line 3 repeats the header");
    assert_column("# t y\n1 2\n# pump on\n3 4\n\n# end\n", WHOLE, "y", "24");
}
END_TEST

START_TEST(octave_text_is_refused_unless_it_is_one_matrix)
{
#define VARIABLE(name) "# name: " name "\n# type: matrix\n# rows: 2\n# columns: 1\n 1\n 2\n\n\n"
    const Source first = {.name = "y", .column_number = 1};
    assert_refused("# Created by Octave 7\n" VARIABLE("t") VARIABLE("y"), first, "save -v7");
    assert_refused("# name: y\n# type: matrix\n# ndims: 3\n 1 1 2\n 1\n 2\n", first, "save -v7");
    assert_column("# Created by Octave 7\n" VARIABLE("y"), first, "y", "12");
}
END_TEST

START_TEST(two_names_do_not_take_the_only_column_unasked)
{
    const char *path = scratch_text("table.csv", "y\n1\n2\n");
    Source sources[] = {{"t", .path = path}, {"y", .path = path}};
    assert_fails(load_sources(sources, 2, "t"), STARLING_BAD_INPUT,
                 "would both be its only column");
    sources[0].column_number = 1;
    assert_values(load_sources(sources, 2, "t"), "asked", "12");
}
END_TEST

START_TEST(empty_rows_do_not_shift_one_file_against_another)
{
    char first[256];
    snprintf(first, sizeof first, "%s", scratch_text("t.csv", "t\n1\n\n3\n4\n"));
    Source sources[] = {{"t", .path = first},
                        {"y", .path = scratch_text("y.csv", "y\n1\n2\n\n4\n")}};
    assert_fails(load_sources(sources, 2, "y"), STARLING_BAD_INPUT, "would shift one against");
    sources[1].path = scratch_text("y.csv", "y\n1\n2\n3\n4\n");
    assert_fails(load_sources(sources, 2, "y"), STARLING_BAD_INPUT, "\"missing\": \"skip\"");
    sources[1].path = scratch_text("y.csv", "y\n1\n\n3\n4\n\n");
    assert_values(load_sources(sources, 2, "y"), "aligned", "134");
}
END_TEST

START_TEST(the_names_are_found_in_any_line_of_the_header)
{
    static const char *const seconds[] = {"h,ng/mL",     "days,°C",       "ms,µV",
                                          "sec,counts",  "d,\xB5g/L",     ",mmol/L",
                                          "1/s,10^3/uL", "ticks,widgets", "h,mg\nAvg,Smp"};
    for (int i = 0; i < COUNT_OF(seconds); i++) {
        char text[64];
        snprintf(text, sizeof text, "t,y\n%s\n1,2\n3,4\n", seconds[i]);
        assert_column(text, WHOLE, "y", "24");
        assert_column(text, WHOLE, "T", "13");
        assert_column(text, (Source){.name = "y"}, "y", "24");
        assert_column(text, (Source){.name = "v", .column = "y"}, "v", "24");
    }
    assert_column("y\nng/mL\n1\n2\n", WHOLE, "y", "12");
    assert_column("t,y\nsec,counts\n1,2\n3,4\n", WHOLE, "counts", "24");
    assert_column("t,h\nh,m\n1,2\n3,4\n", WHOLE, "h", "24");
    assert_refused("t,c\nh,ng/mL\n1,2\n", WHOLE, "The columns are: t, c.");
    assert_refused("id,y\na,failed\nb,2\n", WHOLE, "The columns are: a, failed.");
    assert_refused("t,y,z\n2024-01-01,low,none\n2024-01-02,1,2\n", WHOLE,
                   "\"low\" is not a number");
    ck_assert(load("t,y\ns,V\n1,2\n", WHOLE, "V"));
}
END_TEST

START_TEST(times_are_refused_where_they_would_mislead)
{
    const Source timed = {.name = "y", .column_number = 1, .unit_seconds = 60};
    assert_refused("t\n23:40\n23:50\n00:00\n00:10\n", timed, "pass midnight before data row 3");
    assert_refused("t,u\n20240131,1\n20240201,2\n", timed, "It does not rescale numbers");
    assert_refused("y\n2024-01-31 10:00\n2024-02-01 10:00\n", WHOLE,
                   "give the source a \"time_unit\"");
    assert_refused("y\nnorth\nsouth\n", (Source){.name = "y"}, "\"north\" is not a number");
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        lines_choose_a_table,
        lines_are_found_far_into_a_file,
        sources_take_their_own_lines_or_follow_the_others,
        summaries_are_refused_with_their_lines,
        names_states_and_units_are_no_summaries,
        summaries_are_found_at_the_end_of_a_long_table,
        words_below_numbers_or_dates_end_the_table,
        settings_and_units_above_the_rows_are_refused,
        subtotals_are_refused_wherever_they_are,
        words_that_are_ids_or_values_stay_rows,
        what_pandas_and_octave_write_is_read,
        a_time_unit_needs_dates_in_only_one_source,
        blocks_are_not_joined_silently,
        octave_text_is_refused_unless_it_is_one_matrix,
        two_names_do_not_take_the_only_column_unasked,
        empty_rows_do_not_shift_one_file_against_another,
        the_names_are_found_in_any_line_of_the_header,
        times_are_refused_where_they_would_mislead,
        NULL,
    };
    return suite_of("table layout", tests);
}
