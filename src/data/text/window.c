/* Moves a window through a text file, converting UTF-16 and dropping byte-order marks. */
#include "data/text/window.h"

#include "base/list.h"
#include "base/number.h"
#include "data/text/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DOS_END_OF_FILE = 0x1A, HOLE_BYTES = 8 };

/* Leaves room for the line end that a last line may lack, and for a NUL. */
static int reserve(Window *window, int64_t extra, starling_error *error)
{
    return list_reserve(&window->text, &window->capacity, window->filled + extra + 2, 1)
               ? 0
               : NO_MEMORY(error);
}

/* Converts the `bytes` that were just read. */
static int keep_as_utf8(Window *window, int64_t bytes, starling_error *error)
{
    Text text = {0};
    int status = unicode_decode(&text, window->input->encoding, window->text + window->filled,
                                (size_t)bytes, window->input->path, error);
    if (!status)
        status = reserve(window, (int64_t)text.length, error);
    if (!status) {
        memcpy(window->text + window->filled, text_string(&text), text.length);
        window->filled += (int64_t)text.length;
    }
    text_free(&text);
    return status;
}

static void drop(Window *window, int64_t bytes)
{
    window->filled -= bytes;
    if (bytes)
        memmove(window->text, window->text + bytes, (size_t)window->filled);
}

static int64_t whole_lines(const Window *window)
{
    int64_t length = window->filled;
    /* A final CR may be the first half of a CRLF. */
    length -= length && window->text[length - 1] == '\r';
    while (length && window->text[length - 1] != '\n' && window->text[length - 1] != '\r')
        length--;
    return length;
}

/* A copy or write that broke off leaves zeros, which could hide whole rows in one unused cell. */
static int check_for_holes(const Window *window, int64_t bytes, starling_error *error)
{
    static const char hole[HOLE_BYTES];
    const char *text = window->text + window->filled, *zero = memchr(text, 0, (size_t)bytes);
    zero = zero ? memmem(zero, (size_t)(text + bytes - zero), hole, sizeof hole) : NULL;
    if (!zero)
        return 0;
    return BAD_INPUT(error,
                     "%s: is damaged: it has zeros in place of text from byte %" PRId64
                     ". Copy or save it again.",
                     window->input->path, window->offset + (zero - text));
}

int window_advance(Window *window, int64_t consumed, int64_t bytes, starling_error *error)
{
    const Input *input = window->input;
    drop(window, consumed);
    bytes = smaller(round_up(bytes, 2), input->size - window->offset);
    TRY(reserve(window, bytes, error));
    TRY(input_read(input, window->offset, bytes, window->text + window->filled, error));
    TRY(check_for_holes(window, bytes, error));
    if (input->encoding == ENCODING_8_BIT)
        window->filled += bytes;
    else
        TRY(keep_as_utf8(window, bytes, error));
    int64_t spellings_seen = 0;
    while (!window->offset && window->filled >= spellings_seen + 3 &&
           !memcmp(window->text + spellings_seen, "\xEF\xBB\xBF", 3))
        spellings_seen += 3;
    drop(window, spellings_seen);

    window->offset += bytes;
    window->last = window->offset == input->size;
    if (window->last) {
        window->filled -= window->filled && window->text[window->filled - 1] == DOS_END_OF_FILE;
        window->lacks_line_end = window->filled && !ends_line(window->text[window->filled - 1]);
        window->text[window->filled++] = '\n';
    }
    window->text[window->filled] = '\0';
    window->length = whole_lines(window);
    return 0;
}

void window_free(Window *window)
{
    free(window->text);
    *window = (Window){0};
}
