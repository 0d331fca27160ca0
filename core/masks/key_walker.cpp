#include "masks/key_walker.h"

#include <set>

namespace gramask {

KeyWalker::KeyWalker(ParserTables& tables, SuffixSets& suffix_sets, const Trie& trie)
    : tables_(tables),
      suffix_sets_(suffix_sets),
      trie_(trie),
      walks_(tables.arena),
      closable_(tables.arena) {}

// The keys agree with the trie up to `offset`, and the node's own byte is the last of those.
void KeyWalker::enter(TrieIndex index, List<Key> keys, size_t offset) {
  tables_.work.descend(4);
  const TrieNode& node = trie_[index];
  const bool is_at_end = keys[0].text.size() == offset;
  const Match match{keys, trie_.tokens_at(node), is_at_end ? suffix_sets_.below(index) : nullptr};
  if (!match.tokens.empty() || match.past_end) matches_.push_back(match);
  while (!is_at_end && node.child_count && !keys.empty()) {
    const uint8_t byte = keys[0].text[offset];
    const List<Key> alike = keys_with(keys, offset, byte);
    if (const TrieIndex child = trie_.child(node, byte)) enter(child, alike, offset + 1);
    keys = keys.subspan(alike.size());
  }
}

List<KeyWalker::Match> KeyWalker::walk(const SuffixSet* suffixes, const Item* item) {
  const uint64_t place = reinterpret_cast<uintptr_t>(item->subject) | uint64_t{item->low} << 48;
  const auto compute = [&] {
    matches_.clear();
    for (List<Key> keys = keys_of(item); !keys.empty();) {
      const uint8_t byte = keys[0].text[item->low];
      const List<Key> alike = keys_with(keys, item->low, byte);
      if (suffixes->first.has(byte))
        for (SuffixEntry entry : suffixes->starting_with(byte))
          enter(index_of(entry), alike, item->low + 1);
      keys = keys.subspan(alike.size());
    }
    return tables_.arena.copy<Match>(matches_);
  };
  return item->low >> 16 ? compute() : walks_.get(suffixes, place, compute);
}

KeyWalker::Closable KeyWalker::find_closable(const SuffixSet* suffixes, const Quoting& quoting) {
  const ValueSyntax syntax{quoting};
  std::set<std::string> found;
  const auto visit = [&](const auto& self, TrieIndex index, Lexer lexer, std::string text) -> void {
    const TrieNode& node = trie_[index];
    if (!(node.groups & group_of(quoting.closer))) return;
    tables_.work.descend(10 + node.child_count / 4);
    lexer.read(trie_.byte(index), syntax, text);
    if (lexer.is_outside_strings()) return text.pop_back(), void(found.insert(text));
    for (uint32_t i = 0; i < node.child_count; ++i) self(self, node.first_child + i, lexer, text);
  };
  for (SuffixEntry entry : suffixes->entries)
    visit(visit, index_of(entry), {.phase = Lexer::kInString}, "");
  found.erase("");
  Closable closable;
  std::vector<std::string_view> texts;
  for (const std::string& text : found) {
    closable.first.add(uint8_t(text[0]));
    texts.emplace_back(tables_.arena.copy<char>(text).data(), text.size());
  }
  closable.texts = tables_.arena.copy<std::string_view>(texts);
  return closable;
}

// Such a text differs from any text only where a closing quote follows one of its words.
const Item* KeyWalker::stand_in(const SuffixSet* suffixes, const Item* text) {
  const Term* words = text->kind == ItemKind::kText ? text->term()->excluded_words() : nullptr;
  if (!words || !text->quoting().is_quoted()) return nullptr;
  const Quoting& quoting = text->quoting();
  const Closable& closable =
      closable_.get(suffixes, &quoting, [&] { return find_closable(suffixes, quoting); });
  const bool is_literal = words->kind == TermKind::kLiteral;
  for (uint32_t i = words->low; i < words->high + is_literal; ++i) {
    tables_.work.spend(1);
    const std::string_view word =
        (is_literal ? std::string_view(words->node->text) : words->node->word(i))
            .substr(words->depth);
    if (!word.empty() && closable.first.has(uint8_t(word[0])) &&
        std::ranges::binary_search(closable.texts, word))
      return nullptr;
  }
  Terms& terms = tables_.terms;
  return tables_.items.text(words->nullable ? terms.some_text() : terms.any_text(), quoting, 0,
                            tables_.items.done());
}

}  // namespace gramask
