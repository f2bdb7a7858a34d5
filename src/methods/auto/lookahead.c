#include "methods/auto/lookahead.h"

#include "base/number.h"

int lookahead_room(const Auto *search)
{
    const Batch *batch = &search->batch;
    const int length = search->setup.lookahead;
    return (int)smaller(length - batch->counts.points,
                        CLAIMS_A_QUEUED_POINT * length - batch->claim_count);
}

void lookahead_announce(Auto *search, int64_t most, MethodBatch *batch)
{
    Batch *own = &search->batch;
    const int first = (int)larger(own->announced, batch->count);
    own->announced =
        (int)larger(smaller(smaller(own->counts.points, search->setup.lookahead), most), first);
    batch->upcoming_count = own->announced - first;
    batch->upcoming = own->points + (ptrdiff_t)first * search->space.box->dimension;
    batch->upcoming_is_repaired = own->is_repaired + first;
}

void lookahead_shift(Auto *search, int claims)
{
    Batch *batch = &search->batch;
    const size_t n = (size_t)search->space.box->dimension, told = (size_t)batch->told.points;
    const size_t left = (size_t)(batch->counts.points -= batch->told.points);
    batch->evaluations = batch->counts.points;
    batch->announced -= batch->told.points;
    batch->claim_count -= claims;
    memmove(batch->claims, batch->claims + claims, (size_t)batch->claim_count * sizeof(Claim));
    for (Claim *claim = batch->claims; claim < batch->claims + batch->claim_count; claim++)
        claim->point -= claim->point < 0 ? 0 : batch->told.points;
    memmove(batch->points, batch->points + told * n, left * n * sizeof(double));
    memmove(batch->is_repaired, batch->is_repaired + told, left * sizeof(bool));
    batch->told.points = 0;
}

/* A reader refuses a claim that its attempt's step does not have. */
static void serialize_claim(Auto *search, Claim *claim, Codec *codec)
{
    Batch *batch = &search->batch;
    int owner = 0, record = claim->record + 1;
    bool is_evaluated = claim->point >= 0;
    while (!codec->is_reading && search->attempts[owner] != claim->attempt)
        owner++;
    codec_int(codec, &owner, search->attempt_count - 1);
    codec_int(codec, &claim->index, search->attempts[owner]->task->given - 1);
    codec_int(codec, &record, search->visited.count);
    codec_flag(codec, &is_evaluated);
    if (codec->is_reading) {
        codec_require(codec, is_evaluated ? batch->counts.points < LONGEST_QUEUE : record > 0);
        if (codec->is_damaged)
            return;
        *claim = (Claim){search->attempts[owner], claim->index,
                         is_evaluated ? batch->counts.points++ : -1, record - 1};
        claim->attempt->claims++;
    }
    if (!is_evaluated)
        return;
    const size_t n = (size_t)search->space.box->dimension;
    codec_positions(codec, batch->points + (size_t)claim->point * n, n);
    codec_flag(codec, &batch->is_repaired[claim->point]);
}

void lookahead_serialize(Auto *search, Codec *codec)
{
    Batch *batch = &search->batch;
    codec_int(codec, &batch->claim_count,
              search->attempt_count ? CLAIMS_A_QUEUED_POINT * LONGEST_QUEUE : 0);
    for (int i = 0; i < batch->claim_count && !codec->is_damaged; i++) {
        if (codec->is_reading)
            batch->claims[i] = (Claim){0};
        serialize_claim(search, &batch->claims[i], codec);
    }
    batch->evaluations = batch->counts.points;
}
