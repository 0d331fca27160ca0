#include "masks/slices.h"

#include <ranges>

namespace gramask {
namespace {

constexpr Groups kSmallLetters = groups_touching('a', 'z');

// The groups that a term reads at all, and those all of whose characters lead to `target`.
struct GroupsRead {
  Groups some = 0, all_to_target = 0;

  GroupsRead(List<Move> moves, const Term* target) {
    Groups elsewhere = 0;
    uint32_t uncovered = 0;
    const auto cover_until = [&](uint32_t end) {
      if (uncovered < end)
        without_surrogates(uncovered, end - 1, [&](uint32_t first, uint32_t last) {
          elsewhere |= groups_touching(first, last);
        });
    };
    for (const Move& move : moves) {
      some |= groups_touching(move.first, move.last);
      if (move.target != target) continue;
      cover_until(move.first);
      uncovered = move.last + 1;
    }
    cover_until(kLastChar + 1);
    all_to_target = some & ~elsewhere;
  }
};

}  // namespace

Slices::Slices(Arena& arena, Terms& terms, TokenSets& sets, const Vocabulary& vocabulary)
    : arena_(arena),
      terms_(terms),
      sets_(sets),
      vocabulary_(vocabulary),
      impure_(arena),
      longer_(arena) {}

// Follows the chain of terms along which all small letters lead, until it loops or ends.
std::optional<Run> Slices::run_of(const Item* text, uint32_t longest) {
  const Quoting& quoting = text->quoting();
  Run run{.pure = ~Groups{0}, .sure_bytes = kUnbounded};
  Groups last_reads = 0;
  for (const Term* term = text->term(); run.length < longest;) {
    const List<Move> moves = terms_.moves(term);
    const Term* next = terms_.after(term, 'e');
    const GroupsRead read(moves, next);
    run.others |= last_reads = read.some;
    run.can_end |= term->nullable && !quoting.is_quoted();
    if ((read.all_to_target & kSmallLetters) != kSmallLetters) break;

    run.pure &= read.all_to_target;
    if (next == term || ++run.length >= vocabulary_.longest_token()) {
      run.length = kUnbounded;
      run.can_end |= next->nullable && !quoting.is_quoted();
      break;
    }
    term = next;
  }
  if (run.length == 0) return std::nullopt;

  if (quoting.is_quoted()) {
    Groups bare = ~groups_touching(0, 0x7F);
    for (int byte = 0; byte < 0x80; ++byte)
      quoting.forbidden[byte] ? run.pure &= ~group_of(byte) : bare |= group_of(byte);
    run.others = (run.others & bare) | group_of(quoting.escape) | group_of(quoting.closer);
  }
  if (run.can_end) run.others = ~kContinuationBytes;
  run.others &= ~run.pure;
  if (run.can_end || last_reads & run.pure) run.sure_bytes = run.length;
  return run;
}

const MaskWord* Slices::impure_tokens(Groups pure) {
  return impure_.get(pure, 0, [&] {
    std::vector<const MaskWord*> planes;
    for (int group = 0; group < 64; ++group)
      if (!((pure | kContinuationBytes) >> group & 1)) planes.push_back(vocabulary_.plane(group));
    MaskWord* mask = arena_.allocate<MaskWord>(vocabulary_.mask_words(), 64);
    sets_.unite(mask, planes);
    return mask;
  });
}

const MaskWord* Slices::tokens_longer_than(uint32_t chars) {
  return longer_.get(chars, 0, [&] {
    MaskWord* mask = arena_.allocate<MaskWord>(vocabulary_.mask_words(), 64);
    std::fill_n(mask, vocabulary_.mask_words(), 0);
    for (const auto& tokens : vocabulary_.by_char_count() | std::views::drop(chars + 1))
      for (TokenId token : tokens) set_bit(mask, token);
    return mask;
  });
}

void Slices::add_tokens(const Run& run, MaskWord* mask) {
  const MaskWord* impure = impure_tokens(run.pure);
  const MaskWord* too_long = run.length == kUnbounded ? impure : tokens_longer_than(run.length);
  for (uint32_t w = 0, words = vocabulary_.mask_words(); w < words; ++w)
    mask[w] |= ~(impure[w] | too_long[w]);
}

}  // namespace gramask
