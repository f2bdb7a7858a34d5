/* Sets up a trace, runs it within its limits, and ends it. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"
#include "compile/analysis/places.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The first two bound the time that a trace takes. */
enum { MOST_NODES = 1 << 18, MOST_WORK = 1 << 19, DEEPEST_NESTING = 256, BLOCK_BYTES = 1 << 15 };

static const char *const ENTRY_NAMES[TRACED_FUNCTIONS] = {
    "starling_trace_objective", "starling_trace_prepare", "starling_trace_constraints",
    "starling_trace_terms"};

int traceable_open(TraceableCode *traceable, const Cost *cost, const GeneratedSource *generated,
                   const char *definitions, starling_error *error)
{
    *traceable = (TraceableCode){cost, generated, .code = source_code(generated)};
    Text *prelude = &traceable->prelude;
    text_format(prelude, "%s%s#define STARLING_TRACED\n", text_string(&generated->definitions),
                definitions);
    source_add_embedded("kernels/traced/functions.h", prelude);
    TRY(text_status(prelude, error));
    return preprocess(prelude->data, text_string(traceable->code), cost, &traceable->preprocessed,
                      error);
}

void traceable_close(TraceableCode *traceable)
{
    preprocessed_free(&traceable->preprocessed);
    text_free(&traceable->prelude);
}

void tracer_stop(Tracer *tracer, const char *format, ...)
{
    const Place place = tracer->statement
                            ? place_of(tracer->traceable->code->data, tracer->statement->from)
                            : (Place){"", 0};
    if (place_is_in_file(place)) {
        place_add(place, tracer->obstacle);
        text_add(tracer->obstacle, ": ");
    }
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    number_vformat(reason, sizeof reason, format, arguments);
    va_end(arguments);
    text_add(tracer->obstacle, reason);
    longjmp(tracer->stop, 1);
}

void tracer_refuse(Tracer *tracer)
{
    const Token token = token_ahead(tracer, 0);
    tracer_stop(tracer, "`%.*s` cannot be traced here", (int)smaller((int64_t)token.length, 60),
                token.start);
}

void tracer_need(Tracer *tracer, bool has_memory)
{
    tracer->tape->failed |= !has_memory;
    if (tracer->tape->failed)
        longjmp(tracer->stop, 1);
}

void tracer_count(Tracer *tracer, int64_t work)
{
    tracer_need(tracer, true);
    if ((tracer->work += work) > MOST_WORK || tracer->tape->count > MOST_NODES)
        tracer_stop(tracer, "the function takes too many operations to trace");
}

void tracer_descend(Tracer *tracer)
{
    if (++tracer->nesting > DEEPEST_NESTING)
        tracer_stop(tracer, "the code or its calls nest too deeply to trace");
}

void *tracer_allocate(Tracer *tracer, size_t bytes)
{
    bytes = (size_t)round_up((int64_t)bytes, sizeof(int64_t));
    if (bytes > tracer->spare_bytes) {
        tracer->spare_bytes = bytes + BLOCK_BYTES;
        tracer->spare = calloc_in(&tracer->memory, tracer->spare_bytes, 1);
        tracer_need(tracer, tracer->spare);
    }
    tracer->spare_bytes -= bytes;
    return tracer->spare + tracer->spare_bytes;
}

void skip_brackets(Tracer *tracer)
{
    for (int depth = 1; depth; tracer->at++) {
        if (tracer->at == tracer->end)
            tracer_refuse(tracer);
        const char first = *tracer->at->token.start;
        depth += (first == '(' || first == '{') - (first == ')' || first == '}');
    }
}

static void add_array(Tracer *tracer, const TapeArray *array)
{
    const int number = tape_add_array(tracer->tape, array);
    tracer->array_starts[number + 1] = tracer->array_starts[number] + array->length;
}

/* `array` has its address, and the number of the column's rows as its length. */
static void add_data(Tracer *tracer, const Column *column, TapeArray *array)
{
    array->type = column->element <= ELEMENT_COMPLEX
                      ? tracer->real->scalar
                      : (Scalar)(SCALAR_INT8 + column->element - ELEMENT_INT8);
    array->length *= column_row_elements(column) * (column->element == ELEMENT_COMPLEX ? 2 : 1);
    add_array(tracer, array);
}

/* In the order that kernels/traced/functions.h relies on. */
static void add_arrays(Tracer *tracer, TracedFunction function)
{
    const Cost *cost = tracer->traceable->cost;
    const Layout *layout = &tracer->traceable->generated->layout;
    const Fields *fields = &tracer->traceable->generated->fields;
    tracer->array_starts[0] = FIRST_EXTERNAL;
    add_array(tracer, &(TapeArray){"x", tracer->real->scalar,
                                   function == TRACED_TERMS ? layout->inputs : layout->dimension,
                                   .is_active = true});
    add_array(tracer, &(TapeArray){"total", SCALAR_DOUBLE, cost->total_count, true,
                                   .gradient_place = layout->dimension});
    for (const Field *field = fields->list; field < fields->list + fields->count; field++) {
        TapeArray array = {.length = 1};
        snprintf(array.address, sizeof array.address, "&row->%.*s", LONGEST_NAME, field->name);
        add_data(tracer, dataset_column(fields->rows, field->column), &array);
    }
    for (int i = 0; i < cost->table_count; i++) {
        TapeArray array = {.length = dataset_rows(cost->tables[i].data)};
        snprintf(array.address, sizeof array.address, "STARLING_TABLE(%d)", i);
        add_data(tracer, table_column(&cost->tables[i]), &array);
    }
}

static void run(Tracer *tracer, TracedFunction function)
{
    if (setjmp(tracer->stop))
        return;
    if (tracer->traceable->preprocessed.is_too_large)
        tracer_stop(tracer, "the code is too long to trace");
    tracer->never = tape_integer(tracer->tape, SCALAR_INT, 0);
    tracer->condition = tracer->always = tape_integer(tracer->tape, SCALAR_INT, 1);
    types_start(tracer, tracer->traceable->generated->layout.precision);
    add_arrays(tracer, function);
    tracer_need(tracer, true);
    /* No object has the address 0. */
    push_place(tracer, tracer->real);
    run_file(tracer);
    tracer->constant_size = tracer->size;
    const CName *entry = find_name(tracer, token_at(ENTRY_NAMES[function]));
    if (entry)
        call_function(tracer, entry->value, NULL, 0);
    if (!tracer->tape->outputs)
        tracer_stop(tracer, "every way through the function has an index out of range");
}

int trace_function(const TraceableCode *traceable, TracedFunction function, Tape *tape,
                   Text *obstacle, starling_error *error)
{
    const Lexemes *lexemes = &traceable->preprocessed.lexemes;
    Tracer tracer = {traceable,
                     lexemes->list,
                     lexemes->list + lexemes->count,
                     .tape = tape,
                     .obstacle = obstacle,
                     .names = {.item_bytes = sizeof(CName)},
                     .tags = {.item_bytes = sizeof(CName)},
                     .exited = INT_MAX};
    run(&tracer, function);
    for (int64_t i = 0; i < tracer.snapshot_count; i++)
        free(tracer.snapshots[i].cells);
    free(tracer.snapshots);
    free(tracer.stack);
    symbols_free(&tracer.names);
    symbols_free(&tracer.tags);
    allocations_free(&tracer.memory);
    return tape->failed ? NO_MEMORY(error) : text_status(obstacle, error);
}
