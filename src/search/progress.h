/* What a search tells its observer, and how it learns that it must stop early. */
#ifndef STARLING_SEARCH_PROGRESS_H
#define STARLING_SEARCH_PROGRESS_H

#include "search/driver.h"

static inline Forecast search_forecast(const Search *search)
{
    return search->solver->functions->forecast(search->solver);
}

static inline Spent search_spent(const Search *search, Forecast next)
{
    const Outcome *outcome = search->state.outcome;
    return (Spent){outcome_whole_iteration(outcome), outcome->evaluations + next.reserved,
                   outcome->seconds, outcome->seconds - search->state.progress_seconds};
}

/* Passes on the warnings that are new, since the result may be days away. */
void search_announce_warnings(Search *search);

/* Stops the search if the observer on any rank asks for that. */
int search_report_progress(Search *search, starling_error *error);

/* The search's Interruption. */
int search_poll_interruption(void *context, const char *activity, bool *must_stop,
                             starling_error *error);

/* The poll of its CallWatcher. */
int search_poll_calls(void *context, bool *must_stop, starling_error *error);

#endif
