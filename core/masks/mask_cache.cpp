#include "masks/mask_cache.h"

#include "masks/special_walk.h"

namespace gramask {
namespace {

// Below this many suffixes, or this deep into a token, one walk is cheaper than many look-ups.
constexpr uint32_t kMinTokensToSplit = 16;
constexpr int kDeepestSplit = 8;

constexpr size_t kMaxContextDependentSets = 4;

// Whether it is a union of a few sets of words.
bool unites_lists(const Term* term) {
  constexpr size_t kMaxLists = 64;
  const auto is_list = [](const Term* part) {
    return part->kind == TermKind::kWords || part->kind == TermKind::kLiteral ||
           part->kind == TermKind::kEmpty;
  };
  return term->kind == TermKind::kUnion && term->parts.size() <= kMaxLists &&
         std::ranges::all_of(term->parts, is_list) &&
         std::ranges::count(term->parts, TermKind::kWords, &Term::kind);
}

}  // namespace

MaskCache::MaskCache(ParserTables& tables, TokenSets& sets, const Trie& trie, Counters& counters)
    : arena_(tables.arena),
      work_(tables.work),
      terms_(tables.terms),
      items_(tables.items),
      parser_(tables.parser),
      vocabulary_(tables.vocabulary),
      options_(tables.options),
      uses_slices_(options_.uses(Optimisation::kSlices) && &trie == &vocabulary_.ordinary()),
      counters_(counters),
      sets_(sets),
      suffix_sets_(arena_, trie),
      slices_(arena_, terms_, sets, vocabulary_),
      walker_(work_, parser_, sets, suffix_sets_, slices_, trie, options_),
      key_walker_(tables, suffix_sets_, trie),
      sized_texts_(tables, sets, suffix_sets_, slices_),
      repeats_(tables, sets),
      bounded_walker_(tables, sets, suffix_sets_, uses_slices_ ? &slices_ : nullptr, trie),
      steps_(arena_),
      partial_masks_(arena_),
      named_sets_(arena_),
      special_sets_(arena_) {}

// A look-up that tells `work_` what a hit has spared it.
template <class Value, class Compute>
Value MaskCache::counted(InlineMemo<Value>& memo, const InlineBucket& bucket,
                         const SuffixSet* suffixes, const void* subject, Compute compute) {
  bool is_hit = true;
  const Value& value = memo.get(bucket, suffixes, subject, [&] {
    const uint64_t before = work_.spent_or_spared();
    Value made = compute();
    made.work = work_.spent_or_spared() - before;
    is_hit = false;
    return made;
  });
  if (is_hit) work_.spare(value.work);
  return value;
}

const MaskUnion* MaskCache::build_mask(const State* state) {
  counters_.miss();
  const State* relaxed = parser_.relaxed(state);
  const MaskUnion* all = relaxed == state ? build_relaxed_mask(state) : mask(relaxed);
  state->reaches_action = relaxed->reaches_action;
  suspects_.clear();
  repeats_.add_suspects(state, all->sets, suspects_);
  std::erase_if(suspects_,
                [&](TokenId token) { return parser_.after_token(state, token) != parser_.dead(); });
  return sets_.without(all, suspects_);
}

void MaskCache::add_suspects(const State* state, TokenSetList more_sets,
                             std::vector<TokenId>& found) {
  repeats_.add_suspects(state, mask(parser_.relaxed(state))->sets, found);
  for (const TokenSet* set : more_sets)
    if (set->role == TokenSet::kSuspect)
      found.insert(found.end(), set->ids.begin(), set->ids.end());
}

const MaskUnion* MaskCache::build_relaxed_mask(const State* state) {
  Sets found(set_stack_);
  if (const auto walk = bounded_walker_.walk(state)) {
    found.append(walk->tokens);
  } else {
    state->reaches_action = gather(suffix_sets_.all(), state, found);
  }
  if (state->whole_tokens) {
    if (const auto [allowed, suspects] = special_tokens(state); allowed)
      found.push(allowed), found.push(suspects);
    for (const Node* node : parser_.token_sets(state))
      if (const TokenSet* set = resolve(node)) found.push(set);
  }
  return sets_.union_of(found);
}

MaskCache::PartialMask MaskCache::partial_mask(const SuffixSet* suffixes, const State* state) {
  return counted(partial_masks_, state->partial_masks, suffixes, state, [&] {
    Sets found(set_stack_);
    const bool reaches_action = gather(suffixes, state, found);
    sets_.tidy(found);
    return PartialMask{arena_.copy<const TokenSet*>(found.values()), reaches_action};
  });
}

// Says whether some token runs into an action.
bool MaskCache::gather(const SuffixSet* suffixes, const State* state, Sets& found) {
  work_.descend(4 * state->edges.size());
  bool reaches_action = false;
  for (const auto [item, parent] : state->edges) {
    const auto hand_down = [&, caller = parent](const SuffixSet* left) {
      if (!left->first.meets(caller->first)) return;
      const PartialMask below = partial_mask(left, caller);
      found.append(below.sets);
      reaches_action |= below.reaches_action;
    };
    const Step own = step(suffixes, item, 0);
    found.append(own.sets);
    for (const SuffixSet* past_end : own.context_dependent) hand_down(past_end);
    if (item->closure->nullable) hand_down(suffixes);
    reaches_action |=
        own.action_paths || (!own.context_dependent.empty() && parent->expects_action);
  }
  return reaches_action;
}

// Counted text has a new state for each token, so those that differ in counts alone share a walk.
MaskCache::SpecialSets MaskCache::special_tokens(const State* state) {
  const auto is_counted = [](const Edge& edge) { return edge.item->counted; };
  if (!options_.uses(Optimisation::kClamp) || std::ranges::none_of(state->edges, is_counted))
    return find_special_tokens(state);
  const State* clamped = parser_.dead();
  for (const auto [item, parent] : state->edges)
    clamped = parser_.unite(clamped, parser_.push(items_.clamp(item), parent));
  return special_sets_.get(clamped, 0, [&] { return find_special_tokens(clamped); });
}

MaskCache::SpecialSets MaskCache::find_special_tokens(const State* state) {
  std::vector<TokenId> ids;
  const bool is_suspect = walk_special_tokens(state, parser_, vocabulary_, work_,
                                              [&](List<TokenId> tokens, const State*) {
                                                ids.insert(ids.end(), tokens.begin(), tokens.end());
                                              });
  work_.spend(ids.size() / 8);
  return {sets_.of_ids(ids),
          sets_.of_suspects(ids, is_suspect ? TokenSet::kSuspect : TokenSet::kSuspectAfterValues)};
}

const TokenSet* MaskCache::resolve(const Node* token_set) {
  return named_sets_.get(token_set, 0, [&] {
    const std::vector<TokenId> named = vocabulary_.named_by(token_set);
    if (!token_set->index) return sets_.of_ids(named);
    MaskWord* mask = sets_.draft({});
    for (TokenId token = 0; token < vocabulary_.size(); ++token)
      if (vocabulary_.can_be_any_token(token)) set_bit(mask, token);
    for (TokenId token : named) clear_bit(mask, token);
    return sets_.of_mask(mask);
  });
}

MaskCache::Step MaskCache::step(const SuffixSet* suffixes, const Item* item, int depth) {
  if (options_.uses(Optimisation::kClamp)) item = items_.clamp(item);
  const bool can_begin = item->is_literal() ? suffixes->first.has(item->bytes()[0])
                                            : suffixes->first.meets(items_.closure(item).first);
  if (!can_begin) return {};
  counters_.look_up();
  return counted(steps_, item->steps, suffixes, item,
                 [&] { return compute_step(suffixes, item, depth); });
}

MaskCache::Step MaskCache::compute_step(const SuffixSet* suffixes, const Item* item, int depth) {
  counters_.miss();
  work_.descend(20);
  if (item->tail == items_.done() && item->kind <= ItemKind::kPartial) {
    if (const Item* shared =
            options_.uses(Optimisation::kDiff) ? key_walker_.stand_in(suffixes, item) : nullptr)
      return step(suffixes, shared, depth);
    if (item->kind == ItemKind::kText && unites_lists(item->term()) &&
        options_.uses(Optimisation::kSplit))
      return step_each_list(suffixes, item, depth);
    if (const auto walk = bounded_walker_.walk(suffixes, item))
      return {arena_.copy<const TokenSet*>(walk->tokens),
              arena_.copy<const SuffixSet*>(walk->context_dependent)};
    return stored(walk_scan(suffixes, item));
  }
  const bool splits = options_.uses(Optimisation::kSplit) && depth < kDeepestSplit &&
                      suffixes->tokens >= kMinTokensToSplit;
  if (splits || items_.closure(item).expects_distinct) return split(suffixes, item, depth);
  const Walk walk = walker_.walk(suffixes, item);
  return walk.needs_split ? split(suffixes, item, depth)
                          : stored(walk);  // only a split tells where
}

// Steps each scan and each call of the closure by itself, and then its tail on the suffixes that
// are left. So an item that only one grammar has never walks the vocabulary through a rule that
// many grammars share.
MaskCache::Step MaskCache::split(const SuffixSet* suffixes, const Item* item, int depth) {
  Sets found(set_stack_);
  Scratch context_dependent(suffix_stack_);
  Scratch action_paths(action_path_stack_);
  const auto go_on = [&](const SuffixSet* left, const Item* then) {
    const Step tail = step(left, then, depth + 1);
    found.append(tail.sets);
    context_dependent.append(tail.context_dependent);
    const Closure& next = items_.closure(then);
    if (next.nullable) context_dependent.push(left);
    if (next.expects_action || tail.action_paths) action_paths.push({left, then, nullptr});
  };
  // Gives the place in `found` from which the sets are those of `then`.
  const auto follow = [&](const Item* first, const Item* then) {
    const Step head = step(suffixes, first, depth);
    found.append(head.sets);
    if (head.action_paths) action_paths.push({suffixes, first, then});
    const size_t past_head = found.size();
    for (const SuffixSet* left : head.context_dependent) go_on(left, then);
    return past_head;
  };
  Scratch prefixes(token_stack_);
  const Closure& closure = items_.closure(item);
  work_.spend(closure.scans.size() + closure.calls.size());
  for (const Item* scan : closure.scans) {
    if (scan->kind == ItemKind::kKeys) {
      const NextElements elements = items_.next_elements(scan->tail);
      for (const auto& [keys, tokens, past_end] : key_walker_.walk(suffixes, scan)) {
        work_.spend(1 + keys.size() / 16);
        if (!elements.has_any(keys)) continue;
        prefixes.append(tokens);
        if (past_end) go_on(past_end, items_.in_key(elements, keys[0], keys[0].text.size()));
      }
    }
    if (!scan->reads_bytes()) continue;
    if (scan->is_literal() && !suffixes->first.has(scan->bytes()[0])) continue;
    if (scan->is_literal() && scan->low > 1 && options_.uses(Optimisation::kShortcuts)) {
      // Few tokens run past a longer literal, so following it is quicker than caching it.
      if (const SuffixSet* left = walker_.follow_literal(suffixes, scan, prefixes))
        go_on(left, scan->tail);
    } else {
      follow(items_.alone(scan), scan->tail);
    }
  }
  if (!prefixes.empty()) found.push(sets_.of_ids(prefixes.values()));
  for (const Call& call : closure.calls) {
    const size_t past_call = follow(call.start, call.then);
    if (!call.distinct || !suffixes->first.meets(call.start->closure->first)) continue;
    for (size_t i = past_call; i < found.size(); ++i) found[i] = repeats_.after_a_part(found[i]);
    if (const TokenSet* suspects =
            repeats_.entering(suffixes, call, suffixes == suffix_sets_.all()))
      found.push(suspects);
  }

  sets_.tidy(found);
  context_dependent.sort_unique(by_serial);
  if (context_dependent.size() > kMaxContextDependentSets && options_.uses(Optimisation::kMerge)) {
    const SuffixSet* merged =
        suffix_sets_.of_unaccepted(context_dependent.values(), sets_.draft(found.values()), work_);
    context_dependent.truncate(0);
    if (merged) context_dependent.push(merged);
  }
  return {
      arena_.copy<const TokenSet*>(found.values()),
      arena_.copy<const SuffixSet*>(context_dependent.values()),
      action_paths.empty() ? nullptr : arena_.make(arena_.copy<ActionPath>(action_paths.values()))};
}

// A set of names that grows is a new union each time, but mostly of lists that were stepped before.
MaskCache::Step MaskCache::step_each_list(const SuffixSet* suffixes, const Item* text, int depth) {
  Sets found(set_stack_);
  Scratch context_dependent(suffix_stack_);
  for (const Term* list : text->term()->parts) {
    const Step own = step(suffixes, items_.text(list, text->quoting(), 0, text->tail), depth);
    found.append(own.sets);
    context_dependent.append(own.context_dependent);
  }
  found.sort_unique(by_serial);
  context_dependent.sort_unique(by_serial);
  return {arena_.copy<const TokenSet*>(found.values()),
          arena_.copy<const SuffixSet*>(context_dependent.values())};
}

Walk MaskCache::walk_scan(const SuffixSet* suffixes, const Item* scan) {
  if (scan->is_literal() && options_.uses(Optimisation::kShortcuts)) {
    Scratch prefixes(token_stack_);
    const SuffixSet* context_dependent = walker_.follow_literal(suffixes, scan, prefixes);
    return {sets_.of_ids(prefixes.values()), context_dependent};
  }
  if (scan->kind != ItemKind::kText) return walker_.walk(suffixes, scan);

  if (uses_slices_ && suffixes == suffix_sets_.all())
    if (const auto walk = sized_texts_.walk(scan)) return *walk;
  const Term *term = scan->term(), *any_text = terms_.any_text();
  if (options_.uses(Optimisation::kDiff) && scan->quoting().is_quoted() && term != any_text &&
      (term->open || terms_.after(term, 'q') == any_text)) {
    const Item* any = items_.text(any_text, scan->quoting(), 0, items_.done());
    if (const auto walk = walker_.walk_against(suffixes, scan, any, cached_walk(suffixes, any)))
      return *walk;
  }
  if (uses_slices_ && suffixes == suffix_sets_.all())
    if (const auto run = slices_.run_of(scan)) return walker_.walk_beside(*run, scan);
  if (options_.uses(Optimisation::kDiff) && suffixes == suffix_sets_.all()) {
    // Free text that has just seen the start of a trigger, or a key that must differ from a few,
    // mostly falls into a loop. Any one letter may belong to those few.
    for (const char letter : {'e', 'q', 'z'}) {
      const Term* next = terms_.after(term, letter);
      if (next == term || next->counted || next->nested || next == terms_.nothing()) break;
      if (terms_.after(next, letter) != next) continue;
      const Item* loop = items_.text(next, scan->quoting(), 0, items_.done());
      if (!walker_.differs_little(scan, loop)) break;
      return walker_.walk_differences(scan, loop, cached_walk(suffixes, loop));
    }
  }
  return walker_.walk(suffixes, scan);
}

Walk MaskCache::cached_walk(const SuffixSet* suffixes, const Item* scan) {
  const Step known = step(suffixes, scan);
  return {known.sets.empty() ? nullptr : known.sets[0],
          known.context_dependent.empty() ? nullptr : known.context_dependent[0]};
}

MaskCache::Step MaskCache::stored(const Walk& walk) {
  return {
      arena_.copy<const TokenSet*>({&walk.tokens, walk.tokens != nullptr}),
      arena_.copy<const SuffixSet*>({&walk.context_dependent, walk.context_dependent != nullptr})};
}

}  // namespace gramask
