#include "scopes/spanning_tokens.h"

#include <map>
#include <set>

namespace gramask {

// Finds the slots that decide the unsettled tokens: those that are possible, but not sure.
class SpanningTokens::Planner {
 public:
  explicit Planner(SpanningTokens& owner)
      : owner_(owner), tables_(owner.tables_), masks_(owner.masks_), sure_(owner.set_stack_) {}

  Plan run(const SuffixSet* suffixes, const State* state, bool is_inside) {
    const Crossings::Crossing crossing = owner_.crossings_.of(suffixes, state);
    sure_.append(plain(suffixes, state));
    sure_.append(crossing.sure.sets);
    if (find_unsettled(crossing.possible.sets)) {
      if (is_inside) cross(suffixes, state, {});
      read(suffixes, state, {});
    }
    Arena& arena = tables_.arena;
    return {arena.copy<const TokenSet*>(sure_.values()), arena.copy<Undecided>(grouped()),
            arena.copy<Question>(questions_)};
  }

 private:
  // The environment at a place in a token.
  struct Knowledge {
    const Effects* effects = nullptr;
    bool is_known = true;

    auto operator<=>(const Knowledge&) const = default;
  };

  TokenSetList plain(const SuffixSet* suffixes, const State* state) {
    return suffixes->first.meets(state->first) ? masks_.partial_mask(suffixes, state).sets
                                               : TokenSetList{};
  }

  bool find_unsettled(TokenSetList possible) {
    if (possible.empty()) return false;
    std::vector<MaskWord>& unsettled = owner_.unsettled_;
    tables_.work.spend(unsettled.size() / 16);
    owner_.sets_.write(possible, unsettled.data());
    const MaskWord* sure = owner_.sets_.draft(sure_.values());
    MaskWord any = 0;
    for (size_t word = 0; word < unsettled.size(); ++word) any |= unsettled[word] &= ~sure[word];
    if (any) unsettled_ = owner_.sets_.of_mask(unsettled.data());
    return any;
  }

  bool is_unsettled(TokenId token) const { return has_bit(unsettled_->dense, token); }

  bool has_unsettled(const SuffixSet* suffixes) {
    return owner_.has_unsettled_.get(suffixes, unsettled_, [&] {
      const Trie& trie = tables_.vocabulary.ordinary();
      tables_.work.spend(suffixes->tokens / 8);
      return std::ranges::any_of(suffixes->entries, [&](SuffixEntry entry) {
        return std::ranges::any_of(trie.tokens_below(trie[index_of(entry)]),
                                   [&](TokenId token) { return is_unsettled(token); });
      });
    });
  }

  // Stops once `visit` gives true, and says whether it did.
  bool any_unsettled(TokenSetList sets, auto visit) {
    for (const TokenSet* set : sets) {
      if (set->role) continue;
      tables_.work.spend(set->dense ? owner_.unsettled_.size() / 16 : set->ids.size() / 8);
      for (TokenId token : set->ids)
        if (is_unsettled(token) && visit(token)) return true;
      for (uint32_t word = 0; set->dense && word < owner_.unsettled_.size(); ++word)
        for (MaskWord bits = set->dense[word] & unsettled_->dense[word]; bits; bits &= bits - 1)
          if (visit(32 * word + std::countr_zero(bits))) return true;
    }
    return false;
  }

  // Takes the actions that can come next.
  void cross(const SuffixSet* suffixes, const State* state, Knowledge known) {
    if (!state->expects_action || !crossed_.emplace(suffixes, state, known).second) return;
    tables_.work.descend(20);
    for (const NextAction& act : owner_.interpreter_.next_actions(state)) {
      if (!suffixes->first.meets(act.ahead.first)) continue;
      if (is_slot(act.action)) {
        ask(suffixes, act, known);
        continue;
      }
      // After a long run of actions, some tokens are sure that were only taken to be possible.
      const TokenSetList sets = plain(suffixes, act.next);
      if (any_unsettled(sets, [](TokenId) { return true; })) sure_.append(sets);
      const Knowledge next = after(act.action, known);
      cross(suffixes, act.next, next);
      read(suffixes, act.next, next);
    }
  }

  Knowledge after(const Node* action, Knowledge known) {
    const Action kind = action_of(action);
    if (kind == Action::kOpen || kind == Action::kSave) return known;
    const int count = known.effects ? known.effects->count + 1 : 1;
    if (kind != Action::kEffect || !known.is_known || count > kMostActionsInARow)
      return {nullptr, false};
    return {&owner_.effects_.get(action, known.effects,
                                 [&] { return Effects{action, known.effects, count}; })};
  }

  void ask(const SuffixSet* suffixes, const NextAction& act, Knowledge known) {
    const auto [sure, possible] = owner_.crossings_.of(suffixes, act.approximated);
    bool is_needed = false;
    for (TokenSetList sets : {plain(suffixes, act.approximated), sure.sets, possible.sets}) {
      any_unsettled(sets, [&](TokenId token) {
        if (!known.is_known) undecided_.push_back(token);
        is_needed = true;
        return known.is_known;
      });
    }
    if (!is_needed) return;
    if (!known.is_known) return first_undecided_.push_back(suffixes);
    for (Question& other : questions_)
      if (other.effects == known.effects && other.slot == act.action && other.suffixes == suffixes)
        return void(other.next = tables_.parser.unite(other.next, act.next));
    questions_.push_back({known.effects, act.action, suffixes, act.next});
  }

  // Finds the actions that come after one byte at least.
  void read(const SuffixSet* suffixes, const State* state, Knowledge known) {
    if (!suffixes->first.meets(state->first) ||
        !masks_.partial_mask(suffixes, state).reaches_action ||
        !read_.emplace(suffixes, state, known).second)
      return;
    tables_.work.descend(8 * state->edges.size());
    for (const auto [item, parent] : state->edges) {
      const MaskCache::Step own = masks_.step(suffixes, item);
      follow_paths(own, parent, known);
      for (const SuffixSet* left : own.context_dependent)
        if (has_unsettled(left)) cross(left, parent, known), read(left, parent, known);
      if (item->closure->nullable) read(suffixes, parent, known);
    }
  }

  void follow_paths(const MaskCache::Step& step, const State* parent, Knowledge known) {
    if (!step.action_paths) return;
    tables_.work.descend(8 * step.action_paths->size());
    for (const auto [suffixes, item, caller] : *step.action_paths) {
      if (!has_unsettled(suffixes)) continue;
      if (!caller && item->closure->expects_action &&
          suffixes->first.meets(ahead_of(item, parent).first))
        cross(suffixes, tables_.parser.push(item, parent), known);
      follow_paths(masks_.step(suffixes, item),
                   caller ? tables_.parser.push(caller, parent) : parent, known);
    }
  }

  Ahead ahead_of(const Item* item, const State* parent) {
    Lookahead& lookahead = owner_.interpreter_.lookahead();
    Ahead all = lookahead.of(item);
    if (all.end) all |= lookahead.of(parent);
    return all;
  }

  // The trie node after which a token first became undecided, and its depth in bytes.
  std::pair<TrieIndex, size_t> last_sure_node(TokenId token) const {
    const Trie& trie = tables_.vocabulary.ordinary();
    const std::string_view bytes = tables_.vocabulary.bytes(token);
    TrieIndex index = Trie::kRoot;
    for (size_t length = 0; length < bytes.size(); ++length) {
      const TrieIndex next = trie.child(trie[index], bytes[length]);
      for (const SuffixSet* suffixes : first_undecided_)
        if (std::ranges::binary_search(suffixes->entries, suffix_entry(trie, next)))
          return {index, length};
      index = next;
    }
    return {Trie::kRoot, 0};
  }

  std::vector<Undecided> grouped() {
    constexpr size_t kMinGroup = 8;
    std::vector<TokenId>& tokens = undecided_;
    std::ranges::sort(tokens);
    tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
    std::map<std::pair<TrieIndex, size_t>, std::vector<TokenId>> groups;
    tables_.work.spend(10 * tokens.size());
    for (TokenId token : tokens) groups[last_sure_node(token)].push_back(token);
    std::vector<Undecided> undecided;
    for (const auto& [place, ids] : groups) {
      const auto [index, length] = place;
      if (length && ids.size() >= kMinGroup) {
        undecided.push_back(
            {tables_.vocabulary.bytes(ids[0]).substr(0, length), masks_.suffixes_below(index)});
        continue;
      }
      for (TokenId token : ids)
        undecided.push_back({tables_.vocabulary.bytes(token), nullptr, token});
    }
    return undecided;
  }

  SpanningTokens& owner_;
  ParserTables& tables_;
  MaskCache& masks_;
  Scratch<const TokenSet*> sure_;
  const TokenSet* unsettled_ = nullptr;
  std::vector<Question> questions_;
  std::vector<TokenId> undecided_;
  std::vector<const SuffixSet*> first_undecided_;
  std::set<std::tuple<const SuffixSet*, const State*, Knowledge>> crossed_, read_;
};

// What the slots of a plan add to it in one environment.
class SpanningTokens::Answers {
 public:
  explicit Answers(SpanningTokens& owner)
      : owner_(owner), tables_(owner.tables_), sets_(owner.set_stack_) {}

  Plan run(const Plan& plan, const Environment* environment) {
    ask(plan, environment);
    sets_.sort_unique(by_serial);
    return {tables_.arena.copy<const TokenSet*>(sets_.values()),
            tables_.arena.copy<Undecided>(undecided_)};
  }

 private:
  void ask(const Plan& plan, const Environment* before) {
    for (const auto [effects, slot, suffixes, next] : plan.questions) {
      tables_.work.descend(20 + seen_.size() / 4);
      const Environment* environment = owner_.environments_.evaluate(after(effects, before));
      const Item* start = owner_.environments_.answer(slot, environment);
      if (!start) continue;
      const Plan& inner = owner_.plan(suffixes, tables_.parser.push(start, next), true);
      if (std::ranges::count(seen_, std::pair(&inner, environment))) continue;
      seen_.emplace_back(&inner, environment);
      sets_.append(inner.sets);
      undecided_.insert(undecided_.end(), inner.undecided.begin(), inner.undecided.end());
      ask(inner, environment);
    }
  }

  const Environment* after(const Effects* effects, const Environment* before) {
    if (!effects) return before;
    const Node* action = effects->action;
    return owner_.environments_.after(after(effects->earlier, before), action, action->text);
  }

  SpanningTokens& owner_;
  ParserTables& tables_;
  Scratch<const TokenSet*> sets_;
  std::vector<Undecided> undecided_;
  std::vector<std::pair<const Plan*, const Environment*>> seen_;
};

SpanningTokens::SpanningTokens(ParserTables& tables, MaskCache& masks, TokenSets& sets,
                               Environments& environments, Interpreter& interpreter)
    : tables_(tables),
      masks_(masks),
      sets_(sets),
      environments_(environments),
      interpreter_(interpreter),
      crossings_(tables, masks, sets, interpreter.lookahead()),
      plans_(tables.arena),
      inner_plans_(tables.arena),
      answers_(tables.arena),
      effects_(tables.arena),
      has_unsettled_(tables.arena) {}

Allowed SpanningTokens::allowed(const Configurations& configs, std::string& output) {
  Allowed found;
  for (const Configuration& config : configs) {
    found.add(masks_.allowed(config.state));
    if (tables_.parser.relaxed(config.state)->reaches_action)
      add_spanning(config, masks_.all_tokens(), 0, output, found);
  }
  std::ranges::sort(found.sets, {}, by_serial);
  found.sets.erase(std::ranges::unique(found.sets).begin(), found.sets.end());
  bar_repeats(configs, output, found);
  return found;
}

void SpanningTokens::bar_repeats(const Configurations& configs, std::string& output,
                                 Allowed& found) {
  for (const Configuration& config : configs)
    masks_.add_suspects(config.state, found.sets, found.barred);
  std::erase_if(found.barred, [&](TokenId token) {
    const Extension extension(output, tables_.vocabulary.bytes(token));
    Configurations after = configs;
    interpreter_.read_token(after, output, token);
    return !after.empty();
  });
}

const SpanningTokens::Plan& SpanningTokens::plan(const SuffixSet* suffixes, const State* state,
                                                 bool is_inside) {
  return (is_inside ? inner_plans_ : plans_).get(suffixes, state, [&] {
    unsettled_.resize(tables_.vocabulary.mask_words());
    return Planner(*this).run(suffixes, state, is_inside);
  });
}

// The output ends with the `depth` bytes that come before `suffixes` in their tokens.
void SpanningTokens::add_spanning(const Configuration& config, const SuffixSet* suffixes,
                                  size_t depth, std::string& output, Allowed& found) {
  const Plan& first = plan(suffixes, tables_.parser.relaxed(config.state), false);
  found.add(first.sets);
  add_undecided(config, first.undecided, depth, output, found);
  if (first.questions.empty()) return;
  const Environment* environment = environments_.evaluate(config.environment);
  const Plan& more =
      answers_.get(&first, environment, [&] { return Answers(*this).run(first, environment); });
  found.add(more.sets);
  add_undecided(config, more.undecided, depth, output, found);
}

void SpanningTokens::add_undecided(const Configuration& config, List<Undecided> undecided,
                                   size_t depth, std::string& output, Allowed& found) {
  Configurations after;
  for (const auto& [bytes, group, token] : undecided) {
    tables_.work.descend(20);
    const Extension extension(output, bytes.substr(depth));
    after = {config};
    interpreter_.read(after, output, extension.size());
    if (!group) {
      if (!after.empty()) found.tokens.push_back(token);
      continue;
    }
    interpreter_.close(after, output, {.first = group->first});
    for (const Configuration& next : after)
      if (group->first.meets(next.state->first))
        add_spanning(next, group, bytes.size(), output, found);
  }
}

}  // namespace gramask
