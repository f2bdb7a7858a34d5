/* The library's JSON documents as text on stdout. */
#ifndef STARLING_CLI_PRINT_H
#define STARLING_CLI_PRINT_H

#include <cJSON.h>

void print_result(const cJSON *root);
void print_eval(const cJSON *root);
void print_check(const cJSON *root);
void print_devices(const cJSON *root);
void print_inspect(const cJSON *root);
void print_init(const cJSON *root);
void print_bench(const cJSON *root);
void print_bench_csv(const cJSON *root);

#endif
