#include "eval/calls/output.h"

#include "base/number.h"

#include <string.h>

enum { QUOTED_BYTES = 360 };

static const char SPACES[] = " \t\r\n\f\v", DIVIDERS[] = " \t\r\n\f\v=[]()";

/* Cuts the last word off the text that ends at `*end`. It is empty if there is none. */
static char *cut_last_word(const char *text, char **end)
{
    while (*end > text && (strchr(DIVIDERS, (*end)[-1]) || strchr(",;", (*end)[-1])))
        --*end;
    **end = 0;
    char *word = *end;
    while (word > text && !strchr(DIVIDERS, word[-1]))
        word--;
    *end = word - (word > text);
    const size_t name = text_name_length(word);
    return name && word[name] == ':' ? word + name + 1 : word;
}

static bool read_number(char *word, double *value)
{
    char *end = NULL;
    *value = number_parse(word, &end);
    if (end > word && (*end == 'D' || *end == 'd')) {
        *end = 'e';
        *value = number_parse(word, &end);
    }
    return end > word && !*end;
}

static bool read_joined(char *word, int count, double *values)
{
    for (int i = 0; i < count; i++)
        if (!word || !read_number(strsep(&word, ",;"), &values[i]))
            return false;
    return !word;
}

/* Whether the line of `word` has a comma before it, as in the two numbers "1,5 2,5". */
static bool follows_comma(const char *text, const char *word)
{
    while (word > text && word[-1] != '\n' && word[-1] != ',')
        word--;
    return word > text && word[-1] == ',';
}

bool output_read_numbers(char *printed, int count, double *values)
{
    char *end = printed + strlen(printed);
    for (int i = count - 1; i >= 0; i--) {
        const bool is_spent = end == printed && i < count - 1;
        char *word = is_spent ? NULL : cut_last_word(printed, &end);
        if (word && i == count - 1 && strpbrk(word, ",;"))
            return !follows_comma(printed, word) && read_joined(word, count, values);
        if (!word || !read_number(word, &values[i]))
            return false;
    }
    return true;
}

void output_quote(const char *printed, Text *text)
{
    size_t length = strlen(printed);
    while (length && strchr(SPACES, printed[length - 1]))
        length--;
    const size_t first = length > QUOTED_BYTES ? length - QUOTED_BYTES : 0;
    text_add(text, first ? "\"..." : "\"");
    for (const char *c = printed + first; c < printed + length; c++)
        if (*c == '\n')
            text_add(text, " | ");
        else if (*c != '\r')
            text_add_bytes(text, c, 1);
    text_add(text, "\"");
}
