/* The rules on variables, columns and tables. */
#include "compile/precision/precision.h"

#include "base/number.h"
#include "compile/cost_file/tokens.h"
#include "model/points.h"

/* Outside these, the square of a difference in the fourth digit leaves float32's normal range. */
static const double SMALLEST_SQUARED = 1e-15, LARGEST_SQUARED = 1e16;

/* Above this, float32 keeps under three digits of a fraction. */
static const double LARGEST_FRACTIONAL = 1e5;

static bool is_narrow(ValueRange range)
{
    return range.lowest < range.highest &&
           range.highest - range.lowest < NARROWEST * range_magnitude(range);
}

int precision_check_usage(Usage usage, Text *reason, starling_error *error)
{
    const Column *column = dataset_column(usage.data, usage.number);
    if (reason->length || !usage.is_converted || column->content == CONTENT_TEXT)
        return 0;
    ValueRange range = {0};
    if (column->element <= ELEMENT_COMPLEX || column->element >= ELEMENT_INT32)
        TRY(dataset_range(usage.data, usage.number, &range, error));
    const double magnitude = range_magnitude(range);
    const char *key = usage.key, *name = column->name;
    if (column->unit_seconds)
        text_format(reason, "%s.%s holds times", key, name);
    else if (column->element > ELEMENT_COMPLEX && magnitude > 0x1p24)
        text_format(reason, "%s.%s holds integers over 2^24, which float32 would round", key, name);
    else if (is_narrow(range) && !usage.is_centred)
        text_format(reason, "%s.%s varies only from its fourth digit on, about %.4g", key, name,
                    magnitude);
    else if (usage.is_squared && magnitude &&
             (magnitude < SMALLEST_SQUARED || magnitude > LARGEST_SQUARED))
        text_format(reason, "%s.%s is of the order of %.0e, and float32 cannot hold the squares",
                    key, name, magnitude);
    return 0;
}

static void check_variables(const Cost *cost, Text *reason)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        const bool is_continuous = variable_has_slope(v);
        for (int d = v->offset; is_continuous && !reason->length && d < v->offset + v->count; d++)
            if (is_narrow((ValueRange){cost->lower[d], cost->upper[d]}))
                text_format(reason, "float32 has too few values between the bounds of %s", v->name);
    }
}

/* A power of ten is taken for a guard, as is a number at the end of float32's range. Any other that
 * is extreme is a physical constant, and a large one with a fraction is an offset such as a date.
 */
static void check_number(double number, Text *reason)
{
    const double size = fabs(number), power = log10(size);
    const bool is_guard = fabs(power - round(power)) < 1e-6 || fabs(power) > 37;
    const bool is_extreme = size < SMALLEST_SQUARED || size > LARGEST_SQUARED;
    if (!reason->length && size && !is_guard &&
        (is_extreme || (size > LARGEST_FRACTIONAL && size != floor(size))))
        text_format(reason, "the cost has the number %s", number_text(number).text);
}

/* Integers do no harm until they are converted. */
static void check_numbers(const char *code, Text *reason)
{
    for (Token token = token_at(code); token.kind != TOKEN_END; token = token_after(token))
        if (token.kind == TOKEN_NUMBER &&
            strcspn(token.start, token.start[1] == 'x' ? "p" : ".eE") < token.length)
            check_number(number_parse(token.start, NULL), reason);
}

static int check_file(const Cost *cost, const GeneratedSource *generated, Text *reason,
                      starling_error *error)
{
    const Fields *fields = &generated->fields;
    const char *files = strstr(text_string(&generated->code), "\n#line ");
    check_numbers(files ? files : "", reason);
    for (int i = 0; i < cost->constant_count; i++)
        if (!is_long_integer(cost->constants[i].value))
            check_number(cost->constants[i].value, reason);
    for (int place = 0; place < fields->count + cost->table_count; place++) {
        Usage usage = {"rows", fields->rows, .is_squared = true};
        if (place < fields->count)
            usage.number = fields->list[place].column;
        else
            usage = (Usage){"tables", cost->tables[place - fields->count].data, .is_squared = true};
        usage.is_converted = dataset_column(usage.data, usage.number)->element <= ELEMENT_COMPLEX ||
                             generated->converted_data & data_bit(place);
        TRY(precision_check_usage(usage, reason, error));
    }
    return 0;
}

static int check_expression(Cost cost, const char *expression, const Dataset *rows, Text *reason,
                            starling_error *error)
{
    Graph graph = {0};
    cost.expression = expression;
    int status = expression_parse_part(&cost, false, rows, NULL, &graph, error);
    if (!status)
        status = precision_check_graph(&graph, reason, error);
    graph_free(&graph);
    return status;
}

/* A kernel or a plugin does its own arithmetic, and may rely on the type that it is given. */
int precision_find_loss(const Cost *cost, const Dataset *rows, const GeneratedSource *generated,
                        Text *reason, starling_error *error)
{
    if (generated->layout.is_custom)
        return 0;
    check_variables(cost, reason);
    for (int i = 0; cost->sums_objectives && i < cost->objective_count; i++)
        TRY(check_expression(*cost, cost->objectives[i], rows, reason, error));
    TRY(cost->expression ? check_expression(*cost, cost->expression, rows, reason, error)
                         : check_file(cost, generated, reason, error));
    return text_status(reason, error);
}
