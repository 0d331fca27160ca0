#include "nodes/actions.h"

#include "base/errors.h"
#include "nodes/build.h"

namespace gramask {
namespace {

NodeRef action(Action kind, Foreign function, Nodes children = {}, std::string text = {}) {
  const auto address = reinterpret_cast<uintptr_t>(function);
  return intern({.kind = NodeKind::kAction,
                 .index = static_cast<uint32_t>(kind),
                 .children = std::move(children),
                 .text = std::move(text),
                 .data = {uint32_t(address), uint32_t(address >> 32)}});
}

NodeRef checked_hook(NodeRef hook) {
  if (hook->kind != NodeKind::kAction || !is_slot(hook))
    throw GrammarError("a hook must be a slot");
  return hook;
}

}  // namespace

NodeRef slot(Foreign function, NodeRef like, NodeRef completion) {
  if (like->open || like->scoped || like->names_tokens)
    throw GrammarError("what a slot is like must be closed, with no slot, update or token set");
  if (like == nothing()) return like;
  return action(Action::kSlot, function,
                completion ? Nodes{like, checked_hook(completion)} : Nodes{like});
}

NodeRef seed(Foreign function, NodeRef part, NodeRef reserve) {
  return sequence(
      {action(Action::kSave, nullptr),
       action(Action::kEffect, function, reserve ? Nodes{checked_hook(reserve)} : Nodes{}), part,
       action(Action::kRestore, nullptr)});
}

NodeRef update(Foreign function, NodeRef part) {
  // A constant text needs no capture, so a token that spans it still knows its environment.
  if (part->kind == NodeKind::kEmpty || part->kind == NodeKind::kLiteral)
    return sequence({part, action(Action::kEffect, function, {}, part->text)});
  return sequence({action(Action::kOpen, nullptr), part, action(Action::kClose, function)});
}

}  // namespace gramask
