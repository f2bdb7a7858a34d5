/* A result as one HTML file. The page holds the result, and the scripts of page/ draw it. */
#ifndef STARLING_REPORT_PAGE_H
#define STARLING_REPORT_PAGE_H

#include "base/json.h"

int report_validate(const cJSON *root, starling_error *error);

/* Writes the page of a result that has passed report_validate, or that the library made. */
int report_write_page(const cJSON *root, const char *path, starling_error *error);

/* Refuses a path that cannot be written, or that holds a file other than a web page. */
int report_check_target(const char *path, starling_error *error);

/* Writes `output.report` from a result's JSON as it is. `failure` is NULL or what ended the search.
 */
int report_write(const char *json, const starling_error *failure, const char *path,
                 starling_error *error);

#endif
