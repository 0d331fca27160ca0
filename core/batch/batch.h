// Steps many matchers in one call, on as many threads as the engine of the first one has.
#pragma once

#include <exception>
#include <functional>

#include "matcher/matcher.h"

namespace gramask {

// The error of each entry that failed, by its index. The other entries are not affected.
using Failures = std::vector<std::pair<size_t, std::exception_ptr>>;

size_t threads_for(const Matcher& first, size_t entries);

// `visit(i, caller)` is called once for each matcher that is not null.
Failures for_each_matcher(List<Matcher*> matchers, Caller& caller,
                          const std::function<void(size_t, Caller&)>& visit);

// `masks[0]` gets the mask now, and `masks[1 + i]` the mask after draft `i`, which follows draft
// `parents[i]` or, for -1, the output so far. Says which drafts are allowed; the masks of the
// others are left alone. The matcher ends as it began.
std::vector<bool> fill_draft_masks(Matcher& matcher, List<TokenId> drafts, List<int64_t> parents,
                                   List<MaskWord*> masks, Caller& caller);

}  // namespace gramask
