/* Runs C's declarations, statements and calls. */
#include "compile/tracer/interpreter.h"

/* A tape has every turn that a loop might take. Where the variables decide, that is usually far
 * more work than the loop does, as with an iteration that stops once it has converged. */
enum { MOST_OPEN_TURNS = 4096, MOST_TURNS_BY_VARIABLES = 16 };

struct Switch {
    CValue value;
    Path entry;
    const Join *end;
    int matched; /* the condition that some case has the value */
    bool is_listing, has_default;
};

static void run_statement(Tracer *tracer);

/* The names and the stack, as they are before a block. */
typedef struct Extent {
    int64_t names, tags, size;
} Extent;

static Extent present_extent(const Tracer *tracer)
{
    return (Extent){tracer->names.count, tracer->tags.count, tracer->size};
}

static void return_to(Tracer *tracer, Extent extent)
{
    symbols_truncate(&tracer->names, extent.names);
    symbols_truncate(&tracer->tags, extent.tags);
    tracer->size = extent.size;
}

/* A function is looked up when it is called, so its prototype is not needed. */
static void run_declaration(Tracer *tracer)
{
    bool is_typedef = false;
    CType *common = read_specifiers(tracer, &is_typedef);
    for (; !accept(tracer, ";"); accept(tracer, ",")) {
        Token name = {0};
        CType *type = read_declarator(tracer, common, &name);
        if (!name.length)
            tracer_refuse(tracer);
        if (is_typedef) {
            declare_name(tracer, name, (CName){{.type = type}, true});
        } else if (type->kind == C_FUNCTION && accept(tracer, "{")) {
            const Cell cell = {long_node(tracer, 0), .first = type->parameters - tracer->end};
            declare_name(tracer, name, (CName){.value = {type, .cell = cell}});
            skip_brackets(tracer);
            return;
        } else if (accept(tracer, "=")) {
            run_initializer(tracer, type, &name);
        } else if (type->kind != C_FUNCTION) {
            declare_name(tracer, name, (CName){.value = push_place(tracer, type)});
        }
    }
}

static int run_condition(Tracer *tracer, const char *closer)
{
    const int condition =
        is_at(tracer, closer) ? tracer->always : truth_of(tracer, run_expression(tracer));
    expect(tracer, closer);
    return condition;
}

static void run_if(Tracer *tracer)
{
    Join branch;
    expect(tracer, "(");
    branch_begin(tracer, &branch, run_condition(tracer, ")"));
    run_statement(tracer);
    branch_switch_sides(tracer, &branch);
    if (accept(tracer, "else"))
        run_statement(tracer);
    branch_end(tracer, &branch);
}

/* Runs a loop's condition, and leaves the loop where it does not hold. */
static void run_test(Tracer *tracer, const char *closer)
{
    Join branch;
    branch_begin(tracer, &branch, run_condition(tracer, closer));
    branch_switch_sides(tracer, &branch);
    join_leave_for(tracer, tracer->frame.after_loop);
    branch_end(tracer, &branch);
}

static void run_body(Tracer *tracer)
{
    Join after_turn;
    join_begin(tracer, &after_turn);
    tracer->frame.after_turn = &after_turn;
    run_statement(tracer);
    join_end(tracer, &after_turn);
    tracer->frame.after_turn = NULL;
}

/* Runs one turn from the present token, and ends after the loop's last. */
static void run_turn(Tracer *tracer, Token word)
{
    if (*word.start == 'd') {
        run_body(tracer);
        expect(tracer, "while");
        expect(tracer, "(");
        run_test(tracer, ")");
        expect(tracer, ";");
        return;
    }
    const bool is_for = *word.start == 'f';
    run_test(tracer, is_for ? ";" : ")");
    const Lexeme *step = tracer->at;
    if (is_for)
        skip_brackets(tracer);
    run_body(tracer);
    const Lexeme *end = tracer->at;
    tracer->at = step;
    if (is_for && !is_at(tracer, ")"))
        run_expression(tracer);
    tracer->at = end;
}

/* Runs the loop that starts with `word`, which is `for`, `while` or `do`. */
static void run_loop(Tracer *tracer, const Lexeme *word)
{
    const Frame outer = tracer->frame;
    if (*word->token.start != 'd')
        expect(tracer, "(");
    if (*word->token.start == 'f')
        run_statement(tracer);
    const Lexeme *start = tracer->at, *statement = tracer->statement;
    Join after_loop;
    join_begin(tracer, &after_loop);
    tracer->frame.after_loop = &after_loop;
    int open_turns = 0, turns_by_variables = 0;
    do {
        const int before = tracer->condition, left = after_loop.waiting.condition;
        tracer->at = start;
        run_turn(tracer, word->token);
        tracer->size = after_loop.size;
        tracer->statement = statement;
        open_turns += tracer->condition != before;
        turns_by_variables += after_loop.waiting.condition != left && is_reached(tracer) &&
                              tracer->tape->nodes[tracer->condition].reads_point &&
                              !tracer->tape->nodes[after_loop.entry].reads_point;
        if (open_turns > MOST_OPEN_TURNS || turns_by_variables > MOST_TURNS_BY_VARIABLES)
            tracer_stop(tracer, "the length of this loop depends on the %s",
                        tracer->tape->nodes[tracer->condition].reads_point
                            ? "variables"
                            : "data; a constant limit beside that, as in `i < n && i < 50`, lets "
                              "it be traced");
    } while (is_reached(tracer));
    join_end(tracer, &after_loop);
    tracer->frame = outer;
}

static void enter_case(Tracer *tracer, const Switch *cases, int condition)
{
    Path path = cases->entry;
    path.condition = tape_apply(tracer->tape, OP_AND, path.condition, condition, 0);
    if (!cases->is_listing && condition)
        path_resume(tracer, path, cases->end->size);
}

static int matches_no_case(Tracer *tracer, const Switch *cases)
{
    return tape_apply(tracer->tape, OP_NOT, cases->matched, 0, 0);
}

static void run_label(Tracer *tracer, bool is_default)
{
    Switch *cases = tracer->frame.cases;
    if (!cases || cases->end->level != tracer->level)
        tracer_refuse(tracer);
    const int condition =
        is_default ? matches_no_case(tracer, cases)
                   : operate(tracer, OP_EQUAL, cases->value, run_assignment(tracer)).cell.node;
    expect(tracer, ":");
    if (cases->is_listing && !is_default)
        cases->matched = tape_apply(tracer->tape, OP_OR, cases->matched, condition, 0);
    cases->has_default |= is_default;
    enter_case(tracer, cases, condition);
}

/* The body is read twice, because `default` needs all the cases first. */
static void run_switch(Tracer *tracer)
{
    const Frame outer = tracer->frame;
    Join end;
    expect(tracer, "(");
    Switch cases = {value_of(tracer, run_expression(tracer)), .end = &end,
                    .matched = tracer->never};
    expect(tracer, ")");
    join_begin(tracer, &end);
    path_save(tracer, &cases.entry, end.size);
    tracer->frame.after_loop = &end;
    tracer->frame.cases = &cases;
    tracer->condition = tracer->never;
    const Lexeme *body = tracer->at;
    for (int pass = 0; pass < 2; pass++) {
        cases.is_listing = !pass;
        tracer->at = body;
        run_statement(tracer);
    }
    if (!cases.has_default)
        enter_case(tracer, &cases, matches_no_case(tracer, &cases));
    path_release(tracer, &cases.entry);
    join_end(tracer, &end);
    tracer->frame = outer;
}

static void run_simple_statement(Tracer *tracer)
{
    if (accept(tracer, "return")) {
        if (!is_at(tracer, ";")) {
            const CValue value = run_expression(tracer);
            if (tracer->frame.result.type && tracer->frame.result.type->kind != C_VOID)
                assign(tracer, tracer->frame.result, value);
        }
        join_leave_for(tracer, tracer->frame.after_call);
    } else if (accept(tracer, "break")) {
        join_leave_for(tracer, tracer->frame.after_loop);
    } else if (accept(tracer, "continue")) {
        join_leave_for(tracer, tracer->frame.after_turn);
    } else if (!is_at(tracer, ";")) {
        run_expression(tracer);
    }
    expect(tracer, ";");
}

static void run_block_or_other(Tracer *tracer)
{
    const Extent extent = present_extent(tracer);
    if (accept(tracer, "{")) {
        while (!accept(tracer, "}"))
            run_statement(tracer);
    } else if (accept(tracer, "for") || accept(tracer, "while") || accept(tracer, "do")) {
        run_loop(tracer, tracer->at - 1);
    } else if (accept(tracer, "if")) {
        run_if(tracer);
    } else if (accept(tracer, "switch")) {
        run_switch(tracer);
    } else {
        run_simple_statement(tracer);
    }
    return_to(tracer, extent);
}

static void run_statement(Tracer *tracer)
{
    const Text *code = tracer->traceable->code;
    tracer_count(tracer, 1);
    tracer_descend(tracer);
    if (tracer->at < tracer->end &&
        (uintptr_t)tracer->at->from - (uintptr_t)code->data < code->length)
        tracer->statement = tracer->at;
    if (accept(tracer, "_Static_assert") || accept(tracer, "_Pragma")) {
        expect(tracer, "(");
        skip_brackets(tracer);
    } else if (accept(tracer, "case") || accept(tracer, "default")) {
        run_label(tracer, token_is(tracer->at[-1].token, "default"));
    } else if (is_at_type(tracer, 0)) {
        run_declaration(tracer);
    } else {
        run_block_or_other(tracer);
    }
    tracer->nesting--;
}

void run_file(Tracer *tracer)
{
    while (tracer->at < tracer->end)
        run_statement(tracer);
}

/* Declares the parameters at the present token, and goes on to the function's body. */
static void bind_parameters(Tracer *tracer, const CValue *arguments, int count)
{
    for (int i = 0; i < count; i++, accept(tracer, ",")) {
        Token name = {TOKEN_END, "", 0};
        CType *type = read_type(tracer, &name);
        if (type->kind == C_ARRAY || type->kind == C_FUNCTION)
            type = value_of(tracer, (CValue){.type = type}).type;
        const CValue place = push_place(tracer, type);
        assign(tracer, place, arguments[i]);
        declare_name(tracer, name, (CName){.value = place});
    }
    accept(tracer, "void");
    expect(tracer, ")");
}

CValue call_function(Tracer *tracer, CValue function, const CValue *arguments, int count)
{
    function = value_of(tracer, function);
    if (function.type->kind != C_POINTER || function.type->target->kind != C_FUNCTION)
        tracer_refuse(tracer);
    const CValue result = push_place(tracer, function.type->target->target);
    if (!is_reached(tracer))
        return value_of(tracer, result);
    if (function.cell.first >= -1)
        tracer_stop(tracer, "the function that is called depends on the variables or the data");
    const Frame outer = tracer->frame;
    const Extent extent = present_extent(tracer);
    const Lexeme *after = tracer->at, *statement = tracer->statement;
    Join after_call;
    join_begin(tracer, &after_call);
    tracer->frame = (Frame){.after_call = &after_call, .result = result, .depth = outer.depth + 1};
    tracer->at = tracer->end + function.cell.first;
    bind_parameters(tracer, arguments, count);
    run_statement(tracer);
    join_end(tracer, &after_call);
    return_to(tracer, extent);
    tracer->frame = outer;
    tracer->at = after;
    tracer->statement = statement;
    return value_of(tracer, result);
}
