#include "harness.h"

#include "base/file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PATHS = 4096, TIME_LIMIT_SECONDS = 300 };

starling_error failure;
static char folder[] = "/tmp/starling-test-XXXXXX";

Suite *suite_of(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, TIME_LIMIT_SECONDS);
    for (; *tests; tests++)
        tcase_add_test(group, *tests);
    suite_add_tcase(suite, group);
    return suite;
}

const char *scratch_folder(void)
{
    return folder;
}

const char *scratch_bytes(const char *name, const void *bytes, size_t length)
{
    static char *paths[MOST_PATHS];
    static int count;
    ck_assert_int_lt(count, MOST_PATHS);
    char *path = paths[count++] = path_join(folder, name);
    assert_ok(file_write(path, bytes, length, &failure));
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_bytes(name, text, strlen(text));
}

void assert_failure(int returned, int status, const char *words, int line)
{
    ck_assert_msg(returned == status, "line %d: status %d, not %d: %.1500s", line, returned, status,
                  returned ? failure.message : "");
    ck_assert_msg(strstr(failure.message, words), "line %d: \"%s\" is not in: %.1500s", line, words,
                  failure.message);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

/* Check forks for each test. That is safe because this process starts no OpenMP team and never
 * touches CUDA itself. */
int main(void)
{
    if (!mkdtemp(folder))
        return EXIT_FAILURE;
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
