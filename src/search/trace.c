#include "search/trace.h"

#include "base/number.h"

#include <stdlib.h>

enum { SPACING = 20 };

int trace_open(Trace *trace, starling_error *error)
{
    *trace = (Trace){.milestones = calloc(MOST_MILESTONES, sizeof *trace->milestones)};
    return trace->milestones ? 0 : NO_MEMORY(error);
}

Milestone *trace_next(Trace *trace, int64_t iteration)
{
    const int64_t last = trace->count ? trace->milestones[trace->count - 1].iteration : -1;
    if (iteration - last <= last / SPACING || trace->count == MOST_MILESTONES)
        return NULL;
    return &trace->milestones[trace->count++];
}

void trace_serialize(Trace *trace, int dimension, Codec *codec)
{
    codec_int(codec, &trace->count, MOST_MILESTONES);
    for (Milestone *m = trace->milestones; m < trace->milestones + trace->count; m++) {
        codec_count(codec, &m->iteration, MOST_COUNTED);
        codec_count(codec, &m->evaluations, MOST_COUNTED);
        codec_doubles(codec, &m->seconds, 1);
        codec_doubles(codec, &m->violation, 1);
        codec_doubles(codec, &m->cost, 1);
        codec_doubles(codec, m->point, (size_t)smaller(dimension, TRACED_COORDINATES));
    }
}
