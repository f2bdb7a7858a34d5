/* A best point: its cost, and a line for each variable, or a table if there are intervals or
 * groups. */
#include "cli/print.h"

#include "cli/format.h"

#include <math.h>
#include <stdio.h>

enum { MOST_GROUPS_SHOWN = 24, LONGEST_LABEL = 192, WIDEST_COLUMN = 40 };

typedef struct Table {
    const cJSON *best;
    int width;         /* of the names */
    bool is_measuring; /* it only finds that */
} Table;

static void print_cell(const cJSON *number, int digits)
{
    if (cJSON_IsNumber(number))
        printf(" %16.*g", digits, number->valuedouble);
    else
        printf(" %16s", "-");
}

static void print_row(Table *table, char *label, const cJSON *value, const cJSON *error,
                      const cJSON *ends)
{
    make_printable(label, false);
    int length = 0, extra_bytes = 0;
    for (const char *c = label; *c; c++)
        *(((unsigned char)*c & 0xC0) == 0x80 ? &extra_bytes : &length) += 1;
    if (table->is_measuring) {
        table->width = length > table->width && length <= WIDEST_COLUMN ? length : table->width;
        return;
    }
    printf("  %-*s", table->width + extra_bytes, label);
    print_cell(value, 9);
    if (member(table->best, "standard_errors"))
        print_cell(error, 4);
    for (const cJSON *end = ends ? ends->child : NULL; end; end = end->next)
        print_cell(end, 7);
    putchar('\n');
}

static void print_elements(Table *table, const cJSON *variable, const cJSON *errors,
                           const cJSON *intervals)
{
    const cJSON *error = errors ? errors->child : NULL, *ends = intervals ? intervals->child : NULL;
    int index = 0;
    for (const cJSON *value = variable->child; value; value = value->next, index++) {
        char label[LONGEST_LABEL];
        if (value->string)
            snprintf(label, sizeof label, "%s[%.60s]", variable->string, value->string);
        else
            snprintf(label, sizeof label, "%s[%d]", variable->string, index);
        if (index < MOST_GROUPS_SHOWN || !value->string)
            print_row(table, label, value, error, ends);
        error = error ? error->next : NULL;
        ends = ends ? ends->next : NULL;
    }
    if (!table->is_measuring && cJSON_IsObject(variable) && index > MOST_GROUPS_SHOWN)
        printf("  and %s in %d more groups; --json lists them\n", variable->string,
               index - MOST_GROUPS_SHOWN);
}

static void print_rows(Table *table)
{
    for (const cJSON *variable = first_of(table->best, "variables"); variable;
         variable = variable->next) {
        const cJSON *errors = member(member(table->best, "standard_errors"), variable->string);
        const cJSON *intervals = member(member(table->best, "intervals"), variable->string);
        char label[LONGEST_LABEL];
        snprintf(label, sizeof label, "%s", variable->string);
        if (variable->child)
            print_elements(table, variable, errors, intervals);
        else
            print_row(table, label, variable, errors, intervals);
    }
}

static void print_table(const cJSON *best)
{
    Table table = {best, 0, true};
    print_rows(&table);
    printf("  %*s %16s", table.width, "", "value");
    if (member(best, "standard_errors"))
        printf(" %16s", "error");
    if (member(best, "intervals"))
        printf(" %10.8g%% from %16s", 100 * number_at(best, "interval_level"), "to");
    putchar('\n');
    table.is_measuring = false;
    print_rows(&table);
}

static void print_front(const cJSON *root)
{
    const cJSON *knee = first_of(member(root, "best"), "costs");
    const cJSON *name = first_of(member(root, "problem"), "objectives");
    const int count = cJSON_GetArraySize(member(root, "front"));
    printf("front        %d point%s, which --json and output.front list\n", count,
           count == 1 ? "" : "s");
    printf("  %16s %16s %16s\n", "from", "knee", "to");
    for (int k = 0; knee && name; k++, knee = knee->next, name = name->next) {
        double least = NAN, most = NAN;
        for (const cJSON *point = first_of(root, "front"); point; point = point->next) {
            const double value = cJSON_GetArrayItem(member(point, "costs"), k)->valuedouble;
            least = fmin(least, value);
            most = fmax(most, value);
        }
        printf("  %16.9g %16.9g %16.9g  %.60s\n", least, knee->valuedouble, most,
               name->valuestring);
    }
    puts("the knee is at");
}

void print_best_cost(const cJSON *root)
{
    const cJSON *best = member(root, "best");
    const double cost = number_at(best, "cost"), error = number_at(best, "cost_error");
    if (first_of(root, "front"))
        print_front(root);
    else if (!isnan(error))
        printf("best cost    %.9g +- %.3g, the mean of %.0f fresh draws\n", cost, error,
               number_at(best, "draws"));
    else
        printf("best cost    %s\n", isnan(cost) ? "none was finite" : format_exact(cost).text);
}

void print_best_variables(const cJSON *best)
{
    bool is_table = member(best, "intervals");
    for (const cJSON *variable = first_of(best, "variables"); variable; variable = variable->next)
        is_table |= cJSON_IsObject(variable);
    if (is_table)
        print_table(best);
    for (const cJSON *variable = first_of(best, "variables"); !is_table && variable;
         variable = variable->next)
        print_variable_line(variable, member(member(best, "standard_errors"), variable->string));
}

void print_fit_statistics(const cJSON *best)
{
    if (member(best, "missing_errors"))
        printf("errors       %s\n", text_at(best, "missing_errors"));
    if (!isnan(number_at(best, "reduced_chi_square")))
        printf("fit          reduced chi-square %.6g on %.0f degrees of freedom\n",
               number_at(best, "reduced_chi_square"), number_at(best, "degrees_of_freedom"));
    if (isnan(number_at(best, "aic")))
        return;
    printf("criteria     AIC %.8g", number_at(best, "aic"));
    if (!isnan(number_at(best, "bic")))
        printf(", BIC %.8g", number_at(best, "bic"));
    putchar('\n');
}
