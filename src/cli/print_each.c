/* What `run` prints of the problems of `each`. */
#include "cli/print.h"

#include "cli/format.h"

#include <stdio.h>
#include <string.h>

static void print_spread(const char *name, int element, const cJSON *spread)
{
    printf("  %s", name);
    if (element >= 0)
        printf("[%d]", element);
    printf(": median %.6g, from %.6g to %.6g\n", number_at(spread, "median"),
           number_at(spread, "min"), number_at(spread, "max"));
}

static void print_spreads(const cJSON *each)
{
    if (!cJSON_IsNumber(member(member(each, "cost"), "median")))
        return;
    print_spread("cost", -1, member(each, "cost"));
    for (const cJSON *variable = first_of(each, "variables"); variable; variable = variable->next) {
        if (!cJSON_IsArray(variable))
            print_spread(variable->string, -1, variable);
        int element = 0;
        for (const cJSON *spread = variable->child; cJSON_IsArray(variable) && spread;
             spread = spread->next)
            print_spread(variable->string, element++, spread);
    }
}

static void print_short(double value)
{
    printf("%.7g", value);
}

static void print_problem(const cJSON *each, const cJSON *problem)
{
    if (member(problem, "group"))
        printf("%s %s: ", text_at(each, "by"), text_at(problem, "group"));
    else
        printf("problem %.0f: ", number_at(problem, "index"));
    const char *status = text_at(problem, "status");
    if (!cJSON_IsNumber(member(problem, "cost"))) {
        puts(status);
        return;
    }
    printf("cost %.7g", number_at(problem, "cost"));
    for (const cJSON *variable = first_of(problem, "variables"); variable;
         variable = variable->next) {
        fputs(", ", stdout);
        print_variable(variable, member(member(problem, "standard_errors"), variable->string),
                       print_short);
    }
    if (strcmp(status, "settled") != 0)
        printf(" (%s)", status);
    putchar('\n');
}

/* The problems are listed only if no file has them. */
void print_each(const cJSON *root)
{
    const cJSON *each = member(root, "each");
    for (const cJSON *problem = member(each, "arrays") ? NULL : first_of(each, "problems"); problem;
         problem = problem->next)
        print_problem(each, problem);
    printf("problems     %.0f", number_at(each, "count"));
    const char *before = ": ";
    for (const cJSON *status = first_of(each, "statuses"); status; status = status->next)
        if (status->valuedouble > 0) {
            printf("%s%.0f %s", before, status->valuedouble, status->string);
            before = ", ";
        }
    putchar('\n');
    print_spreads(each);
    if (member(each, "arrays"))
        printf("arrays       %s\n", text_at(each, "arrays"));
    if (strcmp(text_at(root, "stop"), "finished") != 0)
        printf("stopped by   %s\n", text_at(root, "stop"));
    if (member(root, "resumed_from"))
        printf("resumed      after %.0f problems\n", number_at(root, "resumed_from"));
}
