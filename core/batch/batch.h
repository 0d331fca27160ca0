// Steps many matchers in one call.
//
// A cache miss holds the engine's lock, so one engine gives little to a second thread. A Python
// engine with threads is therefore several engines here, one shard for each thread. Each thread
// takes the entries of its own shard first, and then helps with the others, whose mask writes need
// no lock.
#pragma once

#include <exception>
#include <functional>

#include "matcher/matcher.h"

namespace gramask {

// The error of each entry that failed, by its index. The other entries are not affected.
using Failures = std::vector<std::pair<size_t, std::exception_ptr>>;

// `visit(i, caller)` is called once for each matcher that is not null.
Failures for_each_matcher(List<Matcher*> matchers, Caller& caller,
                          const std::function<void(size_t, Caller&)>& visit);

// `masks[0]` gets the mask now, and `masks[1 + i]` the mask after draft `i`, which follows draft
// `parents[i]` or, for -1, the output so far. Says which drafts are allowed; the masks of the
// others are left alone. The matcher ends as it began.
std::vector<bool> fill_draft_masks(Matcher& matcher, List<TokenId> drafts, List<int64_t> parents,
                                   List<MaskWord*> masks, Caller& caller);

}  // namespace gramask
