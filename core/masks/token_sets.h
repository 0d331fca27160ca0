// Sets of tokens, and masks held as unions of them.
#pragma once

#include "base/options.h"
#include "base/scratch.h"
#include "base/table.h"
#include "base/work.h"
#include "masks/kernels.h"

namespace gramask {

// Either a whole mask, interned by content, or a short list of ids. Never changes.
struct TokenSet {
  const MaskWord* dense;
  List<TokenId> ids;
  uint32_t serial;
  // Suspects travel with a mask's sets but are no part of it; see repeats.h.
  enum Role : uint8_t { kAllowed, kSuspectAfterValues, kSuspect } role;
  uint64_t initials;  // of the values after which they are suspect
};

using TokenSetList = List<const TokenSet*>;

struct MaskUnion {
  TokenSetList sets;
  List<TokenId> barred;  // taken out of the union again
  bool is_costly;        // to write, compared with one dense mask; then interned, to count its uses
  Published<uint8_t> uses;
  Published<const TokenSet* const*> merged;
};

class TokenSets {
 public:
  TokenSets(Arena& arena, Work& work, const Vocabulary& vocabulary, const Options& options);

  // Null if there are no tokens. Ids may repeat.
  const TokenSet* of_ids(List<TokenId> ids);

  const TokenSet* of_mask(const MaskWord* mask);

  const TokenSet* of_suspects(List<TokenId> ids, TokenSet::Role role,
                              uint64_t initials = UINT64_MAX);
  // A mask for the caller to fill and pass to `of_mask`, starting as the union of `sets`. It is
  // valid until the next call here.
  MaskWord* draft(TokenSetList sets);

  // Sorts and deduplicates a list, and merges it if it is long.
  void tidy(Scratch<const TokenSet*>& sets);

  const MaskUnion* union_of(Scratch<const TokenSet*>& sets);

  const MaskUnion* without(const MaskUnion* mask_union, List<TokenId> barred);
  // The sets to write for a union; a costly union that recurs is merged into one set.
  TokenSetList use(const MaskUnion* mask_union);

  // Reads only what never changes, so it needs no lock.
  void write(TokenSetList sets, MaskWord* mask) const;

  void unite(MaskWord* out, std::span<const MaskWord* const> masks) const {
    unite_(out, masks, words_);
  }

 private:
  const TokenSet* merge(TokenSetList sets);
  const TokenSet* merge_sparse(TokenSetList sets);

  Arena& arena_;
  Work& work_;
  const Options& options_;
  const uint32_t words_;
  const uint32_t max_ids_;  // past this many, a dense mask is quicker to write
  const UniteMasks unite_;
  Table<TokenSet> by_content_;
  Table<MaskUnion> unions_;
  std::vector<MaskWord> draft_, marks_;
  std::vector<TokenId> ids_;
};

}  // namespace gramask
