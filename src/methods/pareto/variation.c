#include "methods/pareto/variation.h"

#include "base/number.h"

/* Tuned together, on other seeds than bench/fronts.py reports. An operator's weight is multiplied
 * by its rate of survival, of whose counts each generation keeps a share. */
static const double WEIGHTS[OPERATORS] = {[OPERATOR_CROSSOVER] = 6,
                                          [OPERATOR_DIFFERENCE] = 0.7,
                                          [OPERATOR_SPARSE] = 1,
                                          [OPERATOR_MUTATION] = 1.5};
static const double MEMORY = 0.9;

/* Chances: that a sparse step takes an axis, that a mutation starts it anew, and that one in a
 * permutation reverses a stretch. */
static const double SPARSE_CHANCE = 0.1, RESET_CHANCE = 0.4, REVERSAL_CHANCE = 0.7;

enum { NEIGHBOUR_TRIES = 8, MUTATION_SCALES = 4 /* from 4 down, by halves */ };

/* To make an offspring that is no member already. */
enum { MOST_TRIES = 8 };

static double uniform(Variation *variation)
{
    return stream_uniform(&variation->stream, variation->box);
}

static int below(Variation *variation, int limit)
{
    return stream_below(&variation->stream, variation->box, limit);
}

/* Roots of 16 stand for distribution indices of 15, and need no library's `pow`. */
static double sixteenth_root(double value)
{
    return sqrt(sqrt(sqrt(sqrt(value))));
}

/* The better of two, by rank. */
static int choose_parent(Variation *variation)
{
    const Members *members = variation->members;
    const int a = below(variation, members->count), b = below(variation, members->count);
    return members->list[b].rank < members->list[a].rank ? b : a;
}

/* The nearest to `parent` in its objectives, of so many others. */
static int choose_neighbour(Variation *variation, const Extent *extent, int parent, int tries)
{
    const Members *members = variation->members;
    int nearest = parent;
    double least = INFINITY;
    for (int i = 0; i < tries; i++) {
        const int other = choose_parent(variation);
        double square = 0;
        for (int k = 0; k < members->m; k++) {
            const double offset =
                (members->list[other].objectives[k] - members->list[parent].objectives[k]) /
                extent->range[k];
            square += offset * offset;
        }
        if (other != parent && square < least) {
            nearest = other;
            least = square;
        }
    }
    return nearest;
}

/* Polynomial mutation, shrunk by `scale`. A coordinate with levels moves by at least one. */
static void mutate(Variation *variation, int axis, double scale, double *point)
{
    const double levels = (double)variation->box->coordinates[axis].levels;
    const double size =
        fmax(scale * (1 - sixteenth_root(uniform(variation))), levels ? 1 / levels : 0);
    point[axis] += uniform(variation) < 0.5 ? size : -size;
}

/* Reverses the items of a permutation that lie between that of `axis` and a random place. */
static void reverse_items(Variation *variation, int axis, double *point)
{
    const Coordinate *coordinates = variation->box->coordinates;
    int first = 0;
    while (!coordinates[first].is_permuted || first + coordinates[first].levels <= axis)
        first += coordinates[first].is_permuted ? (int)coordinates[first].levels : 1;
    const double own = point[axis], other = unit_snap(&coordinates[axis], uniform(variation));
    for (int i = first; i < first + coordinates[axis].levels; i++)
        if (point[i] >= fmin(own, other) && point[i] <= fmax(own, other))
            point[i] = own + other - point[i];
}

static void cross(Variation *variation, const double *other, double *point)
{
    const UnitBox *box = variation->box;
    for (int i = 0; i < box->dimension; i++) {
        if (uniform(variation) < 0.5) {
            const double draw = uniform(variation);
            const double spread = sixteenth_root(draw < 0.5 ? 2 * draw : 0.5 / (1 - draw));
            const double side = uniform(variation) < 0.5 ? spread : -spread;
            point[i] += (1 + side) / 2 * unit_offset(&box->coordinates[i], point[i], other[i]);
        }
        if (uniform(variation) * box->dimension < 1)
            mutate(variation, i, 1, point);
    }
}

/* Adds a share of the way between two members, along each axis with this `chance`, and surely along
 * one.
 */
static void add_difference(Variation *variation, int from, int to, double share, double chance,
                           double *point)
{
    const UnitBox *box = variation->box;
    const double *start = member_position(variation->members, from),
                 *end = member_position(variation->members, to);
    const int surely = below(variation, box->dimension);
    for (int i = 0; i < box->dimension; i++)
        if (i == surely || uniform(variation) < chance)
            point[i] += share * unit_offset(&box->coordinates[i], start[i], end[i]);
}

static void mutate_one(Variation *variation, double *point)
{
    const int axis = below(variation, variation->box->dimension);
    const double draw = uniform(variation);
    if (variation->box->coordinates[axis].is_permuted && draw < REVERSAL_CHANCE)
        reverse_items(variation, axis, point);
    else if (draw < RESET_CHANCE || variation->box->coordinates[axis].is_permuted)
        point[axis] = uniform(variation);
    else
        mutate(variation, axis, ldexp(4, -below(variation, MUTATION_SCALES)), point);
}

static void vary(Variation *variation, const Extent *extent, Operator kind, double *point)
{
    const UnitBox *box = variation->box;
    const Members *members = variation->members;
    const int parent = choose_parent(variation);
    memcpy(point, member_position(members, parent), (size_t)box->dimension * sizeof *point);
    const int tries =
        kind == OPERATOR_DIFFERENCE || (kind == OPERATOR_CROSSOVER && uniform(variation) < 0.5)
            ? NEIGHBOUR_TRIES
            : 1;
    const int first = choose_neighbour(variation, extent, parent, tries);
    if (kind == OPERATOR_CROSSOVER) {
        cross(variation, member_position(members, first), point);
    } else if (kind == OPERATOR_MUTATION) {
        mutate_one(variation, point);
    } else {
        const int second = choose_neighbour(variation, extent, parent, tries);
        const double share = uniform(variation) < 0.25 ? 1 : 0.2 + 0.7 * uniform(variation);
        add_difference(variation, first, second, share, kind == OPERATOR_SPARSE ? SPARSE_CHANCE : 1,
                       point);
    }
    for (int i = 0; i < box->dimension; i++)
        point[i] = unit_confine(&box->coordinates[i], point[i]);
    unit_snap_point(box, point);
}

static Operator choose_operator(Variation *variation)
{
    double weights[OPERATORS], sum = 0;
    for (int i = 0; i < OPERATORS; i++)
        sum += weights[i] = WEIGHTS[i] * (variation->survived[i] + 1) / (variation->tried[i] + 10);
    double draw = sum * uniform(variation);
    int chosen = 0;
    while (chosen < OPERATORS - 1 && (draw -= weights[chosen]) > 0)
        chosen++;
    return (Operator)chosen;
}

static bool is_member(const Members *members, const double *point)
{
    for (int i = 0; i < members->count; i++)
        if (memcmp(member_position(members, i), point, (size_t)members->n * sizeof *point) == 0)
            return true;
    return false;
}

Operator variation_offspring(Variation *variation, const Extent *extent, double *point)
{
    for (int tries = 1;; tries++) {
        const Operator kind = choose_operator(variation);
        vary(variation, extent, kind, point);
        variation->tried[kind]++;
        if (tries == MOST_TRIES || !is_member(variation->members, point))
            return kind;
    }
}

void variation_learn(Variation *variation)
{
    const Members *members = variation->members;
    for (const Member *member = members->list; member < members->list + members->count; member++)
        if (member->origin < OPERATORS)
            variation->survived[member->origin]++;
    for (int i = 0; i < OPERATORS; i++) {
        variation->tried[i] *= MEMORY;
        variation->survived[i] *= MEMORY;
    }
}

void variation_serialize(Variation *variation, Codec *codec)
{
    codec_stream(codec, &variation->stream);
    codec_doubles(codec, variation->tried, OPERATORS);
    codec_doubles(codec, variation->survived, OPERATORS);
}
