#include "masks/bounded_walker.h"

namespace gramask {
namespace {

constexpr uint32_t kRounds[] = {kFewRounds, 8, 16, 32, 64, kUnbounded};  // of each level's bounds

constexpr uint32_t kShareWorthBounding = 64;  // one token in this many
constexpr uint32_t kMinTokensForRun = 8, kLongestRun = 24;
constexpr Groups kAscii = groups_touching(0, 0x7F);

bool needs_split(const State* state) { return state->expects_action || state->expects_distinct; }

}  // namespace

BoundedWalker::BoundedWalker(ParserTables& tables, TokenSets& sets, SuffixSets& suffix_sets,
                             Slices* slices, const Trie& trie)
    : tables_(tables),
      sets_(sets),
      suffix_sets_(suffix_sets),
      slices_(slices),
      trie_(trie),
      levels_(tables.arena),
      runs_(tables.arena) {}

bool BoundedWalker::begins_many(const SuffixSet* suffixes, const ByteSet& first) const {
  const uint32_t many = suffix_sets_.all()->tokens / kShareWorthBounding;
  size_t tokens = 0;
  for (SuffixEntry entry : suffixes->entries) {
    if (first.has(byte_of(entry))) tokens += trie_.tokens_below(trie_[index_of(entry)]).size();
    if (tokens > many) return true;
  }
  return false;
}

// A text that soon becomes any text is better walked against that.
bool BoundedWalker::is_worth_bounding(const SuffixSet* suffixes, const Item* scan) const {
  return scan->kind == ItemKind::kText && scan->term()->nested && !scan->term()->open &&
         tables_.options.uses(Optimisation::kBounds) &&
         begins_many(suffixes, tables_.items.closure(scan).first) &&
         tables_.terms.after(scan->term(), 'q') != tables_.terms.any_text();
}

std::optional<BoundedWalker::Result> BoundedWalker::walk(const SuffixSet* suffixes,
                                                         const Item* scan) {
  return is_worth_bounding(suffixes, scan) ? walk_text(suffixes, scan, true) : std::nullopt;
}

std::optional<BoundedWalker::Result> BoundedWalker::walk(const State* state) {
  if (!(state->ranged || state->counts_rounds) || needs_split(state) ||
      !tables_.options.uses(Optimisation::kBounds))
    return std::nullopt;
  const auto [item, parent] = state->edges[0];
  if (state->edges.size() == 1 && item->tail == tables_.items.done() && parent->edges.empty() &&
      is_worth_bounding(suffix_sets_.all(), item)) {
    const bool clamps = tables_.options.uses(Optimisation::kClamp);
    return walk_text(suffix_sets_.all(), clamps ? tables_.items.clamp(item) : item, false);
  }
  Counts& counts = tables_.parser.counts();
  if (!counts.is_ambiguous(state)) return std::nullopt;
  return walk_levels(suffix_sets_.all(), state, false,
                     [&](uint32_t rounds) { return counts.bounds(state, rounds); });
}

std::optional<BoundedWalker::Result> BoundedWalker::walk_text(const SuffixSet* suffixes,
                                                              const Item* text, bool has_caller) {
  Parser& parser = tables_.parser;
  return walk_levels(suffixes, parser.start(text), has_caller, [&](uint32_t rounds) {
    const auto [lower, upper] = parser.counts().bounds(text, rounds);
    return Bounds<State>{parser.start(lower), parser.start(upper)};
  });
}

template <class BoundsFor>
std::optional<BoundedWalker::Result> BoundedWalker::walk_levels(const SuffixSet* suffixes,
                                                                const State* state, bool has_caller,
                                                                BoundsFor bounds_for) {
  Result result;
  const Level* level = nullptr;
  uint64_t last_pair = 0;
  for (const uint32_t rounds : kRounds) {
    const auto bounds = rounds == kUnbounded ? Bounds<State>{state, state} : bounds_for(rounds);
    const uint64_t pair = uint64_t{bounds.lower->serial} << 32 | bounds.upper->serial;
    if (std::exchange(last_pair, pair) == pair) continue;
    const uintptr_t start = level ? uintptr_t(level) : uintptr_t(suffixes) + has_caller;
    level = &levels_.get(start, pair, [&] {
      has_caller_ = has_caller;
      return walk_level(suffixes, level, bounds);
    });
    if (level->needs_split) return std::nullopt;
    if (level->tokens) result.tokens.push_back(level->tokens);
    if (level->context_dependent) result.context_dependent.push_back(level->context_dependent);
    if (level->undecided.empty()) break;
  }
  return result;
}

BoundedWalker::Level BoundedWalker::walk_level(const SuffixSet* suffixes, const Level* wider,
                                               Bounds<State> bounds) {
  accepted_.clear();
  context_dependent_.clear();
  undecided_.clear();
  needs_split_ = false;
  Place start{bounds};
  if (slices_ && suffixes == suffix_sets_.all()) find_run(start);
  if (wider) {
    for (size_t i = 0; i < wider->undecided.size(); i += 1 + wider->undecided[i].descendants)
      enter(wider->undecided[i].index, &wider->undecided[i], start);
  } else {
    for (SuffixEntry entry : suffixes->entries) enter(index_of(entry), nullptr, start);
  }
  tables_.work.spend(context_dependent_.size() + undecided_.size());
  return {sets_.of_ids(accepted_), suffix_sets_.of(context_dependent_),
          tables_.arena.copy<Undecided>(undecided_), needs_split_};
}

void BoundedWalker::find_run(Place& place) {
  const Run& run = runs_.get(place.states.lower, 0, [&] {
    Run longest{};
    for (const Edge& edge : place.states.lower->edges) {
      if (edge.item->kind != ItemKind::kText) continue;
      const auto own = slices_->run_of(edge.item, kLongestRun);
      if (own && own->length > longest.length) longest = *own;
    }
    return longest;
  });
  place.pure = run.length ? run.pure | kContinuationBytes : 0;
  place.reach = std::min<uint64_t>(uint64_t{place.depth} + run.length, kUnbounded);
}

bool BoundedWalker::is_within_run(const TrieNode& node, const Place& place) const {
  if (node.groups & ~place.pure || node.longest > place.reach) return false;
  const MaskWord* malformed = tables_.vocabulary.plane(kMalformedGroup);
  return !(node.groups & ~kAscii) ||
         std::ranges::none_of(trie_.tokens_below(node),
                              [&](TokenId token) { return has_bit(malformed, token); });
}

// `known` is the node's entry in the wider level, or null if that level did not get this far.
BoundedWalker::Whole BoundedWalker::enter(TrieIndex index, const Undecided* known, Place place) {
  if (known && known->unvisited) known = nullptr;
  if (known && !known->descendants) return false;
  const TrieNode& node = trie_[index];
  const auto accept = [&](List<TokenId> tokens) {
    if (tokens.size() == 1) return accepted_.push_back(tokens[0]);
    accepted_.insert(accepted_.end(), tokens.begin(), tokens.end());
  };
  if (!known && is_within_run(node, place)) return accept(trie_.tokens_below(node)), true;

  Parser& parser = tables_.parser;
  const uint8_t byte = trie_.byte(index);
  auto& [lower, upper] = place.states;
  if ((upper = parser.after_byte(upper, byte)) == parser.dead()) return false;
  if ((lower = parser.after_byte(lower, byte)) == parser.dead())
    return undecided_.push_back({.index = index, .unvisited = true}), false;
  if (!known) accept(trie_.tokens_at(node));
  if (!node.child_count) return true;

  tables_.work.descend(1 + node.child_count / 2);
  if (needs_split(upper)) return needs_split_ = true;
  ++place.depth;
  if (!(group_of(byte) & place.pure) || place.depth >= place.reach) {
    place.pure = 0;
    if (slices_ && node.end_token - node.first_token >= kMinTokensForRun) find_run(place);
  }

  const size_t own = undecided_.size();
  undecided_.push_back({index});
  Whole others_whole = !known || known->others_whole;
  const bool may_end = has_caller_ && place.states.upper->nullable;
  const bool ends = has_caller_ && place.states.lower->nullable;
  const auto visit = [&](TrieIndex child, const Undecided* entry) {
    const size_t before = undecided_.size();
    const bool can_begin = place.states.upper->first.has(trie_.byte(child));
    if ((can_begin && enter(child, entry, place)) || undecided_.size() > before) return;
    others_whole = false;
    if (ends) {
      context_dependent_.push_back(suffix_entry(trie_, child));
    } else if (may_end) {
      undecided_.push_back({child});
    }
  };
  if (known) {
    for (uint32_t i = 1; i <= known->descendants; i += 1 + known[i].descendants)
      visit(known[i].index, known + i);
  } else {
    for (uint32_t i = 0; i < node.child_count; ++i) visit(node.first_child + i, nullptr);
  }
  const uint32_t descendants = undecided_.size() - own - 1;
  if (!descendants) return undecided_.pop_back(), others_whole;
  undecided_[own] = {index, descendants, false, others_whole};
  return false;
}

}  // namespace gramask
