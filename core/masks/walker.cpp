#include "masks/walker.h"

namespace gramask {

Walker::Walker(Work& work, Parser& parser, TokenSets& sets, SuffixSets& suffix_sets, Slices& slices,
               const Trie& trie, const Options& options)
    : work_(work),
      parser_(parser),
      sets_(sets),
      suffix_sets_(suffix_sets),
      slices_(slices),
      trie_(trie),
      loop_filter_(options.uses(Optimisation::kLoops) ? ~Groups{0} : 0) {}

void Walker::begin() {
  accepted_.clear();
  context_dependent_.clear();
  needs_split_ = false;
}

Walk Walker::finish() {
  work_.spend(context_dependent_.size());
  return {sets_.of_ids(accepted_), suffix_sets_.of(context_dependent_), needs_split_};
}

void Walker::accept(List<TokenId> tokens) {
  if (tokens.size() == 1) return accepted_.push_back(tokens[0]);
  accepted_.insert(accepted_.end(), tokens.begin(), tokens.end());
}

// `state` is the one after the node's own byte.
template <class Visit>
Walker::Whole Walker::visit_children(const TrieNode& node, const State* state, Visit visit) {
  work_.descend(1 + node.child_count / 4);
  accept(trie_.tokens_at(node));
  Whole whole = true;
  if ((state->expects_action || state->expects_distinct) && node.child_count)
    return needs_split_ = true;
  for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
    if (state->first.has(trie_.byte(child)) && visit(child)) continue;
    whole = false;
    if (state->nullable) context_dependent_.push_back(suffix_entry(trie_, child));
  }
  return whole;
}

Walker::Whole Walker::enter(TrieIndex index, const State* before) {
  const TrieNode& node = trie_[index];
  if (!(node.groups & ~(before->loops & loop_filter_)))
    return accept(trie_.tokens_below(node)), true;
  const State* state = parser_.after_byte(before, trie_.byte(index));
  if (state == parser_.dead()) return false;
  return visit_children(node, state, [&](TrieIndex child) { return enter(child, state); });
}

Walk Walker::walk(const SuffixSet* suffixes, const Item* item) {
  begin();
  const State* start = parser_.start(item);
  ByteSet common = start->first;
  common &= suffixes->first;
  for (int byte = common.next(0); byte < 256; byte = common.next(byte + 1))
    for (SuffixEntry entry : suffixes->starting_with(byte)) enter(index_of(entry), start);
  return finish();
}

const SuffixSet* Walker::follow_literal(const SuffixSet* suffixes, const Item* literal,
                                        Scratch<TokenId>& within) {
  begin();
  for (SuffixEntry entry : suffixes->starting_with(literal->bytes()[0])) {
    work_.spend(4);
    TrieIndex index = index_of(entry);
    for (uint32_t read = 1; index != Trie::kRoot; ++read) {
      const TrieNode& node = trie_[index];
      within.append(trie_.tokens_at(node));
      if (read == literal->low) {
        for (uint32_t i = 0; i < node.child_count; ++i)
          context_dependent_.push_back(suffix_entry(trie_, node.first_child + i));
        break;
      }
      index = trie_.child(node, literal->bytes()[read]);
    }
  }
  return suffix_sets_.of(context_dependent_);
}

// Every byte on the way to this node is pure.
Walker::Whole Walker::enter_beside(TrieIndex index, const State* before, const Run& run) {
  const TrieNode& node = trie_[index];
  if (!(node.groups & run.others) && node.longest <= run.sure_bytes) return run.can_end;
  const uint8_t byte = trie_.byte(index);
  if (!(group_of(byte) & (run.pure | kContinuationBytes))) return enter(index, before);
  const State* state = parser_.after_byte(before, byte);
  if (state == parser_.dead()) return false;
  return visit_children(node, state,
                        [&](TrieIndex child) { return enter_beside(child, state, run); });
}

Walk Walker::walk_beside(const Run& run, const Item* text) {
  begin();
  const State* start = parser_.start(text);
  for (SuffixEntry entry : suffix_sets_.all()->entries) enter_beside(index_of(entry), start, run);
  MaskWord* mask = sets_.draft({});
  slices_.add_tokens(run, mask);
  for (TokenId token : accepted_) set_bit(mask, token);
  return {sets_.of_mask(mask), suffix_sets_.of(context_dependent_)};
}

// The two can differ only in a subtree that has a `telling` byte.
void Walker::enter_against(TrieIndex index, const State* before, const State* any_before,
                           Groups telling) {
  const TrieNode& node = trie_[index];
  if (!(node.groups & telling)) return;
  const State* any = parser_.after_byte(any_before, trie_.byte(index));
  if (any == parser_.dead()) return;
  const State* state = parser_.after_byte(before, trie_.byte(index));
  if (state == any) return;
  if (state == parser_.dead()) return lost_.push_back(index);
  work_.descend(1 + node.child_count / 4);
  for (uint32_t i = 0; i < node.child_count; ++i)
    enter_against(node.first_child + i, state, any, telling);
}

std::optional<Walk> Walker::walk_against(const SuffixSet* suffixes, const Item* text,
                                         const Item* any, const Walk& known) {
  lost_.clear();
  const State *start = parser_.start(text), *any_start = parser_.start(any);
  const Groups telling = text->term()->open ? group_of(text->quoting().closer) : ~Groups{0};
  for (SuffixEntry entry : suffixes->entries)
    enter_against(index_of(entry), start, any_start, telling);
  if (lost_.empty()) return known;
  if (suffixes != suffix_sets_.all())
    return std::nullopt;  // another entry may reach the same tokens

  begin();
  return patched(known);
}

bool Walker::differs_little(const Item* text, const Item* other) {
  const State *start = parser_.start(text), *other_start = parser_.start(other);
  size_t tokens = 0;
  for (SuffixEntry entry : suffix_sets_.all()->entries)
    if (parser_.after_byte(start, byte_of(entry)) !=
        parser_.after_byte(other_start, byte_of(entry)))
      tokens += trie_.tokens_below(trie_[index_of(entry)]).size();
  return tokens <= suffix_sets_.all()->tokens / 2;
}

Walk Walker::walk_differences(const Item* text, const Item* other, const Walk& known) {
  begin();
  lost_.clear();
  const State *start = parser_.start(text), *other_start = parser_.start(other);
  for (SuffixEntry entry : suffix_sets_.all()->entries) {
    if (parser_.after_byte(start, byte_of(entry)) ==
        parser_.after_byte(other_start, byte_of(entry)))
      continue;
    lost_.push_back(index_of(entry));
    enter(index_of(entry), start);
  }
  return patched(known);
}

// A walk of the whole vocabulary, less the subtrees in `lost_`, plus what has been found since
// `begin`.
Walk Walker::patched(const Walk& known) {
  MaskWord* mask = sets_.draft({&known.tokens, known.tokens != nullptr});
  for (TrieIndex index : lost_)
    for (TokenId token : trie_.tokens_below(trie_[index])) clear_bit(mask, token);
  for (TokenId token : accepted_) set_bit(mask, token);
  for (SuffixEntry entry :
       known.context_dependent ? known.context_dependent->entries : List<SuffixEntry>()) {
    const uint32_t token = trie_[index_of(entry)].first_token;
    const auto end_token = [&](TrieIndex index) { return trie_[index].end_token; };
    const auto lost = std::ranges::upper_bound(lost_, token, {}, end_token);
    if (lost == lost_.end() || trie_[*lost].first_token > token)
      context_dependent_.push_back(entry);
  }
  return Walk{sets_.of_mask(mask), suffix_sets_.of(context_dependent_)};
}

}  // namespace gramask
