"""Builds cost plugins."""

import subprocess

from project import ROOT

PLUGIN = r"""
#include <starling/plugin.h>
#include <stdio.h>
#include <string.h>

static int open_device(const starling_plugin_device *device, void **state, char *message)
{
    const starling_array *a = device->array(device, "a");
    fprintf(stderr, "opened %s %d %s[%d][%d]\n", device->name, device->cuda_ordinal, a->type,
            (int)a->shape[0], (int)a->shape[a->rank - 1]);
    *state = (void *)device;
    strcpy(message, "no licence");
    return device->array(device, "absent") || device->constant(device, "FAIL_OPEN");
}

static int evaluate(void *state, const starling_plugin_batch *batch, char *message)
{
    const starling_plugin_device *device = state;
    const starling_array *a = device->array(device, "a");
    const double *made = device->array(device, "made")->data;
    const double *gain = device->array(device, "gain")->data;
    for (int point = 0; point < batch->count; point++) {
        const double *x = (const double *)batch->points + point * device->pitch;
        const double *again = (const double *)batch->host_points + point * device->pitch;
        double *sum = (double *)((char *)batch->scratch + point * device->scratch_bytes);
        for (int i = 0; i < a->shape[0]; i++) {
            double error = x[0] * ((double *)a->data)[2 * i + 1] + again[2] * gain[1] - made[i];
            *sum += error * error;
        }
        batch->costs[point] = *sum + 3 * *device->constant(device, "OFFSET");
    }
    strcpy(message, "worn out");
    return device->constant(device, "FAIL_EVALUATE") != NULL;
}

static void close_device(void *state) { fprintf(stderr, "closed\n"); }

const starling_plugin starling_plugin_entry = {VERSION, PROCESSORS, open_device, evaluate,
                                               close_device};
"""


def plugin(backend, version=1, processors=3, code=PLUGIN, **keys):
    """Compiles a plugin in the project's folder, and gives the job's `cost` for it."""
    flags = [f"-DVERSION={version}", f"-DPROCESSORS={processors}", f"-I{ROOT / 'include'}"]
    words = ["cc", "-shared", "-fPIC", *flags, backend.write("plugin.c", code), "-o", "plugin.so"]
    subprocess.run(words, cwd=backend.folder, check=True)
    return {"plugin": {"file": "plugin.so", "scratch_bytes": 8, **keys}}
