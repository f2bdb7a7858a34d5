/* Text encodings. iconv does the decoding. UTF-8 is validated here, since every error message is
 * checked, and that must work when no memory is left for a converter. */
#include "base/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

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

Encoding unicode_detect(const void *start, size_t length)
{
    const unsigned char *bytes = start;
    if (length >= 2 && ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] && !bytes[1])))
        return ENCODING_UTF16_LITTLE;
    if (length >= 2 && ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (!bytes[0] && bytes[1])))
        return ENCODING_UTF16_BIG;
    return ENCODING_8_BIT;
}

/* Appends the bytes as UTF-8. A unit that iconv rejects becomes U+FFFD: a lone surrogate, or one of
 * the five bytes that Windows-1252 leaves undefined. */
static int convert(Text *text, Encoding encoding, char *bytes, size_t length, starling_error *error)
{
    static const char *const NAMES[] = {"CP1252", "UTF-16LE", "UTF-16BE"};
    const size_t unit = encoding == ENCODING_8_BIT ? 1 : 2;
    iconv_t converter = iconv_open("UTF-8", NAMES[encoding]);
    if ((intptr_t)converter == -1)
        return FAIL(error, STARLING_NO_RESOURCE, "iconv cannot read %s text: %s", NAMES[encoding],
                    strerror(errno));
    while (length >= unit) {
        char block[16384], *end = block;
        size_t room = sizeof block;
        const bool is_rejected =
            iconv(converter, &bytes, &length, &end, &room) == (size_t)-1 && errno != E2BIG;
        text_add_bytes(text, block, (size_t)(end - block));
        if (is_rejected && length >= unit) {
            text_add(text, "\uFFFD");
            bytes += unit;
            length -= unit;
        }
    }
    iconv_close(converter);
    return 0;
}

int unicode_decode(Text *text, Encoding encoding, const char *bytes, size_t length,
                   const char *path, starling_error *error)
{
    const size_t start = text->length;
    text_add(text, "");
    if (encoding == ENCODING_8_BIT && is_utf8((const unsigned char *)bytes, length))
        text_add_bytes(text, bytes, length);
    else
        TRY(convert(text, encoding, (char *)bytes, length, error));
    TRY(text_status(text, error));
    if (start + strlen(text->data + start) != text->length)
        return BAD_INPUT(error, "%s: holds NUL characters, so it is not text. Save it as UTF-8.",
                         path);
    if (encoding != ENCODING_8_BIT && length % 2)
        return BAD_INPUT(error, "%s: ends in the middle of a UTF-16 character", path);
    return 0;
}

int unicode_normalise(Text *content, const char *path, starling_error *error)
{
    static const char *const MARKS[] = {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"};
    TRY(text_status(content, error));
    Text saved = *content;
    const char *bytes = text_string(&saved);
    const Encoding encoding = unicode_detect(bytes, saved.length);
    const size_t mark = strlen(MARKS[encoding]);
    const size_t skipped = strncmp(bytes, MARKS[encoding], mark) == 0 ? mark : 0;
    *content = (Text){0};
    const int status =
        unicode_decode(content, encoding, bytes + skipped, saved.length - skipped, path, error);
    text_free(&saved);
    return status;
}
