// Actions: the nodes that read or update an environment, which make a grammar scoped. They hold
// functions of the host language (Python), which the core only ever calls through `Host`.
//
// A slot stands for a grammar that its function chooses while decoding. Its `like` is a fixed
// grammar that matches every text that the slot ever can.
//
// An action may carry a hook for token budgets, which is a slot that no grammar reads.
#pragma once

#include "nodes/node.h"

namespace gramask {

// An object of the host language. Null is the environment at the start of an output.
using Foreign = void*;

class Host {
 public:
  struct Value {
    Foreign object;  // the caller must release it
    uint64_t hash;
  };

  virtual void retain(Foreign object) = 0;

  // Runs no code of the host's, so it is safe on any thread and under any lock.
  virtual void release(Foreign object) = 0;

  struct Callback {
    Foreign runner, function;
  };

  // These may throw.
  virtual bool equal(Foreign a, Foreign b) = 0;
  virtual Value update(Callback call, Foreign environment, std::string_view text) = 0;
  virtual NodeRef slot(Callback call, Foreign environment) = 0;

 protected:
  ~Host() = default;
};

// Set once, before any action is made.
inline Host* host = nullptr;

enum class Action : uint32_t {
  kSlot,    // stands for the grammar that its function gives for the environment
  kEffect,  // its function maps the environment, given the node's own text
  kOpen,    // begins a text that the next kClose hands to its function; these nest
  kClose,
  kSave,  // keeps the environment, which the next kRestore brings back; these nest too
  kRestore,
};

inline Action action_of(const Node* node) { return static_cast<Action>(node->index); }
inline bool is_slot(const Node* action) { return action_of(action) == Action::kSlot; }

// Null for kOpen, kSave and kRestore.
inline Foreign function_of(const Node* action) {
  return reinterpret_cast<Foreign>(uintptr_t{action->data[1]} << 32 | action->data[0]);
}

// The hooks: how to finish a slot, and what an effect's language holds back. Null if there is none.
inline const Node* completion_of(const Node* action) {
  if (!is_slot(action) || action->children.size() < 2) return nullptr;
  return action->children[1];
}
inline const Node* reserve_of(const Node* action) {
  return !is_slot(action) && !action->children.empty() ? action->child() : nullptr;
}

NodeRef slot(Foreign function, NodeRef like, NodeRef completion = {});
// `part`, in the environment that the function gives. The outer one holds again after it.
NodeRef seed(Foreign function, NodeRef part, NodeRef reserve = {});
NodeRef update(Foreign function, NodeRef part);

}  // namespace gramask
