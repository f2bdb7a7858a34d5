/* Building and printing JSON. */
#include "base/json.h"

#include "base/number.h"
#include "base/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cJSON does not use the `valueint` of a list or an object. Here it records that an item could not
 * be added. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    if (parent)
        parent->valueint = true;
    return NULL;
}

bool json_is_whole(const cJSON *node)
{
    bool whole = node && !((cJSON_IsArray(node) || cJSON_IsObject(node)) && node->valueint);
    for (node = whole ? node->child : NULL; node && whole; node = node->next)
        whole = json_is_whole(node);
    return whole;
}

cJSON *json_add_object(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateObject());
}

cJSON *json_add_list(cJSON *parent, const char *key)
{
    return json_add(parent, key, cJSON_CreateArray());
}

void json_add_text(cJSON *parent, const char *key, const char *text)
{
    json_add(parent, key, cJSON_CreateString(text));
}

void json_add_flag(cJSON *parent, const char *key, bool value)
{
    json_add(parent, key, cJSON_CreateBool(value));
}

void json_add_number(cJSON *parent, const char *key, double value)
{
    json_add(parent, key, cJSON_CreateRaw(isfinite(value) ? number_text(value).text : "null"));
}

void json_add_numbers(cJSON *parent, const char *key, const double *values, int64_t count)
{
    cJSON *list = json_add_list(parent, key);
    for (int64_t i = 0; i < count; i++)
        json_add_number(list, NULL, values[i]);
}

void json_add_lines(cJSON *parent, const char *key, const char *lines)
{
    cJSON *list = json_add_list(parent, key);
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        char *line = strndup(lines, length);
        if (line)
            unicode_make_printable(line);
        json_add(list, NULL, cJSON_CreateString(line));
        free(line);
        lines += length + (lines[length] == '\n');
    }
}

cJSON *json_append_object(cJSON *list)
{
    return json_add_object(list, NULL);
}

const char *json_nonfinite_word(double value)
{
    return isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

/* Prints the node and deletes it. json_parse takes \b and \f for mistakes in a Windows path, so
 * they are written as \u escapes. */
static void print(cJSON *node, Text *text)
{
    char *printed = json_is_whole(node) ? cJSON_PrintUnformatted(node) : NULL;
    const char *rest = printed ? printed : "";
    for (const char *slash; (slash = strchr(rest, '\\')); rest = slash + 2) {
        const bool is_spelt = slash[1] == 'b' || slash[1] == 'f';
        text_add_bytes(text, rest, (size_t)(slash - rest) + (is_spelt ? 1 : 2));
        text_add(text, !is_spelt ? "" : slash[1] == 'b' ? "u0008" : "u000c");
    }
    text_add(text, rest);
    text->failed |= !printed;
    cJSON_free(printed);
    cJSON_Delete(node);
}

void json_quote(Text *text, const char *string)
{
    print(cJSON_CreateString(string), text);
}

int json_finish(cJSON *root, char **text, starling_error *error)
{
    Text printed = {0};
    print(root, &printed);
    if (printed.failed)
        text_free(&printed);
    if (!(*text = printed.data))
        return NO_MEMORY(error);
    unicode_replace_invalid(*text);
    return 0;
}

void json_add_copy(cJSON *parent, const char *key, const cJSON *node)
{
    if (cJSON_IsNumber(node)) {
        json_add_number(parent, key, node->valuedouble);
    } else if (node) {
        cJSON *copy = json_add(parent, key,
                               cJSON_IsObject(node)  ? cJSON_CreateObject()
                               : cJSON_IsArray(node) ? cJSON_CreateArray()
                                                     : cJSON_Duplicate(node, false));
        for (const cJSON *child = node->child; child; child = child->next)
            json_add_copy(copy, child->string, child);
    }
}
