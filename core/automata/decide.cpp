#include "automata/decide.h"

#include <atomic>
#include <memory>
#include <unordered_map>

#include "automata/terms.h"
#include "base/unicode.h"
#include "nodes/build.h"

namespace gramask {
namespace {

constexpr uint64_t kMaxWork = 30'000'000;
constexpr uint64_t kMaxKeptWork = 1'000'000;
constexpr size_t kMaxCountedStates = 100'000;

struct Automata {
  template <class Question>
  auto ask(const NodeRef& node, Allowance& allowance, uint64_t bound, Question question) {
    try {
      return work.run(allowance, bound, [&] { return question(terms, terms.of(node), work); });
    } catch (const LimitError&) {
      throw LimitError(
          "these regular expressions are too complex to combine within a fixed bound; simplify "
          "them");
    }
  }

  Arena arena;
  Work work{&arena};
  Terms terms{arena, work};
};

template <class Question>
auto ask(const NodeRef& node, Allowance& allowance, Question question) {
  return Automata().ask(node, allowance, kMaxWork, question);
}

NodeRef unless_dead(const NodeRef& node, Allowance& allowance) {
  const auto is_live = [](Terms& terms, const Term* term, Work&) { return terms.is_live(term); };
  return node->nullable || ask(node, allowance, is_live) ? node : nothing();
}

// A question takes it while it runs. There is no lock, which `fork()` could leave held.
std::atomic<TextMatcher*> shared_matcher{nullptr};

struct Successor {
  const Term* term;
  uint64_t chars;  // how many lead to it
};

// The live successors of a term, those that most characters lead to last.
std::vector<Successor> successors(Terms& terms, const Term* term, Work& work) {
  std::vector<Successor> merged;
  std::unordered_map<const Term*, size_t> index_of;
  for (const Move& move : terms.moves(term)) {
    work.spend(10);
    if (!terms.is_live(move.target)) continue;
    const auto [found, is_new] = index_of.try_emplace(move.target, merged.size());
    if (is_new) merged.push_back({move.target, 0});
    merged[found->second].chars += move.last - move.first + 1;
  }
  std::ranges::stable_sort(merged, {}, &Successor::chars);
  return merged;
}

// Depth first over live states. Each prefix that reaches one has a text of its own, so the search
// ends at the first cycle, or once `max` prefixes reach one state. Wide transitions go first, which
// gets there soonest.
uint64_t count_paths(Terms& terms, const Term* start, Work& work, uint64_t max) {
  struct Frame {
    const Term* term;
    uint64_t prefixes, total_before;
    std::vector<Successor> untried;
  };
  constexpr uint64_t kOnPath = 0;  // no live state has this count
  const auto product = [&](uint64_t a, uint64_t b) { return a > max / b ? max : a * b; };
  std::unordered_map<const Term*, uint64_t> counts;
  std::vector<Frame> path;
  uint64_t total = 0, prefixes = 1;
  const auto lower_bound = [&] {  // one text for each prefix that has not been followed
    uint64_t bound = total + prefixes;
    for (const Frame& frame : path)
      for (const Successor& next : frame.untried)
        bound += std::min(product(frame.prefixes, next.chars), max - bound);
    return bound;
  };
  for (const Term* term = start;;) {
    if (prefixes >= max - total) return max;
    uint64_t found = 0;
    if (term->kind == TermKind::kLiteral) {
      found = 1;
    } else if (term->kind == TermKind::kWords) {
      found = term->high - term->low;
    } else if (const auto known = counts.find(term); known != counts.end()) {
      if (known->second == kOnPath) return max;
      found = known->second;
    } else {
      if (counts.size() == kMaxCountedStates) return lower_bound();
      counts[term] = kOnPath;
      try {
        path.push_back({term, prefixes, total, successors(terms, term, work)});
      } catch (const LimitError&) {
        return lower_bound();
      }
      found = term->nullable;
    }
    total += std::min(product(found, prefixes), max - total);
    if (total == max) return max;

    for (; !path.empty() && path.back().untried.empty(); path.pop_back())
      counts[path.back().term] = (total - path.back().total_before) / path.back().prefixes;
    if (path.empty()) return total;
    Frame& frame = path.back();
    term = frame.untried.back().term;
    prefixes = product(frame.prefixes, frame.untried.back().chars);
    frame.untried.pop_back();
  }
}

std::vector<std::string> list_paths(Terms& terms, const Term* start, Work& work) {
  struct Frame {
    const Term* term;
    size_t length;      // of the prefix that leads here
    uint32_t next = 0;  // the first character that has not been tried
  };
  std::vector<std::string> texts;
  std::vector<Frame> path;
  std::string prefix;
  const auto add = [&](std::string_view suffix) {
    work.spend(50 + prefix.size() + suffix.size());
    texts.emplace_back(prefix).append(suffix);
  };
  const auto enter = [&](const Term* term) {
    if (term->kind == TermKind::kLiteral) {
      add(std::string_view(term->node->text).substr(term->depth));
    } else if (term->kind == TermKind::kWords) {
      for (uint32_t i = term->low; i < term->high; ++i)
        add(term->node->word(i).substr(term->depth));
    } else {
      if (term->nullable) add("");
      path.push_back({term, prefix.size()});
    }
  };
  for (enter(start); !path.empty();) {
    work.spend(10);
    Frame& frame = path.back();
    const auto move = terms.move_from(frame.term, frame.next);
    if (move == frame.term->moves.end()) {
      path.pop_back();
    } else if (!terms.is_live(move->target)) {
      frame.next = move->last + 1;
    } else {
      const uint32_t code = std::max(frame.next, move->first);
      frame.next = code + 1;
      prefix.resize(frame.length);
      append_char(prefix, code);
      enter(move->target);
    }
  }
  return texts;
}

}  // namespace

NodeRef intersection(Nodes parts, Allowance& allowance) {
  for (const Node* part : parts) require_regular(part, "an intersection");
  if (std::ranges::count(parts, nothing())) return nothing();
  std::erase(parts, any_text());
  std::ranges::sort(parts, {}, &Node::hash);
  parts.erase(std::ranges::unique(parts).begin(), parts.end());
  if (parts.empty()) return any_text();
  if (parts.size() == 1 && !parts[0]->looks) return parts[0];
  const bool nullable = std::ranges::all_of(parts, &Node::nullable);
  return unless_dead(
      intern({.kind = NodeKind::kIntersection, .nullable = nullable, .children = std::move(parts)}),
      allowance);
}

NodeRef complement(NodeRef part, Allowance& allowance) {
  require_regular(part, "a complement");
  if (part == nothing()) return any_text();
  if (part->kind == NodeKind::kComplement) return intersection({part->child()}, allowance);
  const NodeRef node =
      intern({.kind = NodeKind::kComplement, .nullable = !part->nullable, .children = {part}});
  return part->kind == NodeKind::kWords ? node : unless_dead(node, allowance);
}

uint64_t count_texts(const NodeRef& regular, uint64_t max, Allowance& allowance) {
  require_regular(regular, "counting texts");
  return ask(regular, allowance, [&](Terms& terms, const Term* term, Work& work) {
    return terms.is_live(term) ? count_paths(terms, term, work, max) : 0;
  });
}

std::vector<std::string> list_texts(const NodeRef& regular, Allowance& allowance) {
  require_regular(regular, "listing texts");
  return ask(regular, allowance, list_paths);
}

struct TextMatcher::Tables : Automata {
  std::unordered_map<const Node*, NodeRef> imported;
  uint64_t spent = 0;
};

TextMatcher::TextMatcher() = default;
TextMatcher::~TextMatcher() = default;

bool TextMatcher::matches(const NodeRef& regular, std::string_view text, Allowance& allowance) {
  require_regular(regular, "matching without an engine");
  std::unique_ptr<Tables> tables = tables_ ? std::move(tables_) : std::make_unique<Tables>();
  if (tables->imported.try_emplace(regular, regular).second) tables->spent += regular->bytes() / 8;
  const auto walk = [&](Terms& terms, const Term* term, Work& work) {
    for (size_t i = 0; i < text.size(); i += sequence_length(uint8_t(text[i]))) {
      work.spend(1);
      const uint32_t code = decode_char(&text[i]);
      const auto move = terms.move_from(term, code);
      if (move == term->moves.end() || move->first > code) return false;
      term = move->target;
    }
    return term->nullable;
  };
  const bool answer = tables->ask(regular, allowance, kMaxWork + text.size(), walk);
  // Work stands in for bytes, whose padding depends on addresses.
  tables->spent += tables->work.spent();
  if (tables->spent < kMaxKeptWork) tables_ = std::move(tables);
  return answer;
}

// A new matcher needs no state that the shared one lacks after answering. So what the shared one
// answers, having done little work in all, is far within the bound of a new one.
bool matches(const NodeRef& regular, std::string_view text, Caller& caller) {
  std::unique_ptr<TextMatcher> shared(shared_matcher.exchange(nullptr));
  if (!shared) shared = std::make_unique<TextMatcher>();
  try {
    Allowance little{&caller, kMaxKeptWork};
    const bool answer = shared->matches(regular, text, little);
    delete shared_matcher.exchange(shared.release());
    return answer;
  } catch (const LimitError&) {
    Allowance whole{&caller};
    return TextMatcher().matches(regular, text, whole);
  }
}

}  // namespace gramask
