/* Every access must lie in a region, in a live part of the stack, or in the compiled cost's image.
 */
#include "commands/bounds/regions.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GAP_BYTES = 256 << 10, SHADOWED_BYTES = 8 };

static _Thread_local Regions *present;

/* The last region that starts at or before `address`, or else the first. */
static Region *region_before(Regions *regions, uintptr_t address)
{
    Region *region = regions->list;
    for (int span = regions->count; span > 1; span -= span / 2)
        region += (uintptr_t)region[span / 2].start <= address ? span / 2 : 0;
    return region;
}

void *regions_add(Regions *regions, Region region, Allocations *memory)
{
    if (!region.start) {
        char *block = calloc_in(
            memory, 1, (size_t)(region.length * region.element_bytes) + 2 * (size_t)GAP_BYTES);
        if (!block)
            return NULL;
        region.start = block + GAP_BYTES;
    }
    int place = regions->count++;
    for (; place && (uintptr_t)regions->list[place - 1].start > (uintptr_t)region.start; place--)
        regions->list[place] = regions->list[place - 1];
    regions->list[place] = region;
    return region.start;
}

void regions_resize(Regions *regions, const void *start, int64_t length)
{
    region_before(regions, (uintptr_t)start)->length = length;
}

void regions_enter(Regions *regions)
{
    present = regions;
}

/* Records what is wrong, and leaves the cost through its Guard. */
PRINTF_LIKE(1) _Noreturn static void trap(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    number_vformat(present->fault, sizeof present->fault, format, arguments);
    va_end(arguments);
    __builtin_trap();
}

static Extent extent_of(const Region *region)
{
    return (Extent){(uintptr_t)region->start, (uintptr_t)(region->length * region->element_bytes)};
}

static bool contains(Extent extent, uintptr_t address, uintptr_t bytes)
{
    return bytes <= extent.bytes && address - extent.start <= extent.bytes - bytes;
}

/* A shadow byte is 0 if all its 8 bytes are in use, negative if none is, and else their count. */
static bool is_live(uintptr_t address)
{
    const signed char used = present->shadow[(address - present->stack.start) / SHADOWED_BYTES];
    return !used || (signed char)(address % SHADOWED_BYTES) < used;
}

/* The gap before a variable is the one after another, so the message cannot name it. */
static void check_globals(uintptr_t address)
{
    for (int64_t i = 0; i < present->global_count; i++) {
        const StarlingGlobal *global = &present->globals[i];
        const Extent gap = {global->start + global->bytes, global->bytes_with_gap - global->bytes};
        if (contains(gap, address, 1))
            trap("an index is out of the range of a constant or static array");
    }
}

static uintptr_t distance_to(const Region *region, uintptr_t address)
{
    const Extent extent = extent_of(region);
    if (address < extent.start)
        return extent.start - address;
    return contains(extent, address, 1) ? 0 : address - extent.start - extent.bytes;
}

/* An address just past the row's end is more likely from an index of its last field. */
static bool is_in_another_row(uintptr_t address)
{
    const Extent row = present->row;
    const uintptr_t after = row.start + row.bytes + STARLING_FIELD_GAP;
    return row.bytes && (contains((Extent){row.start - row.bytes, row.bytes}, address, 1) ||
                         contains((Extent){after, 4 * row.bytes}, address, 1));
}

/* The access is taken to be meant for the nearest region, if that is near. */
_Noreturn static void trap_outside(const Region *region, uintptr_t address)
{
    if (is_in_another_row(address))
        trap(
            "this reads another row, as row[1] or row[-1] would, but a term is given only its own");
    if (region + 1 < present->list + present->count &&
        distance_to(region + 1, address) < distance_to(region, address))
        region++;
    if (distance_to(region, address) > GAP_BYTES)
        trap("an index is far out of range");
    const double offset = (double)(intptr_t)(address - (uintptr_t)region->start);
    trap("index %.0f is out of range for %s%.200s: the last is %" PRId64,
         floor(offset / region->element_bytes), region->what, region->name ? region->name : "",
         region->length - 1);
}

static void check_access(unsigned long address, unsigned long bytes)
{
    Regions *regions = present;
    regions->accesses++;
    if (!bytes)
        return;
    if (contains(regions->stack, address, bytes)) {
        if (!is_live(address) || !is_live(address + bytes - 1))
            trap("an index is out of the range of a local array");
        return;
    }
    const Region *region = region_before(regions, address);
    if (contains(extent_of(region), address, bytes) ||
        (address == regions->row.start && bytes == regions->row.bytes))
        return;
    /* A copy of a struct may start within a region and end beyond it. */
    if (contains(extent_of(region), address, 1))
        trap_outside(region, address + bytes - 1);
    if (!contains(regions->image, address, bytes))
        trap_outside(region, address);
    check_globals(address);
}

static void trap_index(long index, const char *type)
{
    const char *axes = strchr(type, '[');
    const long length = axes ? strtol(axes + 1, NULL, 10) : 0;
    if (length)
        trap("index %ld is out of range for an array of %ld: the last is %ld", index, length,
             length - 1);
    trap("index %ld is out of range", index);
}

/* A local array may be out of order only at points that the constraints rule out. */
static void check_knots(const void *xs, int kind, long length)
{
    const Region *region = region_before(present, (uintptr_t)xs);
    if (contains(present->stack, (uintptr_t)xs, 1) ||
        (region->has_checked_knots && contains(extent_of(region), (uintptr_t)xs, 1)))
        return;
    /* The kinds are float, double, and then the integers in the order of Element. */
    const Element element = kind < ELEMENT_INT8 ? ELEMENT_REAL : (Element)kind;
    const Precision precision = kind ? FLOAT64 : FLOAT32;
    double previous = element_value(xs, element, precision);
    bool has_risen = false, has_fallen = false;
    present->accesses += length;
    for (long i = 0; i < length; i++) {
        const double knot = element_value((const char *)xs + i * element_bytes(element, precision),
                                          element, precision);
        has_risen |= knot > previous;
        has_fallen |= knot < previous;
        if (isnan(knot) || (has_risen && has_fallen))
            trap("interp1 needs knots that rise or fall throughout, but the one at index %ld is %s",
                 i, isnan(knot) ? "NaN" : "out of order");
        previous = knot;
    }
}

const StarlingChecks REGION_CHECKS = {check_access, trap_index, check_knots};
