/* The growing string, and the search for a misspelt name by edit distance. */
#include "base/text.h"

#include "base/list.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_COMPARED = 64, MOST_LISTED = 24 };

static bool reserve(Text *text, size_t extra)
{
    text->failed = text->failed || !list_reserve(&text->data, &text->capacity,
                                                 (int64_t)(text->length + extra) + 1, 1);
    return !text->failed;
}

void text_add_bytes(Text *text, const void *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)larger(number_vformat(NULL, 0, format, arguments), 0);
    va_end(arguments);
    if (!reserve(text, length))
        return;
    va_start(arguments, format);
    number_vformat(text->data + text->length, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

void text_add_new_lines(Text *text, const Text *lines)
{
    text->failed |= lines->failed;
    if (lines->length && !strstr(text_string(text), lines->data))
        text_format(text, "%s%s", lines->data, lines->data[lines->length - 1] == '\n' ? "" : "\n");
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

int text_status(const Text *text, starling_error *error)
{
    return text->failed ? NO_MEMORY(error) : 0;
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

static bool same_letter(char a, char b)
{
    return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* Edit distance without regard to case; swapping two neighbours is one edit. */
static int distance(const char *a, int a_length, const char *b, int b_length)
{
    unsigned char table[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i && j) {
                best = smaller(table[i - 1][j], table[i][j - 1]) + 1;
                best = smaller(best, table[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, table[i - 2][j - 2] + 1);
            table[i][j] = (unsigned char)best;
        }
    }
    return table[a_length][b_length];
}

/* The candidate that `word` is most likely a misspelling of, or NULL if none is close. */
static const char *find_nearest(const char *word, const char *const *candidates, int count)
{
    int length = (int)strnlen(word, LONGEST_COMPARED);
    const char *nearest = NULL;
    int limit = (length + 1) / 3 + 1;
    for (int i = 0; i < count; i++) {
        int other = (int)strnlen(candidates[i], LONGEST_COMPARED);
        int edits = distance(word, length, candidates[i], other);
        int shared = (int)smaller(length, other);
        if (edits > 1 && shared >= 3 && strncmp(word, candidates[i], (size_t)shared) == 0)
            edits = 1;
        if (edits < limit) {
            limit = edits;
            nearest = candidates[i];
        }
    }
    return nearest;
}

void text_suggest(Text *text, const char *word, const char *heading, const char *const *candidates,
                  int count)
{
    const char *nearest = find_nearest(word, candidates, count);
    if (nearest) {
        text_format(text, "Did you mean \"%s\"?", nearest);
        return;
    }
    text_format(text, "%s: %s", heading, count ? "" : "none");
    for (int i = 0; i < count && i < MOST_LISTED; i++)
        text_format(text, "%s%s", i ? ", " : "", candidates[i]);
    text_add(text, count > MOST_LISTED ? ", ..." : ".");
}

size_t text_name_length(const char *cursor)
{
    if (*cursor >= '0' && *cursor <= '9')
        return 0;
    return strspn(cursor, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

bool text_is_name(const char *word)
{
    return *word && word[text_name_length(word)] == '\0';
}
