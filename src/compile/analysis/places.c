#include "compile/analysis/places.h"

#include <stdlib.h>
#include <string.h>

Place place_of(const char *code, const char *at)
{
    Place place = {"", 1};
    for (const char *end; (end = memchr(code, '\n', (size_t)(at - code))); code = end + 1) {
        char *rest = NULL;
        const long line = strncmp(code, "#line ", 6) == 0 ? strtol(code + 6, &rest, 10) : 0;
        place.line = line ? line : place.line + 1;
        place.file = line && strncmp(rest, " \"", 2) == 0 ? rest + 2 : place.file;
    }
    return place;
}

/* The directive has some bytes of the path as three octal digits. */
void place_add(Place place, Text *text)
{
    for (const char *c = place.file; *c && *c != '"' && *c != '\n'; c++) {
        const bool is_escape = *c == '\\' && strspn(c + 1, "01234567") >= 3;
        const int byte = is_escape ? (c[1] - '0') * 64 + (c[2] - '0') * 8 + c[3] - '0' : *c;
        text_format(text, "%c", byte >= 0 && byte < ' ' ? '?' : byte);
        c += is_escape ? 3 : 0;
    }
    text_format(text, ":%ld", place.line);
}

bool place_is_in_file(Place place)
{
    static const char GENERATED[] = "generated from the job";
    return *place.file && strncmp(place.file, GENERATED, strlen(GENERATED)) != 0;
}
