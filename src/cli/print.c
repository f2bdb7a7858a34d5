/* What `run`, `eval`, `check` and `devices` print. */
#include "cli/print.h"

#include "cli/format.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void print_exact(double value)
{
    fputs(format_exact(value).text, stdout);
}

/* `error` is its standard error, or NULL. */
static void print_value(const cJSON *value, const cJSON *error, void (*print_number)(double))
{
    print_number(value->valuedouble);
    if (error && cJSON_IsNumber(error))
        printf(" +- %.3g", error->valuedouble);
}

void print_variable(const cJSON *variable, const cJSON *errors, void (*print_number)(double))
{
    printf("%s = ", variable->string);
    if (!cJSON_IsArray(variable))
        print_value(variable, errors, print_number);
    const cJSON *error = errors ? errors->child : NULL;
    for (const cJSON *element = variable->child; element; element = element->next) {
        fputs(element == variable->child ? "[" : ", ", stdout);
        print_value(element, error, print_number);
        error = error ? error->next : NULL;
    }
    fputs(variable->child ? "]" : "", stdout);
}

void print_variable_line(const cJSON *variable, const cJSON *errors)
{
    fputs("  ", stdout);
    print_variable(variable, errors, print_exact);
    putchar('\n');
}

static void print_runs(const cJSON *runs)
{
    if (runs)
        printf("runs         %.0f of %.0f agree with the best; median cost %.9g, worst %.9g\n",
               number_at(runs, "agree"), number_at(runs, "count"), number_at(runs, "median_cost"),
               number_at(runs, "worst_cost"));
}

static void print_placement(const cJSON *root)
{
    if (member(root, "placement"))
        printf("placement    %s\n", text_at(root, "placement"));
}

/* Ends a device's line. */
static void print_rows_and_rank(const cJSON *root, const cJSON *device)
{
    if (member(root, "placement") && strcmp(text_at(root, "placement"), "replicate") != 0)
        printf("; %.0f rows, %.0f of them streamed", number_at(device, "rows"),
               number_at(device, "streamed_rows"));
    if (member(device, "rank"))
        printf("; rank %.0f", number_at(device, "rank"));
    putchar('\n');
}

static void print_card(const cJSON *card)
{
    printf("card %-7s needs %s of the %s allowed: context %s, local memory %s, data %s, swarm and "
           "buffers %s\n",
           text_at(card, "name"), format_bytes(number_at(card, "total_bytes")).text,
           format_bytes(number_at(card, "allowed_bytes")).text,
           format_bytes(number_at(card, "context_bytes")).text,
           format_bytes(number_at(card, "local_bytes")).text,
           format_bytes(number_at(card, "data_bytes")).text,
           format_bytes(number_at(card, "swarm_bytes")).text);
}

/* Starts each of its lines with a line end. */
static void print_selection(const cJSON *rows)
{
    const double skipped = number_at(rows, "skipped"), excluded = number_at(rows, "excluded");
    if (skipped > 0 || excluded > 0)
        printf("\nrows         %.0f", number_at(rows, "count"));
    if (skipped > 0)
        printf(", without %.0f that lack a value", skipped);
    if (excluded > 0)
        printf("%s %.0f that \"where\" leaves out", skipped > 0 ? " and" : ", without", excluded);
    if (member(rows, "time_origin"))
        printf("\ntime 0 is    %s", text_at(rows, "time_origin"));
}

static void print_best(const cJSON *root)
{
    const cJSON *best = member(root, "best");
    print_best_cost(root);
    print_best_variables(best);
    if (number_at(best, "violation") > 0)
        printf("violation    %s\n", format_exact(number_at(best, "violation")).text);
    print_fit_statistics(best);
    print_runs(member(root, "runs"));
    printf("stopped by   %s, at iteration %.0f\n", text_at(root, "stop"),
           number_at(root, "iterations"));
    if (member(root, "resumed_from"))
        printf("resumed      from iteration %.0f\n", number_at(root, "resumed_from"));
}

static void print_calls(const cJSON *calls, const cJSON *seconds)
{
    const double before =
        member(seconds, "before_resuming") ? number_at(seconds, "before_resuming") : 0;
    const double room = number_at(calls, "parallel") * (number_at(seconds, "search") - before);
    printf("calls        %.0f, %.0f at a time and %.0f%% busy", number_at(calls, "ended"),
           number_at(calls, "parallel"),
           room > 0 ? fmin(100 * number_at(calls, "busy_seconds") / room, 100) : 0);
    if (number_at(calls, "failed") > 0)
        printf("; %.0f failed", number_at(calls, "failed"));
    if (number_at(calls, "late") > 0)
        printf(", %.0f of them by the deadline", number_at(calls, "late"));
    if (number_at(calls, "recalled") > 0)
        printf("; %.0f more were recalled from before the resume", number_at(calls, "recalled"));
    putchar('\n');
}

void print_result(const cJSON *root)
{
    const cJSON *seconds = member(root, "seconds");
    (member(root, "each") ? print_each : print_best)(root);
    printf("evaluations  %.0f", number_at(root, "evaluations"));
    if (number_at(root, "nonfinite") > 0)
        printf(", of which %.0f were not finite", number_at(root, "nonfinite"));
    const double share_read = number_at(member(root, "rows"), "share_read");
    if (share_read < 0.995)
        printf(", which read %.2g%% of the rows", 100 * share_read);
    print_selection(member(root, "rows"));
    printf("\nseed         %s\n", text_at(root, "seed"));
    printf("time         ");
    if (member(seconds, "compile"))
        printf("compile %s, load %s, ", format_seconds(number_at(seconds, "compile")).text,
               format_seconds(number_at(seconds, "load")).text);
    printf("search %s\n", format_seconds(number_at(seconds, "search")).text);
    if (member(root, "calls"))
        print_calls(member(root, "calls"), seconds);
    print_placement(root);
    for (const cJSON *device = first_of(root, "devices"); device; device = device->next) {
        printf("%-12s %s: %.0f evaluations, busy %s, peak %s", text_at(device, "name"),
               text_at(device, "description"), number_at(device, "evaluations"),
               format_seconds(number_at(device, "busy_seconds")).text,
               format_bytes(number_at(device, "peak_bytes")).text);
        print_rows_and_rank(root, device);
    }
}

/* Ends a line. */
static void print_list(const cJSON *list)
{
    for (const cJSON *item = list->child; item; item = item->next)
        printf("%s%s", item == list->child ? " = " : ", ",
               cJSON_IsNumber(item) ? format_exact(item->valuedouble).text : "none");
    putchar('\n');
}

/* `derivatives` may be NULL. */
static void print_derivatives(const char *heading, const cJSON *derivatives)
{
    if (!derivatives)
        return;
    printf("%s%s", heading, text_at(derivatives, "cost"));
    for (const char *const *key = (const char *const[]){"residuals", "constraints", NULL}; *key;
         key++)
        if (member(derivatives, *key) &&
            strcmp(text_at(derivatives, "cost"), text_at(derivatives, *key)) != 0)
            printf(", but %s for the %s", text_at(derivatives, *key), *key);
    if (member(derivatives, "reason"))
        printf(" (%s)", text_at(derivatives, "reason"));
    putchar('\n');
}

/* `products` may be NULL. */
static void print_products(const cJSON *products)
{
    if (member(products, "reason"))
        printf("products     as written (%s)\n", text_at(products, "reason"));
    else if (products)
        printf("products     %.0f %s of up to %.0f, by %s\n", number_at(products, "sums"),
               number_at(products, "sums") == 1 ? "sum" : "sums", number_at(products, "length"),
               text_at(products, "kernel"));
}

void print_eval(const cJSON *root)
{
    const char *nonfinite = text_at(root, "nonfinite");
    if (member(root, "costs")) {
        printf("costs");
        print_list(member(root, "costs"));
    } else {
        printf("cost = %s\n", *nonfinite ? nonfinite : format_exact(number_at(root, "cost")).text);
    }
    if (member(root, "violation"))
        printf("violation = %s\n", format_exact(number_at(root, "violation")).text);
    for (const cJSON *total = first_of(root, "totals"); total; total = total->next) {
        printf("%s =", total->string);
        for (const cJSON *bin = total->child; bin; bin = bin->next)
            printf(" %.0f", bin->valuedouble);
        if (!total->child)
            printf(" %s",
                   cJSON_IsNumber(total) ? format_exact(total->valuedouble).text : "not finite");
        putchar('\n');
    }
    if (member(root, "gradient")) {
        printf("gradient");
        print_list(member(root, "gradient"));
    }
    int number = 0;
    for (const cJSON *each = first_of(root, "constraint_gradients"); each; each = each->next) {
        printf("gradient of constraint %d", number++);
        print_list(each);
    }
    print_derivatives("derivatives: ", member(root, "derivatives"));
}

static void print_names(const char *heading, const cJSON *name)
{
    for (const char *before = heading; name; name = name->next, before = ", ")
        printf("%s%s", before, name->valuestring);
}

/* The list is in the form that `eval --at` takes. */
static void print_difference(const cJSON *difference)
{
    for (const char *const *side = (const char *const[]){"cpu", "gpu", NULL}; *side; side++)
        printf(", %s %s", *side,
               *text_at(difference, *side) ? text_at(difference, *side)
                                           : format_exact(number_at(difference, *side)).text);
    const cJSON *first = first_of(difference, "x");
    for (const cJSON *value = first; value; value = value->next)
        printf("%s%s", value == first ? "\n             at " : ",",
               format_exact(value->valuedouble).text);
    putchar('\n');
}

static void print_comparison(const cJSON *compare)
{
    printf("compared     %.0f points of seed %s", number_at(compare, "points"),
           text_at(compare, "seed"));
    print_names(" on ", first_of(compare, "cpu"));
    print_names(" and on ", first_of(compare, "gpu"));
    printf("; %.0f have a finite cost on both\n", number_at(compare, "finite"));
    for (const char *const *key = (const char *const[]){"absolute", "relative", NULL}; *key;
         key++) {
        const cJSON *difference = member(compare, *key);
        if (cJSON_IsNull(difference))
            continue;
        printf("%-12s largest difference %.3g", *key, number_at(difference, "difference"));
        if (number_at(difference, "difference") == 0)
            putchar('\n');
        else
            print_difference(difference);
    }
    const cJSON *mismatched = member(compare, "mismatched");
    if (cJSON_IsNull(mismatched)) {
        puts("mismatched   no NaN or infinity");
        return;
    }
    printf("mismatched   NaN or infinity at %.0f points; at the first",
           number_at(mismatched, "count"));
    print_difference(mismatched);
}

/* Says what the bounds checks covered, of a job with so many `rows`. `checked` may be NULL. */
static void print_bounds_check(const cJSON *checked, double rows)
{
    if (!checked)
        return;
    const double run = number_at(checked, "rows_run"), read = number_at(checked, "rows_read");
    printf("indices      in range at %.0f points", number_at(checked, "points"));
    if (run < rows)
        printf(", on %.0f of the rows", run);
    if (run < read)
        printf(" and on each column's extremes among %.0f", read);
    putchar('\n');
}

static void print_command_check(const cJSON *root)
{
    puts("The job is valid, and its program is there. `starling eval` calls it once.");
    printf("calls        %.0f at a time, such as\n            ", number_at(root, "parallel"));
    for (const cJSON *word = first_of(root, "command"); word; word = word->next)
        printf(strchr(word->valuestring, ' ') ? " \"%s\"" : " %s", word->valuestring);
    putchar('\n');
}

void print_check(const cJSON *root)
{
    if (member(root, "command")) {
        print_command_check(root);
        return;
    }
    const cJSON *compiled = member(root, "compiled");
    const int for_cpu = cJSON_IsTrue(member(compiled, "cpu"));
    const int for_gpu = cJSON_IsTrue(member(compiled, "gpu"));
    printf("The job is valid, and its cost compiles for %s.\n", for_cpu && for_gpu ? "CPU and GPU"
                                                                : for_cpu          ? "the CPU"
                                                                                   : "the GPU");
    if (member(root, "problems"))
        printf("each         %.0f problems", number_at(root, "problems"));
    else
        printf("swarm        %.0f particles", number_at(root, "size"));
    printf(" of dimension %.0f, in %s\n", number_at(root, "dimension"), text_at(root, "precision"));
    if (number_at(root, "rows") > 0) {
        printf("rows         %.0f", number_at(root, "rows"));
        print_names(", of ", first_of(root, "columns"));
        putchar('\n');
    }
    print_bounds_check(member(root, "bounds_check"), number_at(root, "rows"));
    print_derivatives("derivatives  ", member(root, "derivatives"));
    if (cJSON_IsTrue(member(root, "islands")))
        puts("islands      on the GPUs");
    print_products(member(root, "products"));
    print_placement(root);
    for (const cJSON *device = first_of(root, "devices"); device; device = device->next) {
        printf("%-12s needs %s: data %s, swarm and buffers %s", text_at(device, "name"),
               format_bytes(number_at(device, "total_bytes")).text,
               format_bytes(number_at(device, "data_bytes")).text,
               format_bytes(number_at(device, "swarm_bytes")).text);
        print_rows_and_rank(root, device);
    }
    for (const cJSON *card = first_of(root, "cards"); card; card = card->next)
        print_card(card);
    if (member(root, "compare"))
        print_comparison(member(root, "compare"));
}

void print_devices(const cJSON *root)
{
    for (const cJSON *device = first_of(root, "devices"); device; device = device->next) {
        printf("%-8s ", text_at(device, "name"));
        if (member(device, "threads"))
            printf("%.0f threads", number_at(device, "threads"));
        else if (member(device, "description"))
            printf("%s, %.0f multiprocessors, compute capability %.1f",
                   text_at(device, "description"), number_at(device, "multiprocessors"),
                   number_at(device, "compute_capability"));
        if (member(device, "free_bytes"))
            printf(", %s free of %s", format_bytes(number_at(device, "free_bytes")).text,
                   format_bytes(number_at(device, "total_bytes")).text);
        print_names("; peer access to ", first_of(device, "peers"));
        if (member(device, "unavailable"))
            printf("; unavailable: %s", text_at(device, "unavailable"));
        putchar('\n');
    }
    if (member(root, "cuda_unavailable"))
        puts(text_at(root, "cuda_unavailable"));
}
