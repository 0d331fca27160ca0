#include "scopes/crossings.h"

namespace gramask {

namespace {

// How many steps in a row have been taken with the same suffixes left.
struct Progress {
  const SuffixSet* suffixes;
  int depth;
};

}  // namespace

class Crossings::Builder {
 public:
  explicit Builder(Crossings& owner)
      : owner_(owner),
        sure_{Scratch(owner.sure_sets_), Scratch(owner.sure_suffixes_)},
        possible_{Scratch(owner.possible_sets_), Scratch(owner.possible_suffixes_)} {}

  // Adds what a first part accepts, and reads what it leaves in `then`, an item or a state.
  void follow(const Crossing& first, const auto* then, bool is_sure, auto... progress) {
    side(is_sure).sets.append(first.sure.sets);
    possible_.sets.append(first.possible.sets);
    for (const SuffixSet* left : first.sure.context_dependent)
      read(left, then, is_sure, progress...);
    for (const SuffixSet* left : first.possible.context_dependent)
      read(left, then, false, progress...);
  }

  // All that reading the suffixes gives, whether or not it crosses another action.
  void read(const SuffixSet* suffixes, const Item* item, bool is_sure, Progress progress) {
    const MaskCache::Step step = owner_.masks_.step(suffixes, item);
    side(is_sure).add({step.sets, step.context_dependent});
    if (owner_.tables_.items.closure(item).nullable) side(is_sure).suffixes.push(suffixes);
    add(owner_.of(suffixes, item, suffixes == progress.suffixes ? progress.depth : 0), is_sure);
  }

  void read(const SuffixSet* suffixes, const State* state, bool is_sure) {
    if (suffixes->first.meets(state->first))
      side(is_sure).add({owner_.masks_.partial_mask(suffixes, state).sets});
    add(owner_.of(suffixes, state), is_sure);
  }

  void add(const Crossing& crossing, bool is_sure = true) {
    side(is_sure).add(crossing.sure);
    possible_.add(crossing.possible);
  }

  Crossing finish() { return {finish(sure_), finish(possible_)}; }

 private:
  struct Side {
    Scratch<const TokenSet*> sets;
    Scratch<const SuffixSet*> suffixes;

    void add(const Tokens& tokens) {
      sets.append(tokens.sets), suffixes.append(tokens.context_dependent);
    }
  };

  Side& side(bool is_sure) { return is_sure ? sure_ : possible_; }

  Tokens finish(Side& found) {
    owner_.sets_.tidy(found.sets);
    found.suffixes.sort_unique(by_serial);
    Arena& arena = owner_.tables_.arena;
    return {arena.copy<const TokenSet*>(found.sets.values()),
            arena.copy<const SuffixSet*>(found.suffixes.values())};
  }

  Crossings& owner_;
  Side sure_, possible_;
};

Crossings::Crossings(ParserTables& tables, MaskCache& masks, TokenSets& sets, Lookahead& lookahead)
    : tables_(tables), masks_(masks), sets_(sets), lookahead_(lookahead), known_(tables.arena) {}

Crossings::Crossing Crossings::of(const SuffixSet* suffixes, const State* state) {
  if (const Crossing* known = known_.find(suffixes, state)) return *known;
  if (!suffixes->first.meets(lookahead_.of(state).first)) return {};
  return known_.get(suffixes, state, [&] {
    tables_.work.descend(8 * state->edges.size());
    Builder found(*this);
    for (const auto [item, parent] : state->edges) {
      found.follow(of(suffixes, item, 0), parent, true);
      for (const SuffixSet* left : masks_.step(suffixes, item).context_dependent)
        found.add(of(left, parent));
      if (item->closure->nullable) found.add(of(suffixes, parent));
    }
    return found.finish();
  });
}

Crossings::Crossing Crossings::of(const SuffixSet* suffixes, const Item* item, int depth) {
  if (tables_.options.uses(Optimisation::kClamp)) item = tables_.items.clamp(item);
  if (!tables_.items.closure(item).expects_action) {
    if (!masks_.step(suffixes, item).action_paths) return {};
  } else if (const Ahead ahead = lookahead_.of(item);
             !ahead.end && !suffixes->first.meets(ahead.first)) {
    return {};
  }
  if (depth > kMostActionsInARow && !known_.find(suffixes, item)) return anything(suffixes);
  return known_.get(suffixes, item, [&] { return compute(suffixes, item, depth + 1); });
}

Crossings::Crossing Crossings::compute(const SuffixSet* suffixes, const Item* item, int depth) {
  const Closure& closure = tables_.items.closure(item);
  tables_.work.descend(20 + closure.scans.size() + closure.calls.size());
  Builder found(*this);
  const auto follow = [&](const Crossing& first, const Item* then, bool is_sure) {
    found.follow(first, then, is_sure, Progress{suffixes, depth});
  };
  for (const Item* scan : closure.scans) {
    if (scan->kind != ItemKind::kAction) continue;
    const Item* like = is_slot(scan->node()) ? lookahead_.like(scan->node()) : nullptr;
    if (like) {
      const MaskCache::Step step = masks_.step(suffixes, like);
      follow({{step.sets, step.context_dependent}}, scan->tail, false);
    }
    if (!like || tables_.items.closure(like).nullable)
      found.read(suffixes, scan->tail, !like, Progress{suffixes, depth});
  }
  for (const Call& call : closure.calls)
    if (tables_.items.closure(call.start).expects_action)
      follow(of(suffixes, call.start, depth), call.then, true);
  if (const List<MaskCache::ActionPath>* paths = masks_.step(suffixes, item).action_paths) {
    for (const auto [left, further, caller] : *paths) {
      const Crossing inner = of(left, further, left == suffixes ? depth : 0);
      caller ? follow(inner, caller, true) : found.add(inner);
    }
  }
  return found.finish();
}

Crossings::Crossing Crossings::anything(const SuffixSet* suffixes) {
  const Trie& trie = tables_.vocabulary.ordinary();
  tables_.work.spend(suffixes->tokens);
  std::vector<TokenId> tokens;
  for (SuffixEntry entry : suffixes->entries)
    std::ranges::copy(trie.tokens_below(trie[index_of(entry)]), std::back_inserter(tokens));
  return {.possible = {{tables_.arena.make(sets_.of_ids(tokens)), !tokens.empty()}}};
}

}  // namespace gramask
