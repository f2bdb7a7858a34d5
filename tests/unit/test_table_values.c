/* Missing values, labels, dates and long whole numbers in text tables. */
#include "harness.h"

#include "base/number.h"
#include "data/text/table.h"

#include <math.h>
#include <string.h>

static Input input;
static Table table;

static void close_table(void)
{
    table_close(&table);
    input_close(&input);
}

/* Opens `text` in place of the table before it, with a time unit. */
static void open_text(const char *text, bool allows_missing)
{
    close_table();
    assert_ok(input_open(scratch_text("table.csv", text), false, &input, &failure));
    assert_ok(table_open(&input, (TableOptions){.unit_seconds = 1}, NULL, &table, &failure));
    table.allows_missing = allows_missing;
}

static int load(int column)
{
    return table_load(&table, &column, 1, &failure);
}

static int64_t integer_at(int column, int64_t row)
{
    int64_t value;
    memcpy(&value, &table.values[column][row], sizeof value);
    return value;
}

/* `expected` has a digit for each row of the last column, or "-" for a missing value. */
static void assert_rows(const char *text, const char *expected)
{
    open_text(text, true);
    ck_assert_msg(!load(table.width - 1), "%s: %s", text, failure.message);
    ck_assert_msg(table.rows == (int64_t)strlen(expected), "%s: %d rows", text, (int)table.rows);
    for (int row = 0; expected[row]; row++) {
        const double value = table.values[table.width - 1][row];
        ck_assert_msg(expected[row] == '-' ? isnan(value) : value == expected[row] - '0',
                      "%s: row %d is %g", text, row, value);
    }
}

static void assert_refused(const char *text, bool allows_missing, int column, const char *words)
{
    open_text(text, allows_missing);
    assert_fails(load(column), STARLING_BAD_INPUT, words);
}

START_TEST(missing_cells_load_as_nan_and_keep_their_rows)
{
    assert_rows("t,y\n1,\n2,NA\n3,#N/A\n4,null\n5,5\n6,nan\n", "----5-");
    assert_rows("t,y\n1,1\n,\n\n3,3\n,\n,\n", "1-3");
    assert_rows("y\n\n1\n\n3\n\"\"\n\n", "-1-3-");
    assert_rows("\n1\n\n3\n", "-1-3");
    assert_rows("t,y\r\n1,1\r\n2\r\n3,3\r\n4\r\n", "1-3-");
    close_table();
}
END_TEST

START_TEST(what_is_not_surely_missing_is_refused)
{
    assert_refused("t,y\n1,1\n2,inf\n", true, 1, "\"inf\" is not a number");
    assert_refused("t y\n1 1\n2\n3 3\n", true, 1, "line 3 (\"2\") has 1 cell");
    assert_refused("t,y\n1,1\n2,2\nend\n", true, 1, "line 4 (\"end\") has 1 cell");
    assert_refused("t,y,z\n1,1,1\n2,2,2\n3,3", true, 1, "line 4 (\"3,3\") has 2 cells");
    close_table();
}
END_TEST

START_TEST(a_missing_cell_is_refused_with_its_line_and_the_key)
{
    static const char text[] = "t,y\n1,1\n# a note\n\n2,NA\n3,3\n";
    assert_refused(text, false, 1, "line 5, column 2 (\"y\"): \"NA\"");
    const starling_error direct = failure;
    ck_assert(strstr(direct.message, "\"missing\": \"skip\""));
    assert_rows(text, "1-3");
    assert_fails(table_refuse_missing(&table, 1, 1, &failure), STARLING_BAD_INPUT, direct.message);
    assert_refused("t,y\n1,1\n2\n3,3\n", false, 1, "\"missing\": \"skip\"");
    close_table();
}
END_TEST

START_TEST(labels_are_unquoted_trimmed_and_utf8)
{
    open_text("g,y\n a  b ,1\n\"x,\"\"y\"\"\",2\nM\xFCller\xA0,3\nNA,4\n,\n\"NA\",5\nNone,NA\n"
              "a  b,7\n,\n",
              true);
    ck_assert(table.columns[0].type.content == CONTENT_TEXT);
    ck_assert(table.columns[1].type.content == CONTENT_NUMBERS);
    Labels labels = {0};
    assert_ok(table_read_labels(&table, 0, &labels, &failure));
    const char *expected[] = {"a  b", "x,\"y\"", "Müller", "", "", "NA", "None", "a  b"};
    ck_assert_int_eq(labels.rows, COUNT_OF(expected));
    for (int row = 0; row < COUNT_OF(expected); row++)
        ck_assert_str_eq(labels.codes[row] < 0 ? "" : labels.texts[labels.codes[row]],
                         expected[row]);
    labels_free(&labels);
    assert_ok(load(1));
    ck_assert(table.rows == COUNT_OF(expected) && table.values[1][7] == 7);
    assert_fails(load(0), STARLING_BAD_INPUT, "line 2, column 1 (\"g\"): \"a b\" is not a number");
    close_table();
}
END_TEST

START_TEST(dates_become_ticks_since_1970)
{
    static const struct {
        const char *cell;
        int64_t ticks;
        double tick_seconds;
    } cases[] = {{"2024-02-29", 1709164800000000, 1e-6},
                 {"2024-03", 1709251200000000, 1e-6},
                 {"1600-03-01 00:00", -11670912000000000, 1e-6},
                 {"2024-02-29T12:30:15Z", 1709209815000000, 1e-6},
                 {"20240229T123015Z", 1709209815000000, 1e-6},
                 {"2024-02-29 18:00:15+05:30", 1709209815000000, 1e-6},
                 {"2024-02-29 04:30:15 -0800", 1709209815000000, 1e-6},
                 {"2024-02-29T12:30:15.123456789", 1709209815123456789, 1e-9},
                 {"9:05", 32700000000, 1e-6},
                 {"26:00:01.5", 93601500000000, 1e-9}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Text text = {0};
        text_format(&text, "t,y\nNaT,1\n%s,2\n", cases[i].cell);
        open_text(text.data, true);
        text_free(&text);
        assert_ok(load(0));
        const Column *type = &table.columns[0].type;
        ck_assert(type->element == ELEMENT_INT64 && type->content == CONTENT_DATES);
        ck_assert(type->tick_seconds == cases[i].tick_seconds && type->has_fill);
        ck_assert_int_eq(integer_at(0, 0), type->fill);
        ck_assert_int_eq(integer_at(0, 1), cases[i].ticks);
    }
    close_table();
}
END_TEST

START_TEST(ambiguous_dates_are_refused)
{
    assert_refused("t,y\n01/02/2024,1\n", false, 0, "other forms are ambiguous");
    assert_refused("t,y\n2023-02-28,1\n2023-02-29,2\n", false, 0, "not a valid ISO 8601 date");
    assert_refused("t,y\n2024-01-01 10:00Z,1\n2024-01-01 11:00,2\n", false, 0,
                   "is a date without a time zone, but the column starts with a date with");
    assert_refused("t,y\n2024-01-01,1\n11:00,2\n", false, 0, "a time without a date");
    open_text("t,y\n2024-01-01,1\n", false);
    table_close(&table);
    assert_ok(table_open(&input, (TableOptions){0}, NULL, &table, &failure));
    assert_fails(load(0), STARLING_BAD_INPUT, "give the source a \"time_unit\"");
    close_table();
}
END_TEST

START_TEST(long_whole_numbers_keep_their_digits)
{
    open_text(
        "a,b,c\n5,1000000000000000000,0.5\n-1700000000000000501,2,1700000000000000501\n,3,1\n",
        true);
    ck_assert(table.columns[0].type.element == ELEMENT_INT64);
    assert_ok(table_load(&table, (int[]){0, 1, 2}, 3, &failure));
    ck_assert(integer_at(0, 0) == 5 && integer_at(0, 1) == -1700000000000000501);
    ck_assert(integer_at(0, 2) == table.columns[0].type.fill);
    ck_assert(table.values[1][0] == 1e18 && table.values[2][1] == 1700000000000000501.0);
    static const char *const spelt[] = {"t;y\n1.700.000.000.000.000.501;1\n",
                                        "t;y\n1700000000000000501.0;1\n",
                                        "t;y\n1'700'000'000'000'000'501;1\n"};
    for (int i = 0; i < COUNT_OF(spelt); i++) {
        open_text(spelt[i], false);
        assert_ok(load(0));
        ck_assert_int_eq(integer_at(0, 0), 1700000000000000501);
    }
    assert_refused("id\n18446744073709551557\n18446744073709551558\n", false, 0, "more digits");

    Text text = {0};
    for (int row = 0; row < 40000; row++)
        text_add(&text, "12\n");
    text_add(&text, "9007199254740993\n");
    assert_refused(text.data, false, 0,
                   "line 40001, column 1: \"9007199254740993\" has more digits");
    text_free(&text);
    close_table();
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        missing_cells_load_as_nan_and_keep_their_rows,
        what_is_not_surely_missing_is_refused,
        a_missing_cell_is_refused_with_its_line_and_the_key,
        labels_are_unquoted_trimmed_and_utf8,
        dates_become_ticks_since_1970,
        ambiguous_dates_are_refused,
        long_whole_numbers_keep_their_digits,
        NULL,
    };
    return suite_of("table values", tests);
}
