/* What the Check programs share. Each program is one file that defines `test_suite`. */
#ifndef STARLING_TESTS_HARNESS_H
#define STARLING_TESTS_HARNESS_H

#include "base/error.h"

#include <check.h>
#include <stddef.h>

Suite *test_suite(void);

/* A suite of the given tests, which end with NULL. */
Suite *suite_of(const char *name, const TTest *const *tests);

/* Writes a file in a folder that is removed when the program ends, and returns its path. */
const char *scratch_bytes(const char *name, const void *bytes, size_t length);
const char *scratch_text(const char *name, const char *text);
const char *scratch_folder(void);

/* The error that the macros below look at. Pass its address to the call. */
extern starling_error failure;

#define assert_ok(call) ck_assert_msg((call) == 0, "%.1500s", failure.message)

/* The call fails with `status` and a message that contains `words`. */
#define assert_fails(call, status, words) assert_failure(call, status, words, __LINE__)
void assert_failure(int returned, int status, const char *words, int line);

#endif
