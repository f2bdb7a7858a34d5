/* Parses decimal numbers. Up to 19 digits with a small exponent are converted exactly in integers,
 * and the rest go to strtod. */
#include "data/text/decimal.h"

#include "base/number.h"

#include <endian.h>
#include <stdbool.h>
#include <string.h>

enum {
    EXACT_DIGITS = 19, /* fit in 64 bits */
    EXACT_POWER_OF_TEN = 22,
    EXACT_POWER_OF_FIVE = 27
};

__extension__ typedef unsigned __int128 Wide;

static const uint64_t powers_of_five[EXACT_POWER_OF_FIVE + 1] = {1,
                                                                 5,
                                                                 25,
                                                                 125,
                                                                 625,
                                                                 3125,
                                                                 15625,
                                                                 78125,
                                                                 390625,
                                                                 1953125,
                                                                 9765625,
                                                                 48828125,
                                                                 244140625,
                                                                 1220703125,
                                                                 6103515625,
                                                                 30517578125,
                                                                 152587890625,
                                                                 762939453125,
                                                                 3814697265625,
                                                                 19073486328125,
                                                                 95367431640625,
                                                                 476837158203125,
                                                                 2384185791015625,
                                                                 11920928955078125,
                                                                 59604644775390625,
                                                                 298023223876953125,
                                                                 1490116119384765625,
                                                                 7450580596923828125};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* digits * 10^exponent with a single rounding, since 10^n is 5^n times a power of two. */
static double scale_exactly(uint64_t digits, int exponent)
{
    int size = exponent < 0 ? -exponent : exponent;
    uint64_t five = powers_of_five[size];
    if (!digits)
        return 0;
    if (digits < UINT64_C(1) << 53 && size <= EXACT_POWER_OF_TEN) {
        double ten = (double)(int64_t)five * power_of_two(size), whole = (double)(int64_t)digits;
        return exponent < 0 ? whole / ten : whole * ten;
    }
    if (exponent >= 0)
        return (double)((Wide)digits * five) * power_of_two(exponent);
    /* The quotient has 62 or 63 bits, so its last bit can stand for the remainder in rounding. */
    int up = __builtin_clzll(digits) + 62, down = __builtin_clzll(five);
    Wide dividend = (Wide)digits << up;
    uint64_t divisor = five << down, quotient = (uint64_t)(dividend / divisor);
    quotient |= (Wide)quotient * divisor != dividend;
    return (double)(int64_t)quotient * power_of_two(exponent + down - up);
}

static double parse_with_strtod(const char *start, const char *end)
{
    char text[LONGEST_NUMBER + 1];
    int length = 0;
    for (const char *c = start; c < end; c++)
        text[length++] = (char)(*c == ',' ? '.' : (*c | 0x20) == 'd' ? 'e' : *c);
    text[length] = '\0';
    return number_parse(text, NULL);
}

/* Converts eight digits at once, by joining neighbours into pairs, fours and the whole. */
static inline bool take_eight_digits(const char *text, uint64_t *digits)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030;
    if ((word | (word + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    *digits = *digits * 100000000 + ((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
    return true;
}

static inline const char *take_digits(const char *cursor, const char *end, uint64_t *digits)
{
    uint64_t value = *digits;
    while (end - cursor >= 8 && take_eight_digits(cursor, &value))
        cursor += 8;
    for (; cursor < end && is_digit(*cursor); cursor++)
        value = value * 10 + (uint64_t)(*cursor - '0');
    *digits = value;
    return cursor;
}

/* Returns `start` if no exponent is there. Fortran writes D for E. */
static const char *take_exponent(const char *start, const char *end, int *exponent)
{
    if (end - start < 2 || ((*start | 0x20) != 'e' && (*start | 0x20) != 'd'))
        return start;
    bool negative = start[1] == '-';
    const char *first = start + 1 + (negative | (start[1] == '+')), *cursor = first;
    int64_t size = 0;
    for (; cursor < end && is_digit(*cursor); cursor++)
        size = smaller(size * 10 + (*cursor - '0'), 99999);
    *exponent = (int)size * (1 - 2 * negative);
    return cursor > first ? cursor : start;
}

static int64_t leading_zeros(const char *cursor, const char *end)
{
    int64_t zeros = 0;
    for (; cursor < end && (*cursor == '0' || *cursor == '.' || *cursor == ','); cursor++)
        zeros += *cursor == '0';
    return zeros;
}

Spelling decimal_scan(const char **text, const char *end, char delimiter, char mark, double *value)
{
    const char *start = *text;
    if (start == end)
        return SPELLING_NONE;
    bool negative = *start == '-';
    start += negative | (*start == '+');
    uint64_t digits = 0;
    const char *cursor = take_digits(start, end, &digits);
    int64_t before = cursor - start, after = 0;
    char seen = 0;
    if (cursor < end && (*cursor == '.' || (*cursor == ',' && delimiter != ','))) {
        seen = *cursor;
        cursor = take_digits(cursor + 1, end, &digits);
        after = cursor - start - before - 1;
    }
    int exponent = 0;
    const char *stop = take_exponent(cursor, end, &exponent);
    if (!(before + after) || (seen == ',' && !after) || stop - *text > LONGEST_NUMBER)
        return SPELLING_NONE;
    *text = stop;

    bool maybe = after == 3 && before >= 1 && before <= 3 && *start != '0' && cursor == stop;
    if (!maybe || !mark || mark == seen)
        exponent -= (int)after;
    bool fits = before + after <= EXACT_DIGITS ||
                before + after - leading_zeros(start, cursor) <= EXACT_DIGITS;
    double size = fits && exponent >= -EXACT_POWER_OF_FIVE && exponent <= EXACT_POWER_OF_FIVE
                      ? scale_exactly(digits, exponent)
                      : parse_with_strtod(start, stop);
    *value = __builtin_copysign(size, -(int)negative);
    if (seen == '.')
        return maybe ? SPELLING_MAYBE_POINT : SPELLING_POINT;
    if (seen == ',')
        return maybe ? SPELLING_MAYBE_COMMA : SPELLING_COMMA;
    return SPELLING_WHOLE;
}

static Spelling parse_plain(const char *start, const char *end, char mark, double *value)
{
    Spelling spelling = decimal_scan(&start, end, 0, mark, value);
    return start == end ? spelling : SPELLING_NONE;
}

/* Rewrites typographic characters, in UTF-8 or Windows-1252, as ASCII. Spaces that do not break
 * become '_': they may group digits, which a plain space may not, as it could be a delimiter. */
static bool to_ascii(const char *cursor, const char *end, char *out)
{
    static const struct {
        const char *bytes;
        char ascii;
    } replacements[] = {{"\xC2\xA0", '_'},      {"\xA0", '_'},         {"\xE2\x80\xAF", '_'},
                        {"\xE2\x80\x89", '_'},  {"\xE2\x88\x92", '-'}, {"\xE2\x80\x93", '-'},
                        {"\xE2\x80\x99", '\''}, {"\x96", '-'},         {"\x92", '\''}};
    while (cursor < end) {
        if (*cursor == '_' || !*cursor)
            return false;
        char ascii = *cursor;
        size_t length = 1;
        for (int i = 0; (ascii & 0x80) && i < COUNT_OF(replacements); i++) {
            size_t size = strlen(replacements[i].bytes);
            if (size <= (size_t)(end - cursor) && !memcmp(cursor, replacements[i].bytes, size)) {
                ascii = replacements[i].ascii;
                length = size;
            }
        }
        *out++ = ascii;
        cursor += length;
    }
    *out = '\0';
    return true;
}

/* Removes the separators from well-formed groups of three, and returns the separator or 0. */
static char remove_groups(char *text)
{
    text += *text == '-' || *text == '+';
    size_t lead = strspn(text, "0123456789");
    char *out = text + lead, *cursor = out, separator = *cursor;
    if (lead < 1 || lead > 3 || *text == '0' || !separator || !strchr(".,'_", separator))
        return 0;
    for (; *cursor == separator; cursor += 4, out += 3) {
        if (strspn(cursor + 1, "0123456789") != 3)
            return 0;
        memmove(out, cursor + 1, 3);
    }
    memmove(out, cursor, strlen(cursor) + 1);
    return separator;
}

static Spelling parse_formatted(const char *start, const char *end, char mark, double *value)
{
    char buffer[LONGEST_NUMBER + 1];
    if (!to_ascii(start, end, buffer))
        return SPELLING_NONE;
    char *text = buffer + strspn(buffer, " _");
    size_t length = strlen(text);
    while (length && (text[length - 1] == ' ' || text[length - 1] == '_'))
        text[--length] = '\0';
    Spelling spelling = parse_plain(text, text + length, mark, value);
    if (spelling != SPELLING_NONE)
        return spelling;

    char separator = remove_groups(text);
    if (!separator)
        return SPELLING_NONE;
    spelling = parse_plain(text, text + strlen(text), mark, value);
    if (spelling == SPELLING_NONE || (separator != '.' && separator != ','))
        return spelling;
    return separator == ',' ? SPELLING_GROUPED_POINT : SPELLING_GROUPED_COMMA;
}

Spelling decimal_parse(const char *start, const char *end, char mark, double *value)
{
    if (end - start > LONGEST_NUMBER)
        return SPELLING_NONE;
    Spelling spelling = parse_plain(start, end, mark, value);
    return spelling != SPELLING_NONE ? spelling : parse_formatted(start, end, mark, value);
}

bool decimal_whole_digits(const char *start, const char *end, char *digits)
{
    double value;
    const Spelling spelling = decimal_parse(start, end, 0, &value);
    if (spelling >= SPELLING_MAYBE_POINT || !to_ascii(start, end, digits))
        return false;
    if (spelling == SPELLING_GROUPED_POINT || spelling == SPELLING_GROUPED_COMMA ||
        strpbrk(digits, "'_"))
        remove_groups(digits);
    char *rest = digits + strspn(digits, "+-0123456789");
    const bool is_whole =
        !*rest || ((*rest == '.' || *rest == ',') && !rest[1 + strspn(rest + 1, "0")]);
    *rest = '\0';
    return is_whole;
}
