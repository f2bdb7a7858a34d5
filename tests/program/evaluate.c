/* evaluate JOB POINTS COSTS SIZE...
 *
 * Evaluates a file of doubles once for each size of batch, through the public interface. */
#include <starling/starling.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NUMBERS = 1 << 22 };

static double points[MOST_NUMBERS], costs[MOST_NUMBERS];

static int evaluate(starling_problem *problem, char **words, starling_error *error)
{
    FILE *in = fopen(words[0], "rb"), *out = fopen(words[1], "wb");
    if (!in || !out)
        exit(EXIT_FAILURE);
    const int64_t dimension = starling_problem_dimension(problem);
    const int64_t count = (int64_t)fread(points, sizeof *points, MOST_NUMBERS, in) / dimension;
    int status = 0;
    for (char **word = words + 2; *word && !status; word++) {
        const int64_t size = strtoll(*word, NULL, 10);
        for (int64_t first = 0; first < count && !status; first += size)
            status = starling_evaluate(problem, points + first * dimension,
                                       size < count - first ? size : count - first, costs + first,
                                       error);
        fwrite(costs, sizeof *costs, (size_t)count, out);
    }
    fclose(in);
    fclose(out);
    return status;
}

int main(int count, char **words)
{
    starling_job *job = NULL;
    starling_pool *pool = NULL;
    starling_problem *problem = NULL;
    starling_error error = {STARLING_BAD_INPUT, "usage: evaluate JOB POINTS COSTS SIZE..."};
    int failed = count < 5 || starling_job_read(words[1], &job, &error) ||
                 starling_pool_open(job, &pool, &error) ||
                 starling_problem_create(pool, job, &problem, &error) ||
                 evaluate(problem, words + 2, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    starling_problem_free(problem);
    starling_pool_close(pool);
    starling_job_free(job);
    return failed ? error.status : 0;
}
