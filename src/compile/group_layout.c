#include "compile/group_layout.h"

#include "data/group_keys.h"
#include "model/points.h"

/* A fit with more coordinates than this takes far longer if it is searched as a whole. */
enum { MOST_WITHOUT_WARNING = 64 };

/* NULL if the fit can be split by the groups of `first`. */
static const char *find_obstacle(const Cost *cost, const Variable *first, int width)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (v->per && v->group_column != first->group_column)
            return "its variables are per two columns";
        if (!variable_has_slope(v))
            return "a variable is an integer or listed";
    }
    return !cost->least_squares || cost->maximize     ? "it is no least-squares fit"
           : cost->constraint_count                   ? "it has constraints"
           : cost->prepared                           ? "it has cost.prepared"
           : width > STARLING_MOST_COLUMNS_A_JACOBIAN ? "a row depends on over 64 coordinates"
                                                      : NULL;
}

int groups_lay_out(const Cost *cost, bool mixes_groups, GeneratedSource *generated,
                   starling_error *error)
{
    const Variable *first = NULL;
    int width = 0;
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (v->per)
            TRY(group_keys_warn(v->groups, v->count, "per", &generated->warnings, error));
        first = first || !v->per ? first : v;
        width += v->per ? 1 : v->count;
    }
    if (!first)
        return 0;
    const char *obstacle = find_obstacle(cost, first, width);
    if (!obstacle && mixes_groups)
        obstacle = cost->expression ? "its expression names a group"
                                    : "its file reads `x` other than through VAR()";
    if (obstacle && cost->dimension > MOST_WITHOUT_WARNING)
        text_format(&generated->warnings,
                    "the groups are not searched separately, since %s. The search may be slow\n",
                    obstacle);
    if (obstacle)
        return 0;
    const Field *field = NULL;
    TRY(fields_use(&generated->fields, first->group_column, NULL, &field, error));
    generated->layout.groups =
        (GroupLayout){first->count, width, (int)(field - generated->fields.list)};
    generated->layout.has_residuals = true;
    return 0;
}
