/* What `bench` prints, as a table or as CSV. */
#include "cli/format.h"
#include "cli/print.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_timing(const cJSON *cell)
{
    const double median = number_at(cell, "iteration_seconds");
    const double spread =
        number_at(cell, "iteration_seconds_high") - number_at(cell, "iteration_seconds_low");
    printf(" %10s %6.1f%% %8s %9s %6.0f%%", format_seconds(median).text, 100 * spread / median,
           format_count(number_at(cell, "evaluations_per_second")).text,
           format_bytes(number_at(cell, "peak_bytes")).text, 100 * number_at(cell, "balance"));
}

static void print_cell(const cJSON *cell, int width)
{
    const bool has_searched = number_at(cell, "seeds") > 0;
    printf("%-*s %8.0f", width, text_at(cell, "devices"), number_at(cell, "size"));
    if (!member(cell, "skipped"))
        print_timing(cell);
    else if (has_searched)
        printf(" %10s %34s", "too slow", "");
    else
        printf("  skipped: %s", text_at(cell, "skipped"));
    if (has_searched)
        printf(" %13.7g %4.0f/%-2.0f %10s %10s", fmin(number_at(cell, "median_cost"), INFINITY),
               number_at(cell, "reached"), number_at(cell, "seeds"),
               format_seconds(number_at(cell, "seconds_to_target")).text,
               format_seconds(number_at(cell, "seconds_to_end")).text);
    putchar('\n');
}

static void print_conclusions(const cJSON *root)
{
    const cJSON *recommended = member(root, "recommended");
    if (!isnan(number_at(root, "target")))
        printf("The target is a cost of %.9g.\n", number_at(root, "target"));
    if (cJSON_IsObject(recommended))
        printf("Use swarm.size %.0f on %s, the best by %s.\n", number_at(recommended, "size"),
               text_at(recommended, "devices"), text_at(recommended, "by"));
    else
        puts("No size was measured and found a finite cost.");
    const cJSON *crossover = member(root, "gpu_faster_from_size");
    if (cJSON_IsNumber(crossover))
        printf("The GPU is faster than the CPU from size %.0f on.\n", crossover->valuedouble);
    else if (crossover)
        puts("The GPU does not overtake the CPU at these sizes.");
}

void print_bench(const cJSON *root)
{
    const cJSON *first = member(root, "results")->child;
    int width = (int)strlen("devices");
    for (const cJSON *cell = first; cell; cell = cell->next)
        width = (int)fmax(width, (double)strlen(text_at(cell, "devices")));
    printf("%-*s %8s %10s %7s %8s %9s %7s %13s %7s %10s %10s\n", width, "devices", "size",
           "iteration", "spread", "evals/s", "memory", "balance", "median cost", "reached",
           "to target", "to end");
    for (const cJSON *cell = first; cell; cell = cell->next)
        print_cell(cell, width);
    putchar('\n');
    print_conclusions(root);
}

/* A spreadsheet takes even a quoted cell for a formula if it starts like one. */
static void print_quoted(const char *text)
{
    fputs(strspn(text, "=+-@\t ") ? "\"'" : "\"", stdout);
    for (; *text; putchar(*text++))
        if (*text == '"')
            putchar('"');
    putchar('"');
}

void print_bench_csv(const cJSON *root)
{
    static const char *const COLUMNS[] = {"devices",
                                          "size",
                                          "iteration_seconds",
                                          "iteration_seconds_low",
                                          "iteration_seconds_high",
                                          "evaluations_per_second",
                                          "peak_bytes",
                                          "balance",
                                          "seeds",
                                          "best_cost",
                                          "median_cost",
                                          "worst_cost",
                                          "reached",
                                          "seconds_to_target",
                                          "skipped",
                                          "seconds_to_end"};
    const size_t count = sizeof COLUMNS / sizeof *COLUMNS;
    for (size_t i = 0; i < count; i++)
        printf("%s%c", COLUMNS[i], i + 1 < count ? ',' : '\n');
    for (const cJSON *cell = member(root, "results")->child; cell; cell = cell->next) {
        for (size_t i = 0; i < count; i++) {
            const cJSON *value = member(cell, COLUMNS[i]);
            if (cJSON_IsString(value))
                print_quoted(value->valuestring);
            else if (cJSON_IsNumber(value))
                fputs(format_exact(value->valuedouble).text, stdout);
            putchar(i + 1 < count ? ',' : '\n');
        }
    }
}
