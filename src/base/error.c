/* Formats error messages. Nothing here allocates, so it works when memory has run out. */
#include "base/error.h"

#include "base/number.h"
#include "base/unicode.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(starling_error *error, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    number_vformat(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    unicode_make_printable(error->message);
    error->status = status;
}

int error_prefix(starling_error *error, const char *format, ...)
{
    starling_error old = *error;
    va_list arguments;
    va_start(arguments, format);
    number_vformat(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%s", old.message);
    unicode_make_printable(error->message);
    return error->status;
}
