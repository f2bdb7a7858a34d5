#include "search/trace.h"

#include "base/number.h"

enum { SPACING = 20 };

TraceEntry *trace_next(Trace *trace, int64_t iteration)
{
    const int64_t last = trace->count ? trace->entries[trace->count - 1].iteration : -1;
    if (iteration == last)
        return &trace->entries[trace->count - 1];
    if (iteration - last <= last / SPACING || trace->count == MOST_TRACE_ENTRIES)
        return NULL;
    return &trace->entries[trace->count++];
}

void trace_serialize(Trace *trace, int dimension, Codec *codec)
{
    codec_int(codec, &trace->count, MOST_TRACE_ENTRIES);
    for (TraceEntry *m = trace->entries; m < trace->entries + trace->count; m++) {
        codec_count(codec, &m->iteration, MOST_COUNTED);
        codec_count(codec, &m->evaluations, MOST_COUNTED);
        codec_doubles(codec, &m->seconds, 1);
        codec_doubles(codec, &m->violation, 1);
        codec_doubles(codec, &m->cost, 1);
        codec_doubles(codec, m->point, (size_t)smaller(dimension, TRACED_COORDINATES));
    }
}
