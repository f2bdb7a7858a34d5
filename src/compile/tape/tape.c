/* A tape's lists of nodes and arrays. */
#include "compile/tape/tape.h"

#include "base/hash.h"
#include "base/list.h"

#include <math.h>

const char *const SCALAR_NAMES[SCALARS] = {"bool",     "int8_t",  "uint8_t",  "int16_t",
                                           "uint16_t", "int32_t", "uint32_t", "int64_t",
                                           "uint64_t", "float",   "double"};
const int SCALAR_BYTES[SCALARS] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

enum { FIRST_CAPACITY = 1024 };

void tape_free(Tape *tape)
{
    free(tape->nodes);
    free(tape->arrays);
    free(tape->listed);
    free(tape->outputs);
    free(tape->leaves);
    *tape = (Tape){0};
}

static void *duplicate(Tape *copy, const void *items, int64_t count, size_t each)
{
    void *made = count ? malloc((size_t)count * each) : NULL;
    copy->failed |= count && !made;
    return made ? memcpy(made, items, (size_t)count * each) : NULL;
}

void tape_copy(const Tape *tape, Tape *copy)
{
    *copy = *tape;
    copy->nodes = duplicate(copy, tape->nodes, copy->capacity = tape->count, sizeof(TapeNode));
    copy->arrays =
        duplicate(copy, tape->arrays, copy->array_capacity = tape->array_count, sizeof(TapeArray));
    copy->listed =
        duplicate(copy, tape->listed, copy->listed_capacity = tape->listed_count, sizeof(int));
    copy->outputs = duplicate(copy, tape->outputs, tape->output_count, sizeof(int));
    copy->leaves = duplicate(copy, tape->leaves, tape->leaf_capacity, sizeof(int));
}

/* A selection, a load or a conversion jumps where the integer that is its first operand does. */
static bool may_jump(const Tape *tape, const TapeNode *node)
{
    const TapeNode *first = &tape->nodes[*node->operands];
    if (!scalar_is_floating(node->type) || node->opcode == OP_SELECT_BY_ORDER)
        return false;
    return PRIMITIVES[node->opcode].traits & MAY_JUMP
               ? node->reads_point
               : first->reads_point && !scalar_is_floating(first->type);
}

int tape_add(Tape *tape, TapeNode node)
{
    tape->failed =
        tape->failed || !list_reserve(&tape->nodes, &tape->capacity,
                                      tape->count ? tape->count + 1 : FIRST_CAPACITY, sizeof node);
    if (tape->failed)
        return 0;
    if (!tape->count)
        tape->nodes[tape->count++] = (TapeNode){0};
    const Primitive *primitive = &PRIMITIVES[node.opcode];
    node.form = node.form ? node.form : primitive->form;
    node.reads_point = node.is_active =
        node.opcode == OP_LOAD && tape->arrays[node.array].is_active;
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        const TapeNode *operand = &tape->nodes[node.operands[i]];
        node.reads_point |= operand->reads_point;
        node.is_active |=
            operand->is_active && primitive->partials[i] && scalar_is_floating(node.type);
    }
    tape->may_jump |= may_jump(tape, &node);
    tape->nodes[tape->count] = node;
    return (int)tape->count++;
}

/* The place in the hash table that holds `leaf`, or else the empty one where it belongs. */
static int *find_leaf(const Tape *tape, const TapeNode *leaf)
{
    const int64_t key[] = {leaf->integer, leaf->type, leaf->array, leaf->operands[0]};
    for (uint64_t place = hash_bytes(0, key, sizeof key);; place++) {
        int *entry = &tape->leaves[place & (uint64_t)(tape->leaf_capacity - 1)];
        const TapeNode *known = *entry ? &tape->nodes[*entry] : NULL;
        if (!known || (known->integer == leaf->integer && known->type == leaf->type &&
                       known->array == leaf->array && known->operands[0] == leaf->operands[0]))
            return entry;
    }
}

static bool make_room_for_leaf(Tape *tape)
{
    if (2 * tape->leaf_count < tape->leaf_capacity)
        return true;
    int *const old = tape->leaves;
    const int64_t capacity = tape->leaf_capacity, grown = capacity ? 4 * capacity : FIRST_CAPACITY;
    int *const leaves = calloc((size_t)grown, sizeof *leaves);
    if (!leaves)
        return false;
    tape->leaves = leaves;
    tape->leaf_capacity = grown;
    for (int64_t i = 0; i < capacity; i++)
        if (old[i])
            *find_leaf(tape, &tape->nodes[old[i]]) = old[i];
    free(old);
    return true;
}

static int add_leaf(Tape *tape, TapeNode leaf)
{
    if ((tape->failed = tape->failed || !make_room_for_leaf(tape)))
        return 0;
    int *entry = find_leaf(tape, &leaf);
    if (!*entry) {
        *entry = tape_add(tape, leaf);
        tape->leaf_count++;
    }
    return *entry;
}

int tape_real(Tape *tape, Scalar type, double value)
{
    if (scalar_is_floating(type))
        return add_leaf(tape, (TapeNode){OP_CONSTANT, type,
                                         .real = type == SCALAR_FLOAT ? (float)value : value});
    /* C leaves a value that does not fit undefined. */
    return tape_integer(tape, type,
                        type == SCALAR_BOOL           ? value != 0
                        : fabs(value) < 0x1p63        ? (int64_t)value
                        : value > 0 && value < 0x1p64 ? (int64_t)(uint64_t)value
                                                      : 0);
}

int tape_integer(Tape *tape, Scalar type, int64_t value)
{
    if (scalar_is_floating(type))
        return tape_real(tape, type, (double)value);
    const int spare_bits = 64 - 8 * SCALAR_BYTES[type];
    const uint64_t raised = (uint64_t)value << spare_bits;
    const bool is_signed = (type - SCALAR_INT8) % 2 == 0;
    value = type == SCALAR_BOOL ? value != 0
            : is_signed         ? (int64_t)raised >> spare_bits
                                : (int64_t)(raised >> spare_bits);
    return add_leaf(tape, (TapeNode){OP_CONSTANT, type, .integer = value});
}

int tape_add_array(Tape *tape, const TapeArray *array)
{
    tape->failed = tape->failed || !list_reserve(&tape->arrays, &tape->array_capacity,
                                                 tape->array_count + 4, sizeof *array);
    if (tape->failed)
        return 0;
    tape->arrays[tape->array_count] = *array;
    return (int)tape->array_count++;
}

int tape_list_constants(Tape *tape, const int *nodes, int64_t count)
{
    const size_t bytes = (size_t)count * sizeof *nodes;
    for (int i = 0; i < tape->array_count; i++) {
        const TapeArray *known = &tape->arrays[i];
        if (!*known->address && known->length == count &&
            memcmp(tape->listed + known->first_value, nodes, bytes) == 0)
            return i;
    }
    const int64_t first = tape->listed_count;
    tape->failed = tape->failed || !list_reserve(&tape->listed, &tape->listed_capacity,
                                                 first + count, sizeof *nodes);
    if (tape->failed)
        return 0;
    memcpy(tape->listed + first, nodes, bytes);
    tape->listed_count += count;
    return tape_add_array(tape,
                          &(TapeArray){"", tape->nodes[*nodes].type, count, .first_value = first});
}

int tape_load(Tape *tape, int array, int index)
{
    if (!index || tape->failed)
        return 0;
    const TapeNode load = {OP_LOAD, tape->arrays[array].type, .array = array, .operands = {index}};
    return (tape_is_constant(tape, index) ? add_leaf : tape_add)(tape, load);
}

double tape_operations(const Tape *tape)
{
    enum { OF_A_DIVISION = 8, OF_A_FUNCTION = 16 };
    double sum = 0;
    for (int node = 1; node < tape->count; node++) {
        const Opcode opcode = tape->nodes[node].opcode;
        sum += tape_is_leaf(tape, node)      ? 0
               : opcode >= OP_FIRST_FUNCTION ? OF_A_FUNCTION
               : opcode == OP_DIVIDE         ? OF_A_DIVISION
                                             : 1;
    }
    return sum;
}
