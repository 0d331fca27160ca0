#include "budget/reserve.h"

#include "budget/completion_check.h"

namespace gramask {
namespace {

constexpr Length kLeastReserve = 48;  // bytes
// A vocabulary of this size is taken to spell an ending with two bytes to a token.
constexpr uint32_t kLargeVocabulary = 1 << 14;

// Measures each node's shortest text, in which a recursive reference counts as nothing.
struct PartMeasure {
  Work& work;
  Lengths& lengths;
  Length longest_part = 0;
  std::vector<const Node*> hooks;
  std::unordered_map<const Node*, Length> known;

  Length of(const Node* node) {
    if (const auto found = known.find(node); found != known.end()) return found->second;
    work.descend(4 + node->children.size());
    const Length length = std::min(measured(node), kEndless);
    return known[node] = length;
  }

  Length measured(const Node* node) {
    using enum NodeKind;
    if (node->kind == kAction && reserve_of(node)) hooks.push_back(reserve_of(node));
    switch (node->kind) {
      case kRef:
      case kLookahead:
        return 0;
      case kAction:
      case kChars:
      case kLiteral:
      case kMarker:
      case kTokens:
        return lengths.of_node(node);
      case kAutomaton:
      case kComplement:
      case kIntersection:
        return 1;
      case kRule:
        return of(node->child()), of(node->child()->children[node->index]);
      default:
        break;
    }
    Length least = kEndless, most = 0, sum = 0;
    const auto add = [&](Length length) {
      least = std::min(least, length), most = std::max(most, length), sum += length;
    };
    for (const Node* child : node->children) add(of(child));
    for (size_t i = 0; node->kind == kWords && i < node->word_count(); ++i)
      add(node->word(i).size());
    const bool is_choice = node->kind == kChoice || node->kind == kWords;
    if (is_choice) longest_part = std::max(longest_part, most - least);
    if (node->kind == kMembers || (node->kind == kRepeat && node->at_most > node->at_least))
      longest_part = std::max(longest_part, most);
    return is_choice ? least : node->kind == kRepeat ? sum * node->at_least : sum;
  }
};

}  // namespace

Reserve::Reserve(ParserTables& tables, Environments& environments, Lengths& lengths)
    : tables_(tables), environments_(environments), lengths_(lengths), surveys_(tables.arena) {}

Reserve::Survey Reserve::survey(const Node* grammar) {
  return surveys_.get(grammar, 0, [&] {
    PartMeasure measure{tables_.work, lengths_};
    measure.of(grammar);
    return Survey{measure.longest_part, tables_.arena.copy<const Node*>(measure.hooks)};
  });
}

int64_t Reserve::tokens(const Node* grammar, List<Configuration> configs) {
  const auto [longest_part, hooks] = survey(grammar);
  const Vocabulary& vocabulary = tables_.vocabulary;
  uint32_t more = 0;
  for (const Node* hook : hooks) {
    for (const Configuration& config : configs) {
      const std::string_view text = environments_.text(hook, config.environment);
      more = std::max(more, fewest_tokens(text, vocabulary.ordinary())[0]);
    }
  }
  const Length bytes = std::max(kLeastReserve, longest_part);
  return bytes / (vocabulary.size() >= kLargeVocabulary ? 2 : 1) + more;
}

}  // namespace gramask
