/* Writes the page: the styles and scripts of page/ around the result's JSON. */
#include "report/page.h"

#include "base/embedded.h"
#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* The files of page/, in the order of sources.am. */
extern const Embedded page_files[];

static const char DOCTYPE[] = "<!doctype html>";

static const char HEAD[] =
    "\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<title>Starling report</title>\n<style>\n";

static const char BODY[] =
    "</style>\n</head>\n<body>\n<noscript>This Starling report needs JavaScript to draw itself. It "
    "uses no network.</noscript>\n<script type=\"application/json\" id=\"result\">\n";

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static void add_files(Text *page, const char *ending)
{
    for (const Embedded *file = page_files; file->name; file++)
        if (ends_with(file->name, ending))
            text_add(page, file->text);
}

/* JSON has "<" only within strings. Without it, nothing can end the element. */
static void add_json(Text *page, const char *json)
{
    for (size_t length = 0; *json; json += length + (json[length] != 0)) {
        length = strcspn(json, "<");
        text_add_bytes(page, json, length);
        text_add(page, json[length] ? "\\u003c" : "");
    }
}

/* A page gets sent to other people, so the job and its folder are left out. */
static void forget_job(cJSON *fit)
{
    cJSON_DeleteItemFromObjectCaseSensitive(fit, "folder");
    cJSON_DeleteItemFromObjectCaseSensitive(fit, "job");
}

int report_write_page(const cJSON *root, const char *path, starling_error *error)
{
    cJSON *copy = cJSON_CreateObject();
    for (const cJSON *field = root->child; field; field = field->next)
        json_add_copy(copy, field->string, field);
    forget_job(cJSON_GetObjectItemCaseSensitive(copy, "fit"));
    forget_job(
        cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(copy, "each"), "fits"));
    char *json = NULL;
    TRY(json_finish(copy, &json, error));
    Text page = {0};
    text_format(&page, "%s%s", DOCTYPE, HEAD);
    add_files(&page, ".css");
    text_add(&page, BODY);
    add_json(&page, json);
    text_add(&page, "\n</script>\n<script>\n\"use strict\";\n");
    add_files(&page, ".js");
    text_add(&page, "</script>\n</body>\n</html>\n");
    const int status =
        page.failed ? NO_MEMORY(error) : file_replace(path, page.data, page.length, error);
    text_free(&page);
    free(json);
    return status;
}

int report_write(const char *json, const starling_error *failure, const char *path,
                 starling_error *error)
{
    cJSON *root = NULL;
    int status = json_parse(json, &root, error);
    if (!status && failure) {
        cJSON *object = json_add_object(root, "error");
        json_add_number(object, "status", failure->status);
        json_add_text(object, "message", failure->message);
    }
    if (!status)
        status = json_is_whole(root) ? report_write_page(root, path, error) : NO_MEMORY(error);
    cJSON_Delete(root);
    return status == STARLING_BAD_INPUT ? error_prefix(error, "output.report: ") : status;
}

/* A result does not name every file of its job, so only a page is ever replaced. */
int report_check_target(const char *path, starling_error *error)
{
    struct stat about;
    if (ends_with(path, ".html") || ends_with(path, ".htm") || stat(path, &about) != 0 ||
        !S_ISREG(about.st_mode) || !about.st_size)
        return file_check_writable(path, error);
    char start[sizeof DOCTYPE] = "";
    FILE *file = fopen(path, "rbe");
    const bool is_page = file && fgets(start, sizeof start, file) && !strcasecmp(start, DOCTYPE);
    if (file)
        fclose(file);
    return is_page ? 0
                   : BAD_INPUT(error,
                               "the report would overwrite %s, which is not a web page. Choose a "
                               "name that ends in .html",
                               path);
}
