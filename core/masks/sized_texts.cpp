#include "masks/sized_texts.h"

namespace gramask {

SizedTexts::SizedTexts(ParserTables& tables, TokenSets& sets, SuffixSets& suffix_sets,
                       Slices& slices)
    : tables_(tables),
      sets_(sets),
      suffix_sets_(suffix_sets),
      slices_(slices),
      lengths_(tables.arena) {}

SizedTexts::TokenLengths SizedTexts::measure(const Item* any_text) {
  const Trie& trie = tables_.vocabulary.ordinary();
  const Run run = slices_.run_of(any_text).value_or(Run{});
  const Groups impure = ~(run.pure | kContinuationBytes);
  const State* between_chars = tables_.parser.start(any_text);
  std::vector<Counted> open, closed, past_end;
  const auto enter = [&](const auto& self, TrieIndex index, const State* before, uint32_t chars,
                         bool is_pure) -> void {
    const TrieNode& node = trie[index];
    if (is_pure && !(node.groups & impure)) return;
    const State* state = tables_.parser.after_byte(before, trie.byte(index));
    if (state == tables_.parser.dead()) return;
    tables_.work.descend(2 + node.child_count / 4);
    chars += before == between_chars && !state->nullable;
    is_pure &= !(group_of(trie.byte(index)) & impure);
    for (TokenId token : is_pure ? List<TokenId>() : trie.tokens_at(node))
      (state->nullable ? closed : open).push_back({token, chars});
    for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child)
      state->nullable ? past_end.push_back({suffix_entry(trie, child), chars})
                      : self(self, child, state, chars, is_pure);
  };
  for (SuffixEntry entry : suffix_sets_.all()->entries)
    enter(enter, index_of(entry), between_chars, 0, true);
  std::ranges::sort(past_end, {}, &Counted::id);
  Arena& arena = tables_.arena;
  return {run, arena.copy<Counted>(open), arena.copy<Counted>(closed),
          arena.copy<Counted>(past_end)};
}

std::optional<Walk> SizedTexts::walk(const Item* text) {
  const Term *term = text->term(), *any = tables_.terms.any_text();
  if (term == any || term->kind != TermKind::kRepeat || term->head != any->head ||
      !text->quoting().is_quoted())
    return std::nullopt;
  const Item* any_text = tables_.items.text(any, text->quoting(), 0, text->tail);
  const TokenLengths& lengths = lengths_.get(any_text, 0, [&] { return measure(any_text); });
  tables_.work.spend((lengths.open.size() + lengths.closed.size() + lengths.past_end.size()) / 4);

  Run run = lengths.run;
  run.length = term->high >= tables_.vocabulary.longest_token() ? kUnbounded : term->high;
  MaskWord* mask = sets_.draft({});
  slices_.add_tokens(run, mask);
  const auto may_close = [&](uint32_t chars) { return term->low <= chars && chars <= term->high; };
  for (const auto [token, chars] : lengths.open)
    if (chars <= term->high) set_bit(mask, token);
  for (const auto [token, chars] : lengths.closed)
    if (may_close(chars)) set_bit(mask, token);
  entries_.clear();
  for (const auto [entry, chars] : lengths.past_end)
    if (may_close(chars)) entries_.push_back(entry);
  return Walk{sets_.of_mask(mask), suffix_sets_.of(entries_)};
}

}  // namespace gramask
