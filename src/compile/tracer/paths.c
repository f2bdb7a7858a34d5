/* Control flow that depends on values which are not known. A path that waits to be joined keeps a
 * snapshot of the stack. A branch takes its own only when one of its sides stores something. */
#include "compile/tracer/interpreter.h"

#include "base/list.h"

#include <limits.h>

enum { CELLS_A_STATEMENT = 64 };

/* The cells that can change, of the first `size`. Copying them is counted as work. */
static int64_t changeable(Tracer *tracer, int64_t size)
{
    tracer_count(tracer, (size - tracer->constant_size) / CELLS_A_STATEMENT);
    return size - tracer->constant_size;
}

static Cell *cells_of(const Tracer *tracer, Path path)
{
    return path.snapshot ? tracer->snapshots[path.snapshot - 1].cells
                         : tracer->stack + tracer->constant_size;
}

static void take_snapshot(Tracer *tracer, Path *path, int64_t size)
{
    int number = 0;
    while (number < tracer->snapshot_count && tracer->snapshots[number].is_in_use)
        number++;
    if (number == tracer->snapshot_count) {
        tracer_need(tracer, list_reserve(&tracer->snapshots, &tracer->snapshot_capacity, number + 8,
                                         sizeof(Snapshot)));
        tracer->snapshots[tracer->snapshot_count++] = (Snapshot){0};
    }
    Snapshot *snapshot = &tracer->snapshots[number];
    const int64_t count = changeable(tracer, size);
    tracer_need(tracer,
                list_reserve(&snapshot->cells, &snapshot->capacity, count + 1, sizeof(Cell)));
    memcpy(snapshot->cells, tracer->stack + tracer->constant_size, (size_t)count * sizeof(Cell));
    snapshot->is_in_use = true;
    path->snapshot = number + 1;
}

void path_save(Tracer *tracer, Path *path, int64_t size)
{
    path->condition = tracer->condition;
    take_snapshot(tracer, path, size);
}

void path_release(Tracer *tracer, Path *path)
{
    if (path->snapshot)
        tracer->snapshots[path->snapshot - 1].is_in_use = false;
    path->snapshot = 0;
}

/* Pointers into two objects give one that cannot be followed. */
Cell cell_select(Tracer *tracer, int condition, Cell chosen, Cell other)
{
    Tape *tape = tracer->tape;
    if (!chosen.node || tape_equals(tape, condition, 0))
        return other;
    if (!other.node || tape_equals(tape, condition, 1))
        return chosen;
    if (chosen.first != other.first || chosen.length != other.length ||
        tape->nodes[chosen.node].type != tape->nodes[other.node].type)
        return (Cell){long_node(tracer, 0), .first = -1};
    chosen.node = tape_apply(tape, OP_SELECT, condition, chosen.node, other.node);
    return chosen;
}

/* Gives `to` the cells of `from` where the condition holds. */
static void merge(Tracer *tracer, int condition, Path from, Path to, int64_t size)
{
    const Cell *chosen = cells_of(tracer, from);
    Cell *cells = cells_of(tracer, to);
    for (int64_t i = 0, count = changeable(tracer, size); i < count; i++)
        if (chosen[i].node != cells[i].node || chosen[i].first != cells[i].first)
            cells[i] = cell_select(tracer, condition, chosen[i], cells[i]);
}

static int either(Tracer *tracer, int a, int b)
{
    return tape_apply(tracer->tape, OP_OR, a, b, 0);
}

/* `test` tells the path from the present one, given that one of the two is taken. */
static void resume(Tracer *tracer, Path path, int test, int64_t size)
{
    if (path.condition == tracer->never)
        return;
    if (path.snapshot)
        merge(tracer, is_reached(tracer) ? test : tracer->always, path, (Path){0}, size);
    tracer->condition = either(tracer, tracer->condition, path.condition);
}

void path_resume(Tracer *tracer, Path path, int64_t size)
{
    resume(tracer, path, path.condition, size);
}

void join_begin(Tracer *tracer, Join *join)
{
    *join = (Join){{.condition = tracer->never},
                   tracer->condition,
                   tracer->size,
                   ++tracer->level,
                   .exited = tracer->exited};
    tracer->exited = INT_MAX;
}

/* If all paths leave at once, nothing can change the stack until the join. */
void join_leave_for(Tracer *tracer, Join *join)
{
    if (!is_reached(tracer))
        return;
    if (!join)
        tracer_refuse(tracer);
    if (join->waiting.snapshot)
        merge(tracer, tracer->condition, (Path){0}, join->waiting, join->size);
    else if (tracer->condition != join->entry)
        take_snapshot(tracer, &join->waiting, join->size);
    join->waiting.condition = either(tracer, join->waiting.condition, tracer->condition);
    tracer->exited = join->level < tracer->exited ? join->level : tracer->exited;
    tracer->condition = tracer->never;
}

/* Unless a path has left for an outer join, all that came in go on. */
static void end(Tracer *tracer, Join *join, int test)
{
    resume(tracer, join->waiting, test, join->size);
    path_release(tracer, &join->waiting);
    if (tracer->exited >= join->level) {
        tracer->condition = is_reached(tracer) ? join->entry : tracer->never;
        tracer->exited = INT_MAX;
    }
    tracer->exited = join->exited < tracer->exited ? join->exited : tracer->exited;
    tracer->level--;
}

void join_end(Tracer *tracer, Join *join)
{
    end(tracer, join, join->waiting.condition);
}

void branch_begin(Tracer *tracer, Join *branch, int condition)
{
    join_begin(tracer, branch);
    branch->condition = condition ? condition : tracer->never;
    branch->outer_branch = tracer->branch;
    if (is_reached(tracer) && !tape_is_constant(tracer->tape, branch->condition))
        tracer->branch = branch;
    tracer->condition = tape_apply(tracer->tape, OP_AND, branch->entry, branch->condition, 0);
}

/* A snapshot that is taken later serves the first side as well, which then stored nothing. */
void branch_switch_sides(Tracer *tracer, Join *branch)
{
    Cell *saved = cells_of(tracer, branch->waiting), *cells = cells_of(tracer, (Path){0});
    for (int64_t i = branch->waiting.snapshot ? changeable(tracer, branch->size) : 0; i--;) {
        const Cell before = saved[i];
        saved[i] = cells[i];
        cells[i] = before;
    }
    branch->waiting.condition = tracer->condition;
    tracer->condition = tape_apply(tracer->tape, OP_AND, branch->entry,
                                   tape_apply(tracer->tape, OP_NOT, branch->condition, 0, 0), 0);
}

void branch_end(Tracer *tracer, Join *branch)
{
    tracer->branch = branch->outer_branch;
    end(tracer, branch, branch->condition);
}

void branches_prepare_store(Tracer *tracer, int64_t address)
{
    for (Join *branch = tracer->branch; branch && address < branch->size;
         branch = branch->outer_branch)
        if (!branch->waiting.snapshot)
            take_snapshot(tracer, &branch->waiting, branch->size);
}
