/* What `inspect` and `init` print. */
#include "cli/format.h"
#include "cli/print.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_NAME = 40 };

static int characters_of(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

/* A tab would spoil the columns. */
static void print_padded(const char *text, int width)
{
    for (const char *c = text; *c; c++)
        putchar(*c == '\t' ? '?' : *c);
    for (int i = characters_of(text); i < width; i++)
        putchar(' ');
}

static int name_width(const cJSON *item)
{
    int width = 0;
    for (; item; item = item->next)
        if (characters_of(text_at(item, "name")) > width)
            width = characters_of(text_at(item, "name"));
    return width < WIDEST_NAME ? width : WIDEST_NAME;
}

static void print_array(const cJSON *array, int width)
{
    print_padded(text_at(array, "name"), width);
    if (member(array, "unreadable")) {
        fputs("  unreadable: ", stdout);
        print_padded(text_at(array, "unreadable"), 0);
        return;
    }
    printf("  %-10s  %9s  ", text_at(array, "type"), format_bytes(number_at(array, "bytes")).text);
    const cJSON *first = first_of(array, "shape");
    if (!first)
        fputs("one number", stdout);
    for (const cJSON *axis = first; axis; axis = axis->next)
        printf("%s%.0f", axis == first ? "" : " x ", axis->valuedouble);
}

static void print_column(const cJSON *column, int width)
{
    printf("%3.0f  ", number_at(column, "column"));
    print_padded(text_at(column, "name"), width);
    printf("  %s", text_at(column, "type"));
    if (strcmp(text_at(column, "type"), "date") == 0)
        fputs("; convert it with \"time_unit\"", stdout);
    if (!strstr("text index", text_at(column, "type")) && !cJSON_IsTrue(member(column, "by_name")))
        printf("; name it with \"column\": %.0f", number_at(column, "column"));
}

static void print_layout(const cJSON *root)
{
    const char *delimiter = text_at(root, "delimiter");
    printf(", %s%.0f rows", cJSON_IsTrue(member(root, "rows_counted")) ? "" : "about ",
           number_at(root, "rows"));
    if (member(root, "last_line"))
        printf(" with \"first_line\": %.0f and \"last_line\": %.0f", number_at(root, "first_line"),
               number_at(root, "last_line"));
    if (cJSON_GetArraySize(member(root, "columns")) > 1)
        printf(*delimiter <= ' ' ? ", split at %s" : ", split at \"%s\"",
               *delimiter == '\t'  ? "tabs"
               : *delimiter == ' ' ? "spaces"
                                   : delimiter);
    if (number_at(root, "header_line") > 0)
        printf(", header on line %.0f", number_at(root, "header_line"));
    else
        fputs(", no header", stdout);
}

void print_inspect(const cJSON *root)
{
    const bool is_table = member(root, "columns");
    printf("%s: %s, %s", text_at(root, "file"), text_at(root, "format"),
           format_bytes(number_at(root, "bytes")).text);
    if (is_table)
        print_layout(root);
    putchar('\n');
    const cJSON *item = first_of(root, is_table ? "columns" : "arrays");
    for (const int width = name_width(item); item; item = item->next) {
        fputs(is_table || !width ? "" : "  ", stdout);
        (is_table ? print_column : print_array)(item, width);
        putchar('\n');
    }
}

void print_init(const cJSON *root)
{
    printf("Wrote %s and %s. Put your variables in the first and your cost in the second, or try "
           "them now:\n  starling run %s\n",
           text_at(root, "job"), text_at(root, "cost"), text_at(root, "job"));
}
