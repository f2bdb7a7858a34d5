/* Moves a window through a text file: inflates it, converts UTF-16, and drops byte-order marks and
 * the lines that are not wanted. */
#include "data/text/window.h"

#include "base/list.h"
#include "base/number.h"
#include "data/text/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DOS_END_OF_FILE = 0x1A, HOLE_BYTES = 8, STEP_BYTES = 256 * 1024 };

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

/* Reads up to `*bytes` to the end of the text, and sets it to the number that there were. */
static int read_bytes(Window *window, int64_t *bytes, starling_error *error)
{
    const Input *input = window->input;
    const int64_t wanted = round_up(*bytes, 2);
    *bytes = input->is_gzipped ? wanted : smaller(wanted, input->size - window->offset);
    TRY(reserve(window, *bytes, error));
    char *destination = window->text + window->filled;
    if (!input->is_gzipped) {
        window->last = window->offset + *bytes == input->size;
        return input_read(input, window->offset, *bytes, destination, error);
    }
    if (!window->gzip)
        TRY(gzip_open(input, &window->gzip, error));
    TRY(gzip_read(window->gzip, wanted, destination, bytes, error));
    window->last = *bytes < wanted;
    return 0;
}

static int read_text(Window *window, int64_t bytes, starling_error *error)
{
    const int64_t before = window->filled;
    TRY(read_bytes(window, &bytes, error));
    TRY(check_for_holes(window, bytes, error));
    if (window->input->encoding == ENCODING_8_BIT)
        window->filled += bytes;
    else
        TRY(keep_as_utf8(window, bytes, error));
    int64_t marks = 0;
    while (!window->offset && window->filled >= marks + 3 &&
           !memcmp(window->text + marks, "\xEF\xBB\xBF", 3))
        marks += 3;
    drop(window, marks);
    if (window->last && window->filled > before &&
        window->text[window->filled - 1] == DOS_END_OF_FILE)
        window->filled--;
    window->offset += bytes;
    window->decoded += window->filled - before;
    return 0;
}

/* Counts line ends from byte `at` of the text until there have been `wanted`. Returns the place
 * after the last of them, or the end of the text. */
static int64_t pass_lines(Window *window, int64_t at, int64_t wanted)
{
    for (; at < window->filled; window->previous = window->text[at++]) {
        const char c = window->text[at];
        if (c == '\n' && window->previous == '\r')
            continue;
        if (window->line_ends >= wanted)
            break;
        window->line_ends += ends_line(c);
    }
    return at;
}

static int refuse_line(const Window *window, const char *key, int64_t line, int64_t lines,
                       starling_error *error)
{
    return BAD_INPUT(error, "%s: \"%s\" is %" PRId64 ", but the file ends on line %" PRId64,
                     window->input->path, key, line, lines);
}

/* Keeps only the wanted lines of the text that is new from byte `at`. */
static int keep_lines(Window *window, int64_t at, starling_error *error)
{
    const LineRange lines = window->lines;
    if (!window->has_begun) {
        drop(window, pass_lines(window, 0, lines.first - 1));
        window->has_begun = window->filled > 0;
        if (!window->has_begun && window->last && lines.first > 1)
            return refuse_line(window, "first_line", lines.first,
                               window->line_ends + !ends_line(window->previous), error);
    }
    if (!lines.last)
        return 0;
    window->filled = pass_lines(window, at, lines.last);
    const int64_t seen = window->line_ends + !ends_line(window->previous);
    window->last |= window->line_ends == lines.last;
    return window->last && seen < lines.last
               ? refuse_line(window, "last_line", lines.last, seen, error)
               : 0;
}

int window_advance(Window *window, int64_t consumed, int64_t bytes, starling_error *error)
{
    drop(window, consumed);
    const int64_t before = window->filled;
    do {
        TRY(input_check_stop(window->input, error));
        TRY(read_text(window, bytes, error));
        if (window->lines.first || window->lines.last)
            TRY(keep_lines(window, before, error));
    } while (window->filled == before && !window->last);
    if (window->last) {
        window->lacks_line_end = window->filled && !ends_line(window->text[window->filled - 1]);
        window->text[window->filled++] = '\n';
    }
    window->text[window->filled] = '\0';
    window->length = whole_lines(window);
    return 0;
}

double window_estimate_bytes(const Window *window)
{
    const int64_t consumed = window->gzip ? gzip_consumed(window->gzip) : window->offset;
    return (double)window->filled +
           (double)(window->input->size - consumed) * (double)window->decoded / (double)consumed;
}

int window_finish(Window *window, starling_error *error)
{
    window->filled = window->length = 0;
    for (int64_t bytes = STEP_BYTES; window->gzip && bytes == STEP_BYTES;)
        TRY(read_bytes(window, &bytes, error));
    return 0;
}

void window_free(Window *window)
{
    gzip_close(window->gzip);
    free(window->text);
    *window = (Window){0};
}

int line_reader_next(LineReader *reader, starling_error *error)
{
    Window *window = &reader->window;
    int64_t position = reader->end ? reader->end - window->text : 0;
    reader->line = reader->end ? reader->line + 1 : larger(window->lines.first, 1);
    for (; position == window->length; position = 0) {
        reader->text = NULL;
        if (window->last || window->filled - position > 2 * (int64_t)LONGEST_RECORD)
            return 0;
        TRY(window_advance(window, position, larger(STEP_BYTES, window->filled - position), error));
    }
    reader->text = window->text + position;
    reader->end = record_next_line(reader->text, window->text + window->length);
    return 0;
}
