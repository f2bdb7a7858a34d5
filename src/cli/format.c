/* Formats quantities, cleans text for a terminal, and reads members of JSON. */
#include "cli/format.h"

#include <iconv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Formatted format_exact(double value)
{
    Formatted formatted = {"-"};
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(formatted.text, sizeof formatted.text, "%.*g", digits, value);
        if (strtod(formatted.text, NULL) == value)
            break;
    }
    return formatted;
}

static Formatted with_unit(double value, const char *unit)
{
    Formatted formatted = {"-"};
    if (!isnan(value))
        snprintf(formatted.text, sizeof formatted.text, value >= 999.5 ? "%.0f%s" : "%.3g%s", value,
                 unit);
    return formatted;
}

Formatted format_seconds(double seconds)
{
    return seconds < 1e-3   ? with_unit(1e6 * seconds, " us")
           : seconds < 1    ? with_unit(1e3 * seconds, " ms")
           : seconds < 120  ? with_unit(seconds, " s")
           : seconds < 7200 ? with_unit(seconds / 60, " min")
                            : with_unit(seconds / 3600, " h");
}

static Formatted scaled(double value, double step, const char *const units[5])
{
    int unit = 0;
    for (; value >= step && unit < 4; unit++)
        value /= step;
    return with_unit(value, units[unit]);
}

Formatted format_bytes(double bytes)
{
    return scaled(bytes, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB"});
}

Formatted format_count(double count)
{
    return scaled(count, 1000, (const char *const[]){"", "k", "M", "G", "T"});
}

/* Decodes the character at `text` into `code`. Returns its length, or 0 if it is not UTF-8. */
static size_t decode(char *text, wchar_t *code)
{
    char *in = text, *out = (char *)code;
    size_t left = strnlen(text, 4), room = sizeof *code;
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)converter == -1)
        return 0;
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return *code <= 0x10FFFF ? (size_t)(in - text) : 0;
}

void make_printable(char *text, bool keeps_lines)
{
    while (*text) {
        wchar_t code = (unsigned char)*text;
        const size_t length = code < 0x80 ? 1 : decode(text, &code);
        const bool is_space = code == '\t' || (code == '\n' && keeps_lines);
        if (!length || (code < ' ' && !is_space) || (code >= 0x7F && code < 0xA0))
            *text++ = '?';
        else
            text += length;
    }
}

const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *list = member(object, key);
    return list ? list->child : NULL;
}

double number_at(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(member(object, key));
}

const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(member(object, key));
    return text ? text : "";
}
