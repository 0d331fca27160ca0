// The part of a matcher that finds text which needs no model.
#include "matcher/matcher.h"

namespace gramask {
namespace {

constexpr size_t kMaxForcedBytes = 1 << 16;

// `read` is the parser's method for a byte of this trie's tokens. A token that reaches an action
// counts as allowed, which only forces less.
template <auto read>
bool has_allowed_token_below(const TrieNode& node, const State* state, const Trie& trie,
                             ParserTables& tables) {
  tables.work.descend(node.child_count);
  for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
    const State* next = (tables.parser.*read)(state, trie.byte(child));
    if (next == tables.parser.dead()) continue;
    if (!trie.tokens_at(trie[child]).empty() || next->expects_action) return true;
    if (has_allowed_token_below<read>(trie[child], next, trie, tables)) return true;
  }
  return false;
}

template <auto read>
bool has_allowed_token_below(const TrieNode& node, const Configurations& configs, const Trie& trie,
                             ParserTables& tables) {
  return std::ranges::any_of(configs, [&](const Configuration& config) {
    return has_allowed_token_below<read>(node, config.state, trie, tables);
  });
}

// The one byte that closed configurations must read next; -1 if they have any choice.
int only_byte(const Configurations& configs, Parser& parser) {
  int only = -1;
  for (const auto [state, environment, captures] : configs) {
    if (state->nullable || (state->whole_tokens && !parser.token_sets(state).empty())) return -1;
    for (int byte = state->first.next(0); byte < 256; byte = state->first.next(byte + 1)) {
      if (byte == only || parser.after_byte(state, byte) == parser.dead()) continue;
      if (std::exchange(only, byte) >= 0) return -1;
    }
  }
  return only;
}

void move_on(Configurations& configs, std::string& output, char byte, Interpreter& interpreter) {
  output.push_back(byte);
  interpreter.read(configs, output, 1);
  interpreter.close(configs, output);
}

}  // namespace

std::string Matcher::forced_bytes(Caller& caller) {
  return call(caller, &Matcher::find_forced_bytes);
}

size_t Matcher::first_open_offset(std::string_view forced, Caller& caller) {
  return call(caller,
              [&](Matcher& self, Worker& worker) { return self.find_open_offset(forced, worker); });
}

std::string Matcher::find_forced_bytes(Worker& worker) {
  Configurations configs = closed(worker);
  const Extension forced(history_.output, {});
  for (int byte;
       forced.size() < kMaxForcedBytes && (byte = only_byte(configs, worker.parser)) >= 0;)
    move_on(configs, history_.output, byte, worker.interpreter);
  return history_.output.substr(history_.output.size() - forced.size());
}

size_t Matcher::find_open_offset(std::string_view forced, Worker& worker) {
  Configurations configs = closed(worker);
  if (configs.empty()) return 0;
  const Extension restored(history_.output, {});
  const Trie &special = vocabulary().special(), &eos = vocabulary().eos();
  for (size_t offset = 0; offset < forced.size(); ++offset) {
    if (has_allowed_token_below<&Parser::after_special_byte>(special[Trie::kRoot], configs, special,
                                                             worker) ||
        has_allowed_token_below<&Parser::after_stop_byte>(eos[Trie::kRoot], configs, eos, worker))
      return offset;
    move_on(configs, history_.output, forced[offset], worker.interpreter);
  }
  const Trie& trie = vocabulary().ordinary();
  const size_t reach = std::min<size_t>(forced.size(), vocabulary().longest_token());
  for (size_t offset = forced.size() - reach; offset < forced.size(); ++offset) {
    const TrieIndex index = trie.find(forced.substr(offset));
    if (index != Trie::kRoot &&
        has_allowed_token_below<&Parser::after_byte>(trie[index], configs, trie, worker))
      return offset;
  }
  return forced.size();
}

}  // namespace gramask
