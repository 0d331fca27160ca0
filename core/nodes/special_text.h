// Lets special tokens match as their text in a part of a grammar.
#pragma once

#include "base/work.h"
#include "nodes/node.h"

namespace gramask {

// The same node, with each of its largest regular parts as a special text. `_core.pyi` says which
// parts are left alone.
NodeRef with_special_tokens(NodeRef part, Allowance& allowance);

}  // namespace gramask
