// Node constructors. `_core.pyi` documents what each denotes.
//
// Invariant: a node without unresolved refs, other than `nothing()`, matches some text, and so do
// all its children. That is why the parser never reaches a dead end outside a regular node.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "nodes/node.h"
#include "nodes/value_syntax.h"

namespace gramask {

const NodeRef& nothing();
const NodeRef& empty();
const NodeRef& any_char();
const NodeRef& any_text();

// Texts are well-formed UTF-8.
NodeRef literal(std::string_view text);
NodeRef marker(std::string_view text);
NodeRef words(std::vector<std::string_view> texts);
NodeRef chars(std::vector<std::pair<uint32_t, uint32_t>> ranges);

NodeRef sequence(Nodes parts);
NodeRef choice(Nodes parts);
NodeRef repeat(NodeRef part, uint32_t at_least, uint32_t at_most);
NodeRef lookahead(NodeRef part);
NodeRef quoted(NodeRef part, const Quoting& quoting);
NodeRef token_limited(NodeRef part, uint32_t max_tokens, NodeRef ending = {});
NodeRef distinct(NodeRef part, const ValueSyntax& syntax);
NodeRef distinct_scope(NodeRef body, uint32_t at_least, std::vector<std::string_view> scarce);
NodeRef call(NodeRef part);
NodeRef ref(uint32_t index);
NodeRef tokens(std::vector<uint32_t> ids, const std::vector<std::string_view>& spellings,
               bool negate);
NodeRef members(Nodes elements, std::string_view modes, NodeRef separator, uint32_t ordered,
                uint32_t at_least, uint32_t at_most);

// A node of the same kind and parameters as one that may be open, over other children.
NodeRef with_children(const Node* node, Nodes children);

void require_regular(const Node* node, std::string_view operation);

}  // namespace gramask
