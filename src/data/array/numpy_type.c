/* NumPy's types for text, dates and durations, which both .npy files and loans name. */
#include "data/array/numpy_type.h"

#include "base/number.h"
#include "data/array/text_array.h"

#include <string.h>

enum { LARGEST_MULTIPLE = 1000000 };

/* A year and a month have no fixed length, so such dates are converted to days. */
static const struct {
    const char *name;
    double seconds;
    int months;
} UNITS[] = {{"Y", 86400, 12}, {"M", 86400, 1},  {"W", 604800, 0}, {"D", 86400, 0}, {"h", 3600, 0},
             {"m", 60, 0},     {"s", 1, 0},      {"ms", 1e-3, 0},  {"us", 1e-6, 0}, {"ns", 1e-9, 0},
             {"ps", 1e-12, 0}, {"fs", 1e-15, 0}, {"as", 1e-18, 0}};

/* Skips the first of two `prefixes` that comes next. Returns false if neither does. */
static bool take_either(const char **cursor, const char *const prefixes[2])
{
    for (int i = 0; i < 2; i++) {
        if (strncmp(*cursor, prefixes[i], strlen(prefixes[i])) == 0) {
            *cursor += strlen(prefixes[i]);
            return true;
        }
    }
    return false;
}

/* Skips a whole number and returns it, or `absent` if there is none. It stops within a number that
 * is far above any limit. */
static int64_t take_count(const char **cursor, int64_t absent)
{
    const char *start = *cursor;
    int64_t count = 0;
    for (; **cursor >= '0' && **cursor <= '9' && count < INT32_MAX; ++*cursor)
        count = 10 * count + **cursor - '0';
    return *cursor > start ? count : absent;
}

/* `unit` is what follows the bracket, such as "ns]", "15m]" or, as pandas has it, "ns, UTC]". */
static bool set_time(Array *array, Content content, const char *unit, bool swapped)
{
    const int64_t multiple = take_count(&unit, 1);
    const size_t length = strcspn(unit, ",]");
    array->is_zoned = content == CONTENT_DATES && strcmp(unit + length, ", UTC]") == 0;
    if (!array->is_zoned && strcmp(unit + length, "]") != 0)
        return false;
    for (int i = 0; i < COUNT_OF(UNITS) && multiple >= 1 && multiple <= LARGEST_MULTIPLE; i++) {
        if (strlen(UNITS[i].name) != length || strncmp(unit, UNITS[i].name, length) != 0 ||
            (UNITS[i].months && content != CONTENT_DATES))
            continue;
        array_set_type(array, "i8", swapped);
        array->type_name = content == CONTENT_DATES ? "datetime64" : "timedelta64";
        array->content = content;
        array->stored.months = UNITS[i].months * (int)multiple;
        array->tick_seconds = UNITS[i].seconds * (UNITS[i].months ? 1 : (double)multiple);
        array->has_fill = true;
        array->fill = NOT_A_TIME;
        return true;
    }
    return false;
}

bool numpy_set_type(Array *array, const char *code, bool swapped)
{
    static const char *const DATES[] = {"M8[", "datetime64["};
    static const char *const DURATIONS[] = {"m8[", "timedelta64["};
    if (take_either(&code, DATES))
        return set_time(array, CONTENT_DATES, code, swapped);
    if (take_either(&code, DURATIONS))
        return set_time(array, CONTENT_DURATIONS, code, swapped);
    if (*code != 'U' && *code != 'S')
        return false;
    const int bytes = *code++ == 'U' ? 4 : 1;
    const int64_t width = take_count(&code, 0);
    return !*code && array_set_text(array, bytes, width, swapped);
}
