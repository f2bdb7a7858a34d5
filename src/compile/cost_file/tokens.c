/* The lexer for cost files. */
#include "compile/cost_file/tokens.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static size_t number_length(const char *cursor)
{
    size_t length = 1;
    for (;;) {
        char c = cursor[length];
        bool is_exponent_sign = (c == '+' || c == '-') && strchr("eEpP", cursor[length - 1]);
        size_t letters = text_name_length(cursor + length);
        if (!letters && !is_exponent_sign && !isdigit((unsigned char)c) && c != '.')
            return length;
        length += letters ? letters : 1;
    }
}

static size_t quoted_length(const char *cursor)
{
    size_t length = 1;
    while (cursor[length] && cursor[length] != '\n' && cursor[length] != *cursor)
        length += cursor[length] == '\\' && cursor[length + 1] ? 2 : 1;
    return length + (cursor[length] == *cursor);
}

static size_t space_length(const char *cursor)
{
    if (strncmp(cursor, "//", 2) == 0)
        return strcspn(cursor, "\n");
    if (strncmp(cursor, "/*", 2) == 0) {
        const char *end = strstr(cursor + 2, "*/");
        return end ? (size_t)(end + 2 - cursor) : 0;
    }
    if (strncmp(cursor, "\\\n", 2) == 0 || strncmp(cursor, "\\\r\n", 3) == 0)
        return strcspn(cursor, "\n") + 1;
    return strspn(cursor, " \t\r\f\v");
}

Token token_at(const char *cursor)
{
    if (!*cursor || *cursor == '\n')
        return (Token){*cursor ? TOKEN_NEWLINE : TOKEN_END, cursor, *cursor != 0};
    size_t length = space_length(cursor);
    if (length)
        return (Token){TOKEN_SPACE, cursor, length};
    length = text_name_length(cursor);
    if (length)
        return (Token){TOKEN_NAME, cursor, length};
    if (isdigit((unsigned char)*cursor) || (*cursor == '.' && isdigit((unsigned char)cursor[1])))
        return (Token){TOKEN_NUMBER, cursor, number_length(cursor)};
    if (*cursor == '"' || *cursor == '\'')
        return (Token){TOKEN_QUOTED, cursor, quoted_length(cursor)};
    bool is_pair = strncmp(cursor, "->", 2) == 0 || strncmp(cursor, "##", 2) == 0 ||
                   strncmp(cursor, "/*", 2) == 0;
    return (Token){TOKEN_SYMBOL, cursor, is_pair ? 2 : 1};
}

Token token_after(Token token)
{
    /* A comment that is never closed takes the rest of the text. */
    const bool is_open = token.kind == TOKEN_SYMBOL && token_is(token, "/*");
    return token_at(token.start + (is_open ? strlen(token.start) : token.length));
}

Token token_next_code(Token token, bool in_line)
{
    do
        token = token_after(token);
    while (token.kind == TOKEN_SPACE || (token.kind == TOKEN_NEWLINE && !in_line));
    return token;
}

bool token_equals(Token a, Token b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

bool token_is(Token token, const char *text)
{
    return token_equals(token, (Token){.start = text, .length = strlen(text)});
}

bool token_in(Token token, const char *list)
{
    const char *end = list + strlen(list);
    for (const char *word = list;
         token.length && (word = memmem(word, (size_t)(end - word), token.start, token.length));
         word++)
        if ((word == list || word[-1] == ' ') && strcspn(word, " ") == token.length)
            return true;
    return false;
}
