#include "scopes/spanning_tokens.h"

#include <map>
#include <set>

namespace gramask {

// Carries the suffixes at one configuration's boundaries through the actions.
class SpanningTokens::Search {
 public:
  explicit Search(SpanningTokens& owner)
      : owner_(owner), tables_(owner.tables_), sure_(owner.set_stack_) {}

  Outcome run(const Boundary& start, List<Boundary> boundaries, const Environment* environment) {
    for (const Boundary& boundary : boundaries) cross(boundary, {environment});
    owner_.sets_.tidy(sure_);
    return {tables_.arena.copy<const TokenSet*>(sure_.values()),
            tables_.arena.copy<Undecided>(grouped(undecided_tokens(start)))};
  }

 private:
  struct Knowledge {
    const Environment* environment;  // null if unknown
    bool is_undecided = false;       // some slot was replaced by its `like`

    auto operator<=>(const Knowledge&) const = default;
  };

  void cross(const Boundary& boundary, Knowledge known) {
    const Environment*& environment = known.environment;
    if (environment && environment->evaluated) environment = environment->evaluated;
    if (!seen_.emplace(boundary, known).second) return;
    tables_.work.descend(20);
    Environments& environments = owner_.environments_;
    for (const auto& [action, next, approximated, ahead] :
         owner_.interpreter_.next_actions(boundary.state)) {
      if (!boundary.suffixes->first.meets(ahead.first)) continue;
      const Action kind = action_of(action);
      if (kind == Action::kSlot && !environment) {
        if (!known.is_undecided) first_undecided_.push_back(boundary.suffixes);
        go_on(boundary.suffixes, approximated, {nullptr, true});
      } else if (kind == Action::kSlot) {
        if (const Item* start = environments.answer(action, environment))
          go_on(boundary.suffixes, tables_.parser.push(start, next), known);
      } else if (kind == Action::kEffect && environment) {
        go_on(boundary.suffixes, next, {environments.after(environment, action, action->text)});
      } else {
        const bool is_kept = kind == Action::kOpen || kind == Action::kSave;
        go_on(boundary.suffixes, next, {is_kept ? environment : nullptr, known.is_undecided});
      }
    }
  }

  void go_on(const SuffixSet* suffixes, const State* state, Knowledge known) {
    if (suffixes->first.meets(state->first)) {
      const TokenSetList sets = owner_.masks_.partial_mask(suffixes, state).sets;
      known.is_undecided ? void(possible_.insert(possible_.end(), sets.begin(), sets.end()))
                         : sure_.append(sets);
    }
    if (state->expects_action) cross({suffixes, state}, known);
    for (const Boundary& boundary : owner_.boundaries(suffixes, state)) cross(boundary, known);
  }

  std::vector<TokenId> undecided_tokens(const Boundary& start) {
    if (possible_.empty()) return {};
    const TokenSetList plain = owner_.masks_.partial_mask(start.suffixes, start.state).sets;
    std::vector<const TokenSet*> sure(plain.begin(), plain.end());
    sure.insert(sure.end(), sure_.values().begin(), sure_.values().end());
    MaskWord* listed = owner_.sets_.draft(sure);
    std::vector<TokenId> tokens;
    const auto add = [&](TokenId token) {
      if (!has_bit(listed, token)) set_bit(listed, token), tokens.push_back(token);
    };
    for (const TokenSet* set : possible_) {
      tables_.work.spend(set->dense ? tables_.vocabulary.mask_words() / 4 : set->ids.size());
      std::ranges::for_each(set->ids, add);
      for (uint32_t word = 0; set->dense && word < tables_.vocabulary.mask_words(); ++word)
        for (MaskWord bits = set->dense[word]; bits; bits &= bits - 1)
          add(32 * word + std::countr_zero(bits));
    }
    return tokens;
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

  std::vector<Undecided> grouped(const std::vector<TokenId>& tokens) {
    constexpr size_t kMinGroup = 3;
    std::map<std::pair<TrieIndex, size_t>, std::vector<TokenId>> groups;
    tables_.work.spend(10 * tokens.size());
    for (TokenId token : tokens) groups[last_sure_node(token)].push_back(token);
    std::vector<Undecided> undecided;
    for (const auto& [place, ids] : groups) {
      const auto [index, length] = place;
      if (length && ids.size() >= kMinGroup) {
        undecided.push_back({tables_.vocabulary.bytes(ids[0]).substr(0, length),
                             owner_.masks_.suffixes_below(index)});
        continue;
      }
      for (TokenId token : ids)
        undecided.push_back({tables_.vocabulary.bytes(token), nullptr, token});
    }
    return undecided;
  }

  SpanningTokens& owner_;
  ParserTables& tables_;
  Scratch<const TokenSet*> sure_;
  std::vector<const TokenSet*> possible_;
  std::vector<const SuffixSet*> first_undecided_;
  std::set<std::pair<Boundary, Knowledge>> seen_;
};

SpanningTokens::SpanningTokens(ParserTables& tables, MaskCache& masks, TokenSets& sets,
                               Environments& environments, Interpreter& interpreter)
    : tables_(tables),
      masks_(masks),
      sets_(sets),
      environments_(environments),
      interpreter_(interpreter),
      boundaries_(tables.arena),
      outcomes_(tables.arena) {}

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

// The output ends with the `depth` bytes that come before `suffixes` in their tokens.
void SpanningTokens::add_spanning(const Configuration& config, const SuffixSet* suffixes,
                                  size_t depth, std::string& output, Allowed& found) {
  const State* state = tables_.parser.relaxed(config.state);
  const List<Boundary> first_boundaries = boundaries(suffixes, state);
  if (first_boundaries.empty()) return;
  const Outcome& outcome = outcomes_.get(first_boundaries.data(), config.environment, [&] {
    return Search(*this).run({suffixes, state}, first_boundaries, config.environment);
  });
  found.add(outcome.sets);
  Configurations after;
  for (const auto& [bytes, group, token] : outcome.undecided) {
    tables_.work.descend(20);
    const Extension extension(output, bytes.substr(depth));
    after = {config};
    interpreter_.read(after, output, extension.size());
    if (!group) {
      if (!after.empty()) found.tokens.push_back(token);
      continue;
    }
    interpreter_.close(after, output, {.first = group->first});
    for (const Configuration& next : after) {
      if (group->first.meets(next.state->first))
        found.add(masks_.partial_mask(group, tables_.parser.relaxed(next.state)).sets);
      add_spanning(next, group, bytes.size(), output, found);
    }
  }
}

// After one byte at least: the caller sees to the actions that can come next in `state` itself.
List<SpanningTokens::Boundary> SpanningTokens::boundaries(const SuffixSet* suffixes,
                                                          const State* state) {
  if (!suffixes->first.meets(state->first) || !masks_.partial_mask(suffixes, state).reaches_action)
    return {};
  return boundaries_.get(suffixes, state, [&] {
    tables_.work.descend(8 * state->edges.size());
    std::vector<Boundary> found;
    for (const auto [item, parent] : state->edges) {
      const auto hand_down = [&, caller = parent](const SuffixSet* left) {
        const List<Boundary> below = boundaries(left, caller);
        found.insert(found.end(), below.begin(), below.end());
      };
      const MaskCache::Step own = masks_.step(suffixes, item);
      add_action_paths(own, parent, found);
      for (const SuffixSet* past_end : own.context_dependent)
        add_boundary(past_end, parent, found), hand_down(past_end);
      if (item->closure->nullable) hand_down(suffixes);
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return tables_.arena.copy<Boundary>(found);
  });
}

void SpanningTokens::add_action_paths(const MaskCache::Step& step, const State* parent,
                                      std::vector<Boundary>& found) {
  if (!step.action_paths) return;
  tables_.work.descend(8 * step.action_paths->size());
  for (const auto [suffixes, item, caller] : *step.action_paths) {
    if (!caller && item->closure->expects_action)
      add_boundary(suffixes, tables_.parser.push(item, parent), found);
    add_action_paths(masks_.step(suffixes, item),
                     caller ? tables_.parser.push(caller, parent) : parent, found);
  }
}

void SpanningTokens::add_boundary(const SuffixSet* suffixes, const State* state,
                                  std::vector<Boundary>& found) {
  const auto is_reached = [&](const NextAction& act) {
    return suffixes->first.meets(act.ahead.first);
  };
  if (std::ranges::any_of(interpreter_.next_actions(state), is_reached))
    found.push_back({suffixes, state});
}

}  // namespace gramask
