#include "model/cost.h"

const Variable *variable_at(const Cost *cost, int d)
{
    const Variable *variable = cost->variables;
    for (int count = cost->variable_count; count > 1; count -= count / 2)
        variable += variable[count / 2].offset <= d ? count / 2 : 0;
    return variable;
}

/* A line break in a group's text would split a message. */
void variable_add_name(const Variable *variable, int d, Text *text)
{
    const int place = d - variable->offset;
    text_add(text, variable->name);
    if (variable->per)
        text_format(text, "[%.*s]", (int)strcspn(variable->groups[place], "\r\n"),
                    variable->groups[place]);
    else if (variable->is_vector)
        text_format(text, "[%d]", place);
}
