#include "base/unicode.h"

#include <stdint.h>
#include <string.h>

enum { REPLACEMENT = 0xFFFD };

static void add_character(Text *text, uint32_t code)
{
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    unsigned char bytes[4];
    for (int i = extra; i > 0; i--, code >>= 6)
        bytes[i] = (unsigned char)(0x80 | (code & 0x3F));
    bytes[0] = (unsigned char)(lead[extra] | code);
    text_add_bytes(text, bytes, (size_t)extra + 1);
}

/* The bytes of the UTF-8 character there, or 0 if there is none. The text ends in a NUL. */
static size_t character_length(const unsigned char *bytes)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = *bytes;
    if (code < 0xC0 || code > 0xF4)
        return code < 0x80;
    const size_t extra = 1 + (code >= 0xE0) + (code >= 0xF0);
    code &= 0x3FU >> extra;
    for (size_t i = 1; i <= extra; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    return code < least[extra] || code > 0x10FFFF || (code & 0xFFF800) == 0xD800 ? 0 : extra + 1;
}

static bool is_utf8(const unsigned char *bytes, size_t length)
{
    size_t step = 1;
    for (size_t i = 0; i < length && step; i += step)
        step = character_length(bytes + i);
    return step;
}

bool unicode_is_valid(const char *text)
{
    return is_utf8((const unsigned char *)text, strlen(text));
}

void unicode_replace_invalid(char *text)
{
    for (unsigned char *c = (unsigned char *)text; *c; c += character_length(c))
        if (!character_length(c))
            *c = '?';
}

void unicode_make_printable(char *text)
{
    unicode_replace_invalid(text);
    for (unsigned char *c = (unsigned char *)text; *c; c++) {
        if (*c == 0xC2 && c[1] < 0xA0)
            c[0] = c[1] = '?';
        else if ((*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7F)
            *c = *c == '\r' ? ' ' : '?';
    }
}

static void add_windows_1252(Text *text, const unsigned char *bytes, size_t length)
{
    /* The only bytes that differ from their code points. */
    static const uint16_t from_0x80[32] = {
        0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD, 0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};
    for (size_t i = 0; i < length; i++)
        add_character(text, (bytes[i] & 0xE0) == 0x80 ? from_0x80[bytes[i] - 0x80] : bytes[i]);
}

static uint32_t unit_at(const unsigned char *bytes, bool big_endian)
{
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

static void add_utf16(Text *text, const unsigned char *bytes, size_t length, bool big_endian)
{
    for (size_t i = unit_at(bytes, big_endian) == 0xFEFF ? 2 : 0; i + 2 <= length; i += 2) {
        uint32_t code = unit_at(bytes + i, big_endian);
        uint32_t next = i + 4 <= length ? unit_at(bytes + i + 2, big_endian) : 0;
        if ((code & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            i += 2;
        } else if ((code & 0xF800) == 0xD800) {
            code = REPLACEMENT;
        }
        add_character(text, code);
    }
}

int unicode_normalise(Text *content, const char *path, starling_error *error)
{
    TRY(text_status(content, error));
    const unsigned char *bytes = (const unsigned char *)text_string(content);
    size_t length = content->length;
    bool big = length >= 2 && (unit_at(bytes, true) == 0xFEFF || (!bytes[0] && bytes[1]));
    bool little = length >= 2 && (unit_at(bytes, false) == 0xFEFF || (bytes[0] && !bytes[1]));
    size_t mark = length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;

    Text result = {0};
    text_add(&result, "");
    if (big || little)
        add_utf16(&result, bytes, length, big);
    else if (is_utf8(bytes + mark, length - mark))
        text_add_bytes(&result, bytes + mark, length - mark);
    else
        add_windows_1252(&result, bytes + mark, length - mark);

    int status = text_status(&result, error);
    if (!status && strlen(text_string(&result)) != result.length)
        status = BAD_INPUT(error, "%s: holds NUL characters, so it is not text. Save it as UTF-8.",
                           path);
    if (!status && (big || little) && length % 2)
        status = BAD_INPUT(error, "%s: ends in the middle of a UTF-16 character", path);
    if (status) {
        text_free(&result);
        return status;
    }
    text_free(content);
    *content = result;
    return 0;
}
