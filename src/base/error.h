/* Filling in a starling_error. Inside the library `error` is never NULL. */
#ifndef STARLING_BASE_ERROR_H
#define STARLING_BASE_ERROR_H

#include <starling/starling.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Sets `error` to `status` and a formatted message, made safe to print. Prefer FAIL, which also
 * gives the status to return. */
void error_set(starling_error *error, int status, const char *format, ...) PRINTF_LIKE(3);

/* Puts the formatted text in front of the message in `error`, and returns its status. Call it to
 * say where a callee's failure arose. */
int error_prefix(starling_error *error, const char *format, ...) PRINTF_LIKE(2);

/* These set `error` and give the status. They are macros so that the static analyser sees that a
 * failure is never zero. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (status))
#define BAD_INPUT(error, ...) FAIL(error, STARLING_BAD_INPUT, __VA_ARGS__)
#define NO_MEMORY(error) FAIL(error, STARLING_NO_RESOURCE, "out of host memory")

/* Returns a failed call's status. Only for functions that hold nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried_status = (call);                                                                 \
        if (tried_status)                                                                          \
            return tried_status;                                                                   \
    } while (0)

#endif
