/* Draws a result that is in memory or in a file, after sampling its fit if the run did not. */
#include "base/file.h"
#include "base/unicode.h"
#include "job/result/each/fits.h"
#include "job/result/fit_plot/plot.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_RESULT = 1 << 30 };

static int draw(cJSON *root, const char *folder, const char *path, starling_error *error)
{
    TRY(report_check_target(path, error));
    fit_complete(root, folder);
    each_complete_fits(root, folder);
    return json_is_whole(root) ? report_write_page(root, path, error) : NO_MEMORY(error);
}

int starling_result_report(const starling_result *result, const char *html_path,
                           starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    cJSON *root = NULL;
    TRY(json_parse(starling_result_json(result), &root, error));
    const int status = draw(root, NULL, html_path, error);
    cJSON_Delete(root);
    return status;
}

static int parse_result(const char *text, cJSON **root, starling_error *error)
{
    const char first = text[strspn(text, " \t\r\n")];
    if (first != '{')
        return BAD_INPUT(error,
                         "this is %s. Save a result with `starling run JOB --json > result.json`, "
                         "without the progress on stderr",
                         first ? "not a JSON object" : "empty");
    TRY(json_parse(text, root, error));
    return report_validate(*root, error);
}

static int read_result(const char *path, cJSON **root, starling_error *error)
{
    Text content = {0};
    int status = file_read(path, LARGEST_RESULT, &content, error);
    if (!status)
        status = unicode_normalise(&content, path, error);
    if (!status && (status = parse_result(content.data, root, error)) == STARLING_BAD_INPUT)
        error_prefix(error, "%s: ", path);
    text_free(&content);
    return status;
}

static int describe(const cJSON *result, const char *path, char **json, starling_error *error)
{
    cJSON *root = cJSON_CreateObject();
    json_add_text(root, "report", path);
    cJSON *warnings = json_add_list(root, "warnings");
    Text warning = {0};
    if (json_string(result, "each.fits.missing"))
        text_format(&warning, "the fits are not drawn: %s",
                    json_string(result, "each.fits.missing"));
    else if (json_string(result, "fit.missing"))
        text_format(&warning, "the fit is not drawn: %s", json_string(result, "fit.missing"));
    if (warning.length || warning.failed)
        json_add(warnings, NULL, warning.failed ? NULL : cJSON_CreateString(warning.data));
    text_free(&warning);
    return json_finish(root, json, error);
}

int starling_report(const char *result_path, const char *html_path, char **json,
                    starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    *json = NULL;
    if (path_same_file(result_path, html_path))
        return BAD_INPUT(error, "the report would overwrite %s, which it is drawn from", html_path);
    cJSON *root = NULL;
    char *folder = path_folder(result_path);
    int status = folder ? read_result(result_path, &root, error) : NO_MEMORY(error);
    if (!status)
        status = draw(root, folder, html_path, error);
    if (!status)
        status = describe(root, html_path, json, error);
    cJSON_Delete(root);
    free(folder);
    return status;
}
