#include "eval/program.h"

void islands_take_memory(Program *program, const DevicePlan *device)
{
    const Layout *layout = program->layout;
    const IslandLayout *islands = &layout->islands;
    IslandBuffers *buffers = &program->islands;
    *buffers = (IslandBuffers){.rules = device_rules_take_memory(program, islands->axes)};
    int64_t most = 0, task_bytes = 0;
    for (int kind = 0; kind < (has_hop_islands(layout) ? ISLAND_KINDS : HOP_ISLANDS); kind++) {
        const int64_t each = islands->task_bytes[kind];
        const int64_t full =
            (int64_t)islands->counts[kind] *
            (device->name->size ? device->name->size : device->card->multiprocessors);
        const int64_t capacity = larger(smaller(program->scratch_limit / each, full), 1);
        buffers->capacities[kind] = (int)capacity;
        buffers->steps[kind] = 1;
        most = larger(most, capacity);
        task_bytes = larger(task_bytes, capacity * each);
    }
    buffers->launch.blank = program_take(program, 1, (size_t)point_bytes(layout));
    buffers->launch.last_step = program_take(program, 1, sizeof *buffers->launch.last_step);
    buffers->launch.tasks = program_take(program, task_bytes, 1);
    buffers->launch.islands =
        program_take(program, most, (size_t)island_bytes(islands->axes, point_bytes(layout)));
}
