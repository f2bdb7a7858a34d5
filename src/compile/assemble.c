/* Joins a job's generated source and the embedded kernels into one text for a compiler. */
#include "base/embedded.h"
#include "base/number.h"
#include "base/unicode.h"
#include "compile/source.h"

#include <stdio.h>
#include <string.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

/* The embedded file that a line includes, or NULL. */
static const Embedded *find_included(const char *line)
{
    char name[64];
    if (strncmp(line, "#include \"", 10) != 0)
        return NULL;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(line + 10, "\""), line + 10);
    return embedded_find(name);
}

/* Puts included files in place. Those for the other processor are left out by their #if. */
static void add_embedded(const Embedded *file, Text *source)
{
    text_format(source, "#line 1 \"starling/%s\"\n", file->name);
    int number = 1;
    for (const char *line = file->text; *line; number++) {
        size_t length = strcspn(line, "\n");
        const Embedded *included = find_included(line);
        length += line[length] == '\n';
        if (included)
            add_embedded(included, source);
        else
            text_add_bytes(source, line, length);
        /* The #line directives within a skipped #if are skipped too, so its end needs one of its
         * own. */
        if (included || strncmp(line, "#e", 2) == 0)
            text_format(source, "#line %d \"starling/%s\"\n", number + 1, file->name);
        line += length;
    }
}

void source_add_embedded(const char *name, Text *source)
{
    add_embedded(embedded_find(name), source);
}

/* The same for a file that the library is built from too. Each is put in only once, as `added` has
 * them by their places, and kernels/gpu/library.h stands in for the headers that are not embedded.
 */
static void add_library_file(const Embedded *file, bool *added, Text *source)
{
    added[file - embedded_files] = true;
    text_format(source, "#line 1 \"starling/%s\"\n", file->name);
    int number = 1;
    for (const char *line = file->text; *line; number++) {
        const size_t length = strcspn(line, "\n");
        const Embedded *included = find_included(line);
        if (included && !added[included - embedded_files]) {
            add_library_file(included, added, source);
            text_format(source, "#line %d \"starling/%s\"", number + 1, file->name);
        } else if (strncmp(line, "#include ", 9) != 0) {
            text_add_bytes(source, line, length);
        }
        text_add(source, "\n");
        line += length + (line[length] == '\n');
    }
}

static void define_each(const StarlingEachShape *shape, Text *source)
{
    int fields[sizeof *shape / sizeof(int)];
    memcpy(fields, shape, sizeof fields);
    text_format(source, "#define STARLING_EACH_FITS %d\n#define STARLING_EACH_SHAPE", shape->fits);
    for (int i = 0; i < COUNT_OF(fields); i++)
        text_format(source, " %d,", fields[i]);
    text_add(source, "\n");
}

static void add_pso(const Layout *layout, Text *source)
{
    text_format(source,
                "#define STARLING_PSO_AXES %d\n#define STARLING_PSO_IS_LINEAR %d\n"
                "#define STARLING_PSO_EQUALITIES %d\n#define STARLING_PSO_LOCAL_SCRATCH %d\n"
                "#define STARLING_PSO_MOVED_AXES %d\n",
                layout->pso.axes, layout->pso.is_linear, layout->equality_count,
                layout->pso.has_local_scratch, layout->pso.moved_axes);
    add_library_file(embedded_find("kernels/gpu/configurable_pso.cu"), (bool[MOST_EMBEDDED]){0},
                     source);
}

static void add_islands(const Layout *layout, Text *source)
{
    const IslandLayout *islands = &layout->islands;
    text_format(source,
                "#define STARLING_ISLAND_AXES %d\n#define STARLING_ISLAND_SIZE %d\n"
                "#define STARLING_ISLAND_EQUALITIES %d\n#define STARLING_ISLANDS_ARE_PLAIN %d\n"
                "#define STARLING_ISLANDS_ARE_DISCRETE %d\n#define STARLING_ISLANDS_DESCEND %d\n",
                islands->axes, islands->size, islands->is_discrete ? 0 : layout->equality_count,
                islands->is_plain, islands->is_discrete, islands_descend(layout));
    text_format(source, "#define STARLING_ISLANDS_MAY_WRAP %d\n", islands->may_wrap);
    add_library_file(embedded_find("kernels/gpu/islands/islands.cu"), (bool[MOST_EMBEDDED]){0},
                     source);
}

static void define_derivatives(const DerivativeLayout *layout, Text *source)
{
    text_format(source,
                "#define STARLING_HAS_GRADIENT %d\n#define STARLING_ADJOINT_WIDTH %d\n"
                "#define STARLING_ORDERED_TOTALS %d\n#define STARLING_POINT_SLOTS %d\n"
                "#define STARLING_ROW_SLOTS %d\n#define STARLING_EXACT_JACOBIAN %d\n",
                layout->has_gradient, layout->width, layout->ordered_totals, layout->point_slots,
                layout->row_slots, layout->has_jacobian);
    text_format(source, "#define STARLING_TERM_IS_SHORT %d\n", layout->is_term_short);
}

static void define_jacobian(const GeneratedSource *generated, Text *source)
{
    const Layout *layout = &generated->layout;
    text_format(source, "#define STARLING_JACOBIAN_WIDTH %d\n#define STARLING_GROUP_COUNT %d\n",
                jacobian_width(layout), layout->groups.count);
    if (layout->groups.count)
        text_format(source, "#define STARLING_GROUP_FIELD %s\n",
                    generated->fields.list[layout->groups.field].name);
}

static void define_products(const GeneratedSource *generated, const Tuning *tuning, bool is_gpu,
                            Text *source)
{
    const ProductTuning *own = &tuning->products;
    text_format(source,
                "%s#define STARLING_HAS_PRODUCTS %d\n#define STARLING_PRODUCT_SCAN %d\n"
                "#define STARLING_PRODUCT_GRADIENT %d\n#define STARLING_TENSOR_CORES %d\n"
                "#define STARLING_WARPGROUPS %d\n",
                text_string(&generated->product_definitions), tuning->uses_products,
                tuning->scans_products, tuning->differentiates_products, own->uses_tensor_cores,
                own->uses_warpgroups);
    if (is_gpu && tuning->scans_products)
        text_format(source,
                    "#define STARLING_SLICED %d\n#define STARLING_ROW_TILES %d\n"
                    "#define STARLING_STAGE_ROWS %d\n#define STARLING_STAGES %d\n"
                    "#define STARLING_WEIGHT_PLACE %d\n#define STARLING_WARPS %d\n"
                    "#define STARLING_STAGE_ROW_BYTES %d\n#define STARLING_STAGE_WEIGHT_BYTES %d\n"
                    "#define STARLING_COLUMN_TILES %d\n",
                    own->is_sliced, own->row_tiles, own->stage_rows, own->stages, own->weight_place,
                    own->warps, own->row_bytes, own->weight_bytes, own->column_tiles);
}

/* See kernels/cpu/math.h. */
static int vector_maths(void)
{
#if defined(__GLIBC__) && defined(__x86_64__)
    const char *version = gnu_get_libc_version();
    return (strverscmp(version, "2.22") >= 0) + (strverscmp(version, "2.35") >= 0);
#else
    return 0;
#endif
}

int source_assemble(const GeneratedSource *generated, Target target, Text *source,
                    starling_error *error)
{
    Tuning tuning = tuning_for(&generated->layout, target);
    bool is_gpu = target.processor == PROCESSOR_GPU;
    text_add(source, text_string(&generated->includes));
    text_add(source, text_string(&generated->definitions));
    text_format(source, "#define STARLING_STAGED %d\n#define STARLING_TILE_ROWS %d\n",
                tuning.staged, tuning.tile_rows);
    text_format(source, "#define STARLING_KNOTS_MAY_FALL %d\n", generated->knots_may_fall);
    define_derivatives(&generated->layout.derivatives, source);
    define_jacobian(generated, source);
    define_products(generated, &tuning, is_gpu, source);
    if (generated->layout.each.axes)
        define_each(&generated->layout.each, source);
    if (is_gpu)
        text_format(source,
                    "#define STARLING_GROUP_ROWS %d\n#define STARLING_PER_THREAD %d\n"
                    "#define STARLING_INPUT_PLACE %d\n#define STARLING_SHARED_PITCH %d\n"
                    "#define STARLING_STEP_BLOCKS %d\n"
                    "#define STARLING_SCAN_BLOCKS %d\n#define STARLING_GPU\nnamespace starling {\n",
                    tuning.group_rows, tuning.per_thread, tuning.input_place, tuning.shared_pitch,
                    tuning.step_blocks, tuning.scan_blocks);
    else
        text_format(source, "#define STARLING_VECTOR_MATHS %d\n#define STARLING_CPU\n",
                    vector_maths());
    source_add_embedded("kernels/main.h", source);
    if (generated->layout.each.axes && is_gpu)
        add_library_file(embedded_find("kernels/gpu/each.cu"), (bool[MOST_EMBEDDED]){0}, source);
    if (generated->layout.pso.axes && is_gpu)
        add_pso(&generated->layout, source);
    if (generated->layout.islands.axes && is_gpu)
        add_islands(&generated->layout, source);
    text_format(source, "#line 1 \"generated from the job\"\n%s%s%s%s%s",
                text_string(&generated->derivative_code),
                tuning.uses_products ? text_string(&generated->product_code) : "",
                is_gpu ? "namespace user {\n" : "", text_string(source_code(generated)),
                is_gpu ? "}}\n" : "");
    /* A path in a #line may be in any encoding, and NVRTC takes only UTF-8. */
    if (is_gpu && source->data)
        unicode_replace_invalid(source->data);
    return text_status(source, error);
}
