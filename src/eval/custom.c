#include "backend/gpu.h"
#include "eval/program.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ARRAYS = STARLING_MOST_COLUMNS + MOST_TABLES };

typedef struct OpenPlugin {
    starling_plugin_device device; /* first, so that a lookup can find the rest */
    const Cost *cost;
    starling_array arrays[MOST_ARRAYS];
    int64_t shapes[MOST_ARRAYS][MOST_ROW_AXES + 1];
    int array_count;
    void *state;
    int64_t batches;
    bool is_broken; /* a call was cut off, so its state cannot be trusted */
} OpenPlugin;

/* A call of `open`, or else of `evaluate`. */
typedef struct Call {
    OpenPlugin *plugin;
    const starling_plugin_batch *batch;
    int status;
    char message[STARLING_MESSAGE_BYTES];
} Call;

static const starling_array *find_array(const starling_plugin_device *device, const char *name)
{
    const OpenPlugin *plugin = (const OpenPlugin *)device;
    for (int i = 0; i < plugin->array_count; i++)
        if (strcmp(plugin->arrays[i].name, name) == 0)
            return &plugin->arrays[i];
    return NULL;
}

static const double *find_constant(const starling_plugin_device *device, const char *name)
{
    const Cost *cost = ((const OpenPlugin *)device)->cost;
    for (int i = 0; i < cost->constant_count; i++)
        if (strcmp(cost->constants[i].name, name) == 0)
            return &cost->constants[i].value;
    return NULL;
}

static void add_array(OpenPlugin *plugin, const Dataset *data, int index, const void *address)
{
    const Column *column = dataset_column(data, index);
    int64_t *shape = plugin->shapes[plugin->array_count];
    shape[0] = dataset_rows(data);
    memcpy(shape + 1, column->shape, sizeof column->shape);
    plugin->arrays[plugin->array_count++] = (starling_array){
        column->name, address, ELEMENT_TYPES[column->element], column->rank + 1, shape};
}

static void describe(const Program *program, OpenPlugin *plugin)
{
    const Device *device = program->device;
    const Dataset *rows = program->active->deployment->pool->rows;
    const Layout *layout = program->layout;
    plugin->cost = program->cost;
    plugin->device = (starling_plugin_device){device->name.text,
                                              is_gpu(&device->name) ? device->name.ordinal : -1,
                                              device->stream,
                                              real_bytes(layout->precision),
                                              layout->dimension,
                                              layout->pitch,
                                              program->cost->custom.scratch_bytes,
                                              find_array,
                                              find_constant};
    for (int i = 0; i < layout->column_count; i++)
        add_array(plugin, rows, layout->columns[i], program->active->origins[i].device);
    for (int i = 0; i < layout->table_count; i++)
        add_array(plugin, program->cost->tables[i].data, 0, program->active->tables[i]);
}

static void enter_plugin(void *context)
{
    Call *call = context;
    OpenPlugin *plugin = call->plugin;
    const starling_plugin *entry = plugin->cost->custom.entry;
    call->status = call->batch ? entry->evaluate(plugin->state, call->batch, call->message)
                               : entry->open(&plugin->device, &plugin->state, call->message);
}

static int call_plugin(Device *device, OpenPlugin *plugin, const starling_plugin_batch *batch,
                       starling_error *error)
{
    Call call = {plugin, .batch = batch};
    if (plugin->is_broken)
        return FAIL(error, STARLING_DEVICE_FAILED, "%s has crashed or hung before",
                    plugin->cost->plugin);
    if (plugin->cost->custom.is_callers)
        enter_plugin(&call);
    else
        guard_run(&device->guard, enter_plugin, &call);
    plugin->is_broken = device->guard.fault;
    TRY(guard_status(&device->guard, error));
    call.message[STARLING_MESSAGE_BYTES - 1] = 0;
    if (!call.status)
        return 0;
    return FAIL(error, batch ? STARLING_DEVICE_FAILED : STARLING_BAD_INPUT,
                "the `%s` of %s failed: %s", batch ? "evaluate" : "open", plugin->cost->plugin,
                *call.message ? call.message : "it gave no message");
}

/* What a plugin takes by itself can only be seen afterwards. */
static int check_cap(const Program *program, starling_error *error)
{
    const Device *device = program->device;
    const int64_t used = device->limit < INT64_MAX ? gpu_process_bytes(&device->name) : 0;
    if (used <= device->limit)
        return 0;
    return FAIL(error, STARLING_NO_RESOURCE,
                "with what the plugin took the process has %s, and memory.limit allows %s. Declare "
                "the plugin's memory in cost.plugin.own_bytes",
                number_bytes(used).text, number_bytes(device->limit).text);
}

int custom_open(ActiveDevice *active, void *context, starling_error *error)
{
    (void)context;
    Program *program = active->work;
    Device *device = program->device;
    OpenPlugin *plugin = calloc(1, sizeof *plugin);
    if (!plugin)
        return NO_MEMORY(error);
    describe(program, plugin);
    if (call_plugin(device, plugin, NULL, error)) {
        free(plugin);
        return error->status;
    }
    program->custom.plugin = plugin;
    TRY(device_wait(device, error));
    return check_cap(program, error);
}

void custom_close(Program *program)
{
    if (program->custom.plugin && !program->custom.plugin->is_broken &&
        program->cost->custom.entry->close)
        program->cost->custom.entry->close(program->custom.plugin->state);
    free(program->custom.plugin);
    program->custom.plugin = NULL;
}

/* Asking the driver is slow, so the cap is checked after batches 1, 2, 4 and so on. */
static int run_plugin(Program *program, const SubBatch *batch, starling_error *error)
{
    OpenPlugin *plugin = program->custom.plugin;
    const char *points =
        (const char *)batch->request->points + batch->first * point_bytes(program->layout);
    const starling_plugin_batch given = {batch->count, program->points, points, program->results,
                                         program->custom.scratch};
    TRY(call_plugin(program->device, plugin, &given, error));
    plugin->batches++;
    return plugin->batches == power_of_two_below(plugin->batches) ? check_cap(program, error) : 0;
}

static int run_kernel(Program *program, const SubBatch *batch, starling_error *error)
{

    StarlingKernelLaunch launch = {program->points, program->results, program->custom.scratch,
                                   program->shard->view.rows, .count = batch->count};
    for (int i = 0; i < program->layout->column_count; i++)
        launch.columns[i] = program->active->origins[i].device;
    return program->device->backend->run_kernel(program->active->code, &program->cost->custom,
                                                &launch, error);
}

/* A cost that is never written is NaN, and a point's parts are added in their order. */
int custom_evaluate(Program *program, const SubBatch *batch, starling_error *error)
{
    Device *device = program->device;
    const Custom *custom = &program->cost->custom;
    double *parts = program->results, *costs = batch->request->costs + batch->first;
    TRY(program_send_points(program, batch, error));
    for (int64_t i = 0; i < (int64_t)batch->count * custom->blocks; i++)
        parts[i] = NAN;
    if (custom->scratch_bytes)
        TRY(device_clear(device, program->custom.scratch, batch->count * custom->scratch_bytes,
                         error));
    TRY((program->custom.plugin ? run_plugin : run_kernel)(program, batch, error));
    const int status = device_wait(device, error);
    if (program->custom.plugin)
        program->custom.plugin->is_broken = device->guard.fault;
    TRY(status);
    program->usage->rows_read += (double)batch->count * (double)program->shard->view.rows;
    for (int64_t point = 0; point < batch->count; point++) {
        costs[point] = 0;
        for (int block = 0; block < custom->blocks; block++)
            costs[point] += *parts++;
    }
    return 0;
}
