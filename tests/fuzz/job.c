/* The input is a job, and after a NUL the content of cost.c. It passes through all of `starling
 * check` but the compilers, and if it is small through a few iterations. */
#include "fuzz.h"

#include "base/unicode.h"
#include "compile/compile.h"
#include "job/job.h"

#include <string.h>

enum { MOST_SEARCHED_COORDINATES = 1024, MOST_CHECKED_COORDINATES = 4096 };

/* The linker puts this in the place of compile(). */
int __wrap_compile(const GeneratedSource *generated, Target target, Text *binary,
                   starling_error *error)
{
    (void)binary;
    Text source = {0};
    const int status = source_assemble(generated, target, &source, error);
    text_free(&source);
    return status;
}

/* A job may rightly name any file, so those that could name one outside the folder are not run. */
static bool names_outside(const char *text)
{
    return strstr(text, "..") || strstr(text, "\"/");
}

static bool reaches_out(const cJSON *node)
{
    const char *text = cJSON_GetStringValue(node);
    bool reaches = text && (*text == '/' || names_outside(text));
    for (node = node->child; node && !reaches; node = node->next)
        reaches = reaches_out(node);
    return reaches;
}

static bool write_code(const uint8_t *bytes, size_t length)
{
    Text code = {0};
    text_add_bytes(&code, bytes, length);
    unicode_normalise(&code, "cost.c", &failure);
    const bool stays_in = !names_outside(code.data);
    fuzz_write("cost.c", bytes, stays_in ? length : 0);
    text_free(&code);
    return stays_in;
}

static void try_job(starling_job *job)
{
    char *json = NULL;
    if (!succeeds(job_check(job, &failure)) || job_dimension(job) > MOST_CHECKED_COORDINATES)
        return;
    if (gives_json(starling_check(job, &json, &failure), &json))
        fuzz_accept();
    starling_asker *asker = NULL;
    REQUIRE(!starling_job_set(job, "output", "null", &failure));
    /* An asker would run the compiled constraints, and this target has no compiler. */
    REQUIRE(!starling_job_set(job, "constraints", "null", &failure));
    if (job_batch_size(job) <= MOST_SEARCHED_COORDINATES / job_dimension(job) &&
        succeeds(starling_asker_open(job, &asker, &failure)))
        fuzz_search(job, asker, 3);
    starling_asker_close(asker);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static bool has_data;
    if (!has_data)
        fuzz_write_data();
    has_data = true;
    const size_t end = strnlen((const char *)bytes, length), skipped = end + (end < length);
    starling_job *job = NULL;
    fuzz_write("job.json", bytes, end);
    if (succeeds(starling_job_read("job.json", &job, &failure)) && !reaches_out(job->root) &&
        write_code(bytes + skipped, length - skipped))
        try_job(job);
    starling_job_free(job);
    return 0;
}
