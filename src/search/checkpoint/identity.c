#include "search/checkpoint/identity.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_NAMED = 8 };

/* The first release's ask and tell ignored a job's constraints, so a checkpoint may lack this fact.
 */
static const char EXTERNAL_CONSTRAINTS[] = "constraints or their constants";

_Static_assert(FLOAT64 == 0 && FLOAT32 == 1, "checkpoints store a precision's number");
_Static_assert(STARLING_SUM == 0 && STARLING_MEAN == 1 && STARLING_MIN == 2 && STARLING_MAX == 3 &&
                   STARLING_TOP_MEAN == 4 && STARLING_BOTTOM_MEAN == 5 && STARLING_QUANTILE == 6 &&
                   STARLING_HISTOGRAM == 7,
               "checkpoints store a hash of a reduction's number");

static void add_fact(Text *facts, const char *group, const char *name, uint64_t hash)
{
    text_format(facts, "%s%s\t%016" PRIx64 "\n", group, name, hash);
}

static uint64_t with_numbers(uint64_t hash, const double *numbers, size_t count)
{
    return hash_bytes(hash, numbers, count * sizeof *numbers);
}

#define NUMBERS(hash, ...)                                                                         \
    with_numbers(hash, (const double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static uint64_t with_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

/* The list ends at a NULL, or after `most`. */
static uint64_t with_texts(uint64_t hash, const char *const *texts, int most)
{
    for (int i = 0; texts && i < most && texts[i]; i++)
        hash = with_text(hash, texts[i]);
    return hash;
}

static void add_variables(const Cost *cost, Text *facts)
{
    uint64_t names = 0;
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        uint64_t hash = NUMBERS(0, v->kind, v->is_vector);
        hash = with_numbers(hash, cost->lower + v->offset, (size_t)v->count);
        hash = with_numbers(hash, cost->upper + v->offset, (size_t)v->count);
        for (int i = 0; v->per && i < v->count; i++)
            hash = with_text(hash, v->groups[i]);
        add_fact(facts, "variables.", v->name,
                 with_numbers(hash, v->values, (size_t)v->value_count));
        names = with_text(names, v->name);
    }
    add_fact(facts, "", "the list of variables", names);
}

/* Pruning changes no result, so the keys that allow it are no facts. */
static void add_cost(const Cost *cost, Text *facts)
{
    add_fact(facts, "cost.", "expression", with_text(0, cost->expression));
    add_fact(facts, "cost.", "builtin", with_text(0, cost->builtin));
    add_fact(facts, "cost.", "least_squares", cost->least_squares);
    add_fact(facts, "cost.", "maximize", cost->maximize);
    add_fact(facts, "cost.", "fast_math", cost->fast_math);
    add_fact(facts, "cost.", "prepared", (uint64_t)cost->prepared);
    if (cost->residuals)
        add_fact(facts, "cost.", "residuals", (uint64_t)cost->residuals);
    if (cost->loss)
        add_fact(facts, "cost.", "loss", NUMBERS(0, cost->loss, cost->loss_scale));
    if (cost->is_noisy)
        add_fact(facts, "cost.", "noisy", 1);
    if (cost->objective_count)
        add_fact(facts, "cost.", "objectives",
                 with_texts((uint64_t)cost->objective_count, cost->objectives, MOST_OBJECTIVES));
    if (cost->cuda)
        add_fact(facts, "cost.", "cuda",
                 NUMBERS(0, cost->custom.threads, cost->custom.blocks, cost->custom.points));
    for (const Total *t = cost->totals; t < cost->totals + cost->total_count; t++)
        add_fact(facts, "cost.totals.", t->name,
                 NUMBERS(with_text(0, t->where), t->reduction, t->fraction, t->bins, t->lowest,
                         t->highest));
    for (const Constant *c = cost->constants; c < cost->constants + cost->constant_count; c++)
        add_fact(facts, "constants.", c->name, NUMBERS(0, c->value));
    uint64_t hash = 0;
    for (const Constraint *c = cost->constraints; c < cost->constraints + cost->constraint_count;
         c++)
        hash = c->expression ? with_text(hash, c->expression)
                             : NUMBERS(with_text(hash, c->function), c->count, c->is_equality,
                                       c->reads_totals);
    add_fact(facts, "", "constraints", hash);
}

static void add_swarm(const SearchOptions *options, Text *facts)
{
    const PsoParameters *pso = &options->pso;
    uint64_t method = 0;
    while (METHODS[method] != options->method)
        method++;
    const struct {
        const char *name;
        uint64_t hash;
    } keys[] = {
        {"algorithm", method},
        {"size", (uint64_t)options->size},
        {"runs", (uint64_t)options->runs},
        {"seed", options->seed},
        {"start", with_numbers(0, options->starts,
                               (size_t)options->start_count * (size_t)options->start_dimension)},
        {"equality_tolerance", NUMBERS(0, options->equality_tolerance)},
        {"coarse_to_fine", options->sampling == SAMPLING_ON},
        {"inertia", NUMBERS(0, pso->inertia, pso->other_inertia)},
        {"inertia_iterations", (uint64_t)pso->inertia_iterations},
        {"cognitive", NUMBERS(0, pso->cognitive)},
        {"social", NUMBERS(0, pso->social)},
        {"topology", pso->topology},
        {"boundary", pso->boundary},
        {"velocity_limit", NUMBERS(0, pso->velocity_limit)},
        {"scatter", pso->is_latin},
        {"neighbors", NUMBERS(0, pso->neighbour_share)}};
    for (int i = 0; i < COUNT_OF(keys); i++)
        add_fact(facts, "swarm.", keys[i].name, keys[i].hash);
}

static void add_files(const GeneratedSource *generated, Text *facts)
{
    const char *path = generated->paths.data;
    for (size_t at = 0; at < generated->hashes.length; at += sizeof(uint64_t)) {
        uint64_t hash = 0;
        memcpy(&hash, generated->hashes.data + at, sizeof hash);
        add_fact(facts, "the cost's file ", basename(path), hash);
        path += strlen(path) + 1;
    }
    /* The first release divided by 2.0 as by 2, so its scores for such a cost do not hold. */
    if (generated->has_real_quotients)
        add_fact(facts, "", "whether a whole constant divides as a real", 1);
}

static int add_data(Evaluator *evaluator, Text *facts, starling_error *error)
{
    const Layout *layout = evaluator->layout;
    const Digests *digests = NULL;
    TRY(evaluator->functions->digest_data(evaluator, &digests, error));
    for (int i = 0; i < layout->column_count; i++)
        add_fact(facts, "the data in rows.",
                 dataset_column(evaluator->rows, layout->columns[i])->name, digests->columns[i]);
    for (int i = 0; i < layout->table_count; i++)
        add_fact(facts, "the data in tables.", evaluator->cost->tables[i].name, digests->tables[i]);
    add_fact(facts, "", "the number of rows", (uint64_t)evaluator_rows(evaluator));
    return 0;
}

static uint64_t hash_of_command(const Cost *cost)
{
    uint64_t hash = with_texts(0, cost->command, INT32_MAX);
    for (int i = 0; cost->command && i < cost->constant_count; i++)
        hash += NUMBERS(with_text(0, cost->constants[i].name), cost->constants[i].value);
    return hash;
}

/* Format 1 records a cost that the caller evaluates as the expression "0", with nothing else. */
int identity_describe(Evaluator *evaluator, const SearchOptions *options, Text *facts,
                      starling_error *error)
{
    const Cost *cost = evaluator->cost;
    add_variables(cost, facts);
    const Cost external = {.expression = "0",
                           .least_squares = cost->least_squares,
                           .maximize = cost->maximize,
                           .residuals = cost->residuals,
                           .loss = cost->loss,
                           .loss_scale = cost->loss_scale,
                           .is_noisy = cost->is_noisy,
                           .objective_count = cost->objective_count};
    add_cost(cost->is_external ? &external : cost, facts);
    add_swarm(options, facts);
    if (cost->is_each)
        add_fact(facts, "", "each, or its stop.target or stop.evaluations",
                 NUMBERS(0, options->stop_each.target, (double)options->stop_each.evaluations));
    add_fact(facts, "", "precision", evaluator->layout->precision);
    add_fact(facts, "", "who evaluates the cost", cost->is_external);
    if (cost->parallel)
        add_fact(facts, "", cost->command ? "cost.command or its constants" : "the use of workers",
                 hash_of_command(cost));
    if (!cost->is_external) {
        add_files(evaluator->source, facts);
        TRY(add_data(evaluator, facts, error));
    }
    Text all = {0};
    if (cost->is_external && cost->constraint_count) {
        add_cost(cost, &all);
        add_fact(facts, "", EXTERNAL_CONSTRAINTS, with_text(0, all.data));
        facts->failed |= all.failed;
    }
    text_free(&all);
    return text_status(facts, error);
}

bool identity_is_single(const char *path)
{
    Text file = {0}, fact = {0};
    add_fact(&fact, "\n", "precision", FLOAT32);
    const bool is_single = !file_read(path, INT64_MAX, &file, &(starling_error){0}) &&
                           file.length && !fact.failed &&
                           memmem(file.data, file.length, fact.data, fact.length);
    text_free(&file);
    text_free(&fact);
    return is_single;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In order, and then NULL. Free the list, which holds their characters too. */
static char **sorted_lines(const Text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++)
        count += text->data[i] == '\n';
    char **lines = calloc((count + 2) * sizeof *lines + text->length + 1, 1), *rest = NULL;
    if (!lines)
        return NULL;
    char *copy = memcpy(lines + count + 2, text_string(text), text->length);
    count = 0;
    for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        lines[count++] = line;
    qsort(lines, count, sizeof *lines, compare_lines);
    return lines;
}

static void name_differences(char **stored, char **present, Text *names)
{
    const char *last = "";
    for (int count = 0; (*stored || *present) && count <= MOST_NAMED;) {
        const int order = !*stored ? 1 : !*present ? -1 : strcmp(*stored, *present);
        const char *line = order > 0 ? *present : *stored;
        const size_t length = strcspn(line, "\t");
        stored += order <= 0;
        present += order >= 0;
        if (!order || (order > 0 && strstr(line, EXTERNAL_CONSTRAINTS) == line) ||
            strncmp(line, last, length + 1) == 0)
            continue;
        if (count++ == MOST_NAMED)
            text_add(names, " and more");
        else
            text_format(names, "%s%.*s", names->length ? ", " : "",
                        (int)smaller(200, (int64_t)length), line);
        last = line;
    }
}

int identity_compare(const Text *stored, const Text *present, starling_error *error)
{
    char **old = sorted_lines(stored), **new = sorted_lines(present);
    Text names = {0};
    int status = old && new ? 0 : NO_MEMORY(error);
    if (!status) {
        name_differences(old, new, &names);
        status = text_status(&names, error);
    }
    if (!status && names.length)
        status = BAD_INPUT(error,
                           "this has changed since it was written: %s. Undo that, or to start "
                           "afresh remove the file",
                           names.data);
    text_free(&names);
    free(old);
    free(new);
    return status;
}
