/* The library's JSON documents as text on stdout. `root` is the parsed document of a command. */
#ifndef STARLING_CLI_PRINT_H
#define STARLING_CLI_PRINT_H

#include <cJSON.h>

/* For `run`: the best point, why the search stopped, and the devices' work. */
void print_result(const cJSON *root);

/* For `eval`: the cost and its totals. */
void print_eval(const cJSON *root);

/* For `check`: the job's sizes, the memory that it needs, and any comparison. */
void print_check(const cJSON *root);

/* For `devices`: a line for each. */
void print_devices(const cJSON *root);

/* For `inspect`: a line for each array or column. */
void print_inspect(const cJSON *root);

/* For `init`: the files that were written. */
void print_init(const cJSON *root);

/* For `bench`: a table, and the recommended size. */
void print_bench(const cJSON *root);

/* For `bench --csv`. */
void print_bench_csv(const cJSON *root);

/* Prints "name = value", with the standard `errors` if there are any, and no end of line. */
void print_variable(const cJSON *variable, const cJSON *errors, void (*print_number)(double));

/* The same with every digit, as an indented line. */
void print_variable_line(const cJSON *variable, const cJSON *errors);

/* These two are in print_best.c, and take a result's `best`. */
void print_best_cost(const cJSON *root);
void print_best_variables(const cJSON *best);
void print_fit_statistics(const cJSON *best);

/* The part of a result that tells the problems of `each`. It is in print_each.c. */
void print_each(const cJSON *root);

#endif
