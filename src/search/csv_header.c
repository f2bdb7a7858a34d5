#include "search/csv_header.h"

#include <stdio.h>

void csv_add_column(const Cost *cost, const char *name, Text *header)
{
    bool is_taken = false;
    for (int i = 0; i < cost->variable_count; i++)
        is_taken |= strcmp(cost->variables[i].name, name) == 0;
    text_format(header, "%s%s%s", header->length ? "," : "", is_taken ? "search." : "", name);
}

void csv_add_cost_columns(const Cost *cost, Text *header)
{
    if (!cost->objective_count)
        csv_add_column(cost, "cost", header);
    for (int i = 0; i < cost->objective_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "cost_%d", i + 1);
        csv_add_column(cost, name, header);
    }
}

void csv_add_variable_columns(const Cost *cost, Text *header)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++)
        for (int i = 0; i < v->count; i++)
            text_format(header, v->is_vector ? ",%s[%d]" : ",%s", v->name, i);
    text_add(header, "\n");
}
