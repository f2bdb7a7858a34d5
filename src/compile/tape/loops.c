/* Loops are found from the front: at each statement, the period that saves the most is taken. */
#include "compile/tape/loops.h"

enum { LONGEST_PERIOD = 1024, LEAST_SAVING = 24, FEWEST_TURNS = 3 };

/* Fills the statements and their places, and returns how many there are. */
static int list_statements(const Tape *tape, TapeLoops *loops)
{
    int *const is_needed = loops->places, count = 0;
    for (int number = (int)tape->count - 1; number > 0; number--) {
        const TapeNode *node = &tape->nodes[number];
        is_needed[number] |= node->opcode == OP_STORE || node->opcode == OP_ACCUMULATE;
        for (int i = 0; is_needed[number] && i < TAPE_OPERANDS; i++)
            is_needed[node->operands[i]] = true;
    }
    for (int number = 1; number < tape->count; number++) {
        if (!is_needed[number] || tape_is_leaf(tape, number))
            continue;
        loops->places[number] = count;
        loops->statements[count++].node = number;
    }
    return count;
}

static bool are_alike_operands(const Tape *tape, int a, int b)
{
    const TapeNode *first = &tape->nodes[a], *second = &tape->nodes[b];
    const bool is_leaf = tape_is_leaf(tape, a);
    return first->type == second->type && is_leaf == tape_is_leaf(tape, b) &&
           (!is_leaf || (first->opcode == second->opcode && first->array == second->array));
}

static bool are_alike(const Tape *tape, const TapeStatement *a, const TapeStatement *b)
{
    const TapeNode *first = &tape->nodes[a->node], *second = &tape->nodes[b->node];
    bool is_alike = first->opcode == second->opcode && first->form == second->form &&
                    first->type == second->type && first->array == second->array;
    for (int i = 0; is_alike && i < TAPE_OPERANDS; i++)
        is_alike = are_alike_operands(tape, first->operands[i], second->operands[i]);
    return is_alike;
}

/* A period within the best loop so far would only find a multiple of that loop's. */
static TapeLoop best_loop(const Tape *tape, const TapeStatement *statements, int first, int count)
{
    TapeLoop best = {first, 1, 1};
    int saving = LEAST_SAVING - 1;
    for (int period = 1; period <= LONGEST_PERIOD && period * FEWEST_TURNS <= count - first;
         period++) {
        int end = first + period;
        while (end < count && are_alike(tape, statements + end - period, statements + end))
            end++;
        const int turns = (end - first) / period;
        if (turns < FEWEST_TURNS || (turns - 1) * period <= saving)
            continue;
        best = (TapeLoop){first, period, turns};
        saving = (turns - 1) * period;
        period = turns * period - 1;
    }
    return best;
}

static Variation variation_of(const Tape *tape, const TapeLoops *loops,
                              const TapeStatement *statement, int which)
{
    const TapeLoop *loop = statement->loop;
    const int first = loop_operand(tape, statement, which, 0);
    bool is_same = true;
    for (int turn = 1; is_same && turn < loop->turns; turn++)
        is_same = loop_operand(tape, statement, which, turn) == first;
    if (tape_is_leaf(tape, first))
        return is_same ? VARIES_NOT : VARIES_AS_LEAF;
    if (is_same)
        return loops->places[first] < loop->first ? VARIES_NOT : VARIES_FREELY;
    const int second = loops->places[loop_operand(tape, statement, which, 1)];
    for (int turn = 2; turn < loop->turns; turn++)
        if (loops->places[loop_operand(tape, statement, which, turn)] !=
            second + (turn - 1) * loop->period)
            return VARIES_FREELY;
    if (second >= loop->first + loop->period)
        return loops->places[first] == second - loop->period ? VARIES_WITH_TURN : VARIES_FREELY;
    return second >= loop->first && loops->places[first] < loop->first ? VARIES_WITH_CARRY
                                                                       : VARIES_FREELY;
}

/* Gives the statement at `place` a slot, and its like in every other turn the slots beside it. */
static void give_slots(TapeLoops *loops, int place)
{
    if (loops->statements[place].slot)
        return;
    const TapeLoop *loop = loops->statements[place].loop;
    place = loop->first + (place - loop->first) % loop->period;
    for (int turn = 0; turn < loop->turns; turn++)
        loops->statements[place + turn * loop->period].slot = ++loops->slot_count;
}

/* For a use of `node` after its loop, by a single statement. */
static void keep_for_later(const Tape *tape, TapeLoops *loops, int node)
{
    if (tape_is_leaf(tape, node))
        return;
    const int place = loops->places[node];
    const TapeLoop *loop = loops->statements[place].loop;
    if (place >= loop->first + (loop->turns - 1) * loop->period)
        loops->statements[place].outlives_loop = loop->turns > 1;
    else
        give_slots(loops, place);
}

static void plan_operands(const Tape *tape, TapeLoops *loops, TapeStatement *statement)
{
    for (int which = 0; which < TAPE_OPERANDS; which++) {
        const Variation variation = statement->variations[which] =
            variation_of(tape, loops, statement, which);
        if (variation == VARIES_NOT || variation == VARIES_WITH_CARRY)
            keep_for_later(tape, loops, loop_operand(tape, statement, which, 0));
        for (int turn = 0; variation == VARIES_FREELY && turn < statement->loop->turns; turn++)
            give_slots(loops, loops->places[loop_operand(tape, statement, which, turn)]);
    }
}

int loops_find(const Tape *tape, int most_unrolled, int longest, Allocations *memory,
               TapeLoops *loops, starling_error *error)
{
    *loops = (TapeLoops){calloc_in(memory, (size_t)tape->count, sizeof(TapeStatement)),
                         calloc_in(memory, (size_t)tape->count, sizeof(int)),
                         .list = calloc_in(memory, (size_t)longest + 1, sizeof(TapeLoop))};
    if (!loops->statements || !loops->places || !loops->list)
        return NO_MEMORY(error);
    const int count = list_statements(tape, loops);
    for (int first = 0; first < count && loops->length <= longest;) {
        TapeLoop *loop = &loops->list[loops->count++];
        *loop = count > most_unrolled ? best_loop(tape, loops->statements, first, count)
                                      : (TapeLoop){first, 1, 1};
        while (first < loop->first + loop->turns * loop->period)
            loops->statements[first++].loop = loop;
        for (int i = 0; i < loop->period; i++)
            plan_operands(tape, loops, &loops->statements[loop->first + i]);
        loops->length += loop->period;
    }
    return 0;
}
