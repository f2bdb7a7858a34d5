/* Parsing and formatting numbers in the "C" locale. */
#include "base/number.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t plain_locale;

static void create_locale(void)
{
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t number_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locale);
    return plain_locale;
}

double number_parse(const char *text, char **end)
{
    return strtod_l(text, end, number_locale());
}

int number_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    locale_t previous = uselocale(number_locale());
    int length = vsnprintf(buffer, size, format, arguments);
    uselocale(previous);
    return length;
}

__attribute__((format(printf, 1, 2))) static NumberText formatted(const char *format, ...)
{
    NumberText result;
    va_list arguments;
    va_start(arguments, format);
    number_vformat(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

NumberText number_text(double value)
{
    for (int digits = 15; digits < 17; digits++) {
        NumberText result = formatted("%.*g", digits, value);
        if (number_parse(result.text, NULL) == value)
            return result;
    }
    return formatted("%.17g", value);
}

NumberDigits number_digits(double value, int most)
{
    const NumberText printed = formatted("%#.*e", most - 1, fabs(value));
    NumberDigits digits = {most, (int)number_parse(printed.text + most + 2, NULL)};
    if (number_parse(printed.text, NULL) != fabs(value))
        digits.count++;
    else
        while (printed.text[digits.count] == '0')
            digits.count--;
    return digits;
}

NumberText number_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    int unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return formatted("%.4g %s", size, units[unit]);
}
