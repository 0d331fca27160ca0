// Groups the tokens that a grammar cannot tell apart, after CFGzip.
//
// Whether a text is in the language depends only on the sequences of terminals that it can be cut
// into. So two tokens are interchangeable if, from every state of every terminal's automaton, they
// finish the same sequences of terminals and stop in the same states. No stack is involved, which
// is why recursion and counts above the terminals cost nothing.
#pragma once

#include "base/work.h"
#include "vocabulary/vocabulary.h"

namespace gramask {

// Each token's class, numbered in order of first member. An end-of-sequence token is always alone.
// If the terminals' automata are too large to list, only tokens of equal bytes share a class.
std::vector<uint32_t> token_classes(const NodeRef& grammar, const Vocabulary& vocabulary,
                                    Caller& caller);

// The ordinary tokens, each under the bytes of the shortest in its class.
Trie trie_of_classes(const std::vector<uint32_t>& classes, const Vocabulary& vocabulary);

}  // namespace gramask
