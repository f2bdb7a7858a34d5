/* A statement declares v<node>. In a loop, whose counter is `turn`, it has the name of its first
 * turn. No text of a job becomes code but the names of its fields and tables. */
#include "compile/tape/to_c.h"

#include "compile/tape/loops.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_STATEMENTS = 2000, MOST_LISTED = 1 << 16 };

typedef struct Writer {
    const Tape *tape;
    TapeLoops loops;
    Text *lists, body; /* the constant arrays come first */
    int64_t listed;    /* numbers in those */
    int list_count;
    int64_t *values; /* scratch: one for each turn of a loop */
} Writer;

/* `bits` are those of TapeNode.integer, which shares them with `real`. */
static void add_constant(Text *text, Scalar type, int64_t bits)
{
    const double real = (TapeNode){.integer = bits}.real;
    if (type == SCALAR_INT && bits >= 0 && bits <= INT32_MAX)
        text_format(text, "%" PRId64, bits);
    else if (!scalar_is_floating(type))
        text_format(text, "(%s)0x%" PRIx64 "UL", SCALAR_NAMES[type], (uint64_t)bits);
    else if (isfinite(real))
        text_format(text, "(%a%s)", real, type == SCALAR_FLOAT ? "F" : "");
    else
        text_format(text, "(%s)%s", SCALAR_NAMES[type],
                    isnan(real) ? "NAN"
                    : real < 0  ? "-INFINITY"
                                : "INFINITY");
}

/* Declares an array of the first `count` of the writer's `values`. On a GPU it can have no NaN or
 * infinity, which are calls there, so reals are listed by their bits. */
static void declare_list(Writer *writer, const char *prefix, int number, Scalar type, int64_t count)
{
    text_format(writer->lists, "    static const %s %s%d[] = {",
                SCALAR_NAMES[scalar_is_floating(type) ? SCALAR_UNSIGNED_LONG : type], prefix,
                number);
    writer->listed += count;
    for (int64_t i = 0; i < count && writer->listed <= MOST_LISTED; i++)
        if (type >= SCALAR_UNSIGNED_LONG || writer->values[i] == INT64_MIN)
            text_format(writer->lists, "%s0x%" PRIx64 ",", type == SCALAR_LONG ? "(int64_t)" : "",
                        (uint64_t)writer->values[i]);
        else
            text_format(writer->lists, "%" PRId64 ",", writer->values[i]);
    text_add(writer->lists, "};\n");
}

/* Starts the reading of an element of such an array. The caller adds its index, and "])". */
static void open_list(Writer *writer, const char *prefix, int number, Scalar type)
{
    text_format(&writer->body, "(%s)%s(%s%d[", SCALAR_NAMES[type],
                scalar_is_floating(type) ? "starling_from_bits" : "", prefix, number);
}

/* Writes what gives each of the writer's `values` in its turn. */
static void add_sequence(Writer *writer, Scalar type, int turns)
{
    const int64_t *values = writer->values;
    bool is_small = !scalar_is_floating(type), is_linear = true;
    for (int turn = 0; turn < turns; turn++)
        is_small &= values[turn] > -INT32_MAX / 2 && values[turn] < INT32_MAX / 2;
    for (int turn = 2; is_small && turn < turns; turn++)
        is_linear &= values[turn] - values[turn - 1] == values[1] - values[0];
    if (is_small && is_linear) {
        text_format(&writer->body, "(%s)(%" PRId64 " + %" PRId64 " * turn)", SCALAR_NAMES[type],
                    values[0], values[1] - values[0]);
        return;
    }
    declare_list(writer, "list", ++writer->list_count, is_small ? SCALAR_INT : type, turns);
    open_list(writer, "list", writer->list_count, type);
    text_add(&writer->body, "turn])");
}

/* The caller adds the index, and "])". */
static void open_array(Writer *writer, int number)
{
    const TapeArray *array = &writer->tape->arrays[number];
    if (*array->address)
        text_format(&writer->body, "(((const %s *)%s)[", SCALAR_NAMES[array->type], array->address);
    else
        open_list(writer, "array", number, array->type);
}

static const char *member_for(Scalar type)
{
    return type == SCALAR_FLOAT ? "single" : type == SCALAR_DOUBLE ? "wide" : "whole";
}

/* Writes a node that is a leaf, or whose loop has ended. */
static void add_value(Writer *writer, int number)
{
    const TapeNode *node = &writer->tape->nodes[number];
    const TapeStatement *statement = &writer->loops.statements[writer->loops.places[number]];
    if (node->opcode == OP_CONSTANT) {
        add_constant(&writer->body, node->type, node->integer);
    } else if (tape_is_leaf(writer->tape, number)) {
        open_array(writer, node->array);
        text_format(&writer->body, "%" PRId64 "])", writer->tape->nodes[*node->operands].integer);
    } else if (statement->loop->turns == 1 || statement->outlives_loop) {
        text_format(&writer->body, "v%d", number);
    } else {
        text_format(&writer->body, "(%s)slots[%d * stride].%s", SCALAR_NAMES[node->type],
                    statement->slot - 1, member_for(node->type));
    }
}

/* For a constant, a load or a slot that differs from turn to turn. */
static void add_varying(Writer *writer, const TapeStatement *statement, int which)
{
    const Tape *tape = writer->tape;
    const TapeNode *first = &tape->nodes[loop_operand(tape, statement, which, 0)];
    const bool is_slot = statement->variations[which] == VARIES_FREELY;
    for (int turn = 0; turn < statement->loop->turns; turn++) {
        const int number = loop_operand(tape, statement, which, turn);
        const TapeNode *node = &tape->nodes[number];
        writer->values[turn] = is_slot
                                   ? writer->loops.statements[writer->loops.places[number]].slot - 1
                               : node->opcode == OP_LOAD ? tape->nodes[*node->operands].integer
                                                         : node->integer;
    }
    if (is_slot)
        text_format(&writer->body, "(%s)slots[", SCALAR_NAMES[first->type]);
    else if (first->opcode == OP_LOAD)
        open_array(writer, first->array);
    add_sequence(writer, first->opcode == OP_CONSTANT ? first->type : SCALAR_LONG,
                 statement->loop->turns);
    if (is_slot)
        text_format(&writer->body, " * stride].%s", member_for(first->type));
    else if (first->opcode == OP_LOAD)
        text_add(&writer->body, "])");
}

static Scalar operand_type(const Writer *writer, const TapeStatement *statement, int which)
{
    return writer->tape->nodes[loop_operand(writer->tape, statement, which, 0)].type;
}

/* An operand that is carried, or is listed, has a variable of its own: o<node>_<which>. */
static void add_operand(Writer *writer, const TapeStatement *statement, int which)
{
    const int first = loop_operand(writer->tape, statement, which, 0);
    if (statement->variations[which] == VARIES_NOT)
        add_value(writer, first);
    else if (statement->variations[which] == VARIES_WITH_TURN)
        text_format(&writer->body, "v%d", first);
    else
        text_format(&writer->body, "o%d_%d", statement->node, which);
}

static void add_form(Writer *writer, const TapeStatement *statement)
{
    const TapeNode *node = &writer->tape->nodes[statement->node];
    if (node->opcode == OP_LOAD)
        open_array(writer, node->array);
    for (const char *c = node->opcode == OP_LOAD ? "$a])" : node->form; *c; c++)
        if (*c == '$')
            add_operand(writer, statement, *++c == 'y' ? MOST_ARGUMENTS : *c - 'a');
        else
            text_add_bytes(&writer->body, c, 1);
}

static const TapeStatement *last_turn_of(const TapeStatement *statement)
{
    return statement + (ptrdiff_t)(statement->loop->turns - 1) * statement->loop->period;
}

static void add_statement(Writer *writer, const TapeStatement *statement)
{
    const TapeNode *node = &writer->tape->nodes[statement->node];
    Text *body = &writer->body;
    for (int which = 0; which < TAPE_OPERANDS; which++) {
        const Variation variation = statement->variations[which];
        if (variation != VARIES_AS_LEAF && variation != VARIES_FREELY)
            continue;
        text_format(body,
                    "    const %s o%d_%d = ", SCALAR_NAMES[operand_type(writer, statement, which)],
                    statement->node, which);
        add_varying(writer, statement, which);
        text_add(body, ";\n");
    }
    const char *type = SCALAR_NAMES[node->type];
    if (node->opcode == OP_STORE || node->opcode == OP_ACCUMULATE)
        text_add(body, "    (");
    else
        text_format(body, "    const %s v%d = (%s)(", type, statement->node, type);
    add_form(writer, statement);
    text_add(body, ");\n");
    if (statement->slot)
        text_format(body, "    slots[(%d%s) * stride].%s = v%d;\n", statement->slot - 1,
                    statement->loop->turns > 1 ? " + turn" : "", member_for(node->type),
                    statement->node);
    if (last_turn_of(statement)->outlives_loop)
        text_format(body, "    v%d = v%d;\n", last_turn_of(statement)->node, statement->node);
}

/* Declares the loop's carried operands before it, or else passes them on at the end of a turn. */
static void add_carries(Writer *writer, const TapeStatement *statement, bool is_before)
{
    for (int which = 0; which < TAPE_OPERANDS; which++) {
        if (statement->variations[which] != VARIES_WITH_CARRY)
            continue;
        text_format(&writer->body, "    %s o%d_%d = ",
                    is_before ? SCALAR_NAMES[operand_type(writer, statement, which)] : "",
                    statement->node, which);
        if (is_before)
            add_value(writer, loop_operand(writer->tape, statement, which, 0));
        else
            text_format(&writer->body, "v%d", loop_operand(writer->tape, statement, which, 1));
        text_add(&writer->body, ";\n");
    }
}

static void add_loop(Writer *writer, const TapeLoop *loop)
{
    const TapeStatement *first = writer->loops.statements + loop->first,
                        *end = first + loop->period;
    for (const TapeStatement *statement = first; statement < end; statement++) {
        const TapeStatement *last = last_turn_of(statement);
        add_carries(writer, statement, true);
        if (last->outlives_loop)
            text_format(&writer->body, "    %s v%d = 0;\n",
                        SCALAR_NAMES[writer->tape->nodes[last->node].type], last->node);
    }
    text_format(&writer->body, "    STARLING_ROLLED for (int turn = 0; turn < %d; turn++) {\n",
                loop->turns);
    for (const TapeStatement *statement = first; statement < end; statement++)
        add_statement(writer, statement);
    for (const TapeStatement *statement = first; statement < end; statement++)
        add_carries(writer, statement, false);
    text_add(&writer->body, "    }\n");
}

static void add_all(Writer *writer, TapeCode *code)
{
    const Tape *tape = writer->tape;
    for (int number = 0; number < tape->array_count; number++) {
        const TapeArray *array = &tape->arrays[number];
        for (int64_t i = 0; !*array->address && i < array->length; i++)
            writer->values[i] = tape->nodes[tape->listed[array->first_value + i]].integer;
        if (!*array->address)
            declare_list(writer, "array", number, array->type, array->length);
    }
    for (int i = 0; i < writer->loops.count; i++) {
        const TapeLoop *loop = &writer->loops.list[i];
        const TapeStatement *first = &writer->loops.statements[loop->first];
        code->has_loops |= loop->turns > 1;
        if (loop->turns > 1)
            add_loop(writer, loop);
        else
            add_statement(writer, first);
    }
    text_add(&code->text, text_string(&writer->body));
    code->text.failed |= writer->body.failed;
}

int tape_to_c(const Tape *tape, int most_unrolled, TapeCode *code, starling_error *error)
{
    if (tape->failed)
        return NO_MEMORY(error);
    Allocations memory = {0};
    Writer writer = {
        tape, .lists = &code->text,
        .values = calloc_in(&memory, (size_t)(tape->count + tape->listed_count), sizeof(int64_t))};
    const int status = writer.values ? loops_find(tape, most_unrolled, MOST_STATEMENTS, &memory,
                                                  &writer.loops, error)
                                     : NO_MEMORY(error);
    if (!status && writer.loops.length <= MOST_STATEMENTS)
        add_all(&writer, code);
    code->slot_count = writer.loops.slot_count;
    code->is_too_long = writer.loops.length > MOST_STATEMENTS || writer.listed > MOST_LISTED;
    text_free(&writer.body);
    allocations_free(&memory);
    return status ? status : text_status(&code->text, error);
}
