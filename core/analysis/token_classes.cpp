#include "analysis/token_classes.h"

#include <unordered_set>

#include "analysis/terminals.h"
#include "parser/tables.h"

namespace gramask {
namespace {

constexpr uint64_t kMaxClassWork = 600'000'000;

// A terminal that may come next differs from one that has looped back to its start.
constexpr uint32_t kNotBegun = UINT32_MAX;

struct Signature;

// One way to have read some bytes: stopped in `state` inside a terminal, or finished the terminal
// and gone on as `after` says. At the top, `label` numbers the state that the trace began in.
struct Trace {
  uint32_t label;
  uint32_t chars;  // read in this terminal, if it counts them
  const State* state;
  const Signature* after;

  bool operator==(const Trace&) const = default;
};

// All traces of some bytes, sorted and interned. Tokens with one signature form a class.
struct Signature {
  List<Trace> traces;
  uint32_t serial;
};

class Signatures {
 public:
  Signatures(const NodeRef& grammar, const Vocabulary& vocabulary, Caller& caller)
      : tables_(vocabulary, {}, {}),
        table_(tables_.arena),
        steps_(tables_.arena),
        unions_(tables_.arena) {
    tables_.work.begin(kMaxClassWork, &caller);
    terminals_ = terminals_of(grammar, tables_.work);
    for (const Terminal& terminal : terminals_) starts_.push_back(tables_.start(terminal.node));
    for (const Terminal& terminal : terminals_) {
      Scratch next(stack_);
      for (uint32_t follower : terminal.followers)
        next.push({follower, kNotBegun, starts_[follower]});
      sequels_.push_back(make(next));
    }
  }

  // Sets each ordinary token's entry to the serial of its signature.
  void label_tokens(std::vector<uint64_t>& labels) {
    label_below(tables_.vocabulary.ordinary()[Trie::kRoot], from_everywhere(), labels);
  }

 private:
  const Signature* from_everywhere() {
    Scratch origins(stack_);
    for (uint32_t terminal = 0; terminal < terminals_.size(); ++terminal) {
      std::vector<const State*> states{starts_[terminal]};
      std::unordered_set<const State*> seen{states[0], tables_.parser.dead()};
      for (size_t i = 0; i < states.size(); ++i) {
        const State *state = states[i], *previous = nullptr;

        for (int byte = state->first.next(0); byte < 256; byte = state->first.next(byte + 1)) {
          const State* next = tables_.parser.after_byte(state, byte);
          if (std::exchange(previous, next) != next && seen.insert(next).second)
            states.push_back(next);
        }
        const Trace inside{terminal, 0, state};
        origins.push({uint32_t(origins.size()), 0, nullptr, intern({&inside, 1})});
      }
    }
    return make(origins);
  }

  void label_below(const TrieNode& node, const Signature* signature,
                   std::vector<uint64_t>& labels) {
    const Trie& trie = tables_.vocabulary.ordinary();
    for (TokenId token : trie.tokens_at(node)) labels[token] = signature->serial;
    for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child)
      label_below(trie[child], step(signature, trie.byte(child)), labels);
  }

  const Signature* intern(List<Trace> traces) {
    const uint64_t hash = hash_values(traces);
    const auto equal = [&](const Signature& e) { return std::ranges::equal(e.traces, traces); };
    if (const Signature* known = table_.find(hash, equal)) return known;

    return table_.insert(hash, {tables_.arena.copy(traces), tables_.arena.next_serial()}, equal);
  }

  // Traces that finished one terminal alike become one, so that ambiguity does not multiply them.
  const Signature* make(Scratch<Trace>& traces) {
    const auto order = [](const Trace& r) {
      return std::tuple(r.label, r.chars, r.state ? r.state->serial + 1 : 0);
    };
    if (!std::ranges::is_sorted(traces.values(), {}, order))
      std::ranges::sort(traces.values(), {}, order);
    size_t kept = 0;
    for (size_t i = 0; i < traces.size(); ++i) {
      if (!kept || order(traces[kept - 1]) != order(traces[i])) {
        traces[kept++] = traces[i];
      } else if (traces[i].after) {
        const Signature* both = unite(traces[kept - 1].after, traces[i].after);
        traces[kept - 1].after = both;
      }
    }
    traces.truncate(kept);
    return intern(traces.values());
  }

  const Signature* unite(const Signature* a, const Signature* b) {
    if (a == b) return a;
    return unions_.get(a, b, [&] {
      tables_.work.descend(a->traces.size() + b->traces.size());
      Scratch both(stack_);
      both.append(a->traces);
      both.append(b->traces);
      return make(both);
    });
  }

  const Signature* step(const Signature* signature, uint8_t byte) {
    return steps_.get(signature, byte, [&] {
      tables_.work.descend(10 + 2 * signature->traces.size());
      Scratch next(stack_);
      for (Trace trace : signature->traces) {
        if (trace.after) {
          trace.after = step(trace.after, byte);
          if (!trace.after->traces.empty()) next.push(trace);
          continue;
        }
        const State* state = tables_.parser.after_byte(trace.state, byte);
        const bool goes_on = !state->edges.empty();
        const bool is_mid_char = goes_on && state->edges[0].item->kind == ItemKind::kPartial;
        if (trace.chars == kNotBegun) trace.chars = 0;
        trace.chars += terminals_[trace.label].counts_chars && !is_mid_char;
        if (goes_on) next.push({trace.label, trace.chars, state});
        if (state->nullable) next.push({trace.label, trace.chars, nullptr, sequels_[trace.label]});
      }
      return make(next);
    });
  }

  std::vector<Terminal> terminals_;
  ParserTables tables_;
  Table<Signature> table_;
  Memo<const Signature*> steps_, unions_;
  std::vector<const State*> starts_;
  std::vector<const Signature*> sequels_;  // for each terminal, the starts of its followers
  std::vector<Trace> stack_;
};

void label_by_bytes(const Trie& trie, std::vector<uint64_t>& labels) {
  for (TrieIndex index = 0; index < trie.size(); ++index)
    for (TokenId token : trie.tokens_at(trie[index])) labels[token] = index;
}

}  // namespace

std::vector<uint32_t> token_classes(const NodeRef& grammar, const Vocabulary& vocabulary,
                                    Caller& caller) {
  constexpr uint64_t kAlone = uint64_t{1} << 32, kNoBytes = UINT64_MAX;
  std::vector<uint64_t> labels(vocabulary.size(), kNoBytes);
  try {
    // The host's functions may tell any two texts apart, and so may a distinct part.
    grammar->scoped || grammar->has_distinct
        ? label_by_bytes(vocabulary.ordinary(), labels)
        : Signatures(grammar, vocabulary, caller).label_tokens(labels);
  } catch (const LimitError&) {
    label_by_bytes(vocabulary.ordinary(), labels);
  }
  for (const Node* token_set : token_sets_in(grammar))
    for (TokenId token : vocabulary.named_by(token_set)) labels[token] = kAlone + token;

  std::unordered_map<uint64_t, uint32_t> numbers;
  std::vector<uint32_t> classes;
  for (TokenId token = 0; token < vocabulary.size(); ++token) {
    const bool stands_alone =
        vocabulary.is_eos(token) || (vocabulary.is_special(token) && grammar->reads_specials);
    const uint64_t label = stands_alone ? kAlone + token : labels[token];
    classes.push_back(numbers.try_emplace(label, numbers.size()).first->second);
  }
  return classes;
}

Trie trie_of_classes(const std::vector<uint32_t>& classes, const Vocabulary& vocabulary) {
  if (classes.size() != vocabulary.size() || std::ranges::max(classes) >= classes.size())
    throw UsageError("these token classes are not for this vocabulary");
  const auto tokens = vocabulary.ordinary().tokens_below(vocabulary.ordinary()[Trie::kRoot]);
  std::vector<std::string_view> shortest(classes.size());
  for (TokenId token : tokens) {
    std::string_view& best = shortest[classes[token]];
    if (best.empty() || vocabulary.bytes(token).size() < best.size())
      best = vocabulary.bytes(token);
  }
  std::vector<Trie::Entry> entries;
  for (TokenId token : tokens) entries.push_back({shortest[classes[token]], token});
  return Trie(std::move(entries));
}

}  // namespace gramask
