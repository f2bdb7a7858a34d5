/* Text, dates and missing integers in .npy files and in loans. */
#include "harness.h"

#include "base/number.h"
#include "data/array/caller_array.h"

#include <string.h>

typedef struct Opened {
    Input input;
    Archive archive;
    ArrayRows rows;
} Opened;

static void prepare(Opened *opened)
{
    Array *array = opened->archive.arrays;
    assert_ok(array_rows(array, array->rank, &opened->rows, &failure));
    assert_ok(array_prepare(array, &failure));
}

static void open_npy(Opened *opened, const char *type, const char *order_and_shape,
                     const void *data, size_t bytes)
{
    Text file = {0};
    text_add_bytes(&file, "\x93NUMPY\1\0\x64\0", 10); /* a header of 100 bytes follows */
    text_format(&file, "{'descr': '%s', 'fortran_order': %s}%100s", type, order_and_shape, "");
    file.length = 110;
    text_add_bytes(&file, data, bytes);
    const char *path = scratch_bytes("a.npy", file.data, file.length);
    text_free(&file);
    assert_ok(input_open(path, false, &opened->input, &failure));
    assert_ok(archive_open(&opened->input, NULL, &opened->archive, &failure));
    prepare(opened);
}

static void open_loan(Opened *opened, starling_loan loan)
{
    CallerArray caller;
    assert_ok(caller_array_make(&loan, "rows.a", &caller, &failure));
    assert_ok(caller_array_open(&caller, "rows.a", &opened->input, &opened->archive, &failure));
    prepare(opened);
}

static void close_array(Opened *opened)
{
    archive_close(&opened->archive);
    input_close(&opened->input);
}

/* Checks the rows' texts against `expected`, which has a bar after each, and closes the array. */
static void assert_texts(Opened *opened, const char *expected)
{
    Labels labels = {0};
    Text joined = {0};
    ck_assert_int_eq(opened->rows.column.content, CONTENT_TEXT);
    assert_ok(array_read_labels(&opened->rows, &labels, &failure));
    for (int64_t row = 0; row < labels.rows; row++)
        text_format(&joined, "%s|",
                    labels.codes[row] == NO_LABEL ? "(none)" : labels.texts[labels.codes[row]]);
    ck_assert_str_eq(joined.data, expected);
    double number;
    assert_fails(array_read_block(&opened->rows, FLOAT64, 0, 1, &number, &failure),
                 STARLING_BAD_INPUT, "is text");
    text_free(&joined);
    labels_free(&labels);
    close_array(opened);
}

START_TEST(texts_of_a_file_come_as_utf8_in_the_order_of_the_rows)
{
    Opened opened;
    const uint32_t wide[] = {'a', 0xB5, 0, 0, 0x1F426, 0, 0x20AC, ' '};
    open_npy(&opened, "=U2", "False, 'shape': (4,)", wide, sizeof wide);
    assert_texts(&opened, "a\u00B5|(none)|\U0001F426|\u20AC |");
    open_npy(&opened, ">U1", "False, 'shape': (2,)", "\0\0\0a\0\0\x20\xAC", 8);
    assert_texts(&opened, "a|\u20AC|");
    open_npy(&opened, "|S2", "False, 'shape': (2,)", "\xC2\xB5\xB5V", 4);
    assert_texts(&opened, "\u00B5|\u00B5V|");
    open_npy(&opened, "|S2", "True, 'shape': (2, 3)", "a1b1a2b2a3\0\0", 12);
    ArrayRows wide_rows;
    assert_fails(array_rows(opened.rows.array, 0, &wide_rows, &failure), STARLING_BAD_INPUT,
                 "3 texts in each row");
    assert_texts(&opened, "a1|a2|a3|b1|b2|(none)|");
}
END_TEST

START_TEST(lent_texts_have_any_strides)
{
    Opened opened;
    const char *strings[] = {"on", NULL, "off", ""};
    open_loan(&opened,
              (starling_loan){(const void *)strings, "string", 1, .shape = (int64_t[]){4}});
    assert_texts(&opened, "on|(none)|off|(none)|");
    const char *fixed = "abc-de\0-fgh";
    open_loan(&opened,
              (starling_loan){fixed + 8, "S3", 1, .shape = (int64_t[]){3}, (int64_t[]){-4}});
    assert_texts(&opened, "fgh|de|abc|");
}
END_TEST

START_TEST(dates_and_durations_are_ticks_of_a_stated_length)
{
    static const struct {
        const char *type;
        Content content;
        double seconds;
    } cases[] = {{"datetime64[ns]", CONTENT_DATES, 1e-9},
                 {"datetime64[15m]", CONTENT_DATES, 900},
                 {"timedelta64[D]", CONTENT_DURATIONS, 86400},
                 {"nullable_int64", CONTENT_NUMBERS, 0}};
    const int64_t ticks[] = {INT64_MAX, INT64_MIN};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Opened opened;
        int64_t out[2] = {0};
        open_loan(&opened, (starling_loan){ticks, cases[i].type, 1, .shape = (int64_t[]){2}});
        const Column *column = &opened.rows.column;
        ck_assert(column->element == ELEMENT_INT64 && column->content == cases[i].content);
        ck_assert(column->tick_seconds == cases[i].seconds);
        ck_assert(column->has_fill && column->fill == INT64_MIN);
        assert_ok(array_read_block(&opened.rows, FLOAT32, 0, 2, out, &failure));
        ck_assert(memcmp(out, ticks, sizeof ticks) == 0);
        close_array(&opened);
    }
}
END_TEST

START_TEST(months_and_years_become_days)
{
    /* 1970-01, 1969-12, 2000-03, 1900-03 and NaT; then the years 1970, 1969, 2332, 1132 and NaT. */
    const int64_t ticks[] = {0, -1, 362, -838, INT64_MIN};
    const int64_t days[][5] = {{0, -31, 11017, -25508, INT64_MIN},
                               {0, -365, 132217, -306074, INT64_MIN}};
    for (int i = 0; i < 2; i++) {
        Opened opened;
        int64_t out[5];
        open_npy(&opened, i ? "=M8[Y]" : "=M8[M]", "False, 'shape': (5,)", ticks, sizeof ticks);
        assert_ok(array_read_block(&opened.rows, FLOAT64, 0, 5, out, &failure));
        ck_assert(opened.rows.column.tick_seconds == 86400);
        ck_assert(memcmp(out, days[i], sizeof out) == 0);
        close_array(&opened);
    }
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {
        texts_of_a_file_come_as_utf8_in_the_order_of_the_rows, lent_texts_have_any_strides,
        dates_and_durations_are_ticks_of_a_stated_length, months_and_years_become_days, NULL};
    return suite_of("array content", tests);
}
