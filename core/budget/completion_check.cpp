#include "budget/completion_check.h"

#include "budget/completion_search.h"

namespace gramask {
namespace {

// Of a larger mask, the few tokens that could be judged would be of no use.
constexpr size_t kMostJudged = 256;
constexpr int64_t kStepsOfACheck = 200;  // each reads a byte or runs an action

}  // namespace

std::vector<uint32_t> fewest_tokens(std::string_view text, const Trie& trie) {
  std::vector<uint32_t> fewest(text.size() + 1);
  for (size_t offset = text.size(); offset--;) {
    fewest[offset] = 1 + fewest[offset + 1];
    for_each_first_token(text.substr(offset), trie, [&](TokenId, size_t length) {
      fewest[offset] = std::min(fewest[offset], 1 + fewest[offset + length]);
    });
  }
  return fewest;
}

CompletionCheck::CompletionCheck(std::string_view completion, int64_t room, std::string& output,
                                 ParserTables& tables, Interpreter& interpreter, Lengths& lengths)
    : completion_(completion),
      fewest_(fewest_tokens(completion, tables.vocabulary.ordinary())),
      room_(std::max<int64_t>(room, fewest_[0])),
      output_(output),
      tables_(tables),
      interpreter_(interpreter),
      lengths_(lengths),
      steps_left_(kStepsOfACheck) {}

Endings CompletionCheck::own_tokens(const MaskWord* mask) const {
  Endings endings;
  for_each_first_token(completion_, tables_.vocabulary.ordinary(),
                       [&](TokenId token, size_t length) {
                         if (fewest_[length] < room_ && has_bit(mask, token))
                           endings[token] = completion_.substr(length);
                       });
  return endings;
}

bool CompletionCheck::add_others(const Configurations& configs, List<MaskWord> mask,
                                 Endings& endings) {
  std::vector<TokenId> tokens;
  for (size_t word = 0; word < mask.size(); ++word) {
    for (MaskWord bits = mask[word]; bits; bits &= bits - 1)
      tokens.push_back(32 * word + std::countr_zero(bits));
    if (tokens.size() > kMostJudged) return false;
  }
  for (const auto find : {&CompletionCheck::fitting_suffix, &CompletionCheck::fitting_search}) {
    for (TokenId token : tokens) {
      if (room_ == 0 || steps_left_ <= 0 || endings.contains(token)) continue;
      tables_.work.next_step();
      const Extension extension(output_, tables_.vocabulary.bytes(token));
      Configurations after = configs;
      interpreter_.read_token(after, output_, token);
      --steps_left_;
      if (auto ending = (this->*find)(after)) endings[token] = std::move(*ending);
    }
  }
  return endings.size() == tokens.size();
}

// The shortest suffix of the known completion that still completes the output.
std::optional<std::string> CompletionCheck::fitting_suffix(const Configurations& configs) {
  for (size_t offset = completion_.size() + 1; offset--;) {
    if (fewest_[offset] >= room_) continue;
    const Extension restored(output_, {});
    Configurations after = configs;
    for (size_t at = offset; at < completion_.size() && !after.empty(); ++at) {
      if (--steps_left_ < 0) return std::nullopt;
      output_ += completion_[at];
      interpreter_.read(after, output_, 1);
    }
    if (interpreter_.is_complete(after, output_)) return std::string(completion_.substr(offset));
  }
  return std::nullopt;
}

std::optional<std::string> CompletionCheck::fitting_search(const Configurations& configs) {
  auto text =
      CompletionSearch(output_, tables_, interpreter_, lengths_).greedy(configs, steps_left_);
  if (text && fewest_tokens(*text, tables_.vocabulary.ordinary())[0] < room_) return text;
  return std::nullopt;
}

}  // namespace gramask
