// Recursion. Rules that call each other form one group node, whose bodies name its members by ref.
// A rule node is a group and an index, so reference counts see no cycle.
#pragma once

#include "base/work.h"
#include "nodes/node.h"

namespace gramask {

// Resolves every ref(i) to bodies[i]; returns a closed node for each body.
Nodes rules(Nodes bodies, Allowance& allowance);
Nodes resolve_rules(Nodes bodies, Work& work);

NodeRef rule_of(const Node* group, uint32_t index);

// The body of a rule node, with rule nodes in place of its refs.
NodeRef body_of(const Node* rule, Work& work);

// True of every rule that can begin with itself.
bool is_left_recursive(const Node* callee);

}  // namespace gramask
