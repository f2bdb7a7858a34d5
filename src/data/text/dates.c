/* Parses ISO 8601 dates and times, in the proleptic Gregorian calendar. */
#include "data/text/dates.h"

#include "base/number.h"

#include <string.h>
#include <strings.h>

enum { DAYS_BEFORE_1970 = 719162, LONGEST_DATE = 48 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Each take_ function moves the start of `rest` past what it reads, and says whether it was there.
 */
static bool take_one_of(Cell *rest, const char *characters)
{
    const bool is_there =
        rest->start < rest->end && *rest->start && strchr(characters, *rest->start);
    rest->start += is_there;
    return is_there;
}

static bool take_number(Cell *rest, int least_digits, int most_digits, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most_digits && rest->start < rest->end && is_digit(*rest->start);
         digits++)
        *value = *value * 10 + (*rest->start++ - '0');
    return digits >= least_digits;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 || year % 400 == 0));
}

/* 2024-01-05, 2024-01, or 20240105 before a T: by itself that is a number. */
static bool take_day(Cell *rest, int64_t *seconds)
{
    int year, month, day = 1;
    if (!take_number(rest, 4, 4, &year))
        return false;
    const bool has_hyphens = take_one_of(rest, "-");
    if (!take_number(rest, 2, 2, &month))
        return false;
    if (has_hyphens
            ? rest->start < rest->end && !(take_one_of(rest, "-") && take_number(rest, 2, 2, &day))
            : !take_number(rest, 2, 2, &day) || rest->start == rest->end || *rest->start != 'T')
        return false;
    if (year < 1 || month < 1 || month > 12 || day < 1 || day > days_in_month(year, month))
        return false;
    const int past = year - 1;
    int64_t days = past * 365 + past / 4 - past / 100 + past / 400 + day - 1 - DAYS_BEFORE_1970;
    for (int earlier = 1; earlier < month; earlier++)
        days += days_in_month(year, earlier);
    *seconds = days * DAY_SECONDS;
    return true;
}

/* Digits beyond the nanosecond are dropped. */
static bool take_fraction(Cell *rest, int32_t *nanoseconds)
{
    const char *first = rest->start;
    for (int worth = NANOSECOND_TICKS / 10; rest->start < rest->end && is_digit(*rest->start);
         worth /= 10)
        *nanoseconds += worth * (*rest->start++ - '0');
    return rest->start > first;
}

/* Adds the time to `date`. Instruments count hours past 24, which is clear if seconds follow. */
static bool take_time(Cell *rest, bool has_day, Date *date)
{
    int hour, minute = 0, second = 0;
    const char *first = rest->start;
    if (!take_number(rest, 1, has_day ? 2 : 5, &hour))
        return false;
    const bool has_colons = take_one_of(rest, ":");
    if (!has_colons && (!has_day || rest->start - first < 2))
        return false;
    const bool has_minutes = has_colons || (rest->start < rest->end && is_digit(*rest->start));
    if (has_minutes && !take_number(rest, 2, 2, &minute))
        return false;
    const bool has_seconds =
        has_colons ? take_one_of(rest, ":") : rest->start < rest->end && is_digit(*rest->start);
    if (has_seconds && (!take_number(rest, 2, 2, &second) ||
                        (take_one_of(rest, ".,") && !take_fraction(rest, &date->nanoseconds))))
        return false;
    const int seconds = hour * 3600 + minute * 60 + second;
    date->seconds += seconds;
    return minute < 60 && second <= 60 && (seconds <= DAY_SECONDS || (has_seconds && !has_day));
}

/* Z, UTC, +01:00, -0530 or +01. Moves `*seconds` to UTC. */
static bool take_zone(Cell *rest, int64_t *seconds)
{
    take_one_of(rest, " ");
    if (rest->end - rest->start == 3 && memcmp(rest->start, "UTC", 3) == 0) {
        rest->start = rest->end;
        return true;
    }
    if (take_one_of(rest, "Zz"))
        return true;
    const bool is_west = take_one_of(rest, "-");
    int hour, minute = 0;
    if ((!is_west && !take_one_of(rest, "+")) || !take_number(rest, 2, 2, &hour))
        return false;
    if ((take_one_of(rest, ":") || rest->start < rest->end) && !take_number(rest, 2, 2, &minute))
        return false;
    *seconds += (int64_t)(is_west ? 60 : -60) * (hour * 60 + minute);
    return hour < 24 && minute < 60;
}

Date date_parse(Cell cell)
{
    Date date = {0};
    Cell rest = cell;
    const bool has_day = take_day(&rest, &date.seconds);
    if (!has_day)
        rest = cell;
    else if (rest.start == rest.end)
        return (Date){DATE_LOCAL, date.seconds, 0};
    if ((has_day && !take_one_of(&rest, "Tt ")) || !take_time(&rest, has_day, &date))
        return (Date){0};
    const bool has_zone = rest.start < rest.end;
    if (has_zone && (!take_zone(&rest, &date.seconds) || rest.start < rest.end))
        return (Date){0};
    date.form = (DateForm)((has_day ? DATE_LOCAL : DATE_TIME_LOCAL) + has_zone);
    return date;
}

bool date_to_ticks(Date date, int64_t rate, int64_t *ticks)
{
    const int64_t tick_nanoseconds = NANOSECOND_TICKS / rate;
    return date.nanoseconds % tick_nanoseconds == 0 &&
           !__builtin_mul_overflow(date.seconds, rate, ticks) &&
           !__builtin_add_overflow(*ticks, date.nanoseconds / tick_nanoseconds, ticks);
}

static bool starts_with_month(const char *text, const char *end)
{
    return end - text >= 3 &&
           cell_is_one_of((Cell){text, text + 3, false},
                          "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|", true);
}

bool date_is_likely(Cell cell)
{
    if (cell.end - cell.start > LONGEST_DATE)
        return false;
    int numbers = 0, joins = 0, longest = 0, run = 0;
    bool has_month = false, has_colon = false;
    for (const char *c = cell.start; c < cell.end; c++) {
        run = is_digit(*c) ? run + 1 : 0;
        numbers += run == 1;
        longest = (int)larger(longest, run);
        const bool is_between =
            c > cell.start && c + 1 < cell.end && is_digit(c[-1]) && is_digit(c[1]);
        joins += is_between && (*c == '/' || *c == '-' || *c == '.');
        has_colon |= is_between && *c == ':';
        has_month |=
            (c == cell.start || (unsigned char)c[-1] < 'A') && starts_with_month(c, cell.end);
    }
    if (has_month)
        return numbers >= 2 || longest == 4;
    return numbers && is_digit(*cell.start) && (has_colon || (joins >= 2 && longest >= 2));
}

const char *date_form_name(DateForm form)
{
    static const char *const names[] = {[DATE_NONE] = "no date",
                                        [DATE_LOCAL] = "a date without a time zone",
                                        [DATE_ZONED] = "a date with a time zone",
                                        [DATE_TIME_LOCAL] = "a time without a date or a time zone",
                                        [DATE_TIME_ZONED] =
                                            "a time with a time zone and without a date"};
    return names[form];
}
