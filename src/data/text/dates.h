/* The text of one cell as an ISO 8601 date, time, or both. */
#ifndef STARLING_DATA_TEXT_DATES_H
#define STARLING_DATA_TEXT_DATES_H

#include "data/text/record.h"

#include <string.h>

/* Times of different forms cannot be compared with each other. */
typedef enum DateForm {
    DATE_NONE,       /* not ISO 8601 */
    DATE_LOCAL,      /* a date, perhaps with a time, and no zone */
    DATE_ZONED,      /* a date and a time, with Z or an offset */
    DATE_TIME_LOCAL, /* a time of day alone */
    DATE_TIME_ZONED
} DateForm;

typedef struct Date {
    DateForm form;
    int64_t seconds; /* since 1970-01-01 UTC, or since midnight. Without a zone, UTC is assumed */
    int32_t nanoseconds;
} Date;

enum { DAY_SECONDS = 86400, MICROSECOND_TICKS = 1000000, NANOSECOND_TICKS = 1000000000 };

/* Parses the whole of `cell`. Its form is DATE_NONE if it is anything else, or no real day. */
Date date_parse(Cell cell);

/* The same for a string. */
static inline Date date_parse_text(const char *text)
{
    return date_parse((Cell){text, text + strlen(text), false});
}

/* Sets `*ticks` to `date` in ticks, of which a second has `rate`. Returns false if 64 bits cannot
 * hold it exactly. */
bool date_to_ticks(Date date, int64_t rate, int64_t *ticks);

/* Whether `cell` looks like a date or a time in any form, such as 01/02/2024, 5-Jan-24 or 3:10 PM.
 */
bool date_is_likely(Cell cell);

/* Words for a `form` in a message, such as "a date without a time zone". */
const char *date_form_name(DateForm form);

#endif
