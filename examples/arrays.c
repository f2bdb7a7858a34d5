/* Fits a line to arrays in this program's memory, which it lends to the job without a copy. */
#include <starling/starling.h>

#include <stdio.h>

static const char JOB[] =
    "{\"variables\": [{\"name\": \"slope\", \"min\": -9, \"max\": 9},"
    "                 {\"name\": \"offset\", \"min\": -9, \"max\": 9}],"
    " \"cost\": {\"expression\": \"slope*t + offset - y\", \"least_squares\": true}}";

int main(void)
{
    const double t[] = {0, 1, 2, 3, 4}, y[] = {1.1, 2.9, 5.2, 6.8, 9.1};
    const int64_t shape[] = {sizeof t / sizeof *t};
    const starling_loan times = {.data = t, .type = "float64", .rank = 1, .shape = shape};
    const starling_loan values = {.data = y, .type = "float64", .rank = 1, .shape = shape};
    starling_job *job = NULL;
    starling_result *result = NULL;
    starling_error error;
    const int failed = starling_job_parse(JOB, NULL, &job, &error) ||
                       starling_job_lend(job, "rows.t", &times, &error) ||
                       starling_job_lend(job, "rows.y", &values, &error) ||
                       starling_run(job, NULL, NULL, &result, &error);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        const double *x = starling_result_point(result, NULL);
        printf("slope %g offset %g\n", x[0], x[1]);
    }
    starling_result_free(result);
    starling_job_free(job);
    return failed ? error.status : 0;
}
