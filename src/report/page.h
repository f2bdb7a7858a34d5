/* A result as one HTML file. The page holds the result, and the scripts of page/ draw it. */
#ifndef STARLING_REPORT_PAGE_H
#define STARLING_REPORT_PAGE_H

#include "base/json.h"

/* Fails if `root` is not the result of a run or a benchmark, or if a field that the page reads has
 * the wrong type or length. Other fields are ignored. Call it on a result from a file. */
int report_validate(const cJSON *root, starling_error *error);

/* Writes to `path` the page of `root`, which has passed report_validate or which the library
 * made. */
int report_write_page(const cJSON *root, const char *path, starling_error *error);

/* Fails if `path` cannot be written, or holds a file other than a web page. */
int report_check_target(const char *path, starling_error *error);

/* Writes the page of a result's `json` to `path`, for `output.report`. `failure` is NULL, or the
 * error that ended the search. */
int report_write(const char *json, const starling_error *failure, const char *path,
                 starling_error *error);

#endif
